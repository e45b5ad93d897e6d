//! Implements [`Store`] with Redis commands and Lua scripts.

use std::collections::HashMap;
use std::future::ready;
use std::time::Duration;

use futures_util::TryFutureExt;
use futures_util::future::try_join_all;
use picas_redis_router::{Reply, Script};
use redis::{Cmd, Value};
use tokio::task::spawn_local;

use super::Redis;
use super::keys::Keys;
use super::scripts::{APPEND, CHECK, ENDS, GET, ROOM, WRITE};
use crate::StoreError::{self, Unavailable};
use crate::{Call, Change, EntryId, Head, Key, LIVE, Shard, Slot, Store, StoredEntry, Write};

/// How many rows or log entries to fetch in one command. Most tables and logs fit in one page, and
/// a page does not block Redis for long.
const PAGE: usize = 512;

/// The length of the hexadecimal id at the start of each stored entry. `append.lua` assumes the
/// same length.
const ID_DIGITS: usize = 16;

/// Longer lifetimes are capped to this. Redis rejects an expiry near the top of its integer range,
/// and that error would abort a script half way.
const MAX_TTL: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);

impl Redis {
    /// Queues a command immediately. `key` only selects the primary, so it may be any name in the
    /// command's hash slot.
    fn call(
        &self,
        key: &str,
        command: Cmd,
        durable: bool,
    ) -> impl Future<Output = Result<Reply, StoreError>> + use<> {
        self.client.call(key, command, durable).err_into()
    }

    /// Runs a script on every primary, with a key that is never written.
    fn on_each_primary(&self, script: &'static Script, durable: bool) -> Call<Vec<Reply>> {
        let redis = self.clone();
        // Spawn a task so that the call starts now, as `Call` promises, even if it first has to
        // wait for the slot map.
        let task = spawn_local(async move {
            let tags = redis.client.tag_for_each_primary().await?;
            let replies = tags.into_iter().map(|tag| {
                let key = redis.keys.check(tag);
                let mut command = script.call(1);
                command.arg(&key);
                redis.call(&key, command, durable)
            });
            try_join_all(replies).await
        });
        Box::pin(async move { task.await.map_err(|_| stopping())? })
    }

    fn scan_page(
        &self,
        key: &str,
        cursor: &[u8],
    ) -> impl Future<Output = Result<Reply, StoreError>> + use<> {
        let mut command = redis::cmd("HSCAN");
        command.arg(key).arg(cursor).arg("COUNT").arg(PAGE);
        self.call(key, command, false)
    }

    fn log_page(
        &self,
        key: &str,
        from: usize,
    ) -> impl Future<Output = Result<Reply, StoreError>> + use<> {
        let mut command = redis::cmd("LRANGE");
        command.arg(key).arg(from).arg(from + PAGE - 1);
        self.call(key, command, false)
    }
}

impl Store for Redis {
    fn get(&self, slot: Slot, keys: Vec<Key>) -> Call<Vec<Option<String>>> {
        if keys.is_empty() {
            return Box::pin(ready(Ok(Vec::new())));
        }
        let names: Vec<_> = keys.iter().map(|key| self.keys.of(slot, key)).collect();
        let rows: Vec<_> = keys.iter().filter_map(row_name).collect();
        let mut command;
        if !rows.is_empty() && names.iter().all(|name| *name == names[0]) {
            command = redis::cmd("HMGET");
            command.arg(&names[0]).arg(rows);
        } else if rows.is_empty() {
            command = redis::cmd("MGET");
            command.arg(names);
        } else {
            command = GET.call(names.len());
            command.arg(names);
            for key in &keys {
                command.arg(row_name(key).map(|name| format!(".{name}")).unwrap_or_default());
            }
        }
        let (reply, count) = (self.call(&self.keys.slot_prefix(slot), command, false), keys.len());
        Box::pin(async move {
            let values: Vec<_> = list(reply.await?.value)?.into_iter().map(string).collect();
            if values.len() == count { Ok(values) } else { Err(unreadable()) }
        })
    }

