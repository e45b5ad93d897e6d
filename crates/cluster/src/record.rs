//! JSON values in keys, read so that they can be compared and written.

use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Node, metrics};
use picas_store::{Key, Slot, StoreError, Write};

/// A key as it was read.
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

    /// A value that can't be read is an error, so that it is never overwritten.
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

/// Time since 1970, which orders lists and dates records. No player's clock is run from it.
pub fn time_of_day() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub fn encode(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a record is plain data")
}

/// For the fields that are left out of JSON when they have nothing to say.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
