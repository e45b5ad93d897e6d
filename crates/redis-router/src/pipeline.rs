//! Sends commands to one primary in batches, with one batch in flight at a time. Commands that
//! arrive meanwhile form the next batch, so an idle pipeline sends at once and a busy one sends
//! larger batches.

use std::cell::{Cell, RefCell};
use std::mem;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use redis::Value;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use crate::Error::{self, Misconfigured, Unavailable};
use crate::address::Node;
use crate::connection::Connection;
use crate::dialer::Dialer;
use crate::job::{self, Job, Queue, Reply};
use crate::rejection::{self, Rejection};
use crate::router::{RejectedJob, Router};
use crate::task::Task;
use crate::timeout::{RESPONSE_TIMEOUT, RoundTrips};

/// The interval between attempts to reconnect. It is short so that play resumes quickly once Redis
/// is back.
pub const RETRY_EVERY: Duration = Duration::from_millis(100);

/// The limits of one batch. Redis handles this much in milliseconds, well within the response
/// time-out.
const BATCH_JOBS: usize = 1024;
const BATCH_BYTES: usize = 1 << 20;

/// The time-out given to `WAIT`. It is generous, since a healthy replica confirms within one round
/// trip.
const REPLICA_TIMEOUT: Duration = Duration::from_millis(500);

static CONNECTIONS: AtomicU64 = AtomicU64::new(0);

/// A handle to the task that sends batches to one primary. Dropping the handle closes the
/// connection and fails all jobs that are queued or in flight.
pub struct Pipeline {
    shared: Rc<Shared>,
    _task: Task,
}

/// The state that a [`Pipeline`] handle shares with its background task.
struct Shared {
    node: Node,
    /// How many replicas must confirm each batch. With 0, no `WAIT` is sent.
    replicas: u32,
    queue: RefCell<Queue>,
    in_flight: RefCell<Vec<Job>>,
    /// Why the primary is unreachable, if it is. While this is set, new jobs fail at once with this
    /// error.
    outage: RefCell<Option<Error>>,
    round_trips: Cell<RoundTrips>,
    work: Notify,
    router: Weak<Router>,
}

impl Pipeline {
    pub fn open(router: &Rc<Router>, node: Node, replicas: u32) -> Self {
        let shared = Rc::new(Shared {
            node,
            replicas,
            queue: RefCell::default(),
            in_flight: RefCell::default(),
            outage: RefCell::default(),
            round_trips: Cell::default(),
            work: Notify::new(),
            router: Rc::downgrade(router),
        });
        Self { _task: Task::spawn(shared.clone().run(router.dialer.clone())), shared }
    }

    pub fn node(&self) -> &Node {
        &self.shared.node
    }

    pub fn is_durable(&self) -> bool {
        self.shared.replicas > 0
    }

    pub fn is_down(&self) -> bool {
        self.shared.outage.borrow().is_some()
    }

    pub fn is_idle(&self) -> bool {
        self.shared.queue.borrow().is_empty() && self.shared.in_flight.borrow().is_empty()
    }

    pub fn push(&self, job: Job) {
        if let Some(error) = &*self.shared.outage.borrow() {
            return job.fail(error);
        }
        self.shared.queue.borrow_mut().push(job);
        self.shared.work.notify_one();
    }

    pub fn take_unsent(&self) -> Vec<Job> {
        self.shared.queue.borrow_mut().take_all()
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let error = Unavailable(format!("Redis at {} is no longer the primary", self.node()));
        self.shared.in_flight.take().into_iter().for_each(|job| job.fail(&error));
        self.take_unsent().into_iter().for_each(|job| job.fail(&error));
    }
}

impl Shared {
    async fn run(self: Rc<Self>, dialer: Rc<Dialer>) {
        let (node, durable) = (&self.node, self.replicas > 0);
        // Failures are logged only after we have been connected once. Before that, the callers
        // receive the error and report it themselves.
        let mut lost = false;
        loop {
            let began = Instant::now();
            let outage = match self.connect(&dialer).await {
                Ok(mut connection) => {
                    if lost {
                        tracing::info!(redis = %node, durable, "Redis is back");
                    }
                    self.outage.take();
                    let error = self.serve(&mut connection, &dialer).await;
                    tracing::warn!(redis = %node, durable, %error, "lost the connection to Redis");
                    lost = true;
                    self.in_flight.take().into_iter().for_each(|job| job.fail(&error));
                    // If the server merely closed the connection, reconnecting will probably work,
                    // so queued jobs are kept. After any other error they fail.
                    (!connection.is_closed()).then_some(error)
                }
                Err(error) => {
                    if lost && self.outage.borrow().as_ref() != Some(&error) {
                        tracing::warn!(redis = %node, durable, %error, "can't connect to Redis again");
                    }
                    Some(error)
                }
            };
            if let Some(error) = outage {
                self.queue.borrow_mut().take_all().into_iter().for_each(|job| job.fail(&error));
                self.outage.replace(Some(error));
            }
            if let Some(router) = self.router.upgrade() {
                router.request_refresh();
            }
            sleep_until(began + RETRY_EVERY).await;
        }
    }

    async fn connect(&self, dialer: &Dialer) -> Result<Connection, Error> {
        let mut connection = dialer.primary(&self.node, None).await?;
        dialer.scripts.load(&mut connection).await?;
        if let Some(tag) = self.router.upgrade().and_then(|router| router.tag_for(&self.node)) {
            dialer.scripts.check_acl(&mut connection, &self.node, tag).await?;
        }
        Ok(connection)
    }

