//! The lobby service: guests, offers, pairing, and the web client. Replicas are interchangeable.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod activity;
mod aftermath;
mod api;
mod board;
mod fresh;
mod limits;
mod metrics;
mod offer;
mod peek;
mod practice;
mod rematch;
mod seating;
mod seek;
mod service;
mod site;

pub use service::{Lobby, Settings};
