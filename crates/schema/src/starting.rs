//! Matches whose players are seated, but whose log may not exist yet.
//!
//! The seats and the log are in different slots, so one write can't store both. This row is stored
//! with the seats, and holds all that is needed to create the log.
//!
//! Writer: the lobby. The match's owner never changes a row, and deletes it once the log exists.

use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_protocol::MatchId;
use picas_store::{Change, Key, Slot, StoreError, Write};

use crate::log::Seating;

/// The table in the lobby's slot. A row's name is its match's id.
pub const TABLE: &str = "starting";

/// The change that adds the row. It belongs in the write that seats the players.
pub fn add(id: MatchId, seating: &Seating) -> Change {
    Change::Put(Key::row(TABLE, id), encode(seating))
}

/// The write to the lobby's slot that deletes the row.
pub fn remove(id: MatchId) -> Write {
    Write { guards: Vec::new(), changes: vec![Change::Delete(Key::row(TABLE, id))] }
}

/// The row, whose value is a [`Seating`].
pub async fn read(node: &Node, id: MatchId) -> Result<Record, StoreError> {
    let [row] = Record::read(node, Slot::Lobby, [Key::row(TABLE, id)]).await?;
    Ok(row)
}

/// Waits until the replicas have a row that was read, by writing the same value again. Returns
/// false if the row has changed since.
pub async fn make_durable(node: &Node, row: Record, seating: &Seating) -> Result<bool, StoreError> {
    let mut write = Write::default();
    row.guard(&mut write);
    write.changes.push(Change::Put(row.key, encode(seating)));
    node.store().write(Slot::Lobby, write).await
}
