//! The operator's switch that stops new matches. Live ones play on.

use picas_protocol::http::Maintenance;

use crate::record::{Record, encode};
use crate::store::{Cell, Change, Slot, Store, StoreError, Write};

pub async fn read(store: &dyn Store) -> Result<Option<Maintenance>, StoreError> {
    Record::new(cell(), store.get(Slot::Lobby, vec![cell()]).await?.pop().flatten()).value()
}

pub async fn set(store: &dyn Store, maintenance: Option<&Maintenance>) -> Result<(), StoreError> {
    let change = maintenance.map_or(Change::Delete(cell()), |it| Change::Put(cell(), encode(it)));
    store.write(Slot::Lobby, Write { guards: Vec::new(), changes: vec![change] }).await.map(drop)
}

fn cell() -> Cell {
    Cell::key("cluster", "maintenance")
}
