//! The checks that every new match must pass, and the one write that starts it.

use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Node;
use picas_protocol::{ErrorCode, Failure, MatchId, Player, Series};
use picas_rules::{BySeat, PairedBy, Seat, Setup, Terms};
use picas_runtime::limit;
use picas_schema::log::Seating;
use picas_schema::message::{MatchMessage, ToMatch};
use picas_schema::player_state::{Commitments, PlayerState, REMEMBERED_FOR, SeatAssignment};
use picas_schema::{penalties, starting};
use picas_store::Write;
use rand::RngExt;

use super::writes::{announce_withdrawal, commit};
use crate::activity::{ActivityCache, Overview};
use crate::database::Database;
use crate::error::LobbyError;
use crate::metrics;
use crate::results::Recorder;
use crate::store_memory::StoreMemory;

/// How many random ids are tried to find one whose owner has room. If only one node in ten has
/// room, this many fail once in a thousand times.
const MAX_DRAWS: usize = 64;

/// Nobody forfeits to a bot (rule 23). This grace period is longer than any match can last, so only
/// the clock runs out, whichever release the match's node is of.
const GRACE_AGAINST_BOT: Duration = Duration::from_secs(24 * 3600);

/// Starts matches. A caller gets a [`MatchDraft`], adjusts it, and passes it to [`Self::start`].
pub struct MatchStarter {
    pub node: Node,
    pub grace: Duration,
    pub database: Rc<Database>,
    pub activity: Rc<ActivityCache>,
    pub recorder: Rc<Recorder>,
    pub memory: Rc<StoreMemory>,
}

/// A match that has an id, but is not stored yet. It begins as a private match with a random
/// first mover.
pub struct MatchDraft {
    pub id: MatchId,
    pub seating: Seating,
    /// What each player's state will say about their seat.
    pub assignments: BySeat<SeatAssignment>,
    /// Further guards and changes, which are applied atomically with the seating.
    pub write: Write,
}

impl MatchStarter {
    pub async fn draft(
        &self,
        players: BySeat<Player>,
        terms: Terms,
    ) -> Result<MatchDraft, LobbyError> {
        let id = self.match_ids().await?.draw().ok_or_else(|| {
            limit::count_hit("matches_per_node");
            Failure::server_full()
        })?;
        let first = if self.node.rng().random() { Seat::Zero } else { Seat::One };
        Ok(self.draft_with_id(id, players, terms, first))
    }

    /// Like [`Self::draft`], for a match whose id and first mover were decided earlier.
    pub fn draft_with_id(
        &self,
        id: MatchId,
        players: BySeat<Player>,
        terms: Terms,
        first: Seat,
    ) -> MatchDraft {
        let has_bot = players.0.iter().any(|player| player.bot.is_some());
        let grace = if has_bot { GRACE_AGAINST_BOT } else { self.grace };
        let seating = Seating {
            players,
            setup: Setup::new(terms, grace.into(), first),
            at: self.node.time_of_day().as_millis() as u64,
            public: false,
            series: Series::default(),
            recorded: self.database.is_configured(),
            tournament: None,
            paired_by: PairedBy::Players,
            tag: None,
        };
        let assignment = SeatAssignment {
            id,
            players: seating.player_ids(),
            accepted: None,
            practice: None,
            tournament: None,
            keeps_seek: false,
        };
        MatchDraft { id, seating, assignments: BySeat([assignment; 2]), write: Write::default() }
    }

