//! The heartbeat loop. At every beat, a node writes its own row of the membership table, reads the
//! others' rows, and signals any changes to its service.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::outages::Confirmation;
use super::roster::{Heartbeat, LEVEL, Status};
use super::sampling::{self, LateNodes, Reading, Sampler};
use super::{DEAD_AFTER, HEARTBEAT_INTERVAL, Node, NodeId, Signal, State, agree_on_shards};
use crate::{Role, metrics, placement};
use picas_store::{Change, Key, Slot, StoreError, Write};

/// The name of the membership table, which has one heartbeat row for each node.
pub(super) const NODES: &str = "nodes";

/// The host name, which goes into the heartbeat so that `picas status` can show each node's pod.
/// Container runtimes set this variable.
static HOST: LazyLock<String> = LazyLock::new(|| std::env::var("HOSTNAME").unwrap_or_default());

/// How long a node that is draining or leaving waits for its new status to be stored.
const ANNOUNCE_TIMEOUT: Duration = Duration::from_secs(1);

/// The time-out for a peer that has said that it lags. A false alarm makes all its matches resync, which
/// would slow it further. Play must still resume within 3 s if it has really stopped.
const DEAD_AFTER_IF_LAGGING: Duration = Duration::from_millis(2500);

/// The time-out for declaring a peer dead when our own beats are too slow for `DEAD_AFTER` to
/// apply. It is longer because the peers may be just as slow.
const DEAD_AFTER_WHEN_SLOW: Duration = Duration::from_secs(6);
/// If two reads of the membership table are further apart than this, the time-out above starts
/// again.
const MAX_READ_GAP: Duration = Duration::from_secs(3);

impl Node {
    /// Reads the membership table again. It returns once a read that began after this call has
    /// succeeded.
    pub async fn refresh(&self) {
        let asked = self.0.state.borrow().reads_begun + 1;
        self.0.wants_refresh.notify_one();
        loop {
            let refreshed = self.0.refreshed.notified();
            if self.0.state.borrow().last_read >= asked {
                return;
            }
            refreshed.await;
        }
    }

    /// Tells the other nodes to give this one no more work. It stays a member, so that it can
    /// finish or hand over the work that it has.
    pub async fn drain(&self) {
        self.announce(Status::Draining).await;
    }

    /// Tells the other nodes that this one has shut down, so that they need not wait for a
    /// time-out.
    pub async fn leave(&self) {
        self.announce(Status::Left).await;
    }

    async fn announce(&self, status: Status) {
        self.0.state.borrow_mut().status = status;
        // If the store is unreachable, give up. The other nodes will notice when our heartbeat
        // stops.
        let _ = tokio::time::timeout(ANNOUNCE_TIMEOUT, self.refresh()).await;
    }

    /// Sends keep-alive batches and checks this node's health at every beat. It is a separate task
    /// from the heartbeat, so that a slow store does not delay the batches.
    pub(super) async fn keepalive_loop(self) {
        loop {
            self.send_keepalives(false);
            self.update_degraded();
            tokio::time::sleep(HEARTBEAT_INTERVAL).await;
        }
    }

    fn update_degraded(&self) {
        let mut state = self.0.state.borrow_mut();
        let (healthy, all) = state.roster.count_peers(self.id());
        let is_degraded = state.health.is_degraded(healthy, all + 1);
        if std::mem::replace(&mut state.is_degraded, is_degraded) != is_degraded {
            metrics::DEGRADED.with_label_values(&[self.id().to_string()]).set(is_degraded.into());
            match is_degraded {
                true => {
                    tracing::warn!(node = %self.id(), "this node keeps lagging, and hands over its work")
                }
                false => tracing::info!(node = %self.id(), "this node takes work again"),
            }
        }
    }

    /// Waits until the next attempt to write this node's heartbeat and read the others' has
    /// finished, whether or not it succeeded.
    pub async fn next_beat(&self) {
        self.0.refreshed.notified().await;
    }

