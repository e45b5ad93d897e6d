//! Takes one pairing a step further: starts its match, calls it off, or finds out how it stands. Any
//! lobby may do this at any time and more than once, because the stored decision is made only once.

use picas_cluster::{FencedLog, Node};
use picas_protocol::{MatchId, Player, PlayerId, TournamentId};
use picas_rules::{BySeat, Outcome, PairedBy, Seat, Terms};
use picas_schema::log::{Entry, ReplayedLog};
use picas_schema::player_state::PlayerState;
use picas_schema::tournament::decision::{self, Decision};
use picas_schema::tournament::results;
use picas_schema::{revision, starting};
use picas_store::Write;
use picas_tournament::{Absence, MatchReport};

use crate::error::LobbyError;
use crate::matchmaking::{MatchStarter, commit};

/// A pairing that is in the tournament's log, and what the tournament wants of it now.
pub struct Launch {
    pub tournament: TournamentId,
    pub id: MatchId,
    pub players: BySeat<Player>,
    pub terms: Terms,
    pub is_public: bool,
    /// `None` if the operator made the tournament.
    pub host: Option<PlayerId>,
    pub may_start: bool,
    /// If a player has withdrawn, the match is not started.
    pub withdrawn: BySeat<bool>,
    /// Whether the match is to be cancelled if it has been started.
    pub must_end: bool,
}

/// How a pairing stands.
#[derive(Clone, Copy)]
pub enum Progress {
    /// Its match could not be started or looked at just now.
    Pending,
    Live,
    Finished(MatchReport),
    CalledOff {
        withdrawn: BySeat<bool>,
        absent: BySeat<Option<Absence>>,
    },
}

impl Launch {
    pub async fn advance(self, starter: &MatchStarter) -> Progress {
        let progress = match decision::read(&starter.node, self.id).await {
            Ok(None) => self.start(starter).await,
            Ok(Some(Decision::Started)) => self.follow(starter).await,
            Ok(Some(Decision::CalledOff { withdrawn, absent })) => {
                Ok(Progress::CalledOff { withdrawn, absent })
            }
            Err(cause) => Err(cause.into()),
        };
        progress.unwrap_or(Progress::Pending)
    }

    async fn start(mut self, starter: &MatchStarter) -> Result<Progress, LobbyError> {
        let node = &starter.node;
        let [zero, one] = self.players.0.each_ref().map(async |player| {
            tokio::try_join!(biased; PlayerState::current(node, player.id), revision::read(node, player.id))
        });
        let (zero, one) = tokio::try_join!(biased; zero, one)?;
        let (states, revisions) = (BySeat([zero.0, one.0]), [zero.1, one.1]);
        let (mut absent, mut must_wait) = (BySeat::default(), !self.may_start);
        for (seat, revision) in Seat::BOTH.into_iter().zip(revisions) {
            self.players[seat] = revision.player.unwrap_or_else(|| self.players[seat].clone());
            match states[seat].commitments.seat {
                Some(held) if held.id == self.id => return self.follow(starter).await,
                _ if revision.banned || self.players[seat].deleted => {
                    absent[seat] = Some(Absence::Forfeit)
                }
                // This tournament's own match can only be in the way if the store lost a part of the log.
                Some(held) if held.is_against_bot() || held.tournament == Some(self.tournament) => {
                    must_wait = true
                }
                Some(_) if self.may_start => absent[seat] = Some(Absence::Busy),
                _ => {}
            }
        }
        let (withdrawn, mut write) = (self.withdrawn, Write::default());
        if (withdrawn, absent) != Default::default() {
            decision::make(&mut write, self.id, Decision::CalledOff { withdrawn, absent });
            commit(node, write).await?;
            return Ok(Progress::CalledOff { withdrawn, absent });
        }
        if must_wait {
            let held = states.0.iter().filter_map(|state| state.commitments.seat);
            for practice in held.filter(|held| self.may_start && held.is_against_bot()) {
                starter.cancel(practice.id);
            }
            return Ok(Progress::Pending);
        }

        let paired_by = self.paired_by();
        let mut draft = starter.draft_with_id(self.id, self.players, self.terms, Seat::Zero);
        (draft.seating.tournament, draft.seating.public) = (Some(self.tournament), self.is_public);
        draft.seating.paired_by = paired_by;
        draft.seating.setup.waits_for_players = true;
        draft.assignments.0.iter_mut().for_each(|seat| seat.tournament = Some(self.tournament));
        decision::make(&mut draft.write, self.id, Decision::Started);
        starter.start(draft, states.0, "tournament").await?;
        Ok(Progress::Live)
    }

    /// A host decides who is in their tournament, so they have chosen their own rivals.
    fn paired_by(&self) -> PairedBy {
        match (self.host, self.is_public) {
            (Some(host), _) if self.players.0.iter().any(|player| player.id == host) => {
                PairedBy::Players
            }
            (_, true) => PairedBy::Server,
            (Some(_), false) => PairedBy::Players,
            (None, false) => PairedBy::Operator,
        }
    }

    /// A match's owner stores its result for us. This finds the result if an owner of an earlier release
    /// did not, and finds out if the store has lost the match.
    async fn follow(&self, starter: &MatchStarter) -> Result<Progress, LobbyError> {
        let progress = match report(&starter.node, self.tournament, self.id).await? {
            Some(report) => Progress::Finished(report),
            None if self.must_end => {
                starter.cancel(self.id);
                Progress::Pending
            }
            None => Progress::Live,
        };
        Ok(progress)
    }
}

/// Returns `None` while the match is live. A match passes from its `starting` row to its log and then to
/// its result, so reading them in that order finds at least one.
async fn report(
    node: &Node,
    tournament: TournamentId,
    id: MatchId,
) -> Result<Option<MatchReport>, LobbyError> {
    let is_starting = starting::read(node, id).await?.exists();
    let Some((_, last)) = node.store().ends(node.shard_of(id.as_str()), id.as_str()).await? else {
        let stored = results::find(node, tournament, id).await?;
        return Ok(stored.or((!is_starting).then(|| MatchReport::played(Outcome::ABORTED))));
    };
    if !Entry::decode(&last).is_ok_and(|entry| entry.outcome().is_some()) {
        return Ok(None);
    }
    let log = FencedLog::new(node, id.as_str());
    let entries = log.read().await?;
    let replayed = ReplayedLog::replay(&entries).ok().flatten().ok_or(LobbyError::Unavailable)?;
    let is_durable = log.confirm(entries).await?;
    Ok(results::report_of(&replayed).filter(|_| is_durable))
}
