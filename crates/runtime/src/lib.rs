//! Process-level plumbing that all services share: logging, HTTP serving, the admin endpoints,
//! bearer tokens, rate limits and signals.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

pub mod admin;
mod base_path;
pub mod http;
mod key_list;
pub mod limit;
mod listener;
pub mod logs;
mod metrics;
pub mod process;
pub mod token;

pub use base_path::BasePath;
pub use key_list::KeyList;
pub use listener::Listener;
