//! The results of matches that their tournament has yet to count. They are in the shard of the
//! tournament's log, and outlast the matches' own logs.
//!
//! Writer: the match's owner. The tournament's owner never changes a row, and deletes it once the result
//! is in its log.

use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_protocol::{MatchId, TournamentId};
use picas_rules::{BySeat, Millis, Reason, Seat};
use picas_store::{Change, Key, Slot, StoreError, Write};
use picas_tournament::{Absence, MatchReport};
use serde::{Deserialize, Serialize};

use crate::log::ReplayedLog;
use crate::message::ToLobby;

const RESULTS: &str = "tournament-results";

/// Both clocks of a void match run out together, give or take this much.
const CLOCKS_DIFFER_BY: Millis = Millis(1_000);

#[derive(Serialize, Deserialize)]
struct Row {
    tournament: TournamentId,
    report: MatchReport,
}

/// What a tournament is told of a match, or `None` if it has not ended.
pub fn report_of(log: &ReplayedLog) -> Option<MatchReport> {
    let outcome = log.state.outcome()?;
    let absence = |seat: Seat| {
        // A rival's clock can end the match while we wait for a player whom we dropped, or just after a
        // player has arrived. Neither had their chance to choose.
        let had_their_chance = log.state.clock_left(seat, log.at) <= CLOCKS_DIFFER_BY
            || log.absences[seat].is_some() && !log.was_awaited[seat];
        match outcome.reason {
            _ if outcome.winner == Some(seat) => None,
            Reason::Forfeit => Some(Absence::Forfeit),
            Reason::Timeout | Reason::Void if !log.state.is_ready(seat) && had_their_chance => {
                Some(Absence::NoSecret)
            }
            _ => None,
        }
    };
    Some(MatchReport { absent: BySeat::from_fn(absence), ..MatchReport::played(outcome) })
}

/// Stores a result, and tells the tournament's owner. If that message is lost, it finds the row by itself.
pub async fn add(
    node: &Node,
    tournament: TournamentId,
    id: MatchId,
    report: MatchReport,
) -> Result<(), StoreError> {
    let changes = vec![Change::Put(Key::row(RESULTS, id), encode(&Row { tournament, report }))];
    node.store().write(slot(node, tournament), Write { guards: Vec::new(), changes }).await?;
    if let Some(owner) = super::owner(node, tournament) {
        node.send(owner, &ToLobby::WakeTournament { id: tournament });
    }
    Ok(())
}

pub async fn list(
    node: &Node,
    tournament: TournamentId,
) -> Result<Vec<(MatchId, MatchReport)>, StoreError> {
    let read = |(id, row): (String, String)| {
        let row: Row = serde_json::from_str(&row).ok()?;
        (row.tournament == tournament).then_some((id.parse().ok()?, row.report))
    };
    let rows = node.store().scan(slot(node, tournament), RESULTS).await?;
    Ok(rows.into_iter().filter_map(read).collect())
}

pub async fn find(
    node: &Node,
    tournament: TournamentId,
    id: MatchId,
) -> Result<Option<MatchReport>, StoreError> {
    let keys = [Key::row(RESULTS, id)];
    let [record] = Record::read(node, slot(node, tournament), keys).await?;
    Ok(record.value()?.map(|row: Row| row.report))
}

/// Deletes results that have been counted. If that fails, they are listed again, which does no harm.
pub async fn remove(node: &Node, tournament: TournamentId, ids: impl Iterator<Item = MatchId>) {
    let changes: Vec<_> = ids.map(|id| Change::Delete(Key::row(RESULTS, id))).collect();
    if !changes.is_empty() {
        let write = Write { guards: Vec::new(), changes };
        let _ = node.store().write(slot(node, tournament), write).await;
    }
}

fn slot(node: &Node, tournament: TournamentId) -> Slot {
    Slot::Shard(node.shard_of(&super::log::name(tournament)))
}