    fn scan(&self, slot: Slot, table: &'static str) -> Call<Vec<(String, String)>> {
        let (redis, key) = (self.clone(), self.keys.table(slot, table));
        let first = self.scan_page(&key, b"0");
        Box::pin(async move {
            // A map removes duplicates, because HSCAN may return a row more than once.
            let mut rows = HashMap::new();
            let mut page = first.await?;
            let connection = page.connection;
            loop {
                let Ok([Value::BulkString(cursor), found]) = <[_; 2]>::try_from(list(page.value)?)
                else {
                    return Err(unreadable());
                };
                let mut found = list(found)?.into_iter().map(string);
                while let (Some(name), Some(value)) = (found.next(), found.next()) {
                    rows.extend(name.zip(value));
                }
                if cursor == b"0" {
                    return Ok(rows.into_iter().collect());
                }
                page = redis.scan_page(&key, &cursor).await?;
                // A cursor is valid only on the server process that issued it, and a new connection
                // may lead to a different one.
                if page.connection != connection {
                    return Err(Unavailable("a table moved while it was being scanned".into()));
                }
            }
        })
    }

    fn write(&self, slot: Slot, write: Write) -> Call<bool> {
        if let Err(error) = write.check(slot) {
            return Box::pin(ready(Err(error)));
        }
        let guards = write.guards.iter().map(|(key, value)| match value {
            Some(value) => Step::on(&self.keys, slot, key, ["row-is", "key-is"], value),
            None => Step::on(&self.keys, slot, key, ["row-absent", "key-absent"], ""),
        });
        let changes = write.changes.iter().map(|change| Step::of(&self.keys, slot, change));
        let steps: Vec<_> = guards.chain(changes).collect();
        if steps.is_empty() {
            return Box::pin(ready(Ok(true)));
        }
        let mut command = WRITE.call(steps.len());
        for step in &steps {
            command.arg(&step.key);
        }
        for step in &steps {
            command.arg(step.verb);
            match step.ttl {
                Some(ttl) => command.arg(ttl.min(MAX_TTL).as_millis() as u64),
                None => command.arg(step.row),
            };
            command.arg(step.value);
        }
        let reply = self.call(&self.keys.slot_prefix(slot), command, slot != Slot::Members);
        Box::pin(async move { flag(reply.await?.value) })
    }

    fn append(
        &self,
        shard: Shard,
        log: &str,
        after: Option<Head>,
        entry: StoredEntry,
    ) -> Call<bool> {
        let slot = Slot::Shard(shard);
        let key = self.keys.log(slot, log);
        let entry = [&entry.id.to_string(), " ", &entry.body].concat();
        let mut command;
        if let Some(head) = after {
            // Cap the index, because Redis answers a huge one with an error. No real log is this
            // long, so the append is simply refused.
            let index = head.index.saturating_add(1).min(u32::MAX.into());
            command = APPEND.call(1);
            command.arg(&key).arg(entry).arg(index).arg(head.id.to_string());
        } else {
            command = APPEND.call(2);
            command.arg(&key).arg(self.keys.table(slot, LIVE));
            command.arg(entry).arg(0).arg(log);
        }
        let reply = self.call(&key, command, true);
        Box::pin(async move { flag(reply.await?.value) })
    }

    fn read(&self, shard: Shard, log: &str) -> Call<Vec<StoredEntry>> {
        let (redis, key) = (self.clone(), self.keys.log(Slot::Shard(shard), log));
        let first = self.log_page(&key, 0);
        Box::pin(async move {
            let mut entries: Vec<_> = list(first.await?.value)?.into_iter().map(stored).collect();
            let mut full = entries.len() == PAGE;
            while full {
                // Each page starts at the last entry of the previous one. If that entry differs,
                // the log lost entries between the two reads, as it can in a failover.
                let page = list(redis.log_page(&key, entries.len() - 1).await?.value)?;
                full = page.len() == PAGE;
                let mut page = page.into_iter().map(stored);
                if page.next().as_ref() != entries.last() {
                    return Err(Unavailable("a log was cut while it was being read".into()));
                }
                entries.extend(page);
            }
            Ok(entries)
        })
    }

