//! [`Node`], a service's handle to the cluster, and the background tasks behind it.

mod availability;
mod bus;
mod crash_detection;
mod health;
mod heartbeat;
mod id;
mod inspector;
mod link;
mod outages;
mod progress;
mod roster;
mod sampling;

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::LocalBoxStream;
use rand::RngExt;
use rand::rngs::StdRng;
use serde::de::DeserializeOwned;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use self::availability::Availability;
use self::health::LagMonitor;
pub use self::id::{NodeId, Role};
pub use self::inspector::{ClusterInspector, Member, NodeCondition};
use self::link::Link;
use self::outages::Outages;
pub use self::progress::Progress;
use self::roster::{Roster, Status};
use crate::{Host, placement};
use picas_store::{Change, Key, Shard, Slot, Store, StoreError, Write};

/// The interval between a node's heartbeats, and between its other periodic checks. The start of a
/// fault can be dated to within two beats.
pub const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(200);

/// The longest delay that is considered normal for a message between nodes.
pub const ORDINARY_LATENCY: Duration = Duration::from_millis(150);

/// If something that should be confirmed at every beat goes unconfirmed for this long, it is
/// considered down.
const MISSED_BEATS: Duration = HEARTBEAT_INTERVAL.saturating_mul(3);

/// A node whose heartbeat has not advanced for this long is presumed dead. This is half of the 3 s
/// within which play must resume after a crash. Wrongly presuming a node dead wastes work, but is
/// safe.
pub const DEAD_AFTER: Duration = Duration::from_millis(1500);

/// The pause before a failed store call is made again.
pub const RETRY: Duration = Duration::from_millis(100);

/// How long a node may go without reaching Redis before it reports itself unready. This is longer
/// than a Redis restart or a well-tuned failover, so a brief outage takes no node out of service.
const CUT_OFF_AFTER: Duration = Duration::from_secs(10);

/// An event that a [`Node`] delivers to its service. `M` is the type of the service's messages.
pub enum Signal<M> {
    /// A message from another node. `age` estimates how long it was in transit.
    Message { from: NodeId, age: Duration, message: M },
    /// Messages that `peer` sent after `since` may have been lost. `since` is `None` for the first
    /// batch of a link: nothing is missing, but the peer may have forgotten an earlier link.
    Gap { peer: NodeId, since: Option<Instant> },
    /// The given node has died or left the cluster.
    Lost(NodeId),
    /// The set of serving match nodes has changed, so shards may have new owners.
    ShardsReassigned,
    /// An outage has ended. `was_ours` is true if this node itself was paused or cut off, in which
    /// case other nodes may have presumed it dead.
    Recovered { was_ours: bool },
    /// The store is reachable again after a failure, and may have lost data that this node wrote.
    StoreInDoubt,
}

/// One running service's membership of the cluster. Through it the service sends messages, reaches
/// the store, and learns which nodes are alive and which owns each shard.
///
/// Create it with [`Node::connect`], and then call [`Node::start`]. Clones refer to the same node.
#[derive(Clone)]
pub struct Node(Rc<Inner>);

struct Inner {
    id: NodeId,
    host: Host,
    shards: u16,
    started_at: Instant,
    state: RefCell<State>,
    /// The subscription opened by `connect`, held here until `start` takes it.
    inbox: RefCell<Option<LocalBoxStream<'static, Bytes>>>,
    has_unsent: Notify,
    wants_refresh: Notify,
    refreshed: Notify,
}

struct State {
    status: Status,
    has_joined: bool,
    roster: Roster,
    /// The owner of each shard, indexed by shard number.
    owners: Vec<Option<NodeId>>,
    links: BTreeMap<NodeId, Link>,
    links_made: u64,
    /// The last progress reported by each peer that has died or left, kept after its link is
    /// removed.
    departed: BTreeMap<NodeId, Progress>,
    unsent: Vec<NodeId>,
    /// How many messages were sent in the current `BUSY_WINDOW`.
    messages_in_window: u32,
    linger: Duration,
    last_batch: Instant,
    health: LagMonitor,
    is_degraded: bool,
    /// When the store last answered a call of the heartbeat, however slowly.
    store_answered: Instant,
    /// The periods in which this node was paused or could not reach Redis.
    own_outages: Outages,
    availability: Availability,
    store_in_doubt: bool,
    reads_begun: u64,
    last_read: u64,
}

