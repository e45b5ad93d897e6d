//! The lobby service: players, offers, pairing, records and the web client. Replicas are interchangeable.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod activity;
mod aftermath;
mod api;
mod archive;
mod arrangement;
mod board;
mod fresh;
mod guestbook;
mod limits;
mod metrics;
mod mirror;
mod offer;
mod pairing;
mod peek;
mod practice;
mod recorder;
mod rematch;
mod seating;
mod seek;
mod service;
mod settings;
mod site;

pub use service::Lobby;
pub use settings::{Access, Settings};
