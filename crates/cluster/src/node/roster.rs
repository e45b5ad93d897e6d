//! Tracks which nodes are alive. A heartbeat is a counter, not a timestamp. Each node times the
//! changes of the others' counters on its own clock, so clocks need not agree.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::sampling::Reading;
use super::{DEAD_AFTER, NodeId, Role};

/// A heartbeat is late once it has not advanced for this long. Two nodes' beats drift, so it may
/// rightly be unchanged in one read, but not in two.
const LATE_AFTER: Duration = Duration::from_millis(300);

/// How long a dead node stays in the roster, so that it is still recognised as dead after its row
/// has been deleted from the store.
const TOMBSTONE_KEPT_FOR: Duration = Duration::from_secs(120);

/// A release raises this when it adds work that nodes of earlier releases would get wrong. Such work waits
/// while any of them is alive. The first release is at 0, and tournaments and the `sampling` module need 1.
pub(super) const LEVEL: u8 = 1;

/// The status that a node announces in its heartbeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    Serving,
    Left,
    /// The node is alive but accepts no new work. An unknown status from a later release is read as
    /// this one.
    #[serde(other)]
    Draining,
}

/// A node's row in the membership table, which it rewrites with a higher `beat` at every beat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Heartbeat {
    pub beat: u64,
    pub status: Status,
    /// True if the node lags too much to take over another node's work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lagging: bool,
    /// The [`LEVEL`] of its release.
    #[serde(default)]
    pub level: u8,
    #[serde(default)]
    pub version: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub host: String,
}

/// What this node has observed of one node.
struct RosterEntry {
    beat: Option<u64>,
    status: Status,
    alive: bool,
    lagging: bool,
    /// Whether its heartbeat shows a lower [`LEVEL`] than ours.
    is_outdated: bool,
    /// When we last saw its heartbeat counter change.
    changed: Instant,
    /// True if its row was not in our last read, and we rely on its watchers.
    is_assumed: bool,
    /// The number of consecutive reads, up to the latest, in which its counter had changed.
    streak: u8,
    /// When a batch last came from it.
    heard: Option<Instant>,
    /// When we last sent it a batch that reached no subscriber.
    unsubscribed: Option<Instant>,
}

/// This node's view of the cluster's members, both live and recently dead.
#[derive(Default)]
pub(super) struct Roster {
    members: BTreeMap<NodeId, RosterEntry>,
}

impl Roster {
    /// Updates the roster from a read of the membership table. `is_dead` is given the instant at
    /// which a node's counter last changed and whether the node said that it lags, and decides whether
    /// it has timed out.
    pub fn observe(
        &mut self,
        reading: &Reading,
        is_dead: impl Fn(Instant, bool) -> bool,
        now: Instant,
    ) {
        let (late, mut advanced) = (reading.reported_late(), BTreeSet::new());
        for (id, &Heartbeat { beat, status, lagging, level, .. }) in reading.heartbeats() {
            let member = self.member(id, now);
            member.is_outdated = level < LEVEL;
            let was_assumed = std::mem::take(&mut member.is_assumed);
            if member.beat != Some(beat) || was_assumed {
                (member.beat, member.status, member.changed) = (Some(beat), status, now);
                (member.alive, member.lagging) = (status != Status::Left, lagging);
                // After a time without reads, we know when the counter last changed only from a watcher.
                match was_assumed {
                    true if late.contains(&(id, beat)) => member.changed = now - LATE_AFTER,
                    true => {}
                    false => _ = advanced.insert(id),
                }
            }
        }
        for (id, member) in &mut self.members {
            if reading.is_sample && member.alive && reading.rows.iter().all(|row| row.0 != *id) {
                (member.is_assumed, member.changed) = (true, now);
            }
            member.streak = if advanced.contains(id) { member.streak.saturating_add(1) } else { 0 };
            if is_dead(member.changed, member.lagging) || member.unsubscribed > Some(member.changed)
            {
                member.alive = false;
            }
        }
        self.members.retain(|_, member| member.alive || now - member.changed < TOMBSTONE_KEPT_FOR);
    }

    /// Records that a batch arrived from a node, which proves it alive even before its heartbeat
    /// does. Returns true if the node was unknown or presumed dead.
    pub fn record_batch(&mut self, id: NodeId, now: Instant) -> bool {
        let member = self.member(id, now);
        (member.heard, member.unsubscribed) = (Some(now), None);
        let revived = !member.alive && member.status != Status::Left;
        if revived {
            (member.alive, member.status, member.changed) = (true, Status::Draining, now);
        }
        revived
    }

    /// The counter in a node's heartbeat, when we last read it.
    pub fn beat(&self, id: NodeId) -> Option<u64> {
        self.members.get(&id)?.beat
    }

    pub fn is_late(&self, id: NodeId, now: Instant) -> bool {
        self.members.get(&id).is_some_and(|member| now - member.changed >= LATE_AFTER)
    }

    /// Records that a batch which was `sent` to a node reached no subscriber. Returns false if the node
    /// has been heard from since.
    pub fn note_unsubscribed(&mut self, id: NodeId, sent: Instant) -> bool {
        let member = self.members.get_mut(&id).filter(|member| member.heard < Some(sent));
        member.map(|member| member.unsubscribed = Some(sent)).is_some()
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

    /// Whether a dead node's row can be deleted from the membership table. It is kept for
    /// `DEAD_AFTER`, so that every node has time to see its last state.
    pub fn can_be_evicted(&self, id: NodeId, now: Instant) -> bool {
        self.members
            .get(&id)
            .is_some_and(|member| !member.alive && now - member.changed > DEAD_AFTER)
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

    pub fn serving_and_current(&self, role: Role) -> impl Iterator<Item = NodeId> {
        self.serving_members(role).filter(|(_, member)| !member.is_outdated).map(|(id, _)| *id)
    }

    pub fn has_outdated(&self) -> bool {
        self.members.values().any(|member| member.alive && member.is_outdated)
    }

    /// The longest `streak` among the serving nodes of a role.
    pub fn longest_streak(&self, role: Role) -> u8 {
        self.serving_members(role).map(|(_, member)| member.streak).max().unwrap_or(0)
    }

    /// Counts the other live nodes with the same role as `node`. Returns how many are serving
    /// without lag, and how many are either serving or lagging. Nodes that drain for a shutdown are
    /// in neither count, unless they lag.
    pub fn count_peers(&self, node: NodeId) -> (usize, usize) {
        let peers = self
            .members
            .iter()
            .filter(|(id, member)| id.role() == node.role() && **id != node && member.alive);
        peers.fold((0, 0), |(healthy, all), (_, member)| {
            let is_healthy = member.status == Status::Serving && !member.lagging;
            (healthy + usize::from(is_healthy), all + usize::from(is_healthy || member.lagging))
        })
    }

    fn serving_members(&self, role: Role) -> impl Iterator<Item = (&NodeId, &RosterEntry)> {
        let members = self.members.iter().filter(move |(id, _)| id.role() == role);
        members.filter(|(_, member)| member.alive && member.status == Status::Serving)
    }

    fn member(&mut self, id: NodeId, now: Instant) -> &mut RosterEntry {
        let unknown = RosterEntry {
            beat: None,
            status: Status::Draining,
            alive: false,
            lagging: false,
            is_outdated: false,
            changed: now,
            is_assumed: false,
            streak: 0,
            heard: None,
            unsubscribed: None,
        };
        self.members.entry(id).or_insert(unknown)
    }
}
