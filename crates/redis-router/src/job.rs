//! One command on its way to Redis, and the queue in which it waits.

use std::collections::VecDeque;
use std::time::Duration;

use redis::{Arg, Cmd, Value};
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::{Error, Metrics};

/// A job that has waited this long is not sent, or sent again. Its caller knows better by then.
const PATIENCE: Duration = Duration::from_secs(2);

/// The largest burst is one call from each match of a full node, after a takeover. More are refused.
const QUEUE_JOBS: usize = 65_536;

/// Caps the memory that a slow Redis can tie up, in the same way.
const QUEUE_BYTES: usize = 64 << 20;

pub struct Job {
    /// Empty while it is in a pipeline.
    pub command: Cmd,
    pub hash_slot: u16,
    /// Waits for replicas.
    pub durable: bool,
    /// Follows an `ASK`, so it is for one node whatever the map says.
    pub asking: bool,
    pub redirections: u8,
    pub deadline: Instant,
    pub bytes: usize,
    metrics: &'static Metrics,
    /// Nobody waits for a publish.
    caller: Option<oneshot::Sender<Result<Reply, Error>>>,
}

pub struct Reply {
    pub value: Value,
    /// Tells the connection that it came over from all others.
    pub connection: u64,
}

impl Job {
    pub fn publish(command: Cmd, hash_slot: u16, metrics: &'static Metrics) -> Self {
        let size =
            |argument| if let Arg::Simple(bytes) = argument { <[u8]>::len(bytes) } else { 0 };
        Self {
            bytes: command.args_iter().map(size).sum(),
            command,
            hash_slot,
            durable: false,
            asking: false,
            redirections: 0,
            deadline: Instant::now() + PATIENCE,
            metrics,
            caller: None,
        }
    }

    pub fn call(
        command: Cmd,
        hash_slot: u16,
        durable: bool,
        metrics: &'static Metrics,
    ) -> (Self, oneshot::Receiver<Result<Reply, Error>>) {
        let (caller, reply) = oneshot::channel();
        (
            Self { durable, caller: Some(caller), ..Self::publish(command, hash_slot, metrics) },
            reply,
        )
    }

    pub fn is_publish(&self) -> bool {
        self.caller.is_none()
    }

    pub fn answer(self, reply: Reply) {
        if let Some(caller) = self.caller {
            let _ = caller.send(Ok(reply));
        }
    }

    pub fn fail(self, error: &Error) {
        match self.caller {
            Some(caller) => {
                self.metrics.count_error(error);
                let _ = caller.send(Err(error.clone()));
            }
            None => self.metrics.unsent.inc(),
        }
    }
}

#[derive(Default)]
pub struct Queue {
    jobs: VecDeque<Job>,
    bytes: usize,
}

impl Queue {
    /// Fails the job if there is no room.
    pub fn push(&mut self, job: Job) {
        if self.jobs.len() >= QUEUE_JOBS || self.bytes >= QUEUE_BYTES {
            return job.fail(&overloaded());
        }
        job.metrics.queue_depth.inc();
        self.bytes += job.bytes;
        self.jobs.push_back(job);
    }

    pub fn pop(&mut self) -> Option<Job> {
        let job = self.jobs.pop_front()?;
        job.metrics.queue_depth.dec();
        self.bytes -= job.bytes;
        Some(job)
    }

    pub fn take_all(&mut self) -> Vec<Job> {
        std::iter::from_fn(|| self.pop()).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.jobs.iter().for_each(|job| job.metrics.queue_depth.dec());
    }
}

pub fn overloaded() -> Error {
    Error::Unavailable("Redis is not keeping up with the calls that wait for it".into())
}
