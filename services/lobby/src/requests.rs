//! Asks another node a question over the bus, and waits for the answer.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use picas_schema::message::RequestId;
use rustc_hash::FxHashMap;
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::error::LobbyError;
use crate::metrics;

const ASK_AGAIN_AFTER: Duration = Duration::from_millis(400);

/// Together the attempts last four seconds, which is longer than a takeover after a crash.
const MAX_ASKS: usize = 10;

const MAX_WAITING: usize = 10_000;

/// The requests that have been sent and not yet answered with a `T`.
pub struct Requests<T> {
    /// The label under which a request that finds no room is counted.
    queue: &'static str,
    waiting: RefCell<FxHashMap<RequestId, oneshot::Sender<T>>>,
    counter: Cell<RequestId>,
}

impl<T> Requests<T> {
    pub fn new(queue: &'static str) -> Self {
        Self { queue, waiting: RefCell::default(), counter: Cell::new(0) }
    }

    /// Passes an answer to the request that waits for it.
    pub fn answer(&self, request: RequestId, answer: T) {
        if let Some(sender) = self.waiting.borrow_mut().remove(&request) {
            let _ = sender.send(answer);
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.waiting.borrow().is_empty()
    }

    /// Calls `send` with a new request's id until it is answered, or it is time to give up.
    pub async fn ask(&self, send: impl Fn(RequestId)) -> Result<T, LobbyError> {
        if self.waiting.borrow().len() >= MAX_WAITING {
            metrics::SHED.with_label_values(&[self.queue]).inc();
            return Err(LobbyError::Unavailable);
        }
        let request = self.counter.replace(self.counter.get() + 1);
        let (sender, mut answer) = oneshot::channel();
        self.waiting.borrow_mut().insert(request, sender);
        let _guard = RequestGuard(self, request);
        for _ in 0..MAX_ASKS {
            send(request);
            if let Ok(answer) = timeout(ASK_AGAIN_AFTER, &mut answer).await {
                return answer.map_err(|_| LobbyError::Unavailable);
            }
        }
        Err(LobbyError::Unavailable)
    }
}

/// Removes a request from the waiting list when dropped, which also happens if the client disconnects.
struct RequestGuard<'a, T>(&'a Requests<T>, RequestId);

impl<T> Drop for RequestGuard<'_, T> {
    fn drop(&mut self) {
        self.0.waiting.borrow_mut().remove(&self.1);
    }
}
