//! The one write that starts a match.

use picas_cluster::record::encode;
use picas_protocol::{ErrorCode, Failure, MatchId, OfferId, Player, Series};
use picas_rules::{BySeat, Outcome, Seat, Setup, Terms};
use picas_schema::log::Seating;
use picas_schema::message::{MatchMessage, ToMatch};
use picas_schema::penalties;
use picas_schema::player_state::{
    Commitments, PlayerState, REMEMBERED_FOR, STARTING, SeatAssignment,
};
use picas_store::{Change, Key, Slot, Write};
use rand::RngExt;

use crate::arrangement::Claim;
use crate::offer::offer_key;
use crate::rematch::rematch_key;
use crate::seek::seek_key;
use crate::service::LobbyError;
use crate::{Lobby, metrics};

/// How two players came to meet.
#[derive(Clone, Copy)]
pub enum MatchSource<'a> {
    /// Seat one accepted this offer of seat zero's.
    Offer {
        id: OfferId,
        private: bool,
    },
    Seek,
    Practice,
    /// The operator asked for it.
    Arranged(&'a Claim),
    /// The players keep the seats that they had.
    Rematch {
        of: MatchId,
        before: &'a Seating,
        outcome: Outcome,
    },
}

impl Lobby {
    /// Seats both players and withdraws all else that they had open. A bot has no stored state.
    pub(crate) async fn seat(
        &self,
        players: BySeat<Player>,
        player_states: impl IntoIterator<Item = PlayerState>,
        terms: Terms,
        source: MatchSource<'_>,
    ) -> Result<MatchId, LobbyError> {
        let node = &self.0.node;
        let id = self.draw_match_id().await?;
        let first = if node.rng().random() { Seat::Zero } else { Seat::One };
        let setup = Setup { terms, grace: self.0.settings.grace.into(), first };
        let at = node.time_of_day().as_millis() as u64;
        let (series, recorded) = (Series::default(), self.0.settings.records.is_some());
        let mut seating = Seating { players, setup, at, public: false, series, recorded };
        let assignment =
            SeatAssignment { id, players: seating.player_ids(), accepted: None, practice: None };
        let (mut assignments, mut write) = (BySeat([assignment; 2]), Write::default());
        let via = match source {
            MatchSource::Offer { id, private } => {
                (seating.public, assignments[Seat::One].accepted) = (!private, Some(id));
                "offer"
            }
            MatchSource::Seek => {
                seating.public = true;
                "seek"
            }
            MatchSource::Practice => {
                assignments[Seat::Zero].practice = Some(terms);
                "practice"
            }
            MatchSource::Arranged(claim) => {
                claim.add_to(&mut write, id, &seating.players);
                "operator"
            }
            MatchSource::Rematch { of, before, outcome } => {
                seating.setup.first = before.setup.first.rival();
                (seating.public, seating.series) = (before.public, before.series);
                if let Some(winner) = outcome.winner {
                    seating.series.played += 1;
                    seating.series.wins[winner as usize] += 1;
                }
                write.changes.push(Change::PutFor(rematch_key(of), encode(&id), REMEMBERED_FOR));
                "rematch"
            }
        };
        for mut player_state in player_states {
            write.changes.extend(withdraw(&mut player_state));
            player_state.commitments = Commitments::default();
            player_state.commitments.seat =
                seating.seat_of(player_state.player).map(|seat| assignments[seat]);
            player_state.save(&mut write, REMEMBERED_FOR);
        }
        write.changes.push(Change::Put(Key::row(STARTING, id), encode(&seating)));
        self.commit(write).await?;
        metrics::PAIRED.with_label_values(&[via]).inc();
        // If this is lost, the owner finds the row by itself within a second.
        if let Some(owner) = node.owner(id.as_str()) {
            node.send(owner, &ToMatch { id, payload: MatchMessage::Wake });
        }
        Ok(id)
    }

    /// Whether the player may ask for a match on these terms, and among strangers if it is `public`.
    pub(crate) async fn require_eligible(
        &self,
        player: &Player,
        terms: Terms,
        public: bool,
    ) -> Result<(), LobbyError> {
        if terms.is_rated() && !player.account {
            return Err(Failure::account_required().into());
        }
        if terms.is_rated() {
            self.records()?;
        }
        if public && let Some(left) = penalties::pause_left(&self.0.node, player.id).await? {
            let message = "you have left too many matches: wait, or play a friend or a bot";
            return Err(Failure {
                code: ErrorCode::Paused,
                ..Failure::rate_limited(message, left)
            }
            .into());
        }
        Ok(())
    }

    /// Stores one player's state, together with `changes`.
    pub(crate) async fn save(
        &self,
        player_state: &PlayerState,
        changes: Vec<Change>,
    ) -> Result<(), LobbyError> {
        let mut write = Write { guards: Vec::new(), changes };
        player_state.save(&mut write, REMEMBERED_FOR);
        self.commit(write).await
    }

    pub(crate) async fn commit(&self, write: Write) -> Result<(), LobbyError> {
        self.0.node.store().write(Slot::Lobby, write).await?.then_some(()).ok_or(LobbyError::Raced)
    }
}

/// Takes the player's offers and seek out of their state, and returns the deletion of their rows.
pub fn withdraw(player_state: &mut PlayerState) -> Vec<Change> {
    let seek = player_state.commitments.seek.take().map(|_| seek_key(player_state.player));
    let offers =
        player_state.commitments.offers.drain(..).map(|offer| offer_key(offer.id, offer.private));
    offers.chain(seek).map(Change::Delete).collect()
}

pub fn require_unseated(player_state: &PlayerState) -> Result<(), Failure> {
    match player_state.commitments.seat {
        Some(_) => {
            Err(Failure::new(ErrorCode::AlreadyPlaying, "you are in a live match: finish it first"))
        }
        None => Ok(()),
    }
}
