//! Each player's seat, offers, seek and last match. All players' records are in the lobby's slot, so
//! that one atomic write can take an offer and seat both players.
//!
//! Writer: the lobby. There is one exception: when a match ends, its owner calls [`release_seats`],
//! so that the seats are freed even while no lobby runs.

use std::time::Duration;

use futures_util::future::try_join;
use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_protocol::{Level, MatchId, OfferId, Player, PlayerId, TournamentId};
use picas_rules::{BySeat, Terms};
use picas_store::{Change, Key, Slot, StoreError, Write};
use serde::{Deserialize, Serialize};

use crate::log::Entry;
use crate::offer::{self, Challenge};
use crate::{seek, starting};

/// How long a player's last match, and their request for a rematch, are remembered.
pub const REMEMBERED_FOR: Duration = Duration::from_secs(3600);

/// What a player is taking part in, or has asked for. This is the stored value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Commitments {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seat: Option<SeatAssignment>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub offers: Vec<OpenOffer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seek: Option<Terms>,
    /// The match of which they want no rematch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declined: Option<MatchId>,
    /// The match of which they have asked for a rematch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rematch: Option<MatchId>,
    /// The match for which they took back their request. It lets a repeated `decline` do the same as
    /// the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withdrawn: Option<MatchId>,
}

/// A player's place in a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeatAssignment {
    pub id: MatchId,
    pub players: BySeat<PlayerId>,
    /// The offer that they accepted. It lets a repeated `accept` get the same answer as the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<OfferId>,
    /// The terms on which they asked for a bot. It does the same for a repeated `practice`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub practice: Option<Terms>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tournament: Option<TournamentId>,
    /// Whether a seek stays open during this match, which is against a bot.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeps_seek: bool,
}

impl SeatAssignment {
    pub fn is_against_bot(&self) -> bool {
        Level::ALL.into_iter().any(|level| self.players.0.contains(&Player::bot(level).id))
    }

    pub fn rival_of(&self, player: PlayerId) -> PlayerId {
        let [zero, one] = self.players.0;
        if player == zero { one } else { zero }
    }
}

/// One of a player's own offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenOffer {
    pub id: OfferId,
    pub terms: Terms,
    pub private: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub challenge: Option<Challenge>,
}

/// A player's record as it was read, to be changed and then saved if nobody else has changed it.
pub struct PlayerState {
    pub player: PlayerId,
    pub commitments: Commitments,
    /// Their seat in the last match that they finished.
    pub last: Option<SeatAssignment>,
    record: Record,
    has_new_last: bool,
}

impl PlayerState {
    /// Reads the record as stored. It may still show a seat in a match that has ended.
    pub async fn read(node: &Node, player: PlayerId) -> Result<Self, StoreError> {
        let keys = [Key::plain("player", player), Key::plain("last", player)];
        let [record, last] = Record::read(node, Slot::Lobby, keys).await?;
        let commitments = record.value()?.unwrap_or_default();
        Ok(Self { player, commitments, last: last.value()?, record, has_new_last: false })
    }

    /// Reads the record, and clears the seat in this copy if its match has ended or is lost.
    pub async fn current(node: &Node, player: PlayerId) -> Result<Self, StoreError> {
        let mut player_state = Self::read(node, player).await?;
        let Some(SeatAssignment { id, .. }) = player_state.commitments.seat else {
            return Ok(player_state);
        };
        // The log is created before the `starting` row is deleted. Reading the row first therefore
        // finds at least one of them, if the match exists.
        let starting = starting::read(node, id).await?;
        match node.store().ends(node.shard_of(id.as_str()), id.as_str()).await? {
            Some((_, last))
                if Entry::decode(&last).is_ok_and(|entry| entry.outcome().is_some()) =>
            {
                player_state.leave_seat(id);
            }
            None if !starting.exists() => player_state.commitments.seat = None,
            _ => {}
        }
        Ok(player_state)
    }

    /// Frees the seat, if it is at this match.
    fn leave_seat(&mut self, id: MatchId) {
        if let Some(assignment) = self.commitments.seat.take_if(|assignment| assignment.id == id) {
            (self.last, self.has_new_last) = (Some(assignment), true);
        }
    }

    /// Takes the player's offers out of this state, and returns the changes that delete their rows.
    pub fn withdraw_offers(&mut self) -> Vec<Change> {
        self.commitments.offers.drain(..).map(|open| offer::remove(open.id, open.private)).collect()
    }

    /// Does the same for their seek.
    pub fn withdraw_seek(&mut self) -> Option<Change> {
        self.commitments.seek.take().map(|_| seek::remove(self.player))
    }

    /// The players to whom they have made a challenge that is still stored.
    pub fn challenged(&self) -> Vec<PlayerId> {
        self.commitments.offers.iter().filter_map(|open| Some(open.challenge?.to)).collect()
    }

    /// Makes the write fail if the record has changed since it was read.
    pub fn guard(&self, write: &mut Write) {
        self.record.guard(write);
    }

    /// Adds the record to a write. It is written even if unchanged, because a successful write also
    /// proves that the replicas have it.
    pub fn save(&self, write: &mut Write, remembered_for: Duration) {
        self.guard(write);
        let (key, commitments) = (self.record.key.clone(), &self.commitments);
        write.changes.push(if *commitments == Commitments::default() {
            Change::Delete(key)
        } else if commitments.seat.is_none()
            && commitments.offers.is_empty()
            && commitments.seek.is_none()
        {
            Change::PutFor(key, encode(commitments), remembered_for)
        } else {
            Change::Put(key, encode(commitments))
        });
        if self.has_new_last {
            let last = Key::plain("last", self.player);
            write.changes.push(Change::PutFor(last, encode(&self.last), remembered_for));
        }
    }
}

/// Adds to a write to the lobby's slot the changes that free the seats of an ended match.
pub async fn release_seats(
    node: &Node,
    write: &mut Write,
    id: MatchId,
    players: BySeat<PlayerId>,
    log_retention: Duration,
) -> Result<(), StoreError> {
    let [zero, one] = players.0.map(|player| PlayerState::read(node, player));
    for mut state in <[PlayerState; 2]>::from(try_join(zero, one).await?) {
        if state.commitments.seat.is_some_and(|assignment| assignment.id == id) {
            state.leave_seat(id);
            state.save(write, log_retention.min(REMEMBERED_FOR));
        }
    }
    Ok(())
}
