//! Who is alive. A heartbeat is a counter, timed by each observer on its own clock.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::{DEAD_AFTER, NodeId, Role};

/// How long a dead node is remembered, so that it is known as dead without another look at the store.
const TOMBSTONE_KEPT_FOR: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    Serving,
    Left,
    /// Alive, but given no work.
    #[serde(other)]
    Draining,
}

/// A node's row in the membership record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Heartbeat {
    pub beat: u64,
    pub status: Status,
    /// It is in no state to take over another node's work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lagging: bool,
    #[serde(default)]
    pub version: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub host: String,
}

struct Member {
    beat: Option<u64>,
    status: Status,
    alive: bool,
    lagging: bool,
    /// When its counter last moved.
    changed: Instant,
    /// In how many of the latest reads in a row it had moved.
    streak: u8,
    /// When a batch last came from it.
    heard: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Roster {
    members: BTreeMap<NodeId, Member>,
}

impl Roster {
    /// Takes in the membership record. `is_dead` judges a node by when its counter last moved.
    pub fn observe(
        &mut self,
        record: impl Iterator<Item = (NodeId, Heartbeat)>,
        is_dead: impl Fn(Instant) -> bool,
        now: Instant,
    ) {
        for (id, Heartbeat { beat, status, lagging, .. }) in record {
            let member = self.member(id, now);
            if member.beat != Some(beat) {
                (member.beat, member.status, member.changed) = (Some(beat), status, now);
                (member.alive, member.lagging) = (status != Status::Left, lagging);
            }
        }
        for member in self.members.values_mut() {
            member.streak = if member.changed == now { member.streak.saturating_add(1) } else { 0 };
            if is_dead(member.changed) {
                member.alive = false;
            }
        }
        self.members.retain(|_, member| member.alive || now - member.changed < TOMBSTONE_KEPT_FOR);
    }

    /// A batch shows that its sender lives, even before its heartbeat does. Returns whether that is news.
    pub fn hear(&mut self, id: NodeId, now: Instant) -> bool {
        let member = self.member(id, now);
        member.heard = Some(now);
        let revived = !member.alive && member.status != Status::Left;
        if revived {
            (member.alive, member.status, member.changed) = (true, Status::Draining, now);
        }
        revived
    }

    pub fn knows(&self, id: NodeId) -> bool {
        self.members.contains_key(&id)
    }

    pub fn is_alive(&self, id: NodeId) -> bool {
        self.members.get(&id).is_some_and(|member| member.alive)
    }

    pub fn has_left(&self, id: NodeId) -> bool {
        self.members.get(&id).is_some_and(|member| member.status == Status::Left)
    }

    /// Whether its row can go from the record: everyone has had the time to see it dead.
    pub fn can_be_evicted(&self, id: NodeId, now: Instant) -> bool {
        self.members.get(&id).is_some_and(|it| !it.alive && now - it.changed > DEAD_AFTER)
    }

    pub fn heard(&self, id: NodeId) -> Option<Instant> {
        self.members.get(&id)?.heard
    }

    pub fn alive(&self) -> impl Iterator<Item = NodeId> {
        self.members.iter().filter(|(_, member)| member.alive).map(|(id, _)| *id)
    }

    pub fn serving(&self, role: Role) -> impl Iterator<Item = NodeId> {
        self.serving_members(role).map(|(id, _)| *id)
    }

    /// In how many of the latest reads in a row the counter of one node that serves in this role had moved.
    pub fn longest_streak(&self, role: Role) -> u8 {
        self.serving_members(role).map(|(_, member)| member.streak).max().unwrap_or(0)
    }

    /// How many other nodes of this one's role serve without lagging, and how many serve or lag.
    pub fn count_peers(&self, node: NodeId) -> (usize, usize) {
        let peers = self
            .members
            .iter()
            .filter(|(id, member)| id.role() == node.role() && **id != node && member.alive);
        peers.fold((0, 0), |(well, all), (_, member)| {
            let is_well = member.status == Status::Serving && !member.lagging;
            (well + usize::from(is_well), all + usize::from(is_well || member.lagging))
        })
    }

    fn serving_members(&self, role: Role) -> impl Iterator<Item = (&NodeId, &Member)> {
        let members = self.members.iter().filter(move |(id, _)| id.role() == role);
        members.filter(|(_, member)| member.alive && member.status == Status::Serving)
    }

    fn member(&mut self, id: NodeId, now: Instant) -> &mut Member {
        let unknown = Member {
            beat: None,
            status: Status::Draining,
            alive: false,
            lagging: false,
            changed: now,
            streak: 0,
            heard: None,
        };
        self.members.entry(id).or_insert(unknown)
    }
}
