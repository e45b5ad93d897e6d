//! The match service of one node. It tracks which shards the node owns, runs an actor for each live
//! match in them, and routes messages from the bus to those actors.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::time::Duration;

use actix::{Addr, AsyncContext, Context};
use futures_util::FutureExt;
use futures_util::future::join_all;
use picas_cluster::{Node, NodeId, RETRY, Role, Signal};
use picas_protocol::MatchId;
use picas_rules::Millis;
use picas_schema::message::{MatchMessage, ToMatch};
use picas_schema::{directory, starting, stats};
use picas_store::{LIVE, Shard, Slot, StoreError};
use rustc_hash::FxHashMap;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep};

use crate::actor::{ActorMessage, MatchActor};
use crate::bot::Bots;
use crate::clock_mark::{self, AppendTracker};
use crate::counts::MatchCounts;
use crate::environment::{NodeClock, NodeEnvironment};
use crate::metrics;

/// How long we keep ("park") a message for a shard that we don't own. Its sender may have learned a
/// moment before us that the shard is now ours.
const PARKED_FOR: Duration = Duration::from_millis(500);
const MAX_PARKED: usize = 50_000;

/// How often the node looks for newly paired matches whose `Wake` message never arrived.
const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// Each sweep also rescans and audits a slice of the shards, in case a signal was missed. This many
/// sweeps cover them all.
const SWEEPS_PER_ROUND: u16 = 30;

/// How long we own a shard before we clear dead nodes out of its part of the player directory.
/// Until then, other nodes may need those entries for matches that they are still recovering.
const DIRECTORY_LEFT_FOR: Duration = Duration::from_secs(120);

/// A takeover loads thousands of matches, and after an outage they are all audited. We limit how
/// many run at once so that moves and heartbeats don't queue behind them, which would look like
/// another outage.
const LOADS_AT_ONCE: usize = 128;
const URGENT_LOADS_AT_ONCE: usize = 64;
const AUDITS_AT_ONCE: usize = 64;

/// The operator's settings for the match service.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How long an ended match stays in the store.
    pub retention: Duration,
    /// With this many live matches, the node reports itself full so that it is given no new ones.
    /// It still takes over the matches of nodes that stop.
    pub max_matches: usize,
}

/// The running match service.
#[derive(Clone)]
pub struct Matches(Rc<Service>);

/// The state that all of a node's match actors share.
pub(crate) struct Service {
    pub node: Node,
    pub clock: NodeClock,
    pub settings: Settings,
    pub appends: AppendTracker,
    pub bots: Bots,
    pub counts: RefCell<MatchCounts>,
    pub loads: Semaphore,
    /// The further turns for matches in which a player waits for an answer, so that they pass the queue.
    pub urgent_loads: Semaphore,
    pub audits: Semaphore,
    actors: RefCell<FxHashMap<MatchId, ActorHandle>>,
    /// The shards that this node owns, each with the instant at which it got it.
    shards: RefCell<BTreeMap<Shard, Instant>>,
    /// Messages for shards that this node may be about to own. See [`PARKED_FOR`].
    parked: RefCell<VecDeque<Delivery>>,
    is_draining: Cell<bool>,
}

/// A message from the bus, on its way to a match's actor.
struct Delivery {
    from: NodeId,
    /// About when it was sent.
    sent: Millis,
    arrived: Instant,
    message: ToMatch,
}

struct ActorHandle {
    addr: Addr<MatchActor>,
    /// The actor was told to hand its match over. If the shard is ours again by the time that it
    /// stops, we start a new one.
    was_retired: bool,
}

impl Matches {
    pub fn start(node: Node, settings: Settings) -> Self {
        metrics::register();
        metrics::MAX_LIVE.set(settings.max_matches.try_into().unwrap_or(i64::MAX));
        let service = Rc::new(Service {
            node: node.clone(),
            clock: NodeClock::start(),
            settings,
            appends: AppendTracker::default(),
            bots: Bots::default(),
            counts: RefCell::default(),
            loads: Semaphore::new(LOADS_AT_ONCE),
            urgent_loads: Semaphore::new(URGENT_LOADS_AT_ONCE),
            audits: Semaphore::new(AUDITS_AT_ONCE),
            actors: RefCell::default(),
            shards: RefCell::default(),
            parked: RefCell::default(),
            is_draining: Cell::new(false),
        });
        let handler = service.clone();
        node.start(move |signal| handler.handle(signal));
        node.spawn(service.clone().keep_sweeping());
        node.spawn(clock_mark::keep_writing(service.clone()));
        let publisher = service.clone();
        node.spawn(stats::keep_publishing(node.clone(), move || {
            publisher.counts.borrow().stats(settings.max_matches, publisher.node.is_overloaded())
        }));
        Self(service)
    }

