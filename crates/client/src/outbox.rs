//! Tracks the commands that the server has not yet answered, so that they can be sent again.

use std::time::Duration;

use picas_protocol::{Command, Done, Failure, Request};
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::backoff;

pub(crate) type Reply = oneshot::Sender<Result<Done, Failure>>;

/// A command that has no final answer yet.
pub(crate) struct Pending {
    pub request: Request,
    /// Where to send the answer. It is `None` for commands that the client issues by itself.
    pub reply: Option<Reply>,
    /// When to send the command. It is `None` once the command has been sent and awaits its answer.
    due: Option<Instant>,
    failures: u32,
}

/// Every unanswered command, in the order in which they were given.
#[derive(Default)]
pub(crate) struct Outbox {
    pending: Vec<Pending>,
    last_id: i64,
}

impl Outbox {
    pub fn push(&mut self, command: Command, reply: Option<Reply>) {
        self.drop_abandoned();
        self.last_id += 1;
        let request = Request { id: Some(self.last_id), command };
        self.pending.push(Pending { request, reply, due: Some(Instant::now()), failures: 0 });
    }

    /// Schedules commands for a new socket. The client's `own` commands go first, followed by those
    /// that callers are still waiting for. That order lets a caller's `unwatch` override the
    /// client's automatic `watch`.
    pub fn restart(&mut self, own: impl Iterator<Item = Command>) {
        let mut earlier = std::mem::take(&mut self.pending);
        own.for_each(|command| self.push(command, None));
        earlier.retain(|pending| pending.reply.is_some());
        earlier.iter_mut().for_each(|pending| pending.due = Some(Instant::now()));
        self.pending.append(&mut earlier);
        self.drop_abandoned();
    }

    /// Returns the next command that is due to be sent, and marks it as sent.
    pub fn take_due(&mut self) -> Option<&Request> {
        self.drop_abandoned();
        let is_due = |pending: &&mut Pending| pending.due.is_some_and(|due| due <= Instant::now());
        let pending = self.pending.iter_mut().find(is_due)?;
        pending.due = None;
        Some(&pending.request)
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.pending.iter().filter_map(|pending| pending.due).min()
    }

    /// Sends a command again later, and no sooner than the server asked.
    pub fn retry(&mut self, id: i64, at_least: Duration) {
        if let Some(pending) =
            self.pending.iter_mut().find(|pending| pending.request.id == Some(id))
        {
            pending.due = Instant::now().checked_add(at_least + backoff::pause(pending.failures));
            pending.failures += 1;
        }
    }

    pub fn complete(&mut self, id: i64) -> Option<Pending> {
        let index = self.pending.iter().position(|pending| pending.request.id == Some(id))?;
        Some(self.pending.remove(index))
    }

    /// Removes the commands whose callers have stopped waiting, so that they do not accumulate.
    fn drop_abandoned(&mut self) {
        self.pending.retain(|pending| !pending.reply.as_ref().is_some_and(Reply::is_closed));
    }
}
