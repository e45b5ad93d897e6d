//! Deletes the logs of old matches from the database, if the operator has asked for that.

use std::time::Duration;

use picas_cluster::Node;
use picas_records::Records;
use tokio::time::sleep;

/// The pause between two batches, in which results are recorded.
const BATCH_PAUSE: Duration = Duration::from_millis(100);

/// The pause once there is nothing left to delete.
const IDLE_PAUSE: Duration = Duration::from_secs(5);

pub async fn run(node: Node, records: Records, age: Duration) {
    loop {
        let is_ours = node.lobby_for("pruning") == Some(node.id());
        let has_pruned = is_ours && records.prune_logs(age).await.is_ok_and(|count| count > 0);
        sleep(if has_pruned { BATCH_PAUSE } else { IDLE_PAUSE }).await;
    }
}
