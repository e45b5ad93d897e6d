//! Counts what the processes send to the store and over the bus, and what they get back.

use std::collections::HashMap;
use std::ops::AddAssign;

use picas_store::{Change, Key, Slot, StoredEntry, Write};

/// Bytes are those of names and values, without Redis's framing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub calls: u64,
    pub batches: u64,
    pub messages: u64,
    pub bytes: u64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.calls += more.calls;
        self.batches += more.batches;
        self.messages += more.messages;
        self.bytes += more.bytes;
    }
}

#[derive(Default)]
pub struct Traffic {
    /// By the number of the process that made the call or sent the batch.
    pub by_process: HashMap<usize, Usage>,
    pub by_slot: HashMap<Slot, Usage>,
}

impl Traffic {
    pub fn count_call(&mut self, process: usize, slot: Slot, bytes: usize) {
        let usage = Usage { calls: 1, bytes: bytes as u64, ..Usage::default() };
        *self.by_process.entry(process).or_default() += usage;
        *self.by_slot.entry(slot).or_default() += usage;
    }

    pub fn count_batch(&mut self, process: usize, messages: usize, bytes: usize) {
        *self.by_process.entry(process).or_default() +=
            Usage { calls: 0, batches: 1, messages: messages as u64, bytes: bytes as u64 };
    }
}

pub fn key_bytes(key: &Key) -> usize {
    let (Key::Row { table: group, name } | Key::Plain { kind: group, name }) = key;
    group.len() + name.len()
}

pub fn entry_bytes(entry: &StoredEntry) -> usize {
    "0123456789abcdef ".len() + entry.body.len()
}

pub fn write_bytes(write: &Write) -> usize {
    let guards = write
        .guards
        .iter()
        .map(|(key, value)| key_bytes(key) + value.as_ref().map_or(0, String::len));
    let changes = write.changes.iter().map(|change| match change {
        Change::Put(key, value) | Change::PutFor(key, value, _) => key_bytes(key) + value.len(),
        Change::Delete(key) => key_bytes(key),
        Change::ExpireLog(log, _) => log.len(),
    });
    guards.chain(changes).sum()
}