impl Node {
    /// Creates a node and subscribes to its inbox. It retries for as long as the store is
    /// unavailable, and fails only if the settings are wrong.
    pub async fn connect(host: Host, role: Role) -> Result<Self, StoreError> {
        let id = NodeId::new(role, host.rng.borrow_mut().random());
        let mut has_warned = false;
        let (shards, inbox) = loop {
            let attempt = async {
                let shards = agree_on_shards(&*host.backend.store, host.shards).await?;
                Ok((shards, host.backend.transport.subscribe(&id.to_string()).await?))
            };
            match attempt.await {
                Ok(connected) => break connected,
                Err(StoreError::Unavailable(cause)) => {
                    if !std::mem::replace(&mut has_warned, true) {
                        tracing::warn!(node = %id, %cause, "waiting for Redis");
                    }
                    sleep(RETRY).await;
                }
                Err(wrong) => return Err(wrong),
            }
        };
        let now = Instant::now();
        let state = State {
            status: Status::Serving,
            has_joined: false,
            roster: Roster::default(),
            owners: Vec::new(),
            links: BTreeMap::new(),
            links_made: 0,
            departed: BTreeMap::new(),
            unsent: Vec::new(),
            messages_in_window: 0,
            linger: Duration::ZERO,
            last_batch: now,
            health: LagMonitor::new(now),
            is_degraded: false,
            store_answered: now,
            own_outages: Outages::new(now),
            availability: Availability::new(now),
            store_in_doubt: false,
            reads_begun: 0,
            last_read: 0,
        };
        Ok(Self(Rc::new(Inner {
            id,
            host,
            shards,
            started_at: now,
            state: RefCell::new(state),
            inbox: RefCell::new(Some(inbox)),
            has_unsent: Notify::new(),
            wants_refresh: Notify::new(),
            refreshed: Notify::new(),
        })))
    }

