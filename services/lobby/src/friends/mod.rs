//! Following and blocking players, and finding them by name.
//!
//! A status is looked up when a follower asks for it, and nothing is sent when a player comes or goes.
//! Coming online therefore costs the same however many followers a player has.

mod routes;
mod status;

pub use routes::{Friends, routes};
