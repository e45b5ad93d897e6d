//! A Redis client that sends each command to the primary of its key: on one server, under Sentinel
//! or on Redis Cluster, from Redis 7.0 on, or Valkey.
//!
//! Each call becomes a `Job`, which the `Router` queues on a `Pipeline` to the primary of the key's
//! hash slot. A pipeline sends all of its queued jobs in one round trip. Writes that must wait for
//! replicas use a second pipeline, so that other commands do not queue behind a `WAIT`. The
//! `refresher` module keeps the map from slots to primaries up to date. Each subscription has a
//! connection of its own.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod address;
mod client;
mod connection;
mod dialer;
mod error;
mod job;
mod metrics;
mod pipeline;
mod refresher;
mod rejection;
mod router;
mod script;
mod slots;
mod subscription;
mod survey;
mod task;
mod timeout;
mod tls;

pub use self::address::{Address, AddressError};
pub use self::client::{Client, Settings};
pub use self::error::Error;
pub use self::job::Reply;
pub use self::metrics::Metrics;
pub use self::rejection::unreadable;
pub use self::script::{Script, Scripts};
pub use self::survey::Primary;
pub use self::tls::TlsFiles;
