//! The operator's maintenance switch. While it is on, no new match starts, and live ones continue.
//!
//! Writer: the `picas maintenance` command.

use picas_protocol::http::Maintenance;

use picas_cluster::record::{Record, encode};
use picas_store::{Change, Key, Slot, Store, StoreError, Write};

pub async fn read(store: &dyn Store) -> Result<Option<Maintenance>, StoreError> {
    Record::new(key(), store.get(Slot::Lobby, vec![key()]).await?.pop().flatten()).value()
}

pub async fn set(store: &dyn Store, maintenance: Option<&Maintenance>) -> Result<(), StoreError> {
    let change =
        maintenance.map_or(Change::Delete(key()), |notice| Change::Put(key(), encode(notice)));
    store.write(Slot::Lobby, Write { guards: Vec::new(), changes: vec![change] }).await.map(drop)
}

fn key() -> Key {
    Key::plain("cluster", "maintenance")
}
