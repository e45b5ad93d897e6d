//! Runs store operations on a thread that owns the SQLite file. All operations that are waiting are
//! run in one transaction, so they share one sync to disk.

use std::future::ready;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TrySendError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use nix::sys::statvfs::statvfs;
use rusqlite::Connection;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::folder::{Folder, OpenError};
use super::tables::{self, PURGE_EVERY, Tables};
use crate::{Call, Change, Key, Slot, StoreError, Write, metrics};

/// The most calls that may wait; further ones fail. It allows for one call from every match of a
/// large single-process server.
const QUEUE_CALLS: usize = 32_768;

/// The most calls in one transaction. This is enough to spread the cost of the sync, and few enough
/// that the first call waits only milliseconds.
const COMMIT_CALLS: usize = 1024;

/// How long a call may take. A sync on a busy disk can take seconds, so only beyond this do we
/// assume that the disk has hung.
const CALL_TIMEOUT: Duration = Duration::from_secs(5);

/// With less free space than this, the disk counts as full. It is about what one busy commit needs.
const MIN_FREE_BYTES: usize = 256 << 10;

/// A handle to the thread that reads and writes the database file.
pub struct Disk {
    /// `None` only while this is being dropped.
    writer: Option<(SyncSender<BoxedJob>, JoinHandle<()>)>,
    dir: PathBuf,
    /// Set when a commit fails, and cleared when [`Self::check`] has managed to write again.
    has_failed: Arc<AtomicBool>,
}

impl Disk {
    pub fn open(dir: &Path) -> Result<Self, OpenError> {
        let folder = Folder::lock(dir)?;
        Self::start(dir, folder.database()?, Some(folder))
    }

    /// Starts the thread. If a `folder` is given, the thread keeps it locked until the last call
    /// has been committed.
    pub fn start(
        dir: &Path,
        connection: Connection,
        folder: Option<Folder>,
    ) -> Result<Self, OpenError> {
        let (sender, jobs) = mpsc::sync_channel(QUEUE_CALLS);
        let has_failed = Arc::new(AtomicBool::new(false));
        let failure_flag = has_failed.clone();
        let thread = thread::Builder::new().name("store".into()).spawn(move || {
            serve(connection, &jobs, &failure_flag);
            drop(folder);
        });
        let writer = Some((sender, thread.map_err(OpenError::Thread)?));
        Ok(Self { writer, dir: dir.into(), has_failed })
    }

    /// Fails if the disk is full. After a failed commit it also tries a write, because a quota or a
    /// broken disk shows in no other way.
    pub fn check(&self) -> Call<()> {
        let free = statvfs(&self.dir)
            .ok()
            .filter(|disk| disk.blocks() > 0)
            .map(|disk| u128::from(disk.blocks_available()) * u128::from(disk.fragment_size()));
        if free.is_some_and(|free| free < MIN_FREE_BYTES as u128) {
            return Box::pin(ready(Err(unavailable("is on a full disk"))));
        }
        if !self.has_failed.load(Ordering::Relaxed) {
            return Box::pin(ready(Ok(())));
        }
        let padding = " ".repeat(MIN_FREE_BYTES / 4);
        let changes = vec![Change::PutFor(Key::plain("check", "disk"), padding, PURGE_EVERY)];
        let write =
            self.run(|tables| tables.write(Slot::Lobby, &Write { guards: Vec::new(), changes }));
        let has_failed = self.has_failed.clone();
        Box::pin(async move { write.await.map(|_| has_failed.store(false, Ordering::Relaxed)) })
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
    /// Waits until all queued calls have been committed and the folder has been unlocked.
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

/// A queued call with its result type erased, so that different calls can share one queue.
trait Job: Send {
    fn run(&mut self, tables: &Tables) -> rusqlite::Result<()>;

    /// Sends the result to the caller after the commit. Reads wait for the commit too, so that they
    /// never return data that a crash could still undo.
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

fn serve(connection: Connection, jobs: &Receiver<BoxedJob>, has_failed: &AtomicBool) {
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
                has_failed.fetch_or(commit.is_err(), Ordering::Relaxed);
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
            // Clearing `failing` here makes a persistent failure appear in the log once per
            // interval.
            (purged, failing) = (Instant::now(), false);
            if let Err(error) = tables::transact(&connection, wall_clock(), |tables| tables.purge())
            {
                tracing::warn!(%error, "cannot delete what has expired");
            }
        }
    }
}

/// The time since 1970. Expiry uses the wall clock because it must keep counting across a restart,
/// which a monotonic clock does not.
fn wall_clock() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}
