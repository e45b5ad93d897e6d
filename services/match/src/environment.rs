//! Implements the referee's [`Environment`] with the real clock and cluster node.

use picas_cluster::{Node, NodeId};
use picas_protocol::MatchId;
use picas_rules::Millis;
use rand::RngExt;
use tokio::time::Instant;

use crate::referee::Environment;

/// A match node's monotonic clock, in milliseconds since the service started. Its referees and its
/// stored clock mark all use this clock.
#[derive(Clone, Copy)]
pub struct NodeClock(Instant);

impl NodeClock {
    pub fn start() -> Self {
        Self(Instant::now())
    }

    pub fn read(self, instant: Instant) -> Millis {
        (instant - self.0).into()
    }

    pub fn instant(self, reading: Millis) -> Instant {
        self.0 + reading.duration()
    }
}

/// The [`Environment`] for one step of a referee. It reads the clock once, so that the whole step
/// happens at one instant.
pub struct NodeEnvironment<'a> {
    node: &'a Node,
    clock: NodeClock,
    now: Millis,
}

impl<'a> NodeEnvironment<'a> {
    pub fn new(node: &'a Node, clock: NodeClock) -> Self {
        Self { node, clock, now: clock.read(Instant::now()) }
    }
}

impl Environment for NodeEnvironment<'_> {
    fn now(&self) -> Millis {
        self.now
    }

    fn time_of_day(&self) -> Millis {
        self.node.time_of_day().into()
    }

    fn random(&self) -> u64 {
        self.node.rng().random()
    }

    fn is_down(&self) -> bool {
        self.node.is_down()
    }

    fn last_up(&self) -> Millis {
        self.clock.read(self.node.last_up())
    }

    fn downtime(&self) -> Millis {
        self.node.downtime().into()
    }

    fn downtime_since(&self, since: Millis) -> Millis {
        Millis::from(self.node.downtime_since(self.clock.instant(since))).min(self.now - since)
    }

    fn stalled_since(&self, since: Millis) -> Millis {
        self.node.stalled_since(self.clock.instant(since)).into()
    }

    fn is_alive(&self, node: NodeId) -> bool {
        self.node.is_alive(node)
    }

    fn has_left(&self, node: NodeId) -> bool {
        self.node.has_left(node)
    }

    fn last_answered(&self, node: NodeId, id: MatchId) -> Option<Millis> {
        self.node.last_answered(node, id.as_str()).map(|instant| self.clock.read(instant))
    }

    fn has_received(&self, node: NodeId, instant: Millis) -> bool {
        self.node.has_acknowledged(node, self.clock.instant(instant + Millis(1)))
    }
}
