//! Frees a full store's memory, by dropping the logs of matches that the database already has.

use std::rc::Rc;
use std::time::Duration;

use futures_util::future::join_all;
use picas_cluster::Node;
use picas_records::Records;
use picas_schema::backlog;
use tokio::time::sleep;

use crate::store_memory::StoreMemory;

/// While the store is full, a recorded match's log is kept only this long. That lets its players'
/// nodes finish reading it.
pub const RETENTION_WHEN_FULL: Duration = Duration::from_secs(5);

const PASS_EVERY: Duration = Duration::from_millis(500);
const LOGS_PER_PASS: u16 = 1000;

/// While the store is full, one lobby goes through the recorded matches and cuts their logs' lifetimes.
/// It starts from the newest, because it can't know where those that are still in the store begin.
pub async fn run(node: Node, records: Records, memory: Rc<StoreMemory>) {
    let mut before = None;
    loop {
        sleep(PASS_EVERY).await;
        if !memory.is_full() || node.lobby_for("eviction") != Some(node.id()) {
            before = None;
        } else if let Ok(page) = records.match_ids(before, LOGS_PER_PASS).await {
            join_all(
                page.items.iter().map(|&id| backlog::expire_log(&node, id, RETENTION_WHEN_FULL)),
            )
            .await;
            before = page.last.or(before);
        }
    }
}
