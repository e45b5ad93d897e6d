//! What the features of a presence node share.

use std::time::Duration;

use picas_cluster::{Node, NodeId};
use picas_rules::Millis;
use picas_runtime::limit::ClientAddress;
use tokio::time::Instant;

use crate::clock::FairClock;
use crate::socket::{SocketId, SocketSink, Sockets};

/// How long a message to another service stays unanswered before it is sent again. It is sent at
/// once if its receiver changes, or if the bus is known to have lost messages.
pub const RESEND_AFTER: Duration = Duration::from_millis(700);

/// How long a peer has to answer a message after it has received it.
const ANSWER_TIMEOUT: Duration = Duration::from_millis(300);

/// A command that has no answer after this long is refused as `unavailable`. This is longer than a
/// takeover after a crash, and longer than a Redis failover.
pub const GIVE_UP_AFTER: Duration = Duration::from_secs(8);

/// The node's connection to the cluster, its clock and its sockets.
pub struct NodeContext {
    pub node: Node,
    pub clock: FairClock,
    pub sockets: Sockets,
    counter: u64,
}

impl NodeContext {
    pub fn new(node: Node, max_sockets: usize) -> Self {
        Self {
            node,
            clock: FairClock::new(Instant::now()),
            sockets: Sockets::new(max_sockets),
            counter: 0,
        }
    }

    /// The time on the fair clock, which leaves out this node's stalls.
    pub fn now(&mut self) -> Millis {
        self.clock.read(Instant::now())
    }

    /// Whether the node has only just resumed after a long stall. A socket that looks open may then
    /// have been closed long ago, so the node must not tell any match that its player is connected.
    pub fn has_just_woken(&mut self) -> bool {
        self.clock.has_just_woken(Instant::now())
    }

    /// A new number for a socket, a request or a report.
    pub fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    /// Whether a message that was sent to this peer must be sent again. We retry only after the peer
    /// has acknowledged a later message, which proves that the first was lost and not just queued.
    pub fn is_overdue(&self, peer: Option<NodeId>, sent: Instant, now: Instant) -> bool {
        now - sent > RESEND_AFTER
            && peer.is_none_or(|peer| self.node.has_acknowledged(peer, sent + ANSWER_TIMEOUT))
    }

    /// Whether a new socket would be served. A client that is refused tries another node.
    pub fn is_open(&self) -> bool {
        self.node.is_ready() && !self.node.is_unsubscribed()
    }

    pub fn open_socket(&mut self, sink: Box<dyn SocketSink>, client: ClientAddress) -> SocketId {
        let (id, now) = (SocketId(self.next_number()), self.now());
        self.sockets.insert(id, sink, client, now);
        id
    }
}
