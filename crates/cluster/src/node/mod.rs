//! One running service as the cluster knows it: its heartbeat, its inbox, and what it knows of the others.

mod availability;
mod bus;
mod health;
mod heartbeat;
mod id;
mod inspector;
mod link;
mod outages;
mod progress;
mod roster;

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
use self::health::Health;
pub use self::id::{NodeId, Role};
pub use self::inspector::{ClusterInspector, Member, NodeCondition};
use self::link::Link;
use self::outages::Outages;
pub use self::progress::Progress;
use self::roster::{Roster, Status};
use crate::{Host, placement};
use picas_store::{Change, Key, Shard, Slot, Store, StoreError, Write};

/// How often a node shows that it lives. A fault's start is known to within two beats.
pub const BEAT: Duration = Duration::from_millis(200);

/// A message that takes no longer than this is not late.
pub const ORDINARY_LATENCY: Duration = Duration::from_millis(150);

/// After this long without what should come at every beat, something is down.
const MISSED_BEATS: Duration = BEAT.saturating_mul(3);

/// Half of the 3 s in which play resumes after a crash. Calling a live node dead is safe, only wasteful.
pub const DEAD_AFTER: Duration = Duration::from_millis(1500);

/// The pause before a failed store call is made again.
pub const RETRY: Duration = Duration::from_millis(100);

/// Longer than a Redis restart or a tuned failover, so that a blip takes no node out of service.
const CUT_OFF_AFTER: Duration = Duration::from_secs(10);

/// What a node tells its service.
pub enum Signal<M> {
    /// `age` is about how long it was on its way.
    Message { from: NodeId, age: Duration, message: M },
    /// Messages that `peer` sent after `since` may have been lost. `since` is `None` for the first
    /// batch of a link: nothing is missing, but the peer may have forgotten an earlier link.
    Gap { peer: NodeId, since: Option<Instant> },
    /// This node has died or left.
    Lost(NodeId),
    /// Shards have changed owner.
    Placed,
    /// An outage has ended. If it `was_ours`, other nodes may have taken this one for dead.
    Recovered { was_ours: bool },
    /// The store answers again, but may have lost what we wrote.
    StoreInDoubt,
}

#[derive(Clone)]
pub struct Node(Rc<Inner>);

struct Inner {
    id: NodeId,
    host: Host,
    shards: u16,
    born: Instant,
    state: RefCell<State>,
    /// Taken by `start`.
    inbox: RefCell<Option<LocalBoxStream<'static, Bytes>>>,
    has_unsent: Notify,
    wants_refresh: Notify,
    refreshed: Notify,
}

struct State {
    status: Status,
    has_joined: bool,
    roster: Roster,
    /// By shard.
    owners: Vec<Option<NodeId>>,
    links: BTreeMap<NodeId, Link>,
    links_made: u64,
    /// When each dead peer last answered.
    parted: BTreeMap<NodeId, Progress>,
    unsent: Vec<NodeId>,
    /// Sent in the present window of the sender's count.
    messages_lately: u32,
    last_batch: Instant,
    health: Health,
    is_degraded: bool,
    /// When we began the latest beat that the store and the bus have both answered, however late.
    last_beat: Instant,
    /// Times when this node was paused or cut off.
    own_outages: Outages,
    availability: Availability,
    store_in_doubt: bool,
    reads_begun: u64,
    last_read: u64,
}

impl Node {
    /// Waits for the store, however long it takes. Fails only if the settings are wrong.
    pub async fn connect(host: Host, role: Role) -> Result<Self, StoreError> {
        let id = NodeId::new(role, host.rng.borrow_mut().random());
        let mut has_said_so = false;
        let (shards, inbox) = loop {
            let attempt = async {
                let shards = agree_on_shards(&*host.backend.store, host.shards).await?;
                Ok((shards, host.backend.transport.subscribe(&id.to_string()).await?))
            };
            match attempt.await {
                Ok(connected) => break connected,
                Err(StoreError::Unavailable(cause)) => {
                    if !std::mem::replace(&mut has_said_so, true) {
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
            parted: BTreeMap::new(),
            unsent: Vec::new(),
            messages_lately: 0,
            last_batch: now,
            health: Health::new(now),
            is_degraded: false,
            last_beat: now,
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
            born: now,
            state: RefCell::new(state),
            inbox: RefCell::new(Some(inbox)),
            has_unsent: Notify::new(),
            wants_refresh: Notify::new(),
            refreshed: Notify::new(),
        })))
    }

    /// Joins the cluster. `handle` is never called from inside one of this node's methods.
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
        self.spawn(self.clone().keep_listening(inbox, handle.clone()));
        self.spawn(self.clone().keep_sending());
        self.spawn(self.clone().keep_links_alive());
        self.spawn(self.clone().keep_beating(handle));
        if self.id().role() != Role::Presence {
            self.spawn(self.clone().keep_checking_store());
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

    /// Time since 1970 by this machine's clock, which may be wrong. No player's clock is run from it.
    pub fn time_of_day(&self) -> Duration {
        (self.0.host.time_of_day)()
    }

    /// Whether this node should be given work: it has joined, and isn't draining, degraded or cut off.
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

    /// Tells the node that it is working off a backlog of other nodes' work. Such lag must not make it
    /// degraded, since handing everything on would overload the next node twice as much.
    pub fn tolerate_lag(&self) {
        self.0.state.borrow_mut().health.tolerate_lag(Instant::now());
    }

    /// Whether Redis has long given no answer at all. One that is merely slow does not count.
    pub fn is_cut_off(&self) -> bool {
        self.0.state.borrow().last_beat.elapsed() > CUT_OFF_AFTER
    }

    /// Whether the batches that this node sends itself have stopped coming back.
    pub fn is_off_the_bus(&self) -> bool {
        self.0.state.borrow().health.arrived.elapsed() > MISSED_BEATS
    }

    pub fn is_alive(&self, node: NodeId) -> bool {
        self.0.state.borrow().roster.is_alive(node)
    }

    /// Whether it has shut down in good order. A node that went before this one joined is unknown.
    pub fn has_left(&self, node: NodeId) -> bool {
        self.0.state.borrow().roster.has_left(node)
    }

    /// Whether it is alive and takes work.
    pub fn is_serving(&self, node: NodeId) -> bool {
        self.0.state.borrow().roster.serving(node.role()).any(|serving| serving == node)
    }

    pub fn knows(&self, node: NodeId) -> bool {
        self.0.state.borrow().roster.knows(node)
    }

    /// The live nodes of a role, those that drain included.
    pub fn alive(&self, role: Role) -> Vec<NodeId> {
        self.0.state.borrow().roster.alive().filter(|node| node.role() == role).collect()
    }

    /// A lobby for this key. Any would do, but the same one keeps a key's requests from racing.
    pub fn lobby_for(&self, key: &str) -> Option<NodeId> {
        placement::choose(placement::hash(key), self.0.state.borrow().roster.serving(Role::Lobby))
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
