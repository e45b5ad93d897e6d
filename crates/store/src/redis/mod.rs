//! The Redis backend, which lets several processes share a store. It supports a single server,
//! Sentinel and Redis Cluster, on Redis 7.0 or later or on Valkey.
//!
//! # Layout
//!
//! | name | type | holds |
//! |---|---|---|
//! | `PREFIX:{TAG}:table:TABLE` | hash | a table's rows |
//! | `PREFIX:{TAG}:key:KIND:NAME` | string | a value that is in no table |
//! | `PREFIX:{TAG}:log:MATCH` | list | entries: 16 hexadecimal digits of id, a space, the body |
//! | `PREFIX:{INBOX}:bus:DB` | channel | batches; it names the database, which pub/sub ignores |
//!
//! `TAG` is `members`, `lobby`, or a shard such as `s17`.

mod keys;
mod scripts;
mod store;

use std::path::PathBuf;
use std::rc::Rc;

use bytes::Bytes;
use futures_util::TryFutureExt;
use futures_util::stream::LocalBoxStream;
use picas_redis_router::Client;
pub use picas_redis_router::{Address, AddressError, Primary, TlsFiles};

use self::keys::Keys;
use crate::{Backend, Call, StoreError, Transport, metrics};

/// How to connect to Redis.
#[derive(Clone, Debug)]
pub struct Settings {
    pub address: Address,
    /// The file that the URL came from, if any. Each new connection takes its login from there.
    pub address_file: Option<PathBuf>,
    /// The prefix of every key and channel name, which lets several deployments share one Redis.
    pub prefix: String,
    /// How many replicas must hold a write before it is acknowledged.
    pub replicas: u32,
    pub tls: TlsFiles,
}

impl Settings {
    /// Settings that wait for no replica, and name no file.
    pub fn new(address: Address, prefix: &str) -> Self {
        Self {
            address,
            address_file: None,
            prefix: prefix.into(),
            replicas: 0,
            tls: TlsFiles::default(),
        }
    }
}

/// Creates the backend. It validates the settings but does not connect until the first operation.
/// Operations must be called inside a tokio `LocalSet`.
pub fn connect(settings: Settings) -> Result<Backend, StoreError> {
    let redis = Rc::new(Redis::new(settings)?);
    Ok(Backend { store: redis.clone(), transport: redis })
}

/// Returns each primary's version and configuration, for `picas doctor`. It must be called inside a
/// tokio `LocalSet`.
pub async fn survey(settings: Settings) -> Result<Vec<Primary>, StoreError> {
    Ok(Redis::new(settings)?.client.survey().await?)
}

#[derive(Clone)]
struct Redis {
    client: Client,
    keys: Rc<Keys>,
}

impl Redis {
    fn new(settings: Settings) -> Result<Self, StoreError> {
        let Settings { address, address_file, prefix, replicas, tls } = settings;
        let keys = Rc::new(Keys::new(prefix, address.db)?);
        let (scripts, metrics) = (scripts::all(keys.clone()), &*metrics::METRICS);
        let settings =
            picas_redis_router::Settings { address, address_file, replicas, tls, scripts, metrics };
        Ok(Self { client: Client::new(settings)?, keys })
    }
}

impl Transport for Redis {
    fn publish(&self, inbox: &str, batch: Bytes) {
        self.client.publish(&self.keys.channel(inbox), &batch);
    }

    fn reaches(&self, inbox: &str, batch: Bytes) -> Call<bool> {
        Box::pin(
            self.client
                .publish_and_count(&self.keys.channel(inbox), &batch)
                .map_ok(|count| count > 0)
                .err_into(),
        )
    }

    fn subscribe(&self, inbox: &str) -> Call<LocalBoxStream<'static, Bytes>> {
        Box::pin(self.client.subscribe(self.keys.channel(inbox)).err_into())
    }
}
