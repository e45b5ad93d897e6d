//! The backend of a single process: SQLite in a data folder, and channels in memory.

mod channels;
mod disk;
mod folder;
mod memory;
mod tables;

use std::future::ready;
use std::path::Path;
use std::rc::Rc;

use self::channels::Channels;
use self::disk::Disk;
pub use self::folder::OpenError;
use self::memory::Memory;
use self::tables::Tables;
use crate::{Backend, Call, Head, Key, Shard, Slot, Store, Stored, Write};

/// Opens the store in `dir`, making both if need be. The folder is locked until the store is
/// dropped.
pub fn open(dir: &Path) -> Result<Backend, OpenError> {
    Ok(backend(Some(Disk::open(dir)?)))
}

/// Opens a store that exists, for a tool. A server may be using it, but its nodes and its bus
/// can't be reached this way.
pub fn visit(dir: &Path) -> Result<Backend, OpenError> {
    Ok(backend(Some(Disk::start(folder::visit(dir)?, None)?)))
}

/// A backend for tests and simulations. Each call has run by the time it returns, with no thread,
/// task or randomness. Scans are ordered by name, and expiry follows tokio's clock.
pub fn in_memory() -> Backend {
    backend(None)
}

fn backend(disk: Option<Disk>) -> Backend {
    Backend {
        store: Rc::new(Embedded { memory: Memory::new(), disk }),
        transport: Rc::new(Channels::default()),
    }
}

struct Embedded {
    /// Heartbeats always stay here, so a restart finds no members and an idle server never syncs.
    memory: Memory,
    disk: Option<Disk>,
}

impl Embedded {
    fn run<T: Send + 'static>(
        &self,
        slot: Slot,
        work: impl FnOnce(&Tables) -> rusqlite::Result<T> + Send + 'static,
    ) -> Call<T> {
        match &self.disk {
            Some(disk) if slot != Slot::Members => disk.run(work),
            _ => Box::pin(ready(self.memory.run(work))),
        }
    }
}

impl Store for Embedded {
    fn get(&self, slot: Slot, keys: Vec<Key>) -> Call<Vec<Option<String>>> {
        self.run(slot, move |tables| keys.iter().map(|key| tables.get(slot, key)).collect())
    }

    fn scan(&self, slot: Slot, table: &'static str) -> Call<Vec<(String, String)>> {
        self.run(slot, move |tables| tables.scan(slot, table))
    }

    fn write(&self, slot: Slot, write: Write) -> Call<bool> {
        if let Err(error) = write.check(slot) {
            return Box::pin(ready(Err(error)));
        }
        self.run(slot, move |tables| tables.write(slot, &write))
    }

    fn append(&self, shard: Shard, log: &str, after: Option<Head>, entry: Stored) -> Call<bool> {
        let (slot, log) = (Slot::Shard(shard), log.to_owned());
        self.run(slot, move |tables| tables.append(slot, &log, after, &entry))
    }

    fn read(&self, shard: Shard, log: &str) -> Call<Vec<Stored>> {
        let (slot, log) = (Slot::Shard(shard), log.to_owned());
        self.run(slot, move |tables| tables.read(slot, &log))
    }

    fn ends(&self, shard: Shard, log: &str) -> Call<Option<(Stored, Stored)>> {
        let (slot, log) = (Slot::Shard(shard), log.to_owned());
        self.run(slot, move |tables| tables.ends(slot, &log))
    }

    fn check(&self) -> Call<()> {
        Box::pin(ready(Ok(())))
    }
}
