use picas_store::{Call, Head, Shard, StoreError, StoredEntry};
use tokio::time::sleep;

use crate::{Node, RETRY};

/// A handle to the log of one match or tournament.
///
/// An append names the entry that it must follow. So if two nodes both take themselves for the owner,
/// only one of them can add to the log, and the other finds out at its next append.
#[derive(Clone)]
pub struct FencedLog {
    node: Node,
    shard: Shard,
    name: Box<str>,
}

impl FencedLog {
    /// The log is in the shard to which its name hashes.
    pub fn new(node: &Node, name: &str) -> Self {
        Self { node: node.clone(), shard: node.shard_of(name), name: name.into() }
    }

    pub fn read(&self) -> Call<Vec<StoredEntry>> {
        self.node.store().read(self.shard, &self.name)
    }

    /// Tries until the store answers. Returns false if the log does not end with `after`.
    pub async fn append(&self, after: Option<Head>, entry: StoredEntry) -> bool {
        loop {
            match self.node.store().append(self.shard, &self.name, after, entry.clone()).await {
                Ok(is_stored) => return is_stored,
                Err(_) => sleep(RETRY).await,
            }
        }
    }

    /// Waits until the replicas have entries that were read, as their writer may have died before they
    /// did. It appends the last one again, and returns false if the log no longer has it.
    pub async fn confirm(&self, mut entries: Vec<StoredEntry>) -> Result<bool, StoreError> {
        let Some(last) = entries.pop() else { return Ok(false) };
        let index = entries.len().saturating_sub(1) as u64;
        let after = entries.last().map(|entry| Head { index, id: entry.id });
        self.node.store().append(self.shard, &self.name, after, last).await
    }

    /// Whether the log still ends with `head`. If not, another node has added to it, or the store has
    /// lost entries.
    pub async fn ends_with(&self, head: Head) -> Result<bool, StoreError> {
        let ends = self.node.store().ends(self.shard, &self.name).await?;
        Ok(ends.is_some_and(|(_, last)| last.id == head.id))
    }
}
