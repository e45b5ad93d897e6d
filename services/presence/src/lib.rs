//! The presence service: it holds every socket, keeps each connected player's time, and relays
//! between them and the other services.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod clock;
mod hub;
mod metrics;
mod service;
mod socket;
mod subscription;
mod upgrade;

pub use hub::socket::{SocketId, SocketSink};
pub use service::{Presence, Settings};
