//! What the services share: the store, the bus, membership and placement.
//!
//! A service is a [`Node`] on a [`Host`]. Nodes talk in [`message`]s, which may be lost, and keep
//! what must last in the [`store`]: match [`log`]s, players' [`standing`]s and the [`directory`].
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

pub mod backlog;
pub mod bulletin;
pub mod conduct;
pub mod directory;
pub mod embedded;
mod host;
pub mod log;
pub mod maintenance;
pub mod message;
mod metrics;
mod node;
pub mod placement;
pub mod record;
pub mod redis;
pub mod revision;
pub mod standing;
pub mod store;
pub mod timekeeping;
pub mod timeline;

pub use host::Host;
pub use node::{
    BEAT, Condition, DEAD_AFTER, Member, Node, NodeId, Onlooker, Progress, RETRY, Role, Signal,
};
