//! The presence service: it holds every socket, keeps each connected player's time, and relays
//! between them and the other services.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod clock;
mod follow;
mod hub;
mod metrics;
mod service;
mod socket;
mod upgrade;

pub use hub::socket::{Outlet, SocketId};
pub use service::{Presence, Settings};
