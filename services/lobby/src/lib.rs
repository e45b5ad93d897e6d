//! The lobby service: players, offers, pairing, records and the web client. Replicas are interchangeable.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod activity;
mod api;
mod archive;
mod arrangement;
mod guest_writer;
mod limits;
mod metrics;
mod mirror;
mod offer;
mod offer_list;
mod pairing;
mod post_game;
mod practice;
mod query;
mod recorder;
mod rematch;
mod seating;
mod seek;
mod service;
mod settings;
mod site;
mod ttl_cache;

pub use service::Lobby;
pub use settings::{Access, Settings};
