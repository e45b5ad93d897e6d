//! What the store holds. It is far quicker than the embedded backend's SQLite, and a seed makes
//! thousands of calls. Nothing expires, since a run is too short for that to matter.

use std::collections::BTreeMap;

use picas_store::{Change, Head, Key, LIVE, Shard, Slot, StoredEntry, Write};

/// A slot's number, whether the keys are rows, and their table or kind.
type KeyGroup = (i32, bool, &'static str);

#[derive(Default)]
pub struct MemoryStore {
    keys: BTreeMap<KeyGroup, BTreeMap<String, String>>,
    logs: BTreeMap<String, Vec<StoredEntry>>,
}

fn number(slot: Slot) -> i32 {
    match slot {
        Slot::Members => -2,
        Slot::Lobby => -1,
        Slot::Shard(Shard(shard)) => shard.into(),
    }
}

fn place(slot: Slot, key: &Key) -> (KeyGroup, &str) {
    match key {
        Key::Row { table, name } => ((number(slot), true, table), name),
        Key::Plain { kind, name } => ((number(slot), false, kind), name),
    }
}

impl MemoryStore {
    pub fn get(&self, slot: Slot, key: &Key) -> Option<&String> {
        let (group, name) = place(slot, key);
        self.keys.get(&group)?.get(name)
    }

    pub fn scan(&self, slot: Slot, table: &'static str) -> Vec<(String, String)> {
        let rows = self.keys.get(&(number(slot), true, table)).into_iter().flatten();
        rows.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    pub fn write(&mut self, slot: Slot, write: Write) -> bool {
        if write.guards.iter().any(|(key, expected)| self.get(slot, key) != expected.as_ref()) {
            return false;
        }
        for change in write.changes {
            match change {
                Change::Put(key, value) | Change::PutFor(key, value, _) => {
                    self.put(slot, &key, value)
                }
                Change::Delete(key) => {
                    let (group, name) = place(slot, &key);
                    self.keys.entry(group).or_default().remove(name);
                }
                Change::ExpireLog(..) => {}
            }
        }
        true
    }

    pub fn log(&self, name: &str) -> &[StoredEntry] {
        self.logs.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn head(&self, name: &str) -> Option<Head> {
        let log = self.log(name);
        log.last().map(|last| Head { index: log.len() as u64 - 1, id: last.id })
    }

    pub fn push(&mut self, shard: Shard, name: &str, entry: StoredEntry) {
        if self.log(name).is_empty() {
            self.put(Slot::Shard(shard), &Key::row(LIVE, name), String::new());
        }
        self.logs.entry(name.into()).or_default().push(entry);
    }

    fn put(&mut self, slot: Slot, key: &Key, value: String) {
        let (group, name) = place(slot, key);
        self.keys.entry(group).or_default().insert(name.into(), value);
    }
}
