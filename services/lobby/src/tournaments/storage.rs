//! Loads a tournament, and closes one that is over. Each step is safe to repeat, and the tournament stays
//! in the index until the last. So after a crash the next owner finishes the work.

use std::time::Duration;

use picas_cluster::FencedLog;
use picas_protocol::{ErrorCode, TournamentId};
use picas_schema::tournament::index;
use picas_schema::tournament::log::{self, Entry, ReplayedLog};
use picas_store::{Change, EntryId, Key, LIVE, Slot, StoreError, Write};
use rand::RngExt;

use super::archive;
use super::context::{Context, off_thread};
use crate::error::LobbyError;

/// How long a closed tournament stays in the store, if the database has it or it never paired anybody.
const RETENTION: Duration = Duration::from_secs(3600);

/// How long it stays if the store has the only copy of its results.
const RETENTION_WITHOUT_DATABASE: Duration = Duration::from_secs(30 * 24 * 3600);

/// What is stored of a tournament.
pub enum Loaded {
    /// This lobby has added an entry to its log, so no earlier owner can add another.
    Open(ReplayedLog),
    /// It is only read from now on.
    Closed(ReplayedLog),
    Unknown,
    Unreadable,
}

pub async fn load(cx: &Context, id: TournamentId) -> Result<Loaded, LobbyError> {
    // The log is created before the row is emptied, so reading the row first finds at least one of them.
    let row = index::Row::read(&cx.node, id).await?;
    let entries = FencedLog::new(&cx.node, &log::name(id)).read().await?;
    let Ok(replayed) = off_thread(move || ReplayedLog::replay(&entries)).await else {
        return Ok(Loaded::Unreadable);
    };
    let Some(mut replayed) = replayed.or(row.definition()?.map(ReplayedLog::new)) else {
        if row.is_open() {
            tracing::error!(tournament = %id, "the store has lost this tournament");
            index::remove(&cx.node, id).await?;
        }
        return load_archived(cx, id).await;
    };
    if !row.is_open() && replayed.state.is_over() {
        return Ok(Loaded::Closed(replayed));
    }
    let mut entry = Entry::new(replayed.at, cx.date());
    entry.resumed = replayed.head.is_some();
    if !append(cx, id, &mut replayed, entry).await {
        return Err(LobbyError::Conflict);
    }
    // The store lists every new log as a live match.
    let unlist = change_shard(cx, id, Change::Delete(Key::row(LIVE, log::name(id))));
    tokio::try_join!(biased; row.empty(&cx.node), unlist)?;
    Ok(Loaded::Open(replayed))
}

async fn load_archived(cx: &Context, id: TournamentId) -> Result<Loaded, LobbyError> {
    let Ok(records) = cx.database.records() else { return Ok(Loaded::Unknown) };
    match archive::unpack(records, id).await.map_err(LobbyError::from) {
        Err(error) if error.has_code(ErrorCode::NoSuchTournament) => Ok(Loaded::Unknown),
        unpacked => Ok(Loaded::Closed(unpacked?.1)),
    }
}

/// Stores an entry whose events have been applied to `replayed`. Returns false if the stored log is no
/// longer the one that was replayed.
pub async fn append(
    cx: &Context,
    id: TournamentId,
    replayed: &mut ReplayedLog,
    entry: Entry,
) -> bool {
    let entry_id = EntryId(cx.node.rng().random());
    let (after, stored) = replayed.extend(entry_id, entry);
    FencedLog::new(&cx.node, &log::name(id)).append(after, stored).await
}

/// Archives a tournament whose last match has ended, lets its log expire, and takes it off the index.
pub async fn close(cx: &Context, id: TournamentId, has_matches: bool) -> Result<(), LobbyError> {
    let retention = match cx.database.records() {
        _ if !has_matches => RETENTION,
        Ok(_) if !cx.database.is_up() => return Err(LobbyError::Unavailable),
        Ok(records) => {
            let entries = FencedLog::new(&cx.node, &log::name(id)).read().await?;
            let packed = off_thread(move || archive::pack(id, &entries)).await;
            records
                .archive_tournament(&packed.ok().flatten().ok_or(LobbyError::Unavailable)?)
                .await?;
            RETENTION
        }
        Err(_) => RETENTION_WITHOUT_DATABASE,
    };
    change_shard(cx, id, Change::ExpireLog(log::name(id), retention)).await?;
    Ok(index::remove(&cx.node, id).await?)
}

async fn change_shard(cx: &Context, id: TournamentId, change: Change) -> Result<(), StoreError> {
    let slot = Slot::Shard(cx.node.shard_of(&log::name(id)));
    cx.node.store().write(slot, Write { guards: Vec::new(), changes: vec![change] }).await.map(drop)
}
