//! Notices a match node's crash sooner than its time-out would.
//!
//! When a process dies, its connections close, and Redis drops its subscription at once. So if a
//! node's heartbeat is late and a batch for it reaches no subscriber, we presume it dead. A node that
//! is only paused or slow keeps its subscription. Being wrong is safe, because a log accepts only one
//! of two owners' entries.

use tokio::time::Instant;

use super::{Node, NodeId, State};

impl Node {
    /// Sends `peer` a batch. If nobody receives it, the next read of the heartbeats declares it dead,
    /// unless its own has advanced by then.
    pub(super) fn check_subscription(&self, state: &mut State, peer: NodeId, now: Instant) {
        let batch = state.link(peer, self.0.started_at, now).build_batch(self.id(), false, now);
        let (node, reached) =
            (self.clone(), self.0.host.backend.transport.reaches(&peer.to_string(), batch));
        self.spawn(async move {
            if reached.await == Ok(false)
                && node.0.state.borrow_mut().roster.note_unsubscribed(peer, now)
            {
                node.0.wants_refresh.notify_one();
            }
        });
    }
}
