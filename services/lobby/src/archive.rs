//! A match's log as SQL keeps it: the stored entries, one to a line, with the players' names taken out.

use picas_protocol::{MatchId, Player};
use picas_records::{Error, Finished, Records};
use picas_rules::BySeat;
use picas_schema::log::{Entry, ReplayedLog, Unreadable};
use picas_store::{EntryId, Stored};

/// `None` if the store has no such ended match: it was recorded and has expired, or it is lost.
pub fn pack(id: MatchId, ended_at: u64, log: &[Stored]) -> Result<Option<Finished>, Unreadable> {
    let Some(ReplayedLog { seating, state, .. }) = ReplayedLog::replay(log)? else {
        return Ok(None);
    };
    let Some(outcome) = state.outcome() else { return Ok(None) };
    let first = with_players(&log[0], seating.player_ids().0.map(Player::deleted))?;
    let lines: Vec<_> = [&first].into_iter().chain(&log[1..]).map(|entry| &*entry.body).collect();
    Ok(Some(Finished {
        id,
        players: seating.players,
        setup: seating.setup,
        outcome,
        guesses: BySeat::from_fn(|seat| state.move_number(seat).saturating_sub(1)),
        started_at: seating.at,
        ended_at,
        log: lines.join("\n"),
    }))
}

/// The log, with its players as they are called today.
pub async fn unpack(records: &Records, id: MatchId) -> Result<Vec<Stored>, Error> {
    let (players, text) = (records.match_record(id).await?.players, records.log(id).await?);
    let mut log: Vec<_> =
        text.lines().map(|line| Stored { id: EntryId(0), body: line.into() }).collect();
    if let Some(first) = log.first_mut() {
        *first =
            with_players(first, players).map_err(|cause| Error::Unusable(cause.to_string()))?;
    }
    Ok(log)
}

fn with_players(first: &Stored, players: [Player; 2]) -> Result<Stored, Unreadable> {
    let mut entry = Entry::decode(first)?;
    entry.seating.as_mut().ok_or(Unreadable)?.players = BySeat(players);
    Ok(entry.encode(first.id))
}
