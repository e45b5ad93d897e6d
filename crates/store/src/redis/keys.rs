//! The names of keys and channels.

use std::fmt::{self, Write};

use crate::{Key, Shard, Slot, StoreError};

/// Room for the usual tag, kind and id, so that a name is allocated once.
const USUAL_BYTES: usize = 64;

pub struct Keys {
    prefix: String,
    db: u32,
}

impl Keys {
    pub fn new(prefix: String, db: u32) -> Result<Self, StoreError> {
        // Braces would put every key in one hash slot, and could make two prefixes overlap.
        if prefix.is_empty() || prefix.contains(['{', '}']) {
            let why = "the Redis prefix must not be empty or hold { or }";
            return Err(StoreError::Misconfigured(why.into()));
        }
        Ok(Self { prefix, db })
    }

    pub fn table(&self, slot: Slot, table: &str) -> String {
        self.name(Tag(slot), format_args!("table:{table}"))
    }

    /// The Redis key for a key of the store; for a row, that of its table.
    pub fn of(&self, slot: Slot, key: &Key) -> String {
        match key {
            Key::Row { table, .. } => self.table(slot, table),
            Key::Plain { kind, name } => self.name(Tag(slot), format_args!("key:{kind}:{name}")),
        }
    }

    pub fn log(&self, slot: Slot, log: &str) -> String {
        self.name(Tag(slot), format_args!("log:{log}"))
    }

    pub fn channel(&self, inbox: &str) -> String {
        self.name(inbox, format_args!("bus:{}", self.db))
    }

    /// The empty name under the slot's tag, which tells its hash slot.
    pub fn stem(&self, slot: Slot) -> String {
        self.name(Tag(slot), format_args!(""))
    }

    /// A key that is never written. Its tag chooses the primary that a check goes to.
    pub fn check(&self, tag: u32) -> String {
        self.name(tag, format_args!("check"))
    }

    fn name(&self, tag: impl fmt::Display, rest: fmt::Arguments) -> String {
        let mut name = String::with_capacity(self.prefix.len() + USUAL_BYTES);
        let _ = write!(name, "{}:{{{tag}}}:{rest}", self.prefix);
        name
    }
}

struct Tag(Slot);

impl fmt::Display for Tag {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Slot::Members => out.write_str("members"),
            Slot::Lobby => out.write_str("lobby"),
            Slot::Shard(Shard(number)) => write!(out, "s{number}"),
        }
    }
}
