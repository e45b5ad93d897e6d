//! Where each player stands: their seat, their offers and their last match. It all lies in the
//! lobby's slot, so that taking an offer and seating both players is one write.

use std::time::Duration;

use picas_protocol::{MatchId, OfferId, PlayerId};
use picas_rules::{BySeat, Terms};
use serde::{Deserialize, Serialize};

use crate::log::Entry;
use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_store::{Change, Key, Slot, StoreError, Write};

/// The table of matches whose players are seated but whose log may not exist yet. A row is a `Seating`.
pub const STARTING: &str = "starting";

/// How long a player's last match, and their request for a rematch, are remembered.
pub const REMEMBERED_FOR: Duration = Duration::from_secs(3600);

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
}

/// A player's place in a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeatAssignment {
    pub id: MatchId,
    pub players: BySeat<PlayerId>,
    /// The offer that they accepted, so that a repeat gets the same answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<OfferId>,
    /// The terms on which they asked for a bot, likewise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub practice: Option<Terms>,
}

impl SeatAssignment {
    pub fn rival_of(&self, player: PlayerId) -> PlayerId {
        let [zero, one] = self.players.0;
        if player == zero { one } else { zero }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenOffer {
    pub id: OfferId,
    pub terms: Terms,
    pub private: bool,
}

/// A player's record as it was read, to be changed and then saved if nobody else has changed it.
pub struct PlayerState {
    pub player: PlayerId,
    pub commitments: Commitments,
    pub last: Option<SeatAssignment>,
    record: Record,
    has_new_last: bool,
}

impl PlayerState {
    /// Reads the record as it is: the match of its seat may have ended.
    pub async fn read(node: &Node, player: PlayerId) -> Result<Self, StoreError> {
        let keys = [Key::plain("player", player), Key::plain("last", player)];
        let [record, last] = Record::read(node, Slot::Lobby, keys).await?;
        let commitments = record.value()?.unwrap_or_default();
        Ok(Self { player, commitments, last: last.value()?, record, has_new_last: false })
    }

    /// Reads the record, and frees a seat whose match has ended or is lost.
    pub async fn current(node: &Node, player: PlayerId) -> Result<Self, StoreError> {
        let mut player_state = Self::read(node, player).await?;
        let Some(SeatAssignment { id, .. }) = player_state.commitments.seat else {
            return Ok(player_state);
        };
        // In this order, because a log is created before its row goes.
        let [starting] = Record::read(node, Slot::Lobby, [Key::row(STARTING, id)]).await?;
        match node.store().ends(node.shard_of(id.as_str()), id.as_str()).await? {
            Some((_, last)) if Entry::decode(&last).is_ok_and(|it| it.outcome().is_some()) => {
                player_state.leave_seat(id);
            }
            None if !starting.exists() => player_state.commitments.seat = None,
            _ => {}
        }
        Ok(player_state)
    }

    /// Frees the seat, if it is at this match.
    pub fn leave_seat(&mut self, id: MatchId) {
        if let Some(assignment) = self.commitments.seat.take_if(|assignment| assignment.id == id) {
            (self.last, self.has_new_last) = (Some(assignment), true);
        }
    }

    /// Makes the write fail if the record has changed since it was read.
    pub fn guard(&self, write: &mut Write) {
        self.record.guard(write);
    }

    /// Adds the record to a write. It is written even if unchanged, so that it is known to be durable.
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
