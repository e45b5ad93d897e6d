//! Moves results from the backlog in the store to SQL. Recording a result twice is harmless, because
//! the database keeps only the first copy. So lobbies need no lock between them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::join_all;
use picas_cluster::Node;
use picas_cluster::record::time_of_day;
use picas_protocol::MatchId;
use picas_records::Records;
use picas_schema::backlog::{self, PendingResult};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use super::archive;
use super::assignment::Assignments;
use super::eviction::RETENTION_WHEN_FULL;
use super::refusals::{Refusals, Stored, store_isolating_refusals};
use crate::database::Database;
use crate::error::LobbyError;
use crate::metrics;
use crate::store_memory::StoreMemory;

/// How often the backlog is read unprompted, in case the message about a new result was lost.
const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// The pause between passes lets results accumulate, so that a busy cluster makes few transactions.
const PASS_PAUSE: Duration = Duration::from_millis(50);

/// While the database is down, the backlog is only read to count it. The longer it is, the less
/// often that is done.
const DOWN_PAUSE_PER_RESULT: Duration = Duration::from_micros(100);

/// A batch is limited because each result brings its match's whole log into memory.
const RESULTS_AT_ONCE: usize = 200;

/// This many results hold about 500 MB of logs. At the limit no new match starts, so that the store
/// keeps enough memory for the live ones.
const MAX_BACKLOG: usize = 250_000;

/// The task that records results, and the size of the backlog when it last looked.
pub struct Recorder {
    node: Node,
    database: Rc<Database>,
    memory: Rc<StoreMemory>,
    refusals: Refusals,
    assignments: RefCell<Assignments>,
    wake: Notify,
    backlog: Cell<usize>,
}

impl Recorder {
    pub fn new(node: Node, database: Rc<Database>, memory: Rc<StoreMemory>) -> Self {
        let (refusals, assignments) = Default::default();
        Self {
            node,
            database,
            memory,
            refusals,
            assignments,
            wake: Notify::new(),
            backlog: Cell::new(0),
        }
    }

    /// Tells the task that a result has joined the backlog.
    pub fn wake(&self) {
        self.wake.notify_one();
    }

    pub fn is_overloaded(&self) -> bool {
        self.backlog.get() >= MAX_BACKLOG
    }

    fn set_backlog(&self, backlog: usize) {
        self.backlog.set(backlog);
        metrics::BACKLOG.set(backlog as i64);
    }

    pub async fn run(self: Rc<Self>, records: Records) {
        loop {
            let pause = match self.record_backlog(&records).await {
                Ok(()) => PASS_PAUSE,
                Err(_) => SWEEP_EVERY + DOWN_PAUSE_PER_RESULT * self.backlog.get() as u32,
            };
            sleep(pause).await;
            let _ = timeout(SWEEP_EVERY, self.wake.notified()).await;
        }
    }

    async fn record_backlog(&self, records: &Records) -> Result<(), LobbyError> {
        let node = &self.node;
        let mut results = backlog::list(node).await?;
        let waited = |result: &PendingResult| {
            time_of_day().saturating_sub(Duration::from_millis(result.ended_at))
        };
        self.set_backlog(results.len());
        metrics::BACKLOG_AGE
            .set(results.first().map_or(0.0, |(_, result)| waited(result).as_secs_f64()));
        if !self.database.is_up() {
            return Err(LobbyError::Unavailable);
        }
        self.refusals.hold_back(&mut results);
        let assigned: Vec<_> =
            results.iter().map(|&(id, _)| (id, node.lobby_for(id.as_str()))).collect();
        let chosen = self.assignments.borrow_mut().choose(node.id(), &assigned, Instant::now());
        results.retain(|(id, _)| chosen.contains(id));
        for batch in results.chunks(RESULTS_AT_ONCE) {
            let mut done = self.record(records, batch).await?;
            if self.memory.is_full() {
                for (_, result) in &mut done {
                    result.retention_ms =
                        result.retention_ms.min(RETENTION_WHEN_FULL.as_millis() as u64);
                }
            }
            backlog::acknowledge(node, &done).await?;
            self.set_backlog(self.backlog.get() - done.len());
        }
        Ok(())
    }

    /// Records a batch, and returns the results that can leave the backlog. One whose log can't be
    /// fetched now stays there for the next pass.
    async fn record(
        &self,
        records: &Records,
        batch: &[(MatchId, PendingResult)],
    ) -> Result<Vec<(MatchId, PendingResult)>, LobbyError> {
        let (node, batch) = (&self.node, batch.to_vec());
        let reads =
            batch.iter().map(|&(id, _)| node.store().read(node.shard_of(id.as_str()), id.as_str()));
        let logs = join_all(reads).await;
        let packing = tokio::task::spawn_blocking(move || {
            let fetched =
                batch.into_iter().zip(logs).filter_map(|(entry, log)| Some((entry, log.ok()?)));
            let pack = |((id, result), log): ((MatchId, PendingResult), Vec<_>)| {
                ((id, result), archive::pack(id, result.ended_at, &log))
            };
            fetched.map(pack).collect::<Vec<_>>()
        });
        let (mut done, mut finished) = (Vec::new(), Vec::new());
        for ((id, result), packed) in packing.await.map_err(|_| LobbyError::Unavailable)? {
            match packed {
                Ok(packed) => {
                    done.push((id, result));
                    finished.extend(packed);
                }
                // A later release may have written the log, and a lobby of that release can read it.
                Err(cause) => self.refusals.add(id, &cause),
            }
        }
        let Stored { new, refused } = store_isolating_refusals(records, &finished).await?;
        done.retain(|(id, _)| refused.iter().all(|(refused, _)| refused != id));
        refused.iter().for_each(|(id, cause)| self.refusals.add(*id, cause));
        metrics::RECORDED.with_label_values(&["new"]).inc_by(new as u64);
        metrics::RECORDED.with_label_values(&["repeat"]).inc_by((done.len() - new) as u64);
        Ok(done)
    }
}