    fn ends(&self, shard: Shard, log: &str) -> Call<Option<(StoredEntry, StoredEntry)>> {
        let key = self.keys.log(Slot::Shard(shard), log);
        let mut command = ENDS.call(1);
        command.arg(&key);
        let reply = self.call(&key, command, false);
        Box::pin(async move {
            match <[_; 2]>::try_from(list(reply.await?.value)?) {
                Ok([Value::Nil, _]) => Ok(None),
                Ok([first, last]) => Ok(Some((stored(first), stored(last)))),
                Err(_) => Err(unreadable()),
            }
        })
    }

    fn check(&self) -> Call<()> {
        Box::pin(self.on_each_primary(&CHECK, true).map_ok(drop))
    }

    fn has_room(&self) -> Call<bool> {
        let replies = self.on_each_primary(&ROOM, false);
        Box::pin(replies.map_ok(|replies| replies.iter().all(|reply| reply.value != Value::Int(0))))
    }
}

/// A guard or a change, as `write.lua` takes it.
struct Step<'a> {
    key: String,
    verb: &'static str,
    row: &'a str,
    ttl: Option<Duration>,
    value: &'a str,
}

impl<'a> Step<'a> {
    fn of(names: &Keys, slot: Slot, change: &'a Change) -> Self {
        let delete = |key| Self::on(names, slot, key, ["row-delete", "key-delete"], "");
        match change {
            Change::Put(key, value) => Self::on(names, slot, key, ["row-put", "key-put"], value),
            Change::Delete(key) => delete(key),
            // SET rejects an expiry of 0 ms, so delete the key instead.
            Change::PutFor(key, _, ttl) if ttl.as_millis() == 0 => delete(key),
            Change::PutFor(key, value, ttl) => {
                let name = names.of(slot, key);
                Self { key: name, verb: "key-put-for", row: "", ttl: Some(*ttl), value }
            }
            Change::ExpireLog(log, ttl) => {
                let key = names.log(slot, log);
                Self { key, verb: "expire", row: "", ttl: Some(*ttl), value: "" }
            }
        }
    }

    fn on(
        names: &Keys,
        slot: Slot,
        key: &'a Key,
        [for_row, for_key]: [&'static str; 2],
        value: &'a str,
    ) -> Self {
        let (verb, row) = row_name(key).map_or((for_key, ""), |name| (for_row, name));
        Self { key: names.of(slot, key), verb, row, ttl: None, value }
    }
}

fn stopping() -> StoreError {
    Unavailable("the process is stopping".into())
}

fn row_name(key: &Key) -> Option<&str> {
    match key {
        Key::Row { name, .. } => Some(name),
        Key::Plain { .. } => None,
    }
}

fn unreadable() -> StoreError {
    picas_redis_router::unreadable().into()
}

fn flag(value: Value) -> Result<bool, StoreError> {
    if let Value::Int(flag) = value { Ok(flag != 0) } else { Err(unreadable()) }
}

fn list(value: Value) -> Result<Vec<Value>, StoreError> {
    if let Value::Array(items) = value { Ok(items) } else { Err(unreadable()) }
}

fn string(value: Value) -> Option<String> {
    let Value::BulkString(bytes) = value else { return None };
    let lossy =
        |error: std::string::FromUtf8Error| String::from_utf8_lossy(error.as_bytes()).into();
    Some(String::from_utf8(bytes).unwrap_or_else(lossy))
}

fn stored(value: Value) -> StoredEntry {
    let read = || {
        let Value::BulkString(bytes) = value else { return None };
        let mut body = String::from_utf8(bytes).ok()?;
        let (digits, _) = body.split_once(' ')?;
        let id: EntryId = digits.parse().ok().filter(|_| digits.len() == ID_DIGITS)?;
        body.drain(..=ID_DIGITS);
        Some(StoredEntry { id, body })
    };
    read().unwrap_or(StoredEntry { id: EntryId(0), body: String::new() })
}
