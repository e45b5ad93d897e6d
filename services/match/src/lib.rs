//! The match service: one actix actor for each match in this node's shards.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod actor;
mod bot;
mod counts;
mod environment;
mod load;
mod mark;
mod metrics;
mod observe;
mod referee;
mod service;
mod settle;

pub use service::{Matches, Settings};
