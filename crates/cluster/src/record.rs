//! Reads JSON values from the store for optimistic concurrency: a later write can require that they
//! are unchanged.

use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Node, metrics};
use picas_store::{Key, Slot, StoreError, Write};

/// A key together with the raw value that it had when it was read. [`Record::value`] parses the
/// value, and [`Record::guard`] makes a write conditional on it.
pub struct Record {
    pub key: Key,
    raw: Option<String>,
}

impl Record {
    pub async fn read<const N: usize>(
        node: &Node,
        slot: Slot,
        keys: [Key; N],
    ) -> Result<[Self; N], StoreError> {
        let mut values = node.store().get(slot, keys.to_vec()).await?.into_iter();
        Ok(keys.map(|key| Self { key, raw: values.next().flatten() }))
    }

    pub fn new(key: Key, raw: Option<String>) -> Self {
        Self { key, raw }
    }

    pub fn exists(&self) -> bool {
        self.raw.is_some()
    }

    /// Parses the value, or returns `None` if the key did not exist. A value that cannot be parsed
    /// is an error, so that the caller does not mistake it for a missing one and overwrite it.
    pub fn value<T: DeserializeOwned>(&self) -> Result<Option<T>, StoreError> {
        self.raw.as_deref().map(serde_json::from_str).transpose().map_err(|_| {
            metrics::count_unreadable("record");
            StoreError::Unavailable(format!("the record {:?} can't be read", self.key))
        })
    }

    /// Makes the write fail if the key has changed since it was read.
    pub fn guard(&self, write: &mut Write) {
        write.guards.push((self.key.clone(), self.raw.clone()));
    }
}

/// The time since 1970 by the wall clock, used to sort lists and to date records. Players' clocks
/// never depend on it.
pub fn time_of_day() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub fn encode(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a record is plain data")
}

/// For serde's `skip_serializing_if`, to leave out a field that has its default value.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
