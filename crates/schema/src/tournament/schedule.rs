//! The operator's recurring tournaments. A row says which occurrence was made last, and is changed in
//! the write that makes the next. So each is made once, however many lobbies try.
//!
//! Writer: the lobby.

use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_protocol::tournament::Schedule;
use picas_store::{Change, Key, Slot, StoreError, Write};

const SCHEDULES: &str = "schedules";

/// One schedule's row, as it was read.
pub struct Row(Record);

impl Row {
    pub async fn read(node: &Node, id: &str) -> Result<Self, StoreError> {
        let [record] = Record::read(node, Slot::Lobby, [Key::row(SCHEDULES, id)]).await?;
        Ok(Self(record))
    }

    /// Every row, in the order of their ids.
    pub async fn list(node: &Node) -> Result<Vec<Self>, StoreError> {
        let mut rows = node.store().scan(Slot::Lobby, SCHEDULES).await?;
        rows.sort_unstable();
        let row = |(id, raw)| Self(Record::new(Key::row(SCHEDULES, id), Some(raw)));
        Ok(rows.into_iter().map(row).collect())
    }

    pub fn schedule(&self) -> Result<Option<Schedule>, StoreError> {
        self.0.value()
    }

    /// Adds to a write the row's new value, or its deletion. The write then fails if the row has
    /// changed since it was read.
    pub fn save(&self, write: &mut Write, schedule: Option<&Schedule>) {
        self.0.guard(write);
        let key = self.0.key.clone();
        write.changes.push(match schedule {
            Some(schedule) => Change::Put(key, encode(schedule)),
            None => Change::Delete(key),
        });
    }
}