    pub(super) async fn heartbeat_loop<M>(self, handle: impl Fn(Signal<M>)) {
        let mut previous = LastBeat::default();
        loop {
            let began = Instant::now();
            match self.beat(&mut previous, began).await {
                Ok(signals) => signals.into_iter().for_each(&handle),
                Err(_) => {
                    (self.0.state.borrow_mut().store_in_doubt, previous.reads) = (true, None);
                    previous.sampler.reset();
                }
            }
            self.0.refreshed.notify_waiters();
            if timeout_at(began + HEARTBEAT_INTERVAL, self.0.wants_refresh.notified()).await.is_ok()
            {
                previous.sampler.read_whole_once();
            }
        }
    }

    async fn beat<M>(
        &self,
        previous: &mut LastBeat,
        began: Instant,
    ) -> Result<Vec<Signal<M>>, StoreError> {
        let (read, status, is_unsubscribed) = {
            let mut state = self.0.state.borrow_mut();
            state.reads_begun += 1;
            (state.reads_begun, state.announced_status(), state.is_unsubscribed(began))
        };
        if !is_unsubscribed {
            self.write_heartbeat(previous, status).await?;
        }
        let reading = previous.sampler.read(self).await?;
        let now = Instant::now();
        let mut state = self.0.state.borrow_mut();
        (state.last_read, state.store_answered) = (read, now);
        let signals = self.update_membership(&mut state, previous, &reading, began, now);
        previous.late = sampling::late_nodes(self.id(), &state.roster, now);
        for (id, row, _) in reading.rows {
            if id != self.id() && state.roster.can_be_evicted(id, now) {
                let key = Key::row(NODES, id);
                let write = Write {
                    guards: vec![(key.clone(), Some(row))],
                    changes: vec![Change::Delete(key)],
                };
                drop(self.store().write(Slot::Members, write));
            }
        }
        drop(state);
        if !is_unsubscribed && previous.announced.replace(status) != Some(status) {
            self.send_keepalives(true);
        }
        // The others are not looking at the late node. The next beat tells them, so it begins at once.
        if reading.was_quiet && !previous.late.is_empty() {
            previous.announced = None;
            self.0.wants_refresh.notify_one();
        }
        Ok(signals)
    }

    async fn write_heartbeat(
        &self,
        previous: &mut LastBeat,
        status: Status,
    ) -> Result<(), StoreError> {
        previous.beat += 1;
        let heartbeat = Heartbeat {
            beat: previous.beat,
            status,
            lagging: self.0.state.borrow().health.is_lagging(),
            level: LEVEL,
            version: env!("CARGO_PKG_VERSION").into(),
            host: HOST.clone(),
        };
        let row = serde_json::to_string(&heartbeat).expect("a heartbeat is plain data");
        let key = Key::row(NODES, self.id());
        let put = Change::Put(key.clone(), row.clone());
        let version = || sampling::new_version(self.id(), previous.beat, previous.late.clone());
        let news = Some((status, heartbeat.lagging, previous.late.clone()));
        let changes =
            [put.clone()].into_iter().chain((previous.news != news).then(version)).collect();
        let guarded = Write { guards: vec![(key, previous.row.replace(row))], changes };
        // If the write fails, we can't tell which version is stored.
        previous.news = None;
        if !self.store().write(Slot::Members, guarded).await? {
            // Our last row is gone: the store lost it, or the other nodes evicted it.
            self.0.state.borrow_mut().store_in_doubt = true;
            let changes = vec![put, version()];
            self.store().write(Slot::Members, Write { guards: Vec::new(), changes }).await?;
        }
        previous.news = news;
        self.0.state.borrow_mut().store_answered = Instant::now();
        Ok(())
    }

