//! Helpers for creating backends and test data, and for waiting on results.

use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::LocalBoxStream;
use picas_harness::servers::{PREFIX, Redis};
use picas_store::redis::{Settings, TlsFiles, connect};
use picas_store::{
    Backend, Change, EntryId, Head, Key, Shard, Slot, StoreError, StoredEntry, Write,
};
use tokio::task::LocalSet;
use tokio::time::{sleep, timeout};

/// The limit on every wait. Only a failing test reaches it.
const TIMEOUT: Duration = Duration::from_secs(30);
const POLL_EVERY: Duration = Duration::from_millis(10);

pub const SHARD: Shard = Shard(7);
pub const HOUR: Duration = Duration::from_secs(3600);

pub type Inbox = LocalBoxStream<'static, Bytes>;

pub fn run<T>(test: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    LocalSet::new().block_on(&runtime, test)
}

pub fn settings(redis: &Redis) -> Settings {
    let tls = TlsFiles { ca: redis.ca_file(), identity: None };
    Settings { tls, ..Settings::new(redis.url().parse().unwrap(), PREFIX) }
}

pub fn backend(redis: &Redis, replicas: u32) -> Backend {
    connect(Settings { replicas, ..settings(redis) }).unwrap()
}

pub fn new_log() -> &'static str {
    format!("{:022}", rand::random::<u64>()).leak()
}

pub fn entry(id: u64) -> StoredEntry {
    StoredEntry { id: EntryId(id), body: format!("{{\"entry\": {id}}}") }
}

pub fn head(index: u64, id: u64) -> Option<Head> {
    Some(Head { index, id: EntryId(id) })
}

/// Returns the head that precedes entry `id`, in a log whose ids count up from 1.
pub fn before(id: u64) -> Option<Head> {
    (id > 1).then(|| Head { index: id - 2, id: EntryId(id - 1) })
}

/// A new log in [`SHARD`] with the ids 1 to `length`.
pub async fn log_of(backend: &Backend, length: u64) -> &'static str {
    let log = new_log();
    for id in 1..=length {
        assert_eq!(backend.store.append(SHARD, log, before(id), entry(id)).await, Ok(true));
    }
    log
}

pub fn put(key: &Key, value: &str) -> Change {
    Change::Put(key.clone(), value.into())
}

pub fn changes(changes: impl IntoIterator<Item = Change>) -> Write {
    Write { guards: Vec::new(), changes: changes.into_iter().collect() }
}

pub async fn apply(backend: &Backend, slot: Slot, all: impl IntoIterator<Item = Change>) {
    assert_eq!(backend.store.write(slot, changes(all)).await, Ok(true));
}

pub async fn value(backend: &Backend, slot: Slot, key: &Key) -> Option<String> {
    backend.store.get(slot, vec![key.clone()]).await.unwrap().remove(0)
}

/// Makes an arbitrary read, to see whether the store answers.
pub async fn probe(backend: &Backend) -> Result<(), StoreError> {
    backend.store.get(Slot::Lobby, vec![Key::plain("probe", 0)]).await.map(drop)
}

pub async fn with_timeout<T>(what: &str, future: impl Future<Output = T>) -> T {
    timeout(TIMEOUT, future).await.unwrap_or_else(|_| panic!("waited in vain until {what}"))
}

pub async fn wait_until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    with_timeout(what, async {
        while !holds().await {
            sleep(POLL_EVERY).await;
        }
    })
    .await;
}

/// Repeats a call for as long as the store is unavailable, as a service does.
pub async fn retry_while_unavailable<T, F: Future<Output = Result<T, StoreError>>>(
    call: impl Fn() -> F,
) -> T {
    with_timeout("the store answers", async {
        loop {
            match call().await {
                Ok(value) => return value,
                Err(StoreError::Unavailable(_)) => sleep(POLL_EVERY).await,
                Err(error) => panic!("{error}"),
            }
        }
    })
    .await
}

pub async fn next(inbox: &mut Inbox) -> Option<Bytes> {
    with_timeout("a batch comes or the subscription ends", inbox.next()).await
}
