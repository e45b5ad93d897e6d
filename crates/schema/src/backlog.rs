//! The queue of ended matches that wait to be recorded in SQL. A match's log only starts to expire
//! once it has been recorded.
//!
//! Writer: the match's owner. The lobby that records a result never changes its row, and deletes it.

use std::time::Duration;

use futures_util::future::try_join_all;
use picas_protocol::MatchId;
use serde::{Deserialize, Serialize};

use picas_cluster::Node;
use picas_cluster::record::encode;
use picas_store::{Call, Change, Key, Slot, StoreError, Write};

const RESULTS: &str = "results";

/// An ended match that the database does not have yet.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PendingResult {
    /// Milliseconds since 1970.
    pub ended_at: u64,
    /// How long the log stays once it is recorded.
    pub retention_ms: u64,
}

/// The change that adds a match to the queue. It belongs in a write to the lobby's slot.
pub fn add(id: MatchId, result: PendingResult) -> Change {
    Change::Put(Key::row(RESULTS, id), encode(&result))
}

/// The whole queue, oldest first.
pub async fn list(node: &Node) -> Result<Vec<(MatchId, PendingResult)>, StoreError> {
    let read =
        |(id, row): (String, String)| Some((id.parse().ok()?, serde_json::from_str(&row).ok()?));
    let rows = node.store().scan(Slot::Lobby, RESULTS).await?;
    let mut all: Vec<(MatchId, PendingResult)> = rows.into_iter().filter_map(read).collect();
    all.sort_unstable_by_key(|(id, result)| (result.ended_at, *id));
    Ok(all)
}

/// Lets the logs of recorded matches expire, and takes the matches off the queue. The rows are
/// deleted last, so after a crash the results are only recorded again, which changes nothing.
pub async fn acknowledge(
    node: &Node,
    recorded: &[(MatchId, PendingResult)],
) -> Result<(), StoreError> {
    try_join_all(
        recorded
            .iter()
            .map(|&(id, result)| expire_log(node, id, Duration::from_millis(result.retention_ms))),
    )
    .await?;
    let changes = recorded.iter().map(|(id, _)| Change::Delete(Key::row(RESULTS, id))).collect();
    node.store().write(Slot::Lobby, Write { guards: Vec::new(), changes }).await.map(drop)
}

/// Makes a recorded match's log expire after this long, if it is still in the store.
pub fn expire_log(node: &Node, id: MatchId, after: Duration) -> Call<bool> {
    let changes = vec![Change::ExpireLog(id.to_string(), after)];
    node.store()
        .write(Slot::Shard(node.shard_of(id.as_str())), Write { guards: Vec::new(), changes })
}
