//! The records that the services store, and the messages that they send each other. Nodes of two
//! releases run side by side during a deploy, so each release must read what the other writes.
//!
//! Each kind of record has a module, whose comment names the service that writes it. Only that
//! module knows the record's key, so other code changes the record through its functions.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

pub mod backlog;
pub mod challenge;
pub mod directory;
pub mod idempotency;
pub mod log;
pub mod maintenance;
pub mod message;
pub mod offer;
pub mod penalties;
pub mod player_state;
pub mod rematch;
pub mod revision;
pub mod seek;
pub mod starting;
pub mod stats;
pub mod timekeeping;
pub mod timeline;
pub mod tournament;
