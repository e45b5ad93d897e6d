//! Converts a match's log to and from the form in which SQL keeps it. That is one stored entry on
//! each line, without the players' names, so that a rename or a deletion never has to rewrite a log.

use picas_protocol::{MatchId, Player};
use picas_records::{Error, FinishedMatch, Records};
use picas_rules::BySeat;
use picas_schema::log::{Entry, ReplayedLog, Unreadable};
use picas_store::{EntryId, StoredEntry};

/// Prepares an ended match for the database. Returns `None` if the log holds no ended match, which
/// means that it was recorded before and has expired, or that the store has lost it.
pub fn pack(
    id: MatchId,
    ended_at: u64,
    log: &[StoredEntry],
) -> Result<Option<FinishedMatch>, Unreadable> {
    let Some(ReplayedLog { seating, state, .. }) = ReplayedLog::replay(log)? else {
        return Ok(None);
    };
    let Some(outcome) = state.outcome() else { return Ok(None) };
    let first = with_players(&log[0], seating.player_ids().0.map(Player::deleted))?;
    let lines: Vec<_> = [&first].into_iter().chain(&log[1..]).map(|entry| &*entry.body).collect();
    Ok(Some(FinishedMatch {
        id,
        players: seating.players,
        setup: seating.setup,
        outcome,
        guesses: BySeat::from_fn(|seat| state.move_number(seat).saturating_sub(1)),
        tournament: seating.tournament,
        started_at: seating.at,
        ended_at,
        log: lines.join("\n"),
    }))
}

/// Reads a log back from the database, and puts in the players' current names.
pub async fn unpack(records: &Records, id: MatchId) -> Result<Vec<StoredEntry>, Error> {
    let (players, text) = (records.match_record(id).await?.players, records.log(id).await?);
    let mut log: Vec<_> =
        text.lines().map(|line| StoredEntry { id: EntryId(0), body: line.into() }).collect();
    if let Some(first) = log.first_mut() {
        *first =
            with_players(first, players).map_err(|cause| Error::Unusable(cause.to_string()))?;
    }
    Ok(log)
}

fn with_players(first: &StoredEntry, players: [Player; 2]) -> Result<StoredEntry, Unreadable> {
    let mut entry = Entry::decode(first)?;
    entry.seating.as_mut().ok_or(Unreadable)?.players = BySeat(players);
    Ok(entry.encode(first.id))
}
