//! Keeps the cost of a heartbeat the same in a cluster of any size.
//!
//! While nothing happens, a node reads only a sample of the membership table: the rows of the next
//! two nodes in the order of ids, and a version. Every node is therefore watched by two others. A node
//! changes the version when it joins, when its status changes, and when one that it watches is late.
//! Everyone then reads the whole table at each beat, until the cluster is quiet again.
//!
//! Nodes of the first release don't change the version, so nobody samples while one is a member.

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use picas_store::{Change, Key, Slot, StoreError};

use super::heartbeat::NODES;
use super::roster::{Heartbeat, Roster};
use super::{DEAD_AFTER, HEARTBEAT_INTERVAL, Node, NodeId, Role};
use crate::record::encode;

/// The name of the version's row. It is no node's id, so the first release skips it.
const VERSION: &str = "version";

/// How many nodes each node watches.
const WATCHED: usize = 2;

/// The sample also has this many presence nodes, since a match runs only while one is ready.
const WITNESSES: usize = 2;

/// In a smaller cluster, the whole table costs little more than a sample.
const SAMPLED_FROM: usize = 2 * (WATCHED + WITNESSES) + 1;

/// Nodes whose heartbeat is late, each with the beat at which it has stopped.
pub(super) type LateNodes = Vec<(NodeId, u64)>;

/// The version of the membership table. Its writer's id and beat make each one different.
#[derive(Serialize, Deserialize)]
struct Version {
    by: NodeId,
    beat: u64,
    /// The nodes that its writer found late.
    late: LateNodes,
}

/// The change that has every node read the whole table.
pub(super) fn new_version(by: NodeId, beat: u64, late: LateNodes) -> Change {
    Change::Put(Key::row(NODES, VERSION), encode(&Version { by, beat, late }))
}

/// One read of the membership table.
pub(super) struct Reading {
    /// Each row as it is stored, and its heartbeat if that can be parsed.
    pub rows: Vec<(NodeId, String, Option<Heartbeat>)>,
    /// Whether these rows are only a sample, and the other nodes are assumed to be as they were.
    pub is_sample: bool,
    /// Whether this read began as a sample, which means that the other nodes are probably sampling.
    pub was_quiet: bool,
    version: Option<String>,
}

impl Reading {
    fn new(rows: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut reading =
            Self { rows: Vec::new(), is_sample: false, was_quiet: false, version: None };
        for (name, row) in rows {
            if let Ok(id) = name.parse() {
                let heartbeat = serde_json::from_str(&row).ok();
                reading.rows.push((id, row, heartbeat));
            } else if name == VERSION {
                reading.version = Some(row);
            }
        }
        reading
    }

    pub fn heartbeats(&self) -> impl Iterator<Item = (NodeId, &Heartbeat)> {
        self.rows.iter().filter_map(|(id, _, heartbeat)| Some((*id, heartbeat.as_ref()?)))
    }

    /// The nodes that another node has found late.
    pub fn reported_late(&self) -> LateNodes {
        let version = self.version.as_deref().filter(|_| !self.is_sample);
        version
            .and_then(|row| serde_json::from_str(row).ok())
            .map_or(Vec::new(), |Version { late, .. }| late)
    }
}

/// Decides at each beat whether a sample is enough.
#[derive(Default)]
pub(super) struct Sampler {
    version: Option<String>,
    /// Since when no read of the whole table has shown anything unusual.
    quiet_since: Option<Instant>,
    /// When the whole table is next read in any case. That finds a node of the first release whose
    /// message on joining was lost.
    whole_read_due: Option<Instant>,
}

impl Sampler {
    /// Has the whole table read for a while, because this node may have missed something.
    pub fn reset(&mut self) {
        self.quiet_since = None;
    }

    /// Has the next read cover the whole table.
    pub fn read_whole_once(&mut self) {
        self.whole_read_due = None;
    }

    pub async fn read(&self, node: &Node) -> Result<Reading, StoreError> {
        let now = Instant::now();
        let was_quiet = self.quiet_since.is_some_and(|since| now - since > DEAD_AFTER);
        if was_quiet
            && self.whole_read_due.is_some_and(|due| now < due)
            && let Some(sample) = self.read_sample(node).await?
        {
            return Ok(sample);
        }
        Ok(Reading { was_quiet, ..Reading::new(node.store().scan(Slot::Members, NODES).await?) })
    }

    /// Returns `None` if the sample shows anything unusual.
    async fn read_sample(&self, node: &Node) -> Result<Option<Reading>, StoreError> {
        let (watched, witnesses): (_, Vec<_>) = {
            let roster = &node.0.state.borrow().roster;
            (
                watched_by(node.id(), roster),
                roster.serving(Role::Presence).take(WITNESSES).collect(),
            )
        };
        let names: Vec<_> = watched
            .iter()
            .chain(&witnesses)
            .map(NodeId::to_string)
            .chain([VERSION.into()])
            .collect();
        let keys = names.iter().map(|name| Key::row(NODES, name)).collect();
        let rows = names.into_iter().zip(node.store().get(Slot::Members, keys).await?);
        let sample = Reading::new(rows.filter_map(|(name, row)| Some((name, row?))));

        let (roster, now) = (&node.0.state.borrow().roster, Instant::now());
        let has_advanced = |&id: &NodeId| {
            sample
                .heartbeats()
                .any(|(of, heartbeat)| of == id && roster.beat(id) != Some(heartbeat.beat))
        };
        let is_usual = sample.version == self.version
            && watched.iter().all(|id| has_advanced(id) || !roster.is_late(*id, now))
            && (witnesses.is_empty() || witnesses.iter().any(has_advanced));
        Ok(is_usual.then_some(Reading { is_sample: true, was_quiet: true, ..sample }))
    }

    /// Takes note of a read, once the roster has been updated from it.
    pub fn note(&mut self, reading: &Reading, roster: &Roster, now: Instant) {
        if reading.is_sample {
            return;
        }
        let members = roster.alive().count();
        let is_quiet = std::mem::replace(&mut self.version, reading.version.clone())
            == reading.version
            && members >= SAMPLED_FROM
            && members == reading.rows.len()
            && reading.rows.iter().all(|(id, _, heartbeat)| {
                heartbeat.as_ref().is_some_and(|heartbeat| heartbeat.level >= 1)
                    && roster.is_alive(*id)
                    && !roster.is_late(*id, now)
            });
        self.quiet_since = is_quiet.then(|| self.quiet_since.unwrap_or(now));
        // On average this adds one row to each beat.
        self.whole_read_due = Some(now + HEARTBEAT_INTERVAL * members as u32);
    }
}

/// The nodes that `watcher` watches and that are late.
pub(super) fn late_nodes(watcher: NodeId, roster: &Roster, now: Instant) -> LateNodes {
    let late = watched_by(watcher, roster).into_iter().filter(|&id| roster.is_late(id, now));
    late.filter_map(|id| Some((id, roster.beat(id)?))).collect()
}

fn watched_by(watcher: NodeId, roster: &Roster) -> Vec<NodeId> {
    let after = roster.alive().filter(|&id| id > watcher);
    after.chain(roster.alive().filter(|&id| id < watcher)).take(WATCHED).collect()
}
