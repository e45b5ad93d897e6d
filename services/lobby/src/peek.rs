//! Questions to a match's owner, which alone knows its running clocks.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use picas_cluster::message::{Mail, Query, RequestId, Sight, ToMatch};
use picas_protocol::{Failure, MatchId};
use rustc_hash::FxHashMap;
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::{Lobby, metrics};

const ASK_AGAIN_AFTER: Duration = Duration::from_millis(400);

/// Four seconds in all, which outlasts a crash takeover.
const MAX_ASKS: usize = 10;

const MAX_WAITING: usize = 10_000;

#[derive(Default)]
pub struct Peeks {
    waiting: RefCell<FxHashMap<RequestId, oneshot::Sender<Option<Box<Sight>>>>>,
    counter: Cell<RequestId>,
}

impl Peeks {
    pub fn answer(&self, request: RequestId, sight: Option<Box<Sight>>) {
        if let Some(asker) = self.waiting.borrow_mut().remove(&request) {
            let _ = asker.send(sight);
        }
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.borrow().is_empty()
    }
}

/// Takes the question off the list, also when the caller hangs up.
struct Asked<'a>(&'a Peeks, RequestId);

impl Drop for Asked<'_> {
    fn drop(&mut self) {
        self.0.waiting.borrow_mut().remove(&self.1);
    }
}

impl Lobby {
    pub(crate) async fn peek(&self, id: MatchId, query: Query) -> Result<Sight, Failure> {
        let (node, peeks) = (&self.0.node, &self.0.peeks);
        if peeks.waiting.borrow().len() >= MAX_WAITING {
            metrics::SHED.with_label_values(&["peeks"]).inc();
            return Err(Failure::unavailable());
        }
        let request = peeks.counter.replace(peeks.counter.get() + 1);
        let (asker, mut answer) = oneshot::channel();
        peeks.waiting.borrow_mut().insert(request, asker);
        let _asked = Asked(peeks, request);
        for _ in 0..MAX_ASKS {
            if let Some(owner) = node.owner(id) {
                node.send(owner, &ToMatch { id, mail: Mail::Peek { request, query } });
            }
            if let Ok(Ok(sight)) = timeout(ASK_AGAIN_AFTER, &mut answer).await {
                return sight.map(|sight| *sight).ok_or_else(Failure::no_such_match);
            }
        }
        Err(Failure::unavailable())
    }
}
