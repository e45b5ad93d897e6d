//! Who is alive. A heartbeat is a counter, timed by each observer on its own clock.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::{DEAD_AFTER, NodeId, Role};

/// How long a dead node is remembered, so that it is known as dead without another look at the store.
const MOURNED_FOR: Duration = Duration::from_secs(120);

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
    #[serde(default)]
    pub version: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub host: String,
}

struct Member {
    beat: Option<u64>,
    status: Status,
    alive: bool,
    /// When its counter last moved.
    changed: Instant,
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
        for (id, Heartbeat { beat, status, .. }) in record {
            let member = self.member(id, now);
            if member.beat != Some(beat) {
                (member.beat, member.status, member.changed) = (Some(beat), status, now);
                member.alive = status != Status::Left;
            }
        }
        for member in self.members.values_mut() {
            if is_dead(member.changed) {
                member.alive = false;
            }
        }
        self.members.retain(|_, member| member.alive || now - member.changed < MOURNED_FOR);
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
    pub fn is_buried(&self, id: NodeId, now: Instant) -> bool {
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

    /// The latest sign of life from each node that serves in this role.
    pub fn signs_of_life(&self, role: Role) -> impl Iterator<Item = (NodeId, Instant)> {
        self.serving_members(role)
            .map(|(id, it)| (*id, it.heard.unwrap_or(it.changed).max(it.changed)))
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
            changed: now,
            heard: None,
        };
        self.members.entry(id).or_insert(unknown)
    }
}
