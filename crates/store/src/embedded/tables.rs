//! Implements keys and logs in SQL. The on-disk and in-memory databases both use this code.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, Params, Result, Row, params};

use crate::{Change, EntryId, Head, Key, LIVE, Slot, StoreError, StoredEntry, Write};

/// The `user_version` of a database with [`SCHEMA`].
pub const FORMAT: i64 = 1;

const SCHEMA: &str = "
    CREATE TABLE cells (
        slot INTEGER, is_row INTEGER, family TEXT, name TEXT,
        value TEXT NOT NULL, expires_ms INTEGER,
        PRIMARY KEY (slot, is_row, family, name)
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX cells_by_expiry ON cells (expires_ms) WHERE expires_ms IS NOT NULL;
    CREATE TABLE entries (
        slot INTEGER, log TEXT, position INTEGER,
        id INTEGER NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (slot, log, position)
    ) STRICT, WITHOUT ROWID;
    CREATE TABLE expiring_logs (
        slot INTEGER, log TEXT, expires_ms INTEGER NOT NULL,
        PRIMARY KEY (slot, log)
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX logs_by_expiry ON expiring_logs (expires_ms);";

/// The size of the prepared statement cache. It exceeds the number of statements in this file, so
/// each is compiled only once.
pub const CACHED_STATEMENTS: usize = 32;

/// How often expired data is deleted. Reads already ignore it, so a purge only frees space. Purging
/// often keeps each purge short.
pub const PURGE_EVERY: Duration = Duration::from_secs(10);

pub fn create(connection: &Connection) -> Result<()> {
    connection.execute_batch(&format!("BEGIN; {SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT"))
}

/// Runs `work` in one transaction, and rolls back if it fails. `now` is the time against which
/// expiry is judged.
pub fn transact<T>(
    connection: &Connection,
    now: Duration,
    work: impl FnOnce(&Tables) -> Result<T>,
) -> Result<T, StoreError> {
    let tables = Tables { connection, now_ms: millis(now) };
    let attempt = || {
        // Take the write lock up front, because a command-line tool may be writing too. SQLite
        // waits for the lock only if the transaction has not read anything yet.
        tables.execute("BEGIN IMMEDIATE", [])?;
        let value = work(&tables)?;
        tables.execute("COMMIT", [])?;
        Ok(value)
    };
    attempt().map_err(|error: rusqlite::Error| {
        // The rollback fails only if there is no open transaction, as when SQLite has already
        // rolled back because the disk is full.
        let _ = tables.execute("ROLLBACK", []);
        StoreError::Unavailable(format!("the embedded store failed: {error}"))
    })
}

/// The store's operations, within one open transaction.
pub struct Tables<'a> {
    connection: &'a Connection,
    now_ms: i64,
}

impl Tables<'_> {
    pub fn get(&self, slot: Slot, key: &Key) -> Result<Option<String>> {
        let (is_row, family, name) = parts(key);
        self.first(
            "SELECT value FROM cells WHERE slot = ? AND is_row = ? AND family = ? AND name = ?
             AND (expires_ms IS NULL OR expires_ms > ?)",
            params![slot_number(slot), is_row, family, name, self.now_ms],
            |row| row.get(0),
        )
    }

    pub fn scan(&self, slot: Slot, table: &str) -> Result<Vec<(String, String)>> {
        self.all(
            "SELECT name, value FROM cells WHERE slot = ? AND is_row = 1 AND family = ?
             ORDER BY name",
            params![slot_number(slot), table],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }

    pub fn write(&self, slot: Slot, write: &Write) -> Result<bool> {
        for (key, expected) in &write.guards {
            if self.get(slot, key)? != *expected {
                return Ok(false);
            }
        }
        for change in &write.changes {
            match change {
                Change::Put(key, value) => self.put(slot, key, value, None)?,
                Change::PutFor(key, value, ttl) => self.put(slot, key, value, Some(*ttl))?,
                Change::Delete(key) => self.delete(slot, key)?,
                Change::ExpireLog(log, ttl) => self.expire(slot, log, *ttl)?,
            }
        }
        Ok(true)
    }

    pub fn append(
        &self,
        slot: Slot,
        log: &str,
        after: Option<Head>,
        entry: &StoredEntry,
    ) -> Result<bool> {
        let key = params![slot_number(slot), log];
        if self.has_expired(slot, log)? {
            self.execute("DELETE FROM entries WHERE slot = ? AND log = ?", key)?;
            self.execute("DELETE FROM expiring_logs WHERE slot = ? AND log = ?", key)?;
        }
        let position = after.map_or(0, |head| head.index.saturating_add(1));
        if self.head(slot, log)? != after {
            return Ok(self.entry(slot, log, position)?.is_some_and(|found| found.id == entry.id));
        }
        let (position, id) = (position.cast_signed(), entry.id.0.cast_signed());
        self.execute(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?)",
            params![slot_number(slot), log, position, id, entry.body],
        )?;
        if after.is_none() {
            self.put(slot, &Key::row(LIVE, log), "", None)?;
        }
        Ok(true)
    }

    pub fn read(&self, slot: Slot, log: &str) -> Result<Vec<StoredEntry>> {
        if self.has_expired(slot, log)? {
            return Ok(Vec::new());
        }
        self.all(
            "SELECT id, body FROM entries WHERE slot = ? AND log = ? ORDER BY position",
            params![slot_number(slot), log],
            stored,
        )
    }

    pub fn ends(&self, slot: Slot, log: &str) -> Result<Option<(StoredEntry, StoredEntry)>> {
        match self.head(slot, log)? {
            Some(head) if !self.has_expired(slot, log)? => {
                Ok(self.entry(slot, log, 0)?.zip(self.entry(slot, log, head.index)?))
            }
            _ => Ok(None),
        }
    }

    /// Deletes expired keys and logs. If nothing has expired, nothing is written to disk.
    pub fn purge(&self) -> Result<()> {
        self.execute("DELETE FROM cells WHERE expires_ms <= ?", [self.now_ms])?;
        self.execute(
            "DELETE FROM entries
             WHERE (slot, log) IN (SELECT slot, log FROM expiring_logs WHERE expires_ms <= ?)",
            [self.now_ms],
        )?;
        self.execute("DELETE FROM expiring_logs WHERE expires_ms <= ?", [self.now_ms])
    }

    fn put(&self, slot: Slot, key: &Key, value: &str, ttl: Option<Duration>) -> Result<()> {
        let (is_row, family, name) = parts(key);
        let expires_ms = ttl.map(|ttl| self.now_ms.saturating_add(millis(ttl)));
        self.execute(
            "INSERT OR REPLACE INTO cells VALUES (?, ?, ?, ?, ?, ?)",
            params![slot_number(slot), is_row, family, name, value, expires_ms],
        )
    }

    fn delete(&self, slot: Slot, key: &Key) -> Result<()> {
        let (is_row, family, name) = parts(key);
        self.execute(
            "DELETE FROM cells WHERE slot = ? AND is_row = ? AND family = ? AND name = ?",
            params![slot_number(slot), is_row, family, name],
        )
    }

    fn expire(&self, slot: Slot, log: &str, ttl: Duration) -> Result<()> {
        if self.head(slot, log)?.is_none() || self.has_expired(slot, log)? {
            return Ok(());
        }
        self.execute(
            "INSERT OR REPLACE INTO expiring_logs VALUES (?, ?, ?)",
            params![slot_number(slot), log, self.now_ms.saturating_add(millis(ttl))],
        )
    }

    fn has_expired(&self, slot: Slot, log: &str) -> Result<bool> {
        self.connection
            .prepare_cached(
                "SELECT 1 FROM expiring_logs WHERE slot = ? AND log = ? AND expires_ms <= ?",
            )?
            .exists(params![slot_number(slot), log, self.now_ms])
    }

    fn head(&self, slot: Slot, log: &str) -> Result<Option<Head>> {
        self.first(
            "SELECT position, id FROM entries WHERE slot = ? AND log = ?
             ORDER BY position DESC LIMIT 1",
            params![slot_number(slot), log],
            |row| Ok(Head { index: unsigned(row, 0)?, id: EntryId(unsigned(row, 1)?) }),
        )
    }

    fn entry(&self, slot: Slot, log: &str, position: u64) -> Result<Option<StoredEntry>> {
        self.first(
            "SELECT id, body FROM entries WHERE slot = ? AND log = ? AND position = ?",
            params![slot_number(slot), log, position.cast_signed()],
            stored,
        )
    }

    fn execute(&self, sql: &str, values: impl Params) -> Result<()> {
        self.connection.prepare_cached(sql)?.execute(values).map(drop)
    }

    fn first<T>(&self, sql: &str, values: impl Params, read: Reader<T>) -> Result<Option<T>> {
        self.connection.prepare_cached(sql)?.query_row(values, read).optional()
    }

    fn all<T>(&self, sql: &str, values: impl Params, read: Reader<T>) -> Result<Vec<T>> {
        self.connection.prepare_cached(sql)?.query_map(values, read)?.collect()
    }
}

