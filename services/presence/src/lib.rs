//! The presence service. It holds the players' WebSockets, measures how long each of them takes to
//! move, and relays messages between them and the other services.
//!
//! In this list, a module may only use those above it:
//!
//! | module | job |
//! |---|---|
//! | `clock` | the time that players are charged, as pure functions |
//! | `socket` | the open sockets and their limits, whatever transport carries them |
//! | `context` | what the features share: the node, its clock and its sockets |
//! | `session` | each connected player, and their commands for the lobby |
//! | `subscription` | each match that is played or watched through this node |
//! | `hub` | the work that involves several of these, such as a welcome or a close |
//! | `service` | the public handle, [`Presence`] |
//! | `websocket` | the handshake and the frames |
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod clock;
mod context;
mod hub;
mod metrics;
mod service;
mod session;
mod settings;
mod socket;
mod subscription;
mod websocket;

pub use service::Presence;
pub use settings::Settings;
pub use socket::{SocketId, SocketSink};