    /// Sends batches until the connection fails, and returns the error.
    async fn serve(&self, connection: &mut Connection, dialer: &Dialer) -> Error {
        let serial = CONNECTIONS.fetch_add(1, Ordering::Relaxed);
        let mut commands = redis::pipe();
        // A publish has no caller to receive its error, so a denial by the ACL is logged here, once
        // for each connection.
        let mut warned = false;
        loop {
            while !connection.is_closed() && !self.start_batch(&mut commands) {
                tokio::select! {
                    biased;
                    () = self.work.notified() => {}
                    _ = connection.closed() => {}
                }
            }
            if commands.is_empty() {
                return connection.closed().await;
            }
            if let Err(error) =
                self.exchange(connection, serial, &commands, dialer, &mut warned).await
            {
                return error;
            }
            commands.clear();
        }
    }

    /// Moves the next batch of jobs from the queue to `in_flight`, and adds their commands to
    /// `commands`. Returns false if there is nothing to send.
    fn start_batch(&self, commands: &mut redis::Pipeline) -> bool {
        let (mut queue, mut in_flight) = (self.queue.borrow_mut(), self.in_flight.borrow_mut());
        let (now, mut bytes) = (Instant::now(), 0);
        let extension = self.round_trips.get().extension();
        while in_flight.len() < BATCH_JOBS && bytes < BATCH_BYTES {
            let Some(mut job) = queue.pop() else { break };
            if now > job.deadline + extension {
                job.fail(&job::overloaded());
                continue;
            }
            if job.asking {
                commands.cmd("ASKING");
            }
            commands.add_command(mem::take(&mut job.command));
            bytes += job.bytes;
            in_flight.push(job);
        }
        if in_flight.is_empty() {
            return false;
        }
        if self.replicas > 0 {
            commands.cmd("WAIT").arg(self.replicas).arg(REPLICA_TIMEOUT.as_millis() as u64);
        }
        true
    }

    /// Sends the batch and handles the replies. Each job is answered, failed, or handed back to the
    /// router to be redirected.
    async fn exchange(
        &self,
        connection: &mut Connection,
        serial: u64,
        commands: &redis::Pipeline,
        dialer: &Dialer,
        warned: &mut bool,
    ) -> Result<(), Error> {
        dialer.metrics.batch_size.observe(self.in_flight.borrow().len() as f64);
        let version = self.router.upgrade().map(|router| router.version());
        let wait = if self.replicas > 0 { REPLICA_TIMEOUT } else { Duration::ZERO };
        let (sent, limit) =
            (Instant::now(), RESPONSE_TIMEOUT + wait + self.round_trips.get().extension());
        let mut replies = connection.send(commands, limit).await?;
        self.round_trips.update(|earlier| earlier.and(sent.elapsed()));
        let replication_error =
            if self.replicas > 0 { self.replication_error(replies.pop()) } else { None };

        let mut replies = replies.into_iter().zip(commands.cmd_iter());
        let mut rejected = Vec::new();
        let (mut demoted, mut needs_scripts) = (None, false);
        for mut job in self.in_flight.borrow_mut().drain(..) {
            if mem::take(&mut job.asking) {
                replies.next();
            }
            match (replies.next(), &replication_error) {
                (Some((Value::ServerError(server_error), command)), _) => {
                    let error = rejection::explain(&server_error, &self.node);
                    let rejection = Rejection::of(&server_error, &self.node);
                    needs_scripts |= matches!(rejection, Rejection::NoScript);
                    if matches!(rejection, Rejection::Demoted) {
                        demoted = Some(error.clone());
                    }
                    let denied = job.is_publish() && matches!(error, Misconfigured(_));
                    if denied && !mem::replace(warned, true) {
                        tracing::error!(%error, "cannot publish");
                    }
                    job.command = command.clone();
                    rejected.push(RejectedJob { job, rejection, error });
                }
                // Too few replicas confirmed the batch, so the job fails. A reply of 0 is exempt,
                // because it means that the script wrote nothing.
                (Some((value, _)), Some(error)) if value != Value::Int(0) => job.fail(error),
                (Some((value, _)), _) => job.answer(Reply { value, connection: serial }),
                (None, _) => job.fail(&rejection::unreadable()),
            }
        }
        if let (false, Some(router)) = (rejected.is_empty(), self.router.upgrade()) {
            let same_map = version == Some(router.version());
            router.redirect(rejected, same_map);
        }
        if needs_scripts {
            dialer.scripts.load(connection).await?;
        }
        demoted.map_or(Ok(()), Err)
    }

    /// Reads the reply to a batch's `WAIT`, and returns an error if too few replicas confirmed.
    fn replication_error(&self, reply: Option<Value>) -> Option<Error> {
        let Self { node, replicas, .. } = self;
        match reply {
            Some(Value::Int(count)) if count >= i64::from(*replicas) => None,
            Some(Value::Int(count)) => Some(Unavailable(format!(
                "Redis at {node} got a write to {count} replicas, and {replicas} are required"
            ))),
            Some(Value::ServerError(error)) => Some(rejection::explain(&error, node)),
            _ => Some(rejection::unreadable()),
        }
    }
}
