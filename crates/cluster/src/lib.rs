//! Joins the Picas services into a cluster. It tracks which nodes are alive, carries messages
//! between them over pub/sub (the "bus"), and assigns shards to match nodes.
//!
//! Each running service is a [`Node`], which runs on a [`Host`]. Messages can be lost, so a service
//! keeps anything that must last in the store. The contents of messages and stored records are
//! defined in `picas-schema`.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod fenced_log;
mod host;
mod metrics;
mod node;
pub mod placement;
pub mod record;

pub use fenced_log::FencedLog;
pub use host::Host;
pub use metrics::count_unreadable;
pub use node::{
    ClusterInspector, DEAD_AFTER, HEARTBEAT_INTERVAL, Member, Node, NodeCondition, NodeId,
    ORDINARY_LATENCY, Progress, RETRY, Role, Signal,
};
