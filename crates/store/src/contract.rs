//! The traits that every backend implements, and the types that they use.
//!
//! A backend stores keys and append-only logs, and delivers pub/sub messages. It offers only
//! compare-and-write operations, so all decisions are made by its callers.

use std::fmt;
use std::num::ParseIntError;
use std::rc::Rc;
use std::str::FromStr;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::LocalBoxStream;
use serde::{Deserialize, Serialize};

/// The name of the table that lists a shard's live matches. A match is listed from its first log
/// entry until it has ended and its players' seats have been freed. A row's name is the match's id,
/// and its value is empty.
pub const LIVE: &str = "live";

/// The future of a store operation. The operation starts when the method is called, not when the
/// future is first polled, and it finishes within a bounded time. Dropping the future does not
/// cancel it.
pub type Call<T> = LocalBoxFuture<'static, Result<T, StoreError>>;

/// Why a store operation failed. After an error, a write may or may not have been applied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// The store is unreachable or overloaded. Trying again may work.
    #[error("{0}")]
    Unavailable(String),
    /// The settings are wrong, such as the password. Trying again won't help.
    #[error("{0}")]
    Misconfigured(String),
}

impl From<picas_redis_router::Error> for StoreError {
    fn from(error: picas_redis_router::Error) -> Self {
        match error {
            picas_redis_router::Error::Unavailable(why) => Self::Unavailable(why),
            picas_redis_router::Error::Misconfigured(why) => Self::Misconfigured(why),
        }
    }
}

/// A partition of the store. One atomic read or write can only touch keys of a single slot. On
/// Redis, each slot is one hash tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// Holds the nodes' heartbeats. Writes to it do not wait for replicas, and need not survive a
    /// restart.
    Members,
    /// Holds the lobby's data, such as open offers and the match in which each player is seated.
    Lobby,
    /// Holds one shard's match logs, its [`LIVE`] table, and its part of the directory that says
    /// where players are connected.
    Shard(Shard),
}

/// The number of a shard. Matches are divided among a fixed number of shards by a hash of their id,
/// and each shard is run by one match node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shard(pub u16);

/// Identifies one value within a [`Slot`]. Values are non-empty strings, except in the [`LIVE`]
/// table.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// A row of a table. All rows of a table can be listed with [`Store::scan`].
    Row { table: &'static str, name: String },
    /// A key that belongs to no table. It cannot be listed, but it can expire.
    Plain { kind: &'static str, name: String },
}

impl Key {
    pub fn row(table: &'static str, name: impl ToString) -> Self {
        Self::Row { table, name: name.to_string() }
    }

    pub fn plain(kind: &'static str, name: impl ToString) -> Self {
        Self::Plain { kind, name: name.to_string() }
    }
}

/// One modification within a [`Write`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// Sets the key's value, and removes any expiry that the key had.
    Put(Key, String),
    /// Sets the key's value, which expires after the given time. The key must be a [`Key::Plain`].
    PutFor(Key, String, Duration),
    Delete(Key),
    /// Makes the named log expire after the given time. The write must be to the log's shard.
    ExpireLog(String, Duration),
}

/// A conditional, atomic write. If every guard holds, all the changes are applied in order.
/// Otherwise none is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Write {
    /// The value that each key must currently have. `None` means that the key must not exist.
    pub guards: Vec<(Key, Option<String>)>,
    pub changes: Vec<Change>,
}

impl Write {
    /// Rejects an expiry on a table's row, or on a log outside a shard. Checking it here keeps the
    /// backends from each handling these cases differently.
    pub(crate) fn check(&self, slot: Slot) -> Result<(), StoreError> {
        let misplaced = self.changes.iter().any(|change| match change {
            Change::PutFor(key, ..) => matches!(key, Key::Row { .. }),
            Change::ExpireLog(..) => !matches!(slot, Slot::Shard(_)),
            Change::Put(..) | Change::Delete(_) => false,
        });
        if misplaced {
            return Err(StoreError::Misconfigured("only keys and a shard's logs expire".into()));
        }
        Ok(())
    }
}

/// The random id of one log entry. Its text form is 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryId(pub u64);

impl fmt::Display for EntryId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:016x}", self.0)
    }
}

