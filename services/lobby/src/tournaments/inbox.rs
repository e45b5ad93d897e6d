//! What waits for one tournament's actor, and what the actor shows of itself to the rest of the lobby.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::Duration;

use picas_cluster::NodeId;
use picas_protocol::tournament::Tournament;
use picas_schema::message::RequestId;
use picas_schema::tournament::request::TournamentRequest;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::metrics;

/// A request that is older than this is dropped. Its sender has repeated it by now, or given up, and
/// its player may since have undone it.
const STALE_AFTER: Duration = Duration::from_secs(2);

const MAX_REQUESTS: usize = 20_000;

/// A request, with who waits for its answer.
pub struct Received {
    pub from: NodeId,
    pub request: RequestId,
    pub sent: Instant,
    pub body: TournamentRequest,
}

pub struct Inbox {
    requests: RefCell<VecDeque<Received>>,
    /// Whether a match has said that it stored a result.
    pub has_results: Cell<bool>,
    pub wake: Notify,
    /// The tournament as of the actor's last step, while it is waiting or running.
    pub summary: RefCell<Option<Tournament>>,
    /// When the actor should next make progress. It is in the past while the tournament is stalled.
    pub due: Cell<Instant>,
}

impl Inbox {
    pub fn new() -> Self {
        let (requests, has_results, wake, summary) = Default::default();
        Self { requests, has_results, wake, summary, due: Cell::new(Instant::now()) }
    }

    /// If the inbox is full, its oldest request makes room.
    pub fn put(&self, received: Received) {
        let mut requests = self.requests.borrow_mut();
        if requests.len() >= MAX_REQUESTS {
            requests.pop_front();
            metrics::SHED.with_label_values(&["tournaments"]).inc();
        }
        requests.push_back(received);
        self.wake.notify_one();
    }

    pub fn take_requests(&self) -> Vec<Received> {
        let is_fresh = |received: &Received| received.sent.elapsed() <= STALE_AFTER;
        self.requests.take().into_iter().filter(is_fresh).collect()
    }
}