    fn update_membership<M>(
        &self,
        state: &mut State,
        previous: &mut LastBeat,
        reading: &Reading,
        began: Instant,
        now: Instant,
    ) -> Vec<Signal<M>> {
        let mut signals = Vec::new();
        // A beat counts only if the bus works too. The batches that we send ourselves come from a
        // separate task, so allow them to be one beat behind.
        let worked_at = began.min(state.health.sent + HEARTBEAT_INTERVAL);
        let recovered = state.own_outages.confirm(Confirmation::at(worked_at), now);
        let is_healthy = !state.own_outages.is_down(now);
        let listening_since =
            is_healthy.then(|| state.own_outages.last_ended().unwrap_or(self.0.started_at));
        let unbroken = previous.reads.filter(|&(_, last)| now - last <= MAX_READ_GAP);
        let reading_since = unbroken.map_or(now, |(first, _)| first);
        previous.reads = Some((reading_since, now));
        // Declare a peer dead only after we have been able to observe it for a whole time-out.
        // Otherwise an outage of our own would make every peer look dead.
        let is_dead = |changed: Instant, lags: bool| {
            let limit = if lags { DEAD_AFTER_IF_LAGGING } else { DEAD_AFTER };
            listening_since.is_some_and(|since| now - since.max(changed) > limit)
                || now - reading_since.max(changed) > DEAD_AFTER_WHEN_SLOW
        };
        state.roster.observe(reading, is_dead, now);
        previous.sampler.note(reading, &state.roster, now);
        if !is_healthy || recovered {
            previous.sampler.reset();
        }
        // After a fault of Redis every node subscribes anew, so for a while no subscriber means nothing.
        if listening_since.is_some_and(|since| now - since.max(reading_since) > DEAD_AFTER) {
            let is_suspect =
                |&id: &NodeId| id.role() == Role::Match && state.roster.is_late(id, now);
            for peer in state.roster.alive().filter(is_suspect).collect::<Vec<_>>() {
                self.check_subscription(state, peer, now);
            }
        }
        // Use the shorter of the last two beats, because a single slow one, as after an outage,
        // does not predict the next.
        let usual = std::mem::replace(&mut previous.beat_took, now - began).min(now - began);
        state.availability.confirm_presence(
            state.roster.longest_streak(Role::Presence),
            usual,
            now,
        );

        let alive: Vec<NodeId> = state.roster.alive().collect();
        let owners: Vec<NodeId> = state.roster.serving(Role::Match).collect();
        for &node in
            previous.alive.iter().filter(|&&node| node != self.id() && !alive.contains(&node))
        {
            tracing::info!(node = %self.id(), peer = %node, "a node is gone");
            signals.push(Signal::Lost(node));
            previous.lost.push(node);
        }
        // Messages are not sent to a node that is presumed dead. If it comes back, leave a gap in
        // its link so that it resyncs.
        for node in previous.lost.extract_if(.., |node| alive.contains(node)) {
            state.link(node, self.0.started_at, now).skip(now);
        }
        previous.lost.retain(|&node| state.roster.knows(node));
        let State { links, departed, roster, .. } = state;
        departed.extend(
            links
                .extract_if(.., |&id, _| id != self.id() && !roster.is_alive(id))
                .filter_map(|(id, link)| Some((id, link.answered?))),
        );
        departed.retain(|&id, _| roster.knows(id));
        for role in Role::ALL.into_iter().filter(|_| previous.alive != alive) {
            let count = alive.iter().filter(|node| node.role() == role).count();
            metrics::NODES.with_label_values(&[role.name()]).set(count as i64);
        }
        previous.alive = alive;
        if previous.owners != owners {
            let owner = |shard| placement::choose(u64::from(shard), owners.iter().copied());
            state.owners = (0..self.0.shards).map(owner).collect();
            previous.owners = owners;
            signals.push(Signal::ShardsReassigned);
        }
        if is_healthy && std::mem::take(&mut state.store_in_doubt) {
            let (store, shards) = (self.0.host.backend.store.clone(), self.0.shards);
            self.spawn(async move { drop(agree_on_shards(&*store, shards).await) });
            signals.push(Signal::StoreInDoubt);
        }
        if std::mem::take(&mut state.availability.has_recovered) || recovered {
            signals.push(Signal::Recovered { was_ours: recovered });
        }
        state.has_joined |= is_healthy && state.roster.is_alive(self.id());
        signals
    }
}

/// The state that the heartbeat loop carries from one beat to the next.
#[derive(Default)]
struct LastBeat {
    /// The times of the first and last reads in the current series of successful reads.
    reads: Option<(Instant, Instant)>,
    row: Option<String>,
    beat: u64,
    beat_took: Duration,
    announced: Option<Status>,
    sampler: Sampler,
    late: LateNodes,
    /// Our status, lag and late nodes when we last changed the table's version.
    news: Option<(Status, bool, LateNodes)>,
    alive: Vec<NodeId>,
    lost: Vec<NodeId>,
    owners: Vec<NodeId>,
}
