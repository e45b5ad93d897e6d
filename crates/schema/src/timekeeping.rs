//! What a match's owner stores so that the next one knows whose time it was. Match nodes write it all.

use std::ops::Range;

use picas_protocol::MatchId;
use picas_rules::{BySeat, Millis};
use serde::{Deserialize, Serialize};

use picas_cluster::record::{Record, is_default};
use picas_cluster::{Node, NodeId, Progress};
use picas_store::{Key, Slot, StoreError};

/// Kept in a match's log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timekeeping {
    pub owner: NodeId,
    /// The owner's clock when the match's time was zero. With it, a [`ClockMark`] can be read as match time.
    pub zero: Millis,
    /// The time of day then. It sizes the credit that is shown after a full crash, and moves no clock.
    pub epoch: Millis,
    /// How much of the owner's downtime has been given back.
    #[serde(default, skip_serializing_if = "is_default")]
    pub downtime: Millis,
    pub seats: BySeat<SeatRecord>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SeatRecord {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub holders: Vec<SeatNode>,
    /// How much of the seat's allowance has been used, but for a clock pause that is still open.
    #[serde(skip_serializing_if = "is_default")]
    pub waited: Millis,
    /// The node whose loss began the present absence, and the latest that the player can have lost it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost: Option<(NodeId, Millis)>,
}

/// A presence node that has a socket of the player. Instants are match time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeatNode {
    pub node: NodeId,
    /// When the match took the player in there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub admitted: Millis,
    /// When the match's clock was last brought into line with this node's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub synced: Millis,
    /// When it last answered. Only a handover stores this, since the owner's mark says it until then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answered: Option<Millis>,
    /// When the player last opened a socket there. A new owner goes by `admitted` instead.
    #[serde(skip)]
    pub opened: Option<Millis>,
}

impl SeatNode {
    pub fn new(node: NodeId, admitted: Millis) -> Self {
        Self { node, admitted, synced: admitted, answered: None, opened: None }
    }

    /// Orders a player's nodes by when they came to each.
    pub fn recency(&self) -> Millis {
        self.opened.unwrap_or(self.admitted)
    }
}

/// An absence that goes on, as its events tell of it.
pub struct Absence {
    since: Millis,
    /// When each credit was given, and its amount. A credit is for the time just before it.
    credits: Vec<(Millis, Millis)>,
}

impl Absence {
    pub fn new(since: Millis) -> Self {
        Self { since, credits: Vec::new() }
    }

    pub fn credit(&mut self, now: Millis, ms: Millis) {
        self.credits.push((now, ms));
    }

    /// How much of this span the player was away for, and has not been given back.
    pub fn charged_in(&self, span: Range<Millis>) -> Millis {
        let start = span.start.max(self.since);
        let (mut charged, mut until) = (Millis::ZERO, span.end);
        for &(at, ms) in self.credits.iter().rev() {
            charged += (until - at.max(start)).max(Millis::ZERO);
            until = until.min(at) - ms;
        }
        charged + (until - start).max(Millis::ZERO)
    }
}

/// One for each match node, written at every beat. It tells when the node last ran its matches.
/// Instants are on that node's clock.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockMark {
    pub at: Millis,
    /// How much of the node's life until then was an outage.
    pub downtime: Millis,
    /// The presence nodes that had fallen silent for some match or for all, and when each last answered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub silent: Vec<(NodeId, Progress<Millis>)>,
}

impl ClockMark {
    pub fn last_answered(&self, node: NodeId, id: MatchId) -> Millis {
        let silent = self.silent.iter().find(|(silent, _)| *silent == node);
        silent.map_or(self.at, |(_, progress)| progress.of_key(id.as_str()).min(self.at))
    }

    /// It must outlive a restart of the store, which a heartbeat need not.
    pub fn place(node: &Node, owner: NodeId) -> (Slot, Key) {
        (Slot::Shard(node.shard_of(&owner.to_string())), Key::plain("clock", owner))
    }

    /// Without a mark, players are charged only up to their match's last entry.
    pub async fn read(node: &Node, owner: NodeId) -> Result<Option<Self>, StoreError> {
        let (slot, key) = Self::place(node, owner);
        let [record] = Record::read(node, slot, [key]).await?;
        Ok(record.value().unwrap_or_default())
    }
}
