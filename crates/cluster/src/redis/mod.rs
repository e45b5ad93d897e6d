//! The backend of a cluster: one Redis, Sentinel or Redis Cluster, from Redis 7.0 on, or Valkey.
//!
//! # Layout
//!
//! | name | type | holds |
//! |---|---|---|
//! | `PREFIX:{TAG}:table:TABLE` | hash | a table's rows |
//! | `PREFIX:{TAG}:key:KIND:NAME` | string | a cell that stands alone |
//! | `PREFIX:{TAG}:log:MATCH` | list | entries: 16 hexadecimal digits of id, a space, the body |
//! | `PREFIX:{INBOX}:bus:DB` | channel | batches; it names the database, which pub/sub ignores |
//!
//! `TAG` is `members`, `lobby`, or a shard such as `s17`.
//!
//! # Connections
//!
//! A call becomes a `job`, which the `router` queues on a `lane` to its slot's primary. A lane
//! sends all that is waiting in one round trip. Writes that wait for replicas have a second lane,
//! so that nothing else queues behind a `WAIT`. The `scout` keeps the map of primaries fresh. Each
//! `subscription` has a connection of its own.

mod address;
mod connection;
mod job;
mod keys;
mod lane;
mod refusal;
mod router;
mod scout;
mod scripts;
mod slots;
mod store;
mod subscription;
mod survey;
mod task;
mod tls;

use std::path::PathBuf;
use std::rc::Rc;

pub use self::address::{Address, AddressError};
use self::connection::Dialer;
use self::keys::Keys;
use self::router::Router;
use self::store::Redis;
pub use self::survey::{Primary, survey};
use crate::store::{Backend, StoreError};

#[derive(Clone, Debug)]
pub struct Settings {
    pub address: Address,
    /// Begins every key and channel.
    pub prefix: String,
    /// How many replicas must hold a write before it is acknowledged.
    pub replicas: u32,
    /// PEM certificates to trust in place of the system's.
    pub ca_file: Option<PathBuf>,
}

/// Checks the settings and returns at once; the first call connects. Calls must be made inside a
/// `LocalSet`.
pub fn connect(settings: Settings) -> Result<Backend, StoreError> {
    let replicas = settings.replicas;
    let redis = Rc::new(Redis { router: Router::new(dialer(settings)?, replicas) });
    Ok(Backend { store: redis.clone(), transport: redis })
}

fn dialer(Settings { address, prefix, ca_file, .. }: Settings) -> Result<Dialer, StoreError> {
    let keys = Keys::new(prefix, address.db)?;
    let tls = tls::connector(address.tls, ca_file.as_deref())?;
    Ok(Dialer { address, tls, keys })
}
