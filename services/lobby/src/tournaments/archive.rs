//! Converts a tournament's log to and from the form in which SQL keeps it. As for a match, that is one
//! entry on each line, without the players' names.

use picas_cluster::record::encode;
use picas_protocol::{Player, TournamentId};
use picas_records::{Error, FinishedTournament, Finisher, Records};
use picas_schema::tournament::log::{Entry, ReplayedLog, Unreadable};
use picas_store::{EntryId, StoredEntry};
use picas_tournament::{Phase, Standing};

use super::context::off_thread;

/// Prepares a tournament that is over for the database. Returns `None` if it never paired anybody.
pub fn pack(
    id: TournamentId,
    log: &[StoredEntry],
) -> Result<Option<FinishedTournament>, Unreadable> {
    let Some(replayed) = ReplayedLog::replay(log)?.filter(|log| !log.matches.is_empty()) else {
        return Ok(None);
    };
    let mut lines = Vec::new();
    for stored in log {
        let mut entry = Entry::decode(&stored.body)?;
        let host = entry.definition.iter_mut().flat_map(|definition| &mut definition.host);
        host.chain(&mut entry.players).for_each(|player| *player = Player::deleted(player.id));
        if entry.definition.is_some() || entry.resumed || !entry.events.is_empty() {
            lines.push(encode(&entry));
        }
    }

    let host = replayed.definition.host.clone().filter(|host| replayed.entrant(host.id).is_none());
    let everybody = replayed.players.into_iter().chain(host);
    let mut people: Vec<_> = everybody.map(|player| Finisher { player, placing: None }).collect();
    let standings = replayed.state.standings();
    for (rank, Standing { entrant, score }) in (1..).zip(&standings) {
        let took_part = score.played > 0 || score.points > 0;
        people[entrant.index()].placing =
            (took_part && replayed.state.phase() == Phase::Ended).then_some((rank, score.points));
    }
    Ok(Some(FinishedTournament {
        id,
        name: replayed.definition.name,
        players: standings.len(),
        ended_at: replayed.ended_at.ok_or(Unreadable)?,
        people,
        log: lines.join("\n"),
    }))
}

/// Reads a tournament back from the database. Returns its log, and its state with the players' current
/// names.
pub async fn unpack(
    records: &Records,
    id: TournamentId,
) -> Result<(Vec<StoredEntry>, ReplayedLog), Error> {
    let text = records.tournament_log(id).await?;
    let (log, replayed) = off_thread(move || {
        let entry = |line: &str| StoredEntry { id: EntryId(0), body: line.into() };
        let log: Vec<_> = text.lines().map(entry).collect();
        let replayed = ReplayedLog::replay(&log);
        (log, replayed)
    })
    .await;
    let mut replayed = replayed.ok().flatten().ok_or(Error::Unusable(Unreadable.to_string()))?;
    let mut people: Vec<_> =
        replayed.players.iter_mut().chain(&mut replayed.definition.host).collect();
    records.fill_in_names(&mut people).await?;
    Ok((log, replayed))
}
