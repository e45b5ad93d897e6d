//! The list of open tournaments, their short codes, and which of them each host has made. All are in
//! the lobby's slot, so that one write creates a tournament.
//!
//! Writer: the lobby that creates the tournament. Its owner then only empties its row, once the log
//! holds the definition, and deletes the row when nothing is left to do.

use std::time::Duration;

use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_protocol::TournamentId;
use picas_store::{Change, Key, Slot, StoreError, Write};

use super::definition::Definition;

const OPEN: &str = "tournaments";

/// A code and a host's list are kept for longer than any tournament can wait and run.
const KEPT_FOR: Duration = Duration::from_secs(45 * 24 * 3600);

/// Adds a new tournament to a write, which then fails if its code is taken.
pub fn add(write: &mut Write, id: TournamentId, definition: &Definition) {
    write.guards.push((code_key(&definition.code), None));
    write.changes.push(Change::PutFor(code_key(&definition.code), encode(&id), KEPT_FOR));
    write.changes.push(Change::Put(Key::row(OPEN, id), encode(&Some(definition))));
}

pub async fn list(node: &Node) -> Result<Vec<TournamentId>, StoreError> {
    let rows = node.store().scan(Slot::Lobby, OPEN).await?;
    let mut ids: Vec<_> = rows.into_iter().filter_map(|(id, _)| id.parse().ok()).collect();
    ids.sort_unstable();
    Ok(ids)
}

pub async fn find_code(node: &Node, code: &str) -> Result<Option<TournamentId>, StoreError> {
    let [record] = Record::read(node, Slot::Lobby, [code_key(code)]).await?;
    record.value()
}

fn code_key(code: &str) -> Key {
    Key::plain("tournament-code", code)
}

/// One tournament's row, as it was read.
pub struct Row(Record);

impl Row {
    pub async fn read(node: &Node, id: TournamentId) -> Result<Self, StoreError> {
        let [record] = Record::read(node, Slot::Lobby, [Key::row(OPEN, id)]).await?;
        Ok(Self(record))
    }

    pub fn is_open(&self) -> bool {
        self.0.exists()
    }

    /// What the log is to be created from. It is `None` once the log has been.
    pub fn definition(&self) -> Result<Option<Definition>, StoreError> {
        Ok(self.0.value()?.flatten())
    }

    /// Drops the definition, so that a tournament whose log has expired can never begin again.
    pub async fn empty(&self, node: &Node) -> Result<(), StoreError> {
        if self.definition()?.is_some() {
            let change = Change::Put(self.0.key.clone(), encode(&None::<Definition>));
            let mut write = Write { guards: Vec::new(), changes: vec![change] };
            self.0.guard(&mut write);
            node.store().write(Slot::Lobby, write).await?;
        }
        Ok(())
    }
}

pub async fn remove(node: &Node, id: TournamentId) -> Result<(), StoreError> {
    let changes = vec![Change::Delete(Key::row(OPEN, id))];
    node.store().write(Slot::Lobby, Write { guards: Vec::new(), changes }).await.map(drop)
}

/// The open tournaments that one player or one address has made.
pub struct Hosted {
    record: Record,
    pub open: Vec<TournamentId>,
}

impl Hosted {
    /// `host` is a player's id, or a hash of an address.
    pub async fn read(node: &Node, host: &str) -> Result<Self, StoreError> {
        let [record] = Record::read(node, Slot::Lobby, [Key::plain("hosted", host)]).await?;
        let made: Vec<TournamentId> = record.value()?.unwrap_or_default();
        let keys = made.iter().map(|id| Key::row(OPEN, id)).collect();
        let rows = node.store().get(Slot::Lobby, keys).await?;
        let open = made.into_iter().zip(rows).filter_map(|(id, row)| row.map(|_| id)).collect();
        Ok(Self { record, open })
    }

    /// Adds one more to a write, which then fails if the list has changed since it was read.
    pub fn add(mut self, write: &mut Write, id: TournamentId) {
        self.open.push(id);
        self.record.guard(write);
        write.changes.push(Change::PutFor(self.record.key, encode(&self.open), KEPT_FOR));
    }
}
