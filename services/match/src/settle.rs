//! The cleanup that follows a match's end. Each step is safe to repeat, and the match stays in its
//! shard's index of live matches until the last step. After a crash, the next owner therefore finds
//! the match and finishes the work, and no player stays seated.

use std::time::Duration;

use picas_cluster::{Node, RETRY};
use picas_protocol::{MatchId, PlayerId, TournamentId};
use picas_rules::{BySeat, Outcome, PairedBy, Reason, Seat};
use picas_schema::backlog::{self, PendingResult};
use picas_schema::log::ReplayedLog;
use picas_schema::message::ToLobby;
use picas_schema::tournament::results;
use picas_schema::{penalties, player_state, starting};
use picas_store::{Change, Key, LIVE, Slot, StoreError, Write};
use picas_tournament::MatchReport;

/// The cleanup after one match: it tells its tournament, frees the seats, counts penalties and queues the result.
pub struct Settlement {
    id: MatchId,
    players: BySeat<PlayerId>,
    /// Only a public match that its players asked for, and that was not aborted or cancelled, can earn
    /// or clear a penalty.
    /// For such a match, this says who abandoned it.
    walked_out: Option<BySeat<bool>>,
    tournament: Option<(TournamentId, MatchReport)>,
    is_recorded: bool,
    retention: Duration,
}

impl Settlement {
    pub fn new(id: MatchId, history: &ReplayedLog, retention: Duration) -> Self {
        let ReplayedLog { seating, state, .. } = history;
        let tournament = seating.tournament.zip(results::report_of(history));
        let is_excused =
            |seat: Seat| tournament.is_some_and(|(_, report)| report.absent[seat].is_none());
        let walked_out = |Outcome { winner, reason }, seat: Seat| match reason {
            _ if winner == Some(seat) => false,
            // Such a match is not rated, so the pause is all that leaving it costs.
            Reason::Resigned => !state.have_both_guessed(),
            _ if is_excused(seat) => false,
            Reason::Timeout => !state.have_both_guessed(),
            Reason::Forfeit => true,
            Reason::Void => !state.is_ready(seat),
            _ => false,
        };
        let counts = |outcome: &Outcome| ![Outcome::ABORTED, Outcome::CANCELLED].contains(outcome);
        let was_asked_for = seating.public && seating.paired_by != PairedBy::Operator;
        let judged = state.outcome().filter(|outcome| was_asked_for && counts(outcome));
        Self {
            id,
            players: seating.player_ids(),
            walked_out: judged.map(|outcome| BySeat::from_fn(|seat| walked_out(outcome, seat))),
            tournament,
            is_recorded: seating.recorded,
            retention,
        }
    }

    pub async fn run(self, node: Node) {
        let ended_at = node.time_of_day().as_millis() as u64;
        while self.attempt(&node, ended_at).await.is_err() {
            tokio::time::sleep(RETRY).await;
        }
    }

    async fn attempt(&self, node: &Node, ended_at: u64) -> Result<(), StoreError> {
        let Self { id, retention, .. } = *self;
        if let Some((tournament, report)) = self.tournament {
            results::add(node, tournament, id, report).await?;
        }
        while !node.store().write(Slot::Lobby, self.lobby_write(node, ended_at).await?).await? {}
        let mut changes = vec![Change::Delete(Key::row(LIVE, id))];
        if !self.is_recorded {
            changes.push(Change::ExpireLog(id.to_string(), retention));
        } else if let Some(lobby) = node.lobby_for(id.as_str()) {
            node.send(lobby, &ToLobby::Settled);
        }
        let slot = Slot::Shard(node.shard_of(id.as_str()));
        node.store().write(slot, Write { guards: Vec::new(), changes }).await.map(drop)
    }

    /// Frees the seats, updates the players' penalties, and leaves the result for the database.
    async fn lobby_write(&self, node: &Node, ended_at: u64) -> Result<Write, StoreError> {
        let Self { id, players, retention, .. } = *self;
        let mut write = starting::remove(id);
        if let Some(walked_out) = self.walked_out {
            for seat in Seat::BOTH {
                penalties::count(node, &mut write, players[seat], id, walked_out[seat]).await?;
            }
        }
        player_state::release_seats(node, &mut write, id, players, retention).await?;
        let result = PendingResult { ended_at, retention_ms: retention.as_millis() as u64 };
        write.changes.extend(self.is_recorded.then(|| backlog::add(id, result)));
        Ok(write)
    }
}
