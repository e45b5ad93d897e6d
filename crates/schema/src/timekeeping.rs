//! What a match's owner stores so that, after a takeover, the next owner can work out how much time
//! to charge each player.
//!
//! Writer: the match service, in `clock_mark.rs` for [`ClockMark`]. The rest is part of a log
//! entry, which its `actor.rs` writes.

use std::ops::Range;

use picas_protocol::MatchId;
use picas_rules::{BySeat, Millis};
use serde::{Deserialize, Serialize};

use picas_cluster::record::{Record, is_default};
use picas_cluster::{Node, NodeId, Progress};
use picas_store::{Key, Slot, StoreError};

/// The part of a log entry that says which node owns the match, how that node's clock relates to
/// match time, and where the players are connected. Match time counts from the match's creation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timekeeping {
    pub owner: NodeId,
    /// What the owner's clock read at match time zero. Subtract it from an instant in a
    /// [`ClockMark`] to get match time.
    pub zero: Millis,
    /// The time of day at match time zero. A new owner uses it to estimate how long the match had
    /// no owner. That affects the credit that players are shown, but not their clocks.
    pub epoch: Millis,
    /// The owner's total outage time when this was stored. Any outage beyond it has not been given
    /// back to the players.
    #[serde(default, skip_serializing_if = "is_default")]
    pub downtime: Millis,
    pub seats: BySeat<SeatRecord>,
}

/// Where one player is connected, and how long the match has waited for them after faults of the
/// server.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SeatRecord {
    /// The presence nodes through which the player is connected.
    #[serde(rename = "holders", skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<SeatNode>,
    /// How much the player has used of the 60 s for which a match waits after the server drops
    /// them. A clock pause that is still open is not included.
    #[serde(skip_serializing_if = "is_default")]
    pub waited: Millis,
    /// Set if the server caused the player's current absence: the node that dropped them, and the
    /// latest instant at which that can have happened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost: Option<(NodeId, Millis)>,
}

/// A presence node through which a player is connected to the match. Instants are in match time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeatNode {
    pub node: NodeId,
    /// When the match accepted the player's connection through this node.
    #[serde(default, skip_serializing_if = "is_default")]
    pub admitted: Millis,
    /// The last instant at which the match's count of the player's clock agreed with this node's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub synced: Millis,
    /// When the node last answered the match. Only a handover stores this. After a crash, the next
    /// owner gets it from the [`ClockMark`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answered: Option<Millis>,
    /// When the player last opened a socket on this node. It is not stored, so a new owner falls
    /// back on `admitted`.
    #[serde(skip)]
    pub opened: Option<Millis>,
}

impl SeatNode {
    pub fn new(node: NodeId, admitted: Millis) -> Self {
        Self { node, admitted, synced: admitted, answered: None, opened: None }
    }

    /// When the player last connected to this node, as far as we know. It tells which of their
    /// nodes is the newest.
    pub fn recency(&self) -> Millis {
        self.opened.unwrap_or(self.admitted)
    }
}

/// A player's current absence, rebuilt from the `Away` and `Credit` events in the log.
pub struct Absence {
    since: Millis,
    /// When each credit was given, and its amount. A credit of `n` ms covers the `n` ms just before
    /// it was given.
    credits: Vec<(Millis, Millis)>,
}

impl Absence {
    pub fn new(since: Millis) -> Self {
        Self { since, credits: Vec::new() }
    }

    pub fn credit(&mut self, now: Millis, ms: Millis) {
        self.credits.push((now, ms));
    }

    /// How much of `span` the player was charged for: the part in which they were away and which no
    /// credit covers.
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

/// A record that each match node rewrites at every heartbeat, saying when it was last able to run
/// its matches. If the node crashes, their next owners read it to learn when play stopped. Instants
/// are on the clock of the node that wrote it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockMark {
    pub at: Millis,
    /// The total time that the node had spent in outages by `at`.
    pub downtime: Millis,
    /// The presence nodes that had stopped answering, for some matches or for all, and when each
    /// last answered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub silent: Vec<(NodeId, Progress<Millis>)>,
}

impl ClockMark {
    /// When the presence node `node` last answered the match `id`.
    pub fn last_answered(&self, node: NodeId, id: MatchId) -> Millis {
        let silent = self.silent.iter().find(|(silent, _)| *silent == node);
        silent.map_or(self.at, |(_, progress)| progress.of_key(id.as_str()).min(self.at))
    }

    /// Where the mark of `owner` is stored. It has a key of its own because, unlike a heartbeat, it
    /// must survive a restart of the store.
    pub fn place(node: &Node, owner: NodeId) -> (Slot, Key) {
        (Slot::Shard(node.shard_of(&owner.to_string())), Key::plain("clock", owner))
    }

    /// Reads the mark of `owner`. If there is none, the caller charges players only up to their
    /// match's last log entry.
    pub async fn read(node: &Node, owner: NodeId) -> Result<Option<Self>, StoreError> {
        let (slot, key) = Self::place(node, owner);
        let [record] = Record::read(node, slot, [key]).await?;
        Ok(record.value().unwrap_or_default())
    }
}
