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
use crate::{Backend, Call, Head, Key, Shard, Slot, Store, StoredEntry, Write};

/// Opens the store in `dir`, creating the folder and the database if necessary. The folder stays
/// locked until the store is dropped.
pub fn open(dir: &Path) -> Result<Backend, OpenError> {
    Ok(backend(Some(Disk::open(dir)?)))
}

/// Opens an existing store without locking it, so that a command-line tool can use it while a
/// server is running. The server's heartbeats and pub/sub live in its memory, and are not visible
/// this way.
pub fn open_existing(dir: &Path) -> Result<Backend, OpenError> {
    Ok(backend(Some(Disk::start(dir, folder::open_unlocked(dir)?, None)?)))
}

/// Creates a deterministic backend for tests and simulations. Each operation runs synchronously,
/// with no thread, task or randomness. Scans are ordered by name, and expiry follows tokio's clock.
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
    /// Holds [`Slot::Members`], and everything else too if there is no disk. Keeping heartbeats in
    /// memory means that a restart finds no stale nodes, and that an idle server never writes to
    /// disk.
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

    fn append(
        &self,
        shard: Shard,
        log: &str,
        after: Option<Head>,
        entry: StoredEntry,
    ) -> Call<bool> {
        let (slot, log) = (Slot::Shard(shard), log.to_owned());
        self.run(slot, move |tables| tables.append(slot, &log, after, &entry))
    }

    fn read(&self, shard: Shard, log: &str) -> Call<Vec<StoredEntry>> {
        let (slot, log) = (Slot::Shard(shard), log.to_owned());
        self.run(slot, move |tables| tables.read(slot, &log))
    }

    fn ends(&self, shard: Shard, log: &str) -> Call<Option<(StoredEntry, StoredEntry)>> {
        let (slot, log) = (Slot::Shard(shard), log.to_owned());
        self.run(slot, move |tables| tables.ends(slot, &log))
    }

    fn check(&self) -> Call<()> {
        self.disk.as_ref().map_or_else(|| Box::pin(ready(Ok(()))) as Call<()>, Disk::check)
    }
}
