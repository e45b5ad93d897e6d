//! What a backend must do: keep keys and logs, and carry batches. It compares and writes, and
//! decides nothing.

use std::fmt;
use std::num::ParseIntError;
use std::rc::Rc;
use std::str::FromStr;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::LocalBoxStream;
use serde::{Deserialize, Serialize};

/// The table of each shard that lists its matches until they are settled. Its values are empty.
pub const LIVE: &str = "live";

/// A store call under way. It starts when it is made, not when it is first polled, and ends within
/// a bounded time. Dropping it does not take it back.
pub type Call<T> = LocalBoxFuture<'static, Result<T, StoreError>>;

/// After an error, a write may or may not have happened.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// Trying again may work.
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

/// What one atomic write can span: one Redis hash tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// Heartbeats. Its writes wait for no replica, and need not survive a restart.
    Members,
    /// Offers and seats.
    Lobby,
    /// Match logs, their index, and a share of the player directory.
    Shard(Shard),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shard(pub u16);

/// A place for one value in a slot. No value is empty, but for those of [`LIVE`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// A row of a table, which can be scanned.
    Row { table: &'static str, name: String },
    /// Stands alone, and can expire.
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// Also takes away any expiry.
    Put(Key, String),
    /// Only for a [`Key::Plain`].
    PutFor(Key, String, Duration),
    Delete(Key),
    /// Only in the match's shard.
    ExpireLog(String, Duration),
}

/// Changes that happen all together, in order, and only if every guard holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Write {
    /// What each key must hold; `None` means that it must be absent.
    pub guards: Vec<(Key, Option<String>)>,
    pub changes: Vec<Change>,
}

impl Write {
    /// Refuses an expiry that has no meaning, so that no backend makes one up.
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

/// Names one entry of one log, at random. It is written as 16 hexadecimal digits.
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

/// An entry as it is stored. One whose id can't be read comes back with id 0 and an empty body.
#[derive(Clone, PartialEq, Eq)]
pub struct Stored {
    pub id: EntryId,
    pub body: String,
}

impl fmt::Debug for Stored {
    // The body may hold a secret.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Stored({})", self.id)
    }
}

/// The last entry that someone knows of in a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// Counted from 0.
    pub index: u64,
    pub id: EntryId,
}

pub trait Store {
    /// The keys' values at one instant, in order.
    fn get(&self, slot: Slot, keys: Vec<Key>) -> Call<Vec<Option<String>>>;

    /// A table's rows as (name, value), each once and in no order. A row that changes meanwhile
    /// may be left out.
    fn scan(&self, slot: Slot, table: &'static str) -> Call<Vec<(String, String)>>;

    /// False if a guard failed. True means durable, on the replicas that the settings ask for.
    fn write(&self, slot: Slot, write: Write) -> Call<bool>;

    /// Adds an entry if the log ends with `after`. With `None` the log must not exist, and the
    /// match enters [`LIVE`] in the same step.
    ///
    /// True means durable. A repeat finds its own id just past `after`, and is true and durable
    /// too, even if the log has grown since. False means that the log has another history.
    fn append(&self, shard: Shard, log: &str, after: Option<Head>, entry: Stored) -> Call<bool>;

    /// The whole log; empty if there is none.
    fn read(&self, shard: Shard, log: &str) -> Call<Vec<Stored>>;

    /// The first and last entries of a log, at a cost that does not grow with it.
    fn ends(&self, shard: Shard, log: &str) -> Call<Option<(Stored, Stored)>>;

    /// Succeeds once every server that holds a part of the store has answered and would
    /// acknowledge a write now. It writes nothing, and is cheap enough to call several times a
    /// second.
    ///
    /// From Redis 7.2 on, a replica that is connected but silent is noticed only after this
    /// backend has tried to write to its primary.
    fn check(&self) -> Call<()>;
}

/// Pub/sub: at most once, and in order between one sender and one inbox.
pub trait Transport {
    /// Never waits. If the backend is away or its queue is full, the batch is dropped and counted.
    fn publish(&self, inbox: &str, batch: Bytes);

    /// Every batch published after this call ends arrives on the stream, until the stream ends
    /// because the subscription was lost. It may also die in silence. Dropping it unsubscribes.
    fn subscribe(&self, inbox: &str) -> Call<LocalBoxStream<'static, Bytes>>;
}

/// A store and its pub/sub. Services can't tell which kind they have.
#[derive(Clone)]
pub struct Backend {
    pub store: Rc<dyn Store>,
    pub transport: Rc<dyn Transport>,
}
