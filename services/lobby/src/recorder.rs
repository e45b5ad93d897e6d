//! Takes results from the store's backlog to SQL. Any lobby may record any result any number of
//! times: the database keeps the first.

use std::cell::Cell;
use std::time::Duration;

use futures_util::future::try_join_all;
use picas_cluster::record::time_of_day;
use picas_protocol::MatchId;
use picas_records::Records;
use picas_schema::backlog::{self, PendingResult};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::service::LobbyError;
use crate::{Lobby, archive, metrics};

/// How soon a result is found if the word of it was lost.
const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// Lets results gather, so that a busy cluster makes few transactions.
const PASS_PAUSE: Duration = Duration::from_millis(50);

/// While the database is down, the backlog is read only to be counted.
const DOWN_PAUSE_PER_RESULT: Duration = Duration::from_micros(100);

/// A result is left to one lobby for this long, and is then anyone's.
const LEFT_FOR: Duration = Duration::from_secs(3);

/// Each brings its whole log into memory.
const RESULTS_AT_ONCE: usize = 200;

/// About 500 MB of logs. With this many waiting, no match starts, so that live ones keep their room.
const MAX_BACKLOG: usize = 250_000;

#[derive(Default)]
pub struct Recorder {
    pub has_news: Notify,
    backlog: Cell<usize>,
}

impl Recorder {
    pub fn is_overloaded(&self) -> bool {
        self.backlog.get() >= MAX_BACKLOG
    }

    fn count(&self, backlog: usize) {
        self.backlog.set(backlog);
        metrics::BACKLOG.set(backlog as i64);
    }
}

impl Lobby {
    pub(crate) async fn keep_recording(self, records: Records) {
        let recorder = &self.0.recorder;
        loop {
            let pause = match self.record_backlog(&records).await {
                Ok(()) => PASS_PAUSE,
                Err(_) => SWEEP_EVERY + DOWN_PAUSE_PER_RESULT * recorder.backlog.get() as u32,
            };
            sleep(pause).await;
            let _ = timeout(SWEEP_EVERY, recorder.has_news.notified()).await;
        }
    }

    async fn record_backlog(&self, records: &Records) -> Result<(), LobbyError> {
        let (node, recorder) = (&self.0.node, &self.0.recorder);
        let mut results = backlog::list(node).await?;
        let waited =
            |due: &PendingResult| time_of_day().saturating_sub(Duration::from_millis(due.ended_at));
        recorder.count(results.len());
        metrics::BACKLOG_AGE.set(results.first().map_or(0.0, |(_, due)| waited(due).as_secs_f64()));
        if !self.0.database_is_up.get() {
            return Err(LobbyError::Store);
        }
        results.retain(|(id, due)| {
            waited(due) > LEFT_FOR || node.lobby_for(id.as_str()) == Some(node.id())
        });
        for batch in results.chunks(RESULTS_AT_ONCE) {
            let done = self.record(records, batch).await?;
            backlog::acknowledge(node, &done).await?;
            recorder.count(recorder.backlog.get() - done.len());
        }
        Ok(())
    }

    /// Returns those that need nothing more. A log that can't be read stays, for a release that can.
    async fn record(
        &self,
        records: &Records,
        batch: &[(MatchId, PendingResult)],
    ) -> Result<Vec<(MatchId, PendingResult)>, LobbyError> {
        let (node, batch) = (&self.0.node, batch.to_vec());
        let reads =
            batch.iter().map(|&(id, _)| node.store().read(node.shard_of(id.as_str()), id.as_str()));
        let logs = try_join_all(reads).await?;
        let packing = tokio::task::spawn_blocking(move || {
            let pack = |((id, due), log): ((MatchId, PendingResult), Vec<_>)| {
                Some(((id, due), archive::pack(id, due.ended_at, &log).ok()?))
            };
            batch.into_iter().zip(logs).filter_map(pack).unzip()
        });
        let (done, finished): (Vec<_>, Vec<_>) = packing.await.map_err(|_| LobbyError::Store)?;
        let finished: Vec<_> = finished.into_iter().flatten().collect();
        let new = records.record(&finished).await?;
        metrics::RECORDED.with_label_values(&["new"]).inc_by(new as u64);
        metrics::RECORDED.with_label_values(&["repeat"]).inc_by((done.len() - new) as u64);
        Ok(done)
    }
}
