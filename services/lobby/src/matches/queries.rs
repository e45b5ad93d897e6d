//! Asks a match's owner for a view or for rows. Only the owner knows the running clocks.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use picas_cluster::Node;
use picas_protocol::{Failure, MatchId};
use picas_schema::message::{MatchMessage, Query, QueryResult, RequestId, ToMatch};
use rustc_hash::FxHashMap;
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::error::LobbyError;
use crate::metrics;

const ASK_AGAIN_AFTER: Duration = Duration::from_millis(400);

/// Together the attempts last four seconds, which is longer than a takeover after a crash.
const MAX_ASKS: usize = 10;

const MAX_WAITING: usize = 10_000;

/// The queries that have been sent and not yet answered.
pub struct Queries {
    node: Node,
    waiting: RefCell<FxHashMap<RequestId, oneshot::Sender<Option<Box<QueryResult>>>>>,
    counter: Cell<RequestId>,
}

impl Queries {
    pub fn new(node: Node) -> Self {
        Self { node, waiting: RefCell::default(), counter: Cell::new(0) }
    }

    /// Passes an answer to the request that waits for it. `None` means that there is no such match.
    pub fn answer(&self, request: RequestId, result: Option<Box<QueryResult>>) {
        if let Some(sender) = self.waiting.borrow_mut().remove(&request) {
            let _ = sender.send(result);
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.waiting.borrow().is_empty()
    }

    pub async fn ask(&self, id: MatchId, query: Query) -> Result<QueryResult, LobbyError> {
        let node = &self.node;
        if self.waiting.borrow().len() >= MAX_WAITING {
            metrics::SHED.with_label_values(&["peeks"]).inc();
            return Err(LobbyError::Unavailable);
        }
        let request = self.counter.replace(self.counter.get() + 1);
        let (sender, mut answer) = oneshot::channel();
        self.waiting.borrow_mut().insert(request, sender);
        let _guard = QueryGuard(self, request);
        for _ in 0..MAX_ASKS {
            if let Some(owner) = node.owner(id.as_str()) {
                node.send(owner, &ToMatch { id, payload: MatchMessage::Query { request, query } });
            }
            if let Ok(Ok(result)) = timeout(ASK_AGAIN_AFTER, &mut answer).await {
                return Ok(*result.ok_or_else(Failure::no_such_match)?);
            }
        }
        Err(LobbyError::Unavailable)
    }
}

/// Removes a query from the waiting list when dropped, which also happens if the client disconnects.
struct QueryGuard<'a>(&'a Queries, RequestId);

impl Drop for QueryGuard<'_> {
    fn drop(&mut self) {
        self.0.waiting.borrow_mut().remove(&self.1);
    }
}