    /// Stores each running clock, and hands the shards to the other nodes.
    pub async fn drain(&self) {
        let service = &self.0;
        service.is_draining.set(true);
        service.rebalance();
        // Let the actors send their handover entries before we announce the drain, so that those
        // seldom race with the new owners' first entries.
        tokio::task::yield_now().await;
        service.node.drain().await;
        while !service.actors.borrow().is_empty() {
            sleep(Duration::from_millis(5)).await;
        }
        service.node.leave().await;
    }
}

impl Service {
    pub fn environment(&self) -> NodeEnvironment<'_> {
        NodeEnvironment::new(&self.node, self.clock)
    }

    pub fn owns(&self, id: MatchId) -> bool {
        self.shards.borrow().contains_key(&self.node.shard_of(id.as_str()))
    }

    fn handle(self: &Rc<Self>, signal: Signal<ToMatch>) {
        match signal {
            Signal::Message { from, age, message } => {
                let now = Instant::now();
                self.deliver(Delivery {
                    from,
                    sent: self.clock.read(now) - age.into(),
                    arrived: now,
                    message,
                });
            }
            Signal::ShardsReassigned => self.rebalance(),
            Signal::Lost(node) if node.role() == Role::Presence => {
                self.tell_all(|| ActorMessage::Recheck)
            }
            // The outage was this node's own, so another node may have run our matches meanwhile.
            Signal::Recovered { was_ours: true } => self.tell_all(|| ActorMessage::Audit),
            Signal::Recovered { was_ours: false } => self.tell_all(|| ActorMessage::Recheck),
            Signal::StoreInDoubt => {
                self.tell_all(|| ActorMessage::Audit);
                self.scan(self.shards.borrow().keys().copied());
            }
            // Presence nodes repeat whatever we have not answered.
            Signal::Gap { .. } | Signal::Lost(_) => {}
        }
    }

    fn deliver(self: &Rc<Self>, delivery: Delivery) {
        if self.owns(delivery.message.id) {
            let Delivery { from, sent, message, .. } = delivery;
            // The actor moves each message to its bounded inbox at once, so its mailbox needs no
            // limit.
            return self.with_actor(message.id, |addr| {
                addr.do_send(ActorMessage::MatchMessage { from, sent, payload: message.payload })
            });
        }
        let mut parked = self.parked.borrow_mut();
        if parked.len() < MAX_PARKED {
            parked.push_back(delivery);
        } else {
            metrics::DROPPED.with_label_values(&["parked"]).inc();
        }
    }

    fn with_actor(self: &Rc<Self>, id: MatchId, action: impl FnOnce(&Addr<MatchActor>)) {
        let mut actors = self.actors.borrow_mut();
        action(
            &actors
                .entry(id)
                .or_insert_with(|| ActorHandle { addr: self.spawn(id), was_retired: false })
                .addr,
        );
    }

    fn spawn(self: &Rc<Self>, id: MatchId) -> Addr<MatchActor> {
        let ctx = Context::new();
        let (addr, service) = (ctx.address(), self.clone());
        // actix's Supervisor doesn't survive a panic, so the actor's future is run and caught here.
        let mut run =
            AssertUnwindSafe(ctx.into_future(MatchActor::new(self.clone(), id))).catch_unwind();
        metrics::ACTORS.inc();
        self.node.spawn(async move {
            let has_panicked = (&mut run).await.is_err();
            // Dropping an actor polls it once more.
            let _ = std::panic::catch_unwind(AssertUnwindSafe(|| drop(run)));
            metrics::ACTORS.dec();
            if has_panicked {
                metrics::PANICS.inc();
                tracing::error!(r#match = %id, node = %service.node.id(), "the match's actor panicked, and is reloaded from its log");
                sleep(RETRY).await;
                // The list of subscribed presence nodes was lost with the actor, so we make them
                // report again.
                service.node.force_resync();
            }
            let was_retired =
                service.actors.borrow_mut().remove(&id).is_some_and(|actor| actor.was_retired);
            if (has_panicked || was_retired) && service.owns(id) {
                service.with_actor(id, |_| {});
            }
        });
        addr
    }

    fn tell_all(&self, message: impl Fn() -> ActorMessage) {
        self.actors.borrow().values().for_each(|actor| actor.addr.do_send(message()));
    }

    fn rebalance(self: &Rc<Self>) {
        let is_ours = |shard: &Shard| {
            !self.is_draining.get() && self.node.shard_owner(*shard) == Some(self.node.id())
        };
        let (before, now) = (self.shards.take(), Instant::now());
        let since = |shard| (shard, before.get(&shard).copied().unwrap_or(now));
        self.shards.replace(self.node.shards().filter(is_ours).map(since).collect());
        let count = self.shards.borrow().len();
        metrics::SHARDS.set(count as i64);
        tracing::info!(node = %self.node.id(), shards = count, "shards placed");

        for (_, actor) in self.actors.borrow_mut().iter_mut().filter(|(id, _)| !self.owns(**id)) {
            actor.was_retired = true;
            actor.addr.do_send(ActorMessage::Retire);
        }
        self.scan(self.shards.borrow().keys().copied().filter(|shard| !before.contains_key(shard)));
        let service = self.clone();
        self.node.spawn(async move {
            // We look twice, because a lobby that has not yet seen the change may still send a new
            // match's `Wake` to the old owner.
            let _ = service.wake_starting().await;
            sleep(RETRY).await;
            let _ = service.wake_starting().await;
        });
        for delivery in self.parked.take() {
            if now - delivery.arrived < PARKED_FOR {
                self.deliver(delivery);
            }
        }
    }

    /// Starts an actor for each live match of these shards that has none.
    fn scan(self: &Rc<Self>, shards: impl Iterator<Item = Shard>) {
        for shard in shards {
            let service = self.clone();
            self.node.spawn(async move {
                while service.shards.borrow().contains_key(&shard) {
                    match service.node.store().scan(Slot::Shard(shard), LIVE).await {
                        Ok(rows) => {
                            return service
                                .ours(rows)
                                .for_each(|id| service.with_actor(id, |_| {}));
                        }
                        Err(_) => sleep(RETRY).await,
                    }
                }
            });
        }
    }

    fn ours(&self, rows: Vec<(String, String)>) -> impl Iterator<Item = MatchId> {
        rows.into_iter().filter_map(|(id, _)| id.parse().ok()).filter(|&id| self.owns(id))
    }

    /// Wakes each match in our shards that a lobby has paired, and that is still listed as
    /// starting.
    async fn wake_starting(self: &Rc<Self>) -> Result<(), StoreError> {
        for id in self.ours(self.node.store().scan(Slot::Lobby, starting::TABLE).await?) {
            let wake = ActorMessage::MatchMessage {
                from: self.node.id(),
                sent: Millis::ZERO,
                payload: MatchMessage::Wake,
            };
            self.with_actor(id, |addr| addr.do_send(wake));
        }
        Ok(())
    }

    async fn keep_sweeping(self: Rc<Self>) {
        for slice in (0..SWEEPS_PER_ROUND).cycle() {
            sleep(SWEEP_EVERY).await;
            self.parked.borrow_mut().retain(|delivery| delivery.arrived.elapsed() < PARKED_FOR);
            if self.wake_starting().await.is_err() {
                continue;
            }

            let in_slice = |shard: Shard| shard.0 % SWEEPS_PER_ROUND == slice;
            for (id, actor) in self.actors.borrow().iter() {
                if in_slice(self.node.shard_of(id.as_str())) {
                    actor.addr.do_send(ActorMessage::Audit);
                }
            }
            let shards: Vec<_> = self
                .shards
                .borrow()
                .clone()
                .into_iter()
                .filter(|owned| in_slice(owned.0))
                .collect();
            self.scan(shards.iter().map(|owned| owned.0));
            let settled = shards.iter().filter(|(_, since)| since.elapsed() > DIRECTORY_LEFT_FOR);
            join_all(settled.map(|(shard, _)| directory::sweep(&self.node, *shard))).await;
        }
    }
}
