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
pub use picas_redis_router::{Address, AddressError, Primary};

use self::keys::Keys;
use crate::{Backend, Call, StoreError, Transport, metrics};

/// How to connect to Redis.
#[derive(Clone, Debug)]
pub struct Settings {
    pub address: Address,
    /// The prefix of every key and channel name, which lets several deployments share one Redis.
    pub prefix: String,
    /// How many replicas must hold a write before it is acknowledged.
    pub replicas: u32,
    /// PEM certificates to trust in place of the system's.
    pub ca_file: Option<PathBuf>,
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
    fn new(Settings { address, prefix, replicas, ca_file }: Settings) -> Result<Self, StoreError> {
        let keys = Keys::new(prefix, address.db)?;
        let (scripts, metrics) = (scripts::all(&keys), &*metrics::METRICS);
        let settings =
            picas_redis_router::Settings { address, replicas, ca_file, scripts, metrics };
        Ok(Self { client: Client::new(settings)?, keys: Rc::new(keys) })
    }
}

impl Transport for Redis {
    fn publish(&self, inbox: &str, batch: Bytes) {
        self.client.publish(&self.keys.channel(inbox), &batch);
    }

    fn subscribe(&self, inbox: &str) -> Call<LocalBoxStream<'static, Bytes>> {
        Box::pin(self.client.subscribe(self.keys.channel(inbox)).err_into())
    }
}