    /// Joins the cluster and starts delivering signals to `handle`. The handler is called only from
    /// background tasks, never from within a method that the service has called, so it need not be
    /// re-entrant.
    pub fn start<M: DeserializeOwned + 'static>(
        &self,
        handle: impl Fn(Signal<M>) + Clone + 'static,
    ) {
        crate::metrics::register();
        picas_store::register_metrics();
        let label = [self.id().to_string()];
        crate::metrics::IDENTITY.with_label_values(&label).set(1);
        crate::metrics::LAGGING.with_label_values(&label);
        crate::metrics::DEGRADED.with_label_values(&label);
        crate::metrics::SHARDS.set(self.0.shards.into());
        let inbox = self.0.inbox.take().expect("a node starts once");
        self.spawn(self.clone().receive_loop(inbox, handle.clone()));
        self.spawn(self.clone().send_loop());
        self.spawn(self.clone().keepalive_loop());
        self.spawn(self.clone().heartbeat_loop(handle));
        if self.id().role() != Role::Presence {
            self.spawn(self.clone().store_check_loop());
        }
    }

    pub fn id(&self) -> NodeId {
        self.0.id
    }

    pub fn store(&self) -> &dyn Store {
        &*self.0.host.backend.store
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        (self.0.host.spawn)(Box::pin(task));
    }

    pub fn rng(&self) -> RefMut<'_, StdRng> {
        self.0.host.rng.borrow_mut()
    }

    /// The time since 1970 by this machine's wall clock. That clock may be wrong, so players'
    /// clocks never depend on it.
    pub fn time_of_day(&self) -> Duration {
        (self.0.host.time_of_day)()
    }

    /// Whether this node should be given work: it has joined, and isn't draining, degraded or cut
    /// off.
    pub fn is_ready(&self) -> bool {
        self.0.state.borrow().has_joined && !self.is_draining() && !self.is_cut_off()
    }

    /// Whether it has asked for no more work, because it is shutting down or degraded.
    pub fn is_draining(&self) -> bool {
        self.0.state.borrow().announced_status() != Status::Serving
    }

    /// Whether it has lagged for so long that it should hand its work to nodes that don't.
    pub fn is_degraded(&self) -> bool {
        self.0.state.borrow().is_degraded
    }

    /// Whether it has more work than it can do, and should start no new matches.
    pub fn is_overloaded(&self) -> bool {
        self.0.state.borrow().health.is_overloaded()
    }

    /// Whether enough other nodes of its role are healthy to take over its work.
    pub fn has_healthy_peers(&self) -> bool {
        let (healthy, all) = self.0.state.borrow().roster.count_peers(self.id());
        health::can_hand_over(healthy, all + 1)
    }

    /// Tells the node that it is catching up on work taken over from other nodes. The resulting lag
    /// must not make it degraded, because it would then pass an even larger backlog to the next
    /// node.
    pub fn tolerate_lag(&self) {
        self.0.state.borrow_mut().health.tolerate_lag(Instant::now());
    }

    /// Whether this node has had no response from Redis for `CUT_OFF_AFTER`. A Redis that responds
    /// slowly does not count as a cut-off.
    pub fn is_cut_off(&self) -> bool {
        let state = self.0.state.borrow();
        state.store_answered.min(state.last_batch).elapsed() > CUT_OFF_AFTER
    }

    /// Whether the batches that this node sends itself have stopped coming back.
    pub fn is_bus_overdue(&self) -> bool {
        self.0.state.borrow().health.arrived.elapsed() > MISSED_BEATS
    }

    pub fn is_alive(&self, node: NodeId) -> bool {
        self.0.state.borrow().roster.is_alive(node)
    }

    /// Whether `node` announced an orderly shutdown. It is false for a node that disappeared before
    /// this one joined.
    pub fn has_left(&self, node: NodeId) -> bool {
        self.0.state.borrow().roster.has_left(node)
    }

    /// Whether `node` is alive and accepts new work.
    pub fn is_serving(&self, node: NodeId) -> bool {
        self.0.state.borrow().roster.serving(node.role()).any(|serving| serving == node)
    }

    /// Whether `node` is alive, or died recently enough to be remembered.
    pub fn knows(&self, node: NodeId) -> bool {
        self.0.state.borrow().roster.knows(node)
    }

    /// The live nodes of a role, including those that are draining.
    pub fn alive(&self, role: Role) -> Vec<NodeId> {
        self.0.state.borrow().roster.alive().filter(|node| node.role() == role).collect()
    }

    /// Chooses the lobby node that should handle requests about `key`. Any lobby could, but sending
    /// them all to the same one avoids conflicting writes.
    pub fn lobby_for(&self, key: &str) -> Option<NodeId> {
        placement::choose(placement::hash(key), self.0.state.borrow().roster.serving(Role::Lobby))
    }

    /// The serving lobbies, apart from those of an earlier release.
    pub fn current_lobbies(&self) -> Vec<NodeId> {
        self.0.state.borrow().roster.serving_and_current(Role::Lobby).collect()
    }

    /// Like [`Self::lobby_for`], for work that a lobby of an earlier release can't do.
    pub fn current_lobby_for(&self, key: &str) -> Option<NodeId> {
        let state = self.0.state.borrow();
        placement::choose(placement::hash(key), state.roster.serving_and_current(Role::Lobby))
    }

    /// Whether a node of an earlier release is alive, as during a rollout.
    pub fn has_outdated_peers(&self) -> bool {
        self.0.state.borrow().roster.has_outdated()
    }

    pub fn shards(&self) -> impl Iterator<Item = Shard> + use<> {
        (0..self.0.shards).map(Shard)
    }

    pub fn shard_of(&self, id: &str) -> Shard {
        placement::shard_of(id, self.0.shards)
    }

    pub fn shard_owner(&self, shard: Shard) -> Option<NodeId> {
        *self.0.state.borrow().owners.get(usize::from(shard.0))?
    }

    pub fn owner(&self, key: &str) -> Option<NodeId> {
        self.shard_owner(self.shard_of(key))
    }
}

impl State {
    fn announced_status(&self) -> Status {
        if self.status == Status::Serving && self.is_degraded {
            Status::Draining
        } else {
            self.status
        }
    }
}

/// Reads the cluster's number of shards, or stores `proposed` if there is none.
async fn agree_on_shards(store: &dyn Store, proposed: u16) -> Result<u16, StoreError> {
    loop {
        if let Some(count) = stored_shards(store).await? {
            return Ok(count);
        }
        let changes = vec![Change::Put(shards_key(), proposed.to_string())];
        store.write(Slot::Lobby, Write { guards: vec![(shards_key(), None)], changes }).await?;
    }
}

async fn stored_shards(store: &dyn Store) -> Result<Option<u16>, StoreError> {
    let damaged = "the stored number of shards is unreadable: is the key prefix another program's?";
    let read = |count: String| count.parse().ok().filter(|&count| count > 0);
    let stored = store.get(Slot::Lobby, vec![shards_key()]).await?.pop().flatten();
    stored.map(|count| read(count).ok_or(StoreError::Misconfigured(damaged.into()))).transpose()
}

fn shards_key() -> Key {
    Key::plain("cluster", "shards")
}
