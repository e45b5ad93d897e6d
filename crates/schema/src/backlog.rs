//! Ended matches that wait to be recorded in SQL. A log starts to expire only after that.

use std::time::Duration;

use futures_util::future::try_join_all;
use picas_protocol::MatchId;
use serde::{Deserialize, Serialize};

use picas_cluster::Node;
use picas_cluster::record::encode;
use picas_store::{Change, Key, Slot, StoreError, Write};

const RESULTS: &str = "results";

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PendingResult {
    /// Milliseconds since 1970.
    pub ended_at: u64,
    /// How long the log stays once it is recorded.
    pub retention_ms: u64,
}

/// For a write to the lobby's slot.
pub fn add(id: MatchId, due: PendingResult) -> Change {
    Change::Put(Key::row(RESULTS, id), encode(&due))
}

/// Oldest first.
pub async fn list(node: &Node) -> Result<Vec<(MatchId, PendingResult)>, StoreError> {
    let read =
        |(id, row): (String, String)| Some((id.parse().ok()?, serde_json::from_str(&row).ok()?));
    let rows = node.store().scan(Slot::Lobby, RESULTS).await?;
    let mut all: Vec<(MatchId, PendingResult)> = rows.into_iter().filter_map(read).collect();
    all.sort_unstable_by_key(|(id, due)| (due.ended_at, *id));
    Ok(all)
}

/// The rows go last, so that a crash on the way only has the results recorded again, to no effect.
pub async fn acknowledge(
    node: &Node,
    recorded: &[(MatchId, PendingResult)],
) -> Result<(), StoreError> {
    let write = |slot, changes| node.store().write(slot, Write { guards: Vec::new(), changes });
    try_join_all(recorded.iter().map(|&(id, due)| {
        let expiry = Change::ExpireLog(id.to_string(), Duration::from_millis(due.retention_ms));
        write(Slot::Shard(node.shard_of(id.as_str())), vec![expiry])
    }))
    .await?;
    let rows = recorded.iter().map(|(id, _)| Change::Delete(Key::row(RESULTS, id)));
    write(Slot::Lobby, rows.collect()).await.map(drop)
}
