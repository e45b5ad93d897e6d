//! What each service needs to be a process: logs, ports, the admin endpoints, tokens, limits and signals.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

pub mod admin;
pub mod http;
pub mod limit;
pub mod logs;
mod metrics;
pub mod process;
pub mod token;
