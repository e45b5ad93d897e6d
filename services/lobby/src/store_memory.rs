//! Watches whether the store is at its memory limit. While it is, no match starts, so that the live
//! ones have the room to end.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Node;
use tokio::time::sleep;

use crate::metrics;

const POLL_EVERY: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct StoreMemory {
    is_full: Cell<bool>,
}

impl StoreMemory {
    pub fn is_full(&self) -> bool {
        self.is_full.get()
    }

    pub async fn watch(self: Rc<Self>, node: Node) {
        loop {
            match node.store().has_room().await {
                Ok(false) if !self.is_full.replace(true) => {
                    tracing::warn!(node = %node.id(), "Redis is at its maxmemory, so no match starts");
                }
                Ok(true) if self.is_full.replace(false) => {
                    tracing::info!(node = %node.id(), "Redis has room for new matches again");
                }
                _ => {}
            }
            metrics::STORE_FULL.set(self.is_full().into());
            sleep(POLL_EVERY).await;
        }
    }
}
