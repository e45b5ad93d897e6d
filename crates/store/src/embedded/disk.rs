//! The thread that owns the database file. All calls that are waiting share one commit.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TrySendError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use rusqlite::Connection;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::folder::{Folder, OpenError};
use super::tables::{self, PURGE_EVERY, Tables};
use crate::{Call, StoreError, metrics};

/// One call from each match of a large single process. More are refused.
const QUEUE_CALLS: usize = 32_768;

/// Enough to hide the cost of a sync, and few enough that the first call waits only milliseconds.
const COMMIT_CALLS: usize = 1024;

/// A sync on a busy disk can take seconds. Past this, the disk has hung.
const CALL_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Disk {
    /// `None` only while this is being dropped.
    writer: Option<(SyncSender<BoxedJob>, JoinHandle<()>)>,
}

impl Disk {
    pub fn open(dir: &Path) -> Result<Self, OpenError> {
        let folder = Folder::lock(dir)?;
        Self::start(folder.database()?, Some(folder))
    }

    /// Any `folder` stays locked until the last call is stored.
    pub fn start(connection: Connection, folder: Option<Folder>) -> Result<Self, OpenError> {
        let (sender, jobs) = mpsc::sync_channel(QUEUE_CALLS);
        let thread = thread::Builder::new().name("store".into()).spawn(move || {
            serve(connection, &jobs);
            drop(folder);
        });
        Ok(Self { writer: Some((sender, thread.map_err(OpenError::Thread)?)) })
    }

    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tables) -> rusqlite::Result<T> + Send + 'static,
    ) -> Call<T> {
        let (reply, answer) = oneshot::channel();
        let job = Box::new(Pending { work: Some(work), value: None, reply });
        match self.writer.as_ref().map(|(sender, _)| sender.try_send(job)) {
            Some(Ok(())) => metrics::METRICS.queue_depth.inc(),
            Some(Err(TrySendError::Full(job))) => job.finish(Err(unavailable("is overloaded"))),
            Some(Err(TrySendError::Disconnected(_))) | None => {}
        }
        Box::pin(async move {
            match timeout(CALL_TIMEOUT, answer).await {
                Ok(Ok(result)) => result,
                Ok(Err(_)) => Err(unavailable("has stopped")),
                Err(_) => Err(unavailable("is waiting for a disk that does not answer")),
            }
            .inspect_err(metrics::count_error)
        })
    }
}

impl Drop for Disk {
    /// Waits until the calls that were made are stored and the folder is unlocked.
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.writer.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}

fn unavailable(why: &str) -> StoreError {
    StoreError::Unavailable(format!("the embedded store {why}"))
}

type BoxedJob = Box<dyn Job>;

trait Job: Send {
    fn run(&mut self, tables: &Tables) -> rusqlite::Result<()>;

    /// Reads too are answered only after the commit, so none shows what a crash could take back.
    fn finish(self: Box<Self>, commit: Result<(), StoreError>);
}

struct Pending<F, T> {
    work: Option<F>,
    value: Option<T>,
    reply: oneshot::Sender<Result<T, StoreError>>,
}

impl<F: FnOnce(&Tables) -> rusqlite::Result<T> + Send, T: Send> Job for Pending<F, T> {
    fn run(&mut self, tables: &Tables) -> rusqlite::Result<()> {
        self.value = self.work.take().map(|work| work(tables)).transpose()?;
        Ok(())
    }

    fn finish(self: Box<Self>, commit: Result<(), StoreError>) {
        let Self { value, reply, .. } = *self;
        if let Some(result) = commit.map(|()| value).transpose() {
            let _ = reply.send(result);
        }
    }
}

fn serve(connection: Connection, jobs: &Receiver<BoxedJob>) {
    let mut purged = Instant::now();
    let mut failing = false;
    loop {
        match jobs.recv_timeout(PURGE_EVERY) {
            Ok(first) => {
                let mut batch = vec![first];
                batch.extend(jobs.try_iter().take(COMMIT_CALLS - 1));
                metrics::METRICS.queue_depth.sub(batch.len() as i64);
                metrics::METRICS.batch_size.observe(batch.len() as f64);
                let commit = tables::transact(&connection, wall_clock(), |tables| {
                    batch.iter_mut().try_for_each(|job| job.run(tables))
                });
                if let (Err(error), false) = (&commit, failing) {
                    tracing::error!(%error, "cannot use the data folder");
                    failing = true;
                }
                batch.into_iter().for_each(|job| job.finish(commit.clone()));
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if purged.elapsed() >= PURGE_EVERY {
            // A lasting failure is logged again at this pace.
            (purged, failing) = (Instant::now(), false);
            if let Err(error) = tables::transact(&connection, wall_clock(), |tables| tables.purge())
            {
                tracing::warn!(%error, "cannot delete what has expired");
            }
        }
    }
}

/// Expiry must go on across a restart, which no monotonic clock does.
fn wall_clock() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}