impl FromStr for EntryId {
    type Err = ParseIntError;
    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        u64::from_str_radix(text, 16).map(Self)
    }
}

/// One entry of a log, with its body still serialised. An entry whose stored id cannot be parsed is
/// returned with id 0 and an empty body.
#[derive(Clone, PartialEq, Eq)]
pub struct StoredEntry {
    pub id: EntryId,
    pub body: String,
}

impl fmt::Debug for StoredEntry {
    // The body is left out because it may contain a player's secret code.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Stored({})", self.id)
    }
}

/// The position and id of the last entry of a log, as far as the holder knows. An append names the
/// head that it expects, so a writer with an outdated view of the log is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// The entry's position in the log, counted from 0.
    pub index: u64,
    pub id: EntryId,
}

/// Storage for keys, tables and append-only logs, shared by all nodes.
pub trait Store {
    /// Reads several keys atomically, and returns their values in the order of `keys`.
    fn get(&self, slot: Slot, keys: Vec<Key>) -> Call<Vec<Option<String>>>;

    /// Returns a table's rows as (name, value) pairs, without duplicates and in no particular
    /// order. The scan is not atomic, so a row that changes during it may be missing.
    fn scan(&self, slot: Slot, table: &'static str) -> Call<Vec<(String, String)>>;

    /// Applies a write, or returns false if one of its guards failed. True means that the write is
    /// stored, and has reached as many replicas as the settings require.
    fn write(&self, slot: Slot, write: Write) -> Call<bool>;

    /// Appends an entry, provided that the log's last entry is `after`. If `after` is `None`, the
    /// log must not exist yet; it is then created and added to [`LIVE`] in one atomic step.
    ///
    /// Returns true once the entry is durable. Retrying is safe: if the entry that follows `after`
    /// already has this id, the result is true, even if the log has grown since. False means that
    /// the log does not contain what the caller expected.
    fn append(
        &self,
        shard: Shard,
        log: &str,
        after: Option<Head>,
        entry: StoredEntry,
    ) -> Call<bool>;

    /// Returns all entries of a log, or none if the log does not exist.
    fn read(&self, shard: Shard, log: &str) -> Call<Vec<StoredEntry>>;

    /// Returns the first and last entries of a log. The cost does not depend on the log's length.
    fn ends(&self, shard: Shard, log: &str) -> Call<Option<(StoredEntry, StoredEntry)>>;

    /// Succeeds once every server that holds a part of the store has answered and would
    /// acknowledge a write now. A healthy store writes nothing for it, and it is cheap enough to call
    /// several times a second.
    ///
    /// From Redis 7.2 on, a replica that is connected but unresponsive is detected only after this
    /// backend has tried to write to that replica's primary.
    fn check(&self) -> Call<()>;

    /// Returns false if any server is at its memory limit. Writes still succeed then, so that live
    /// matches can end, but nothing new should be started. A backend without a limit always has room.
    fn has_room(&self) -> Call<bool> {
        Box::pin(std::future::ready(Ok(true)))
    }
}

/// Pub/sub between nodes. An inbox is a named channel, and a batch is one opaque message. Delivery
/// is at most once, and batches from one sender to one inbox arrive in order.
pub trait Transport {
    /// Publishes a batch without waiting. If the backend is unreachable or its queue is full, the
    /// batch is dropped and counted in a metric.
    fn publish(&self, inbox: &str, batch: Bytes);

    /// Publishes a batch as [`Self::publish`] does, and returns whether the inbox had a subscriber.
    fn reaches(&self, inbox: &str, batch: Bytes) -> Call<bool>;

    /// Subscribes to an inbox. Once this call has completed, the stream yields every batch
    /// published to the inbox until the subscription is lost.
    ///
    /// A lost subscription usually ends the stream, but the stream may also just fall silent.
    /// Dropping the stream unsubscribes.
    fn subscribe(&self, inbox: &str) -> Call<LocalBoxStream<'static, Bytes>>;
}

/// A store together with its pub/sub transport. Services use it without knowing whether it is Redis
/// or the embedded backend.
#[derive(Clone)]
pub struct Backend {
    pub store: Rc<dyn Store>,
    pub transport: Rc<dyn Transport>,
}