type Reader<T> = fn(&Row) -> Result<T>;

fn stored(row: &Row) -> Result<StoredEntry> {
    Ok(StoredEntry { id: EntryId(unsigned(row, 0)?), body: row.get(1)? })
}

/// SQLite has only signed integers.
fn unsigned(row: &Row, column: usize) -> Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

fn slot_number(slot: Slot) -> i64 {
    match slot {
        Slot::Members => -2,
        Slot::Lobby => -1,
        Slot::Shard(shard) => shard.0.into(),
    }
}

fn parts(key: &Key) -> (bool, &str, &str) {
    match key {
        Key::Row { table, name } => (true, table, name),
        Key::Plain { kind, name } => (false, kind, name),
    }
}

fn millis(time: Duration) -> i64 {
    time.as_millis().try_into().unwrap_or(i64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Shard;

    #[test]
    fn a_purge_frees_what_has_expired_and_nothing_else() {
        let connection = Connection::open_in_memory().unwrap();
        create(&connection).unwrap();
        let slot = Slot::Shard(Shard(1));
        let fill = |tables: &Tables| {
            for ttl in [1, 3].map(Duration::from_secs) {
                let log = &rand::random::<u64>().to_string();
                tables.append(
                    slot,
                    log,
                    None,
                    &StoredEntry { id: EntryId(1), body: "x".into() },
                )?;
                let changes = vec![
                    Change::PutFor(Key::plain("last", log), "x".into(), ttl),
                    Change::ExpireLog(log.into(), ttl),
                    Change::Delete(Key::row(LIVE, log)),
                ];
                tables.write(slot, &Write { guards: vec![], changes })?;
            }
            Ok(())
        };
        transact(&connection, Duration::ZERO, fill).unwrap();

        for (seconds, left) in [(0, 2), (2, 1), (4, 0)] {
            transact(&connection, Duration::from_secs(seconds), |tables| tables.purge()).unwrap();
            for table in ["cells", "entries", "expiring_logs"] {
                let sql = format!("SELECT count(*) FROM {table}");
                let count: i64 = connection.query_row(&sql, [], |row| row.get(0)).unwrap();
                assert_eq!(count, left, "{table} after {seconds} s");
            }
        }
    }
}
