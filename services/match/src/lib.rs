//! The match service: one actix actor for each match in this node's shards.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod actor;
mod bot;
mod clock_mark;
mod counts;
mod environment;
mod load;
mod metrics;
mod observe;
mod referee;
mod service;
mod settle;

pub use service::{Matches, Settings};
