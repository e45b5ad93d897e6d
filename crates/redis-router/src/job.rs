//! A command that is waiting to be sent to Redis, and the bounded queue that holds such commands.

use std::collections::VecDeque;
use std::time::Duration;

use redis::{Arg, Cmd, Value};
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::{Error, Metrics};

/// A job older than this fails instead of being sent or resent. By then the caller should decide
/// for itself whether the command is still wanted.
const MAX_JOB_AGE: Duration = Duration::from_secs(2);

/// The most jobs that a queue holds; further ones fail. It allows for the largest expected burst,
/// which is one call from every match when a full node's matches are taken over.
const QUEUE_JOBS: usize = 65_536;

/// The most bytes of commands that a queue holds. This bounds memory use while Redis is slow.
const QUEUE_BYTES: usize = 64 << 20;

/// One command, with what is needed to route it, retry it and deliver its reply.
pub struct Job {
    /// The command to send. It is moved out, leaving an empty one, while its batch is in flight.
    pub command: Cmd,
    pub hash_slot: u16,
    /// Whether the replicas must confirm the command before the caller gets its reply.
    pub durable: bool,
    /// Whether the job is following an `ASK` redirection. It must then go to the node that the
    /// redirection named, even though the slot map names another.
    pub asking: bool,
    pub redirections: u8,
    pub deadline: Instant,
    pub bytes: usize,
    metrics: &'static Metrics,
    /// Where to send the reply. It is `None` for a publish, whose result nobody waits for.
    caller: Option<oneshot::Sender<Result<Reply, Error>>>,
}

/// A successful reply from Redis.
pub struct Reply {
    pub value: Value,
    /// A number that identifies the connection that carried the reply. Callers compare it between
    /// calls to detect a reconnection, which can invalidate a scan's cursor.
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
            deadline: Instant::now() + MAX_JOB_AGE,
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

/// A first-in, first-out queue of jobs, limited in both count and bytes.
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
