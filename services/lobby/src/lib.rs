//! The lobby service: guests, offers, pairing, and the web client. Replicas are interchangeable.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod api;
mod board;
mod metrics;
mod offer;
mod peek;
mod rematch;
mod seating;
mod service;
mod site;

pub use service::{Lobby, Settings};
