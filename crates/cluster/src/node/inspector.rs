//! Lets command-line tools inspect a cluster without joining it.

use tokio::time::{Instant, sleep};

use super::heartbeat::NODES;
use super::roster::{Heartbeat, Status};
use super::{DEAD_AFTER, HEARTBEAT_INTERVAL, NodeId, Role, stored_shards};
use crate::placement;
use picas_store::{Shard, Slot, Store, StoreError, StoredEntry};

/// A read-only view of a cluster through its store. It writes nothing, so the nodes are unaware of
/// it.
pub struct ClusterInspector<'a> {
    store: &'a dyn Store,
    pub shards: u16,
}

/// The state of a node, as seen by a [`ClusterInspector`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeCondition {
    Serving,
    Draining,
    /// The node's heartbeat did not advance within [`DEAD_AFTER`], so it is probably dead.
    Silent,
}

/// One node of the cluster, as listed by [`ClusterInspector::members`].
pub struct Member {
    pub id: NodeId,
    pub host: String,
    pub version: String,
    pub condition: NodeCondition,
    /// How many shards the node owns. Only serving match nodes own any.
    pub shards: usize,
}

impl<'a> ClusterInspector<'a> {
    /// Returns `None` if no node has ever used this store.
    pub async fn new(store: &'a dyn Store) -> Result<Option<Self>, StoreError> {
        Ok(stored_shards(store).await?.map(|shards| Self { store, shards }))
    }

    pub fn shard_of(&self, key: &str) -> Shard {
        placement::shard_of(key, self.shards)
    }

    pub async fn log(&self, key: &str) -> Result<Vec<StoredEntry>, StoreError> {
        self.store.read(self.shard_of(key), key).await
    }

    /// Lists the nodes, sorted by id. A heartbeat is a counter and not a timestamp, so this polls
    /// until every counter has advanced or [`DEAD_AFTER`] has passed.
    pub async fn members(&self) -> Result<Vec<Member>, StoreError> {
        let first = self.heartbeats().await?;
        let began = Instant::now();
        let is_unchanged = |(id, heartbeat): &(NodeId, Heartbeat)| {
            first.iter().any(|(known, before)| known == id && before.beat == heartbeat.beat)
        };
        let latest = loop {
            sleep(HEARTBEAT_INTERVAL).await;
            let is_last = began.elapsed() > DEAD_AFTER;
            let latest = self.heartbeats().await?;
            if is_last || !latest.iter().any(is_unchanged) {
                break latest;
            }
        };

        let member = |row: (NodeId, Heartbeat)| {
            let condition = match row.1.status {
                _ if is_unchanged(&row) => NodeCondition::Silent,
                Status::Serving => NodeCondition::Serving,
                Status::Draining | Status::Left => NodeCondition::Draining,
            };
            let (id, Heartbeat { host, version, .. }) = row;
            Member { id, host, version, condition, shards: 0 }
        };
        let mut members: Vec<_> = latest.into_iter().map(member).collect();

        let can_own = |member: &&Member| {
            member.id.role() == Role::Match && member.condition == NodeCondition::Serving
        };
        let owners: Vec<_> = members.iter().filter(can_own).map(|member| member.id).collect();
        for shard in 0..self.shards {
            let owner = placement::choose(shard.into(), owners.iter().copied());
            members
                .iter_mut()
                .filter(|member| Some(member.id) == owner)
                .for_each(|member| member.shards += 1);
        }
        Ok(members)
    }

    async fn heartbeats(&self) -> Result<Vec<(NodeId, Heartbeat)>, StoreError> {
        let rows = self.store.scan(Slot::Members, NODES).await?;
        let mut heartbeats: Vec<(NodeId, Heartbeat)> = rows
            .iter()
            .filter_map(|(id, row)| Some((id.parse().ok()?, serde_json::from_str(row).ok()?)))
            .collect();
        heartbeats.retain(|(_, heartbeat)| heartbeat.status != Status::Left);
        heartbeats.sort_by_key(|(id, _)| *id);
        Ok(heartbeats)
    }
}
