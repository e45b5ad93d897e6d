//! Adds each rated match to its players' statistics, and reports those whose play is unusual. One lobby does
//! it, on another thread, from the logs in the database. Nothing else waits for this task.

use std::collections::BTreeMap;
use std::time::Duration;

use picas_cluster::Node;
use picas_protocol::PlayerId;
use picas_records::{Follower, Records};
use picas_rules::{ROWS_IN_VIEW, Seat};
use picas_schema::log::ReplayedLog;
use picas_schema::timeline;
use picas_solver::PlayRecord;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};

use super::evidence::StoredRecord;
use crate::error::LobbyError;
use crate::metrics;
use crate::results::archive;

const POLL_EVERY: Duration = Duration::from_secs(1);
const RESULTS_AT_ONCE: i64 = 200;

/// After a batch the task rests this many times as long as the batch took, so it uses a fifth of a core at most.
const REST: u32 = 4;

/// Results that are further behind than this are passed over, so a very busy server analyses a sample.
const MAX_BEHIND: i64 = 100_000;

pub async fn run(node: Node, records: Records) {
    let started_at = node.time_of_day().as_millis() as u64;
    loop {
        let (began, is_ours) =
            (Instant::now(), node.current_lobby_for("analysis") == Some(node.id()));
        let is_behind = is_ours && analyse_batch(&records, started_at).await.unwrap_or(false);
        sleep((began.elapsed() * REST).max(if is_behind { Duration::ZERO } else { POLL_EVERY }))
            .await;
    }
}

/// Returns whether more results are waiting.
async fn analyse_batch(records: &Records, started_at: u64) -> Result<bool, LobbyError> {
    let (place, last) = records.place_of(Follower::Analysis, started_at).await?;
    if place >= last {
        return Ok(false);
    }
    let after = place.max(last - MAX_BEHIND);
    let until = last.min(after + RESULTS_AT_ONCE);
    let logs = records.rated_logs(after, until).await?;
    let matches = logs.len() as u64;
    let played =
        spawn_blocking(move || records_of(&logs)).await.map_err(|_| LobbyError::Unavailable)?;

    let update = |player, stored: Option<&str>| {
        stored.map(StoredRecord::decode).unwrap_or_default().updated(&played[&player])
    };
    let reported = records
        .update_play_records((place, until), played.keys().copied().collect(), update)
        .await?;
    metrics::REPORTS.with_label_values(&["server"]).inc_by(reported as u64);
    metrics::ANALYSED.inc_by(matches);
    metrics::UNANALYSED.inc_by((after - place).unsigned_abs());
    Ok(until < last)
}

/// What these matches add to each of their players' records. A log that can't be read adds nothing.
fn records_of(logs: &[String]) -> BTreeMap<PlayerId, PlayRecord> {
    let mut records = BTreeMap::<_, PlayRecord>::new();
    let replays =
        logs.iter().filter_map(|log| timeline::replay_with_times(&archive::entries(log)).ok()?);
    for (ReplayedLog { seating, state, .. }, times) in replays {
        for seat in Seat::BOTH {
            let rows: Vec<_> = state.rows(seat, 0).take(ROWS_IN_VIEW).collect();
            let board = PlayRecord::of_board(&seating.setup.terms, &rows, &times[seat]);
            records.entry(seating.players[seat].id).or_default().add(&board);
        }
    }
    records
}
