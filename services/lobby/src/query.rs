//! Questions to a match's owner, which alone knows its running clocks.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use picas_protocol::{Failure, MatchId};
use picas_schema::message::{MatchMessage, Query, QueryResult, RequestId, ToMatch};
use rustc_hash::FxHashMap;
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::{Lobby, metrics};

const ASK_AGAIN_AFTER: Duration = Duration::from_millis(400);

/// Four seconds in all, which outlasts a crash takeover.
const MAX_ASKS: usize = 10;

const MAX_WAITING: usize = 10_000;

#[derive(Default)]
pub struct PendingQueries {
    waiting: RefCell<FxHashMap<RequestId, oneshot::Sender<Option<Box<QueryResult>>>>>,
    counter: Cell<RequestId>,
}

impl PendingQueries {
    pub fn answer(&self, request: RequestId, result: Option<Box<QueryResult>>) {
        if let Some(asker) = self.waiting.borrow_mut().remove(&request) {
            let _ = asker.send(result);
        }
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.borrow().is_empty()
    }
}

/// Takes the question off the list, also when the caller hangs up.
struct QueryGuard<'a>(&'a PendingQueries, RequestId);

impl Drop for QueryGuard<'_> {
    fn drop(&mut self) {
        self.0.waiting.borrow_mut().remove(&self.1);
    }
}

impl Lobby {
    pub(crate) async fn query(&self, id: MatchId, query: Query) -> Result<QueryResult, Failure> {
        let (node, queries) = (&self.0.node, &self.0.queries);
        if queries.waiting.borrow().len() >= MAX_WAITING {
            metrics::SHED.with_label_values(&["peeks"]).inc();
            return Err(Failure::unavailable());
        }
        let request = queries.counter.replace(queries.counter.get() + 1);
        let (asker, mut answer) = oneshot::channel();
        queries.waiting.borrow_mut().insert(request, asker);
        let _asked = QueryGuard(queries, request);
        for _ in 0..MAX_ASKS {
            if let Some(owner) = node.owner(id.as_str()) {
                node.send(owner, &ToMatch { id, payload: MatchMessage::Query { request, query } });
            }
            if let Ok(Ok(result)) = timeout(ASK_AGAIN_AFTER, &mut answer).await {
                return result.map(|result| *result).ok_or_else(Failure::no_such_match);
            }
        }
        Err(Failure::unavailable())
    }
}
