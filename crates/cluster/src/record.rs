//! JSON values in cells, read so that they can be compared and written.

use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::{Cell, Slot, StoreError, Write};
use crate::{Node, metrics};

/// A cell as it was read.
pub struct Record {
    pub cell: Cell,
    raw: Option<String>,
}

impl Record {
    pub async fn read<const N: usize>(
        node: &Node,
        slot: Slot,
        cells: [Cell; N],
    ) -> Result<[Self; N], StoreError> {
        let mut values = node.store().get(slot, cells.to_vec()).await?.into_iter();
        Ok(cells.map(|cell| Self { cell, raw: values.next().flatten() }))
    }

    pub fn new(cell: Cell, raw: Option<String>) -> Self {
        Self { cell, raw }
    }

    pub fn exists(&self) -> bool {
        self.raw.is_some()
    }

    /// A value that can't be read is an error, so that it is never overwritten.
    pub fn value<T: DeserializeOwned>(&self) -> Result<Option<T>, StoreError> {
        self.raw.as_deref().map(serde_json::from_str).transpose().map_err(|_| {
            metrics::UNREADABLE.with_label_values(&["record"]).inc();
            StoreError::Unavailable(format!("the record {:?} can't be read", self.cell))
        })
    }

    /// Makes the write fail if the cell has changed since it was read.
    pub fn guard(&self, write: &mut Write) {
        write.guards.push((self.cell.clone(), self.raw.clone()));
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
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
