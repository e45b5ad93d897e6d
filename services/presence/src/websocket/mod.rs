//! The WebSocket transport, which feeds frames to a [`crate::Presence`].

mod actor;
mod deferred;
mod sink;
mod upgrade;
