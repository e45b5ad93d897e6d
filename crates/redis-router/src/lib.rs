//! A Redis client that sends each command to the primary of its key: on one server, under Sentinel or
//! on Redis Cluster, from Redis 7.0 on, or Valkey.
//!
//! A call becomes a `job`, which the `router` queues on a `pipeline` to its slot's primary. A pipeline
//! sends all that is waiting in one round trip. Writes that wait for replicas have a second pipeline,
//! so that nothing else queues behind a `WAIT`. The `refresher` keeps the map of primaries up to date.
//! Each `subscription` has a connection of its own.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod address;
mod client;
mod connection;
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
mod tls;

pub use self::address::{Address, AddressError};
pub use self::client::{Client, Settings};
pub use self::error::Error;
pub use self::job::Reply;
pub use self::metrics::Metrics;
pub use self::rejection::unreadable;
pub use self::script::{Script, Scripts};
pub use self::survey::Primary;
