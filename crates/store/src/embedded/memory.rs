//! A database that lives in memory and runs on the caller's thread.

use std::cell::Cell;

use rusqlite::Connection;
use tokio::time::Instant;

use super::tables::{self, CACHED_STATEMENTS, PURGE_EVERY, Tables};
use crate::{StoreError, metrics};

/// An in-memory SQLite database. Its expiry times follow tokio's clock, which tests can control.
pub struct Memory {
    connection: Connection,
    origin: Instant,
    purged: Cell<Instant>,
}

impl Memory {
    pub fn new() -> Self {
        let connection = Connection::open_in_memory()
            .and_then(|connection| tables::create(&connection).map(|()| connection))
            .expect("only a lack of memory keeps SQLite from making a database in memory");
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        let origin = Instant::now();
        Self { connection, origin, purged: Cell::new(origin) }
    }

    pub fn run<T>(
        &self,
        work: impl FnOnce(&Tables) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        let now = Instant::now();
        tables::transact(&self.connection, now - self.origin, |tables| {
            if now - self.purged.get() >= PURGE_EVERY {
                self.purged.set(now);
                tables.purge()?;
            }
            work(tables)
        })
        .inspect_err(metrics::count_error)
    }
}
