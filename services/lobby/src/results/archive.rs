//! Converts a match's log to and from the form in which SQL keeps it. That is one stored entry on
//! each line, without the players' names, so that a rename or a deletion never has to rewrite a log.

use picas_protocol::{MatchId, Player};
use picas_records::{Error, FinishedMatch, Guessing, Records};
use picas_rules::{Answer, BySeat, Match, Row, Seat};
use picas_schema::log::{Entry, ReplayedLog, Unreadable};
use picas_schema::timeline;
use picas_store::{EntryId, StoredEntry};

/// Each guess is compared with every earlier one, so only this many count for a player's progress.
const GUESSES_COUNTED: usize = 50;

/// Prepares an ended match for the database. Returns `None` if the log holds no ended match, which
/// means that it was recorded before and has expired, or that the store has lost it.
pub fn pack(
    id: MatchId,
    ended_at: u64,
    log: &[StoredEntry],
) -> Result<Option<FinishedMatch>, Unreadable> {
    let Some((ReplayedLog { seating, state, .. }, times)) = timeline::replay_with_times(log)?
    else {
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
        guessing: BySeat::from_fn(|seat| guessing(&state, seat, &times[seat])),
        tournament: seating.tournament,
        paired_by: seating.paired_by,
        tag: seating.tag,
        started_at: seating.at,
        ended_at,
        log: lines.join("\n"),
    }))
}

fn guessing(state: &Match, seat: Seat, times: &[u64]) -> Guessing {
    let (rows, format): (Vec<_>, _) =
        (state.rows(seat, 0).take(GUESSES_COUNTED).collect(), state.setup().terms.format());
    let is_ruled_out = |&(made, row): &(usize, &Row)| {
        rows[..made]
            .iter()
            .any(|earlier| Answer::new(row.code, earlier.code, format) != earlier.answer)
    };
    Guessing {
        guesses: rows.len() as u64,
        time_ms: times.iter().take(rows.len()).sum(),
        contradictions: rows.iter().enumerate().filter(is_ruled_out).count() as u64,
    }
}

/// Reads a log back from the database, and puts in the players' current names.
pub async fn unpack(records: &Records, id: MatchId) -> Result<Vec<StoredEntry>, Error> {
    let (players, text) = (records.match_record(id).await?.players, records.log(id).await?);
    let mut log = entries(&text);
    if let Some(first) = log.first_mut() {
        *first =
            with_players(first, players).map_err(|cause| Error::Unusable(cause.to_string()))?;
    }
    Ok(log)
}

/// The entries of an archived log, in which every player is nameless.
pub fn entries(text: &str) -> Vec<StoredEntry> {
    text.lines().map(|line| StoredEntry { id: EntryId(0), body: line.into() }).collect()
}

fn with_players(first: &StoredEntry, players: [Player; 2]) -> Result<StoredEntry, Unreadable> {
    let mut entry = Entry::decode(first)?;
    entry.seating.as_mut().ok_or(Unreadable)?.players = BySeat(players);
    Ok(entry.encode(first.id))
}