    /// Seats the players and withdraws their offers and seeks, unless one of their `states` has
    /// changed since it was read. A bot has no state. `via` labels the match in the metrics.
    pub async fn start(
        &self,
        MatchDraft { id, seating, assignments, mut write }: MatchDraft,
        states: impl IntoIterator<Item = PlayerState>,
        via: &str,
    ) -> Result<MatchId, LobbyError> {
        let mut challenged = Vec::new();
        for mut state in states {
            challenged.extend(state.challenged());
            write.changes.extend(state.withdraw_offers());
            let seat = seating.seat_of(state.player).map(|seat| assignments[seat]);
            if !seat.is_some_and(|seat| seat.keeps_seek) {
                write.changes.extend(state.withdraw_seek());
            }
            state.commitments =
                Commitments { seat, seek: state.commitments.seek, ..Commitments::default() };
            state.save(&mut write, REMEMBERED_FOR);
        }
        write.changes.push(starting::add(id, &seating));
        commit(&self.node, write).await?;
        announce_withdrawal(&self.node, challenged);
        metrics::PAIRED.with_label_values(&[via]).inc();
        // If this message is lost, the owner finds the `starting` row by itself within a second.
        if let Some(owner) = self.node.owner(id.as_str()) {
            self.node.send(owner, &ToMatch { id, payload: MatchMessage::Wake });
        }
        Ok(id)
    }

    /// Refuses while the server is under maintenance, or the store is full.
    pub async fn require_open(&self) -> Result<(), LobbyError> {
        if self.memory.is_full() {
            limit::count_hit("store_memory");
            return Err(Failure::server_full().into());
        }
        let message = "the server is under maintenance, and starts no new matches";
        match self.activity.overview().await?.activity.maintenance {
            Some(_) => Err(Failure::new(ErrorCode::Maintenance, message).into()),
            None => Ok(()),
        }
    }

    /// Refuses a rated match to a guest, and a `public` one to a player who is paused for leaving
    /// too many matches. It refuses both to a bot account.
    pub async fn require_eligible(
        &self,
        player: &Player,
        terms: Terms,
        public: bool,
    ) -> Result<(), LobbyError> {
        require_allowed(player, terms, public)?;
        if terms.is_rated() {
            self.database.records()?;
        }
        if public && let Some(left) = penalties::pause_left(&self.node, player.id).await? {
            let message = "you have left too many matches: wait, or play a friend or a bot";
            return Err(Failure {
                code: ErrorCode::Paused,
                ..Failure::rate_limited(message, left)
            }
            .into());
        }
        Ok(())
    }

    /// Whether a seek may stay open during a match against a bot. A lobby of the first release would
    /// pair that seek without ending the match.
    pub fn can_keep_seeks(&self) -> bool {
        !self.node.has_outdated_peers()
    }

    /// Asks a match's owner to call it off. The message may be lost, so the caller must look again.
    pub fn cancel(&self, id: MatchId) {
        if let Some(owner) = self.node.owner(id.as_str()) {
            self.node.send(owner, &ToMatch { id, payload: MatchMessage::Cancel });
        }
    }

    /// A source of ids for new matches. It refuses while no match may start.
    pub async fn match_ids(&self) -> Result<MatchIds, LobbyError> {
        self.require_open().await?;
        if self.recorder.is_overloaded() {
            limit::count_hit("results_waiting");
            return Err(Failure::server_full().into());
        }
        Ok(MatchIds { node: self.node.clone(), overview: self.activity.overview().await? })
    }
}

/// Only a person's account plays rated matches, and only people meet strangers.
pub fn require_allowed(player: &Player, terms: Terms, public: bool) -> Result<(), Failure> {
    if terms.is_rated() && !player.account {
        Err(Failure::account_required())
    } else if player.bot_account && (public || terms.is_rated()) {
        Err(Failure::people_only())
    } else {
        Ok(())
    }
}

/// Draws the ids of new matches.
pub struct MatchIds {
    node: Node,
    overview: Rc<Overview>,
}

impl MatchIds {
    /// An id in a shard whose owner has room, if one is found.
    pub fn draw(&self) -> Option<MatchId> {
        let has_room = |id: &MatchId| {
            let owner = self.node.owner(id.as_str());
            owner.is_none_or(|owner| !self.overview.full_nodes.contains(&owner))
        };
        (0..MAX_DRAWS).map(|_| MatchId::random(&mut *self.node.rng())).find(has_room)
    }
}
