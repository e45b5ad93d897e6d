//! What makes processes a cluster: membership, the bus between nodes, and the placement of shards.
//!
//! A service is a [`Node`] on a [`Host`]. Its messages may be lost, so it keeps what must last in the
//! store. What the messages and records say is in `picas-schema`.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod host;
mod metrics;
mod node;
pub mod placement;
pub mod record;

pub use host::Host;
pub use metrics::count_unreadable;
pub use node::{
    BEAT, ClusterInspector, DEAD_AFTER, Member, Node, NodeCondition, NodeId, ORDINARY_LATENCY,
    Progress, RETRY, Role, Signal,
};
