//! Storage and pub/sub for the services: the [`Store`] and [`Transport`] traits, and their two
//! backends, [`redis`] and [`embedded`]. Values and log entries are opaque text here.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod contract;
pub mod embedded;
mod metrics;
pub mod redis;

pub use self::contract::{
    Backend, Call, Change, EntryId, Head, Key, LIVE, Shard, Slot, Store, StoreError, StoredEntry,
    Transport, Write,
};
pub use self::metrics::register as register_metrics;
