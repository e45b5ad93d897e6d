//! Builds the names of Redis keys and channels. The parent module documents the layout.

use std::fmt::{self, Write};

use crate::{Key, Shard, Slot, StoreError};

/// The capacity reserved for a name after its prefix, so that a typical name needs no reallocation.
const USUAL_BYTES: usize = 64;

/// Builds Redis key and channel names under the configured prefix.
pub struct Keys {
    prefix: String,
    db: u32,
}

impl Keys {
    pub fn new(prefix: String, db: u32) -> Result<Self, StoreError> {
        // Redis would read braces in the prefix as the hash tag. That would put every key in one
        // hash slot, and could make the keys of two prefixes collide.
        if prefix.is_empty() || prefix.contains(['{', '}']) {
            let why = "the Redis prefix must not be empty or hold { or }";
            return Err(StoreError::Misconfigured(why.into()));
        }
        Ok(Self { prefix, db })
    }

    pub fn table(&self, slot: Slot, table: &str) -> String {
        self.name(Tag(slot), format_args!("table:{table}"))
    }

    /// Returns the Redis key that holds `key`. For a row, that is the hash that holds its table.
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

    /// Returns the prefix that all keys of the slot share. It includes the hash tag, so it can be
    /// used to route a command.
    pub fn slot_prefix(&self, slot: Slot) -> String {
        self.name(Tag(slot), format_args!(""))
    }

    /// Returns a key that is never written, and whose hash tag routes a health check to one
    /// primary.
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
