//! What the services store and send each other. All of it must stay readable by the next release and
//! the last.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

pub mod backlog;
pub mod directory;
pub mod log;
pub mod maintenance;
pub mod message;
pub mod penalties;
pub mod player_state;
pub mod revision;
pub mod stats;
pub mod timekeeping;
pub mod timeline;
