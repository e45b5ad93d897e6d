//! Sends and receives messages between nodes.
//!
//! Each node subscribes to one pub/sub channel, its inbox. Messages for the same peer are collected
//! into a batch and published together. The `link` module defines the format of a batch.

use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::LocalBoxStream;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, timeout};

use super::link::{Arrival, Header, Link};
use super::{Node, NodeId, Progress, RETRY, Signal, State};
use crate::{Role, metrics};

/// How long the inbox may be silent before we subscribe again. A node sends itself a batch at every
/// beat, so a working subscription is never silent for this long.
const UNSUBSCRIBED_AFTER: Duration = Duration::from_secs(1);

/// A batch is published immediately when it reaches this size, which is far below the output buffer
/// limit at which Redis disconnects a subscriber.
const MAX_BATCH_BYTES: usize = 256 << 10;

/// A node counts as busy once it has sent this many messages within one `BUSY_WINDOW`, and stays
/// busy until the end of the next window.
const BUSY_MESSAGES: u32 = 100;
const BUSY_WINDOW: Duration = Duration::from_millis(100);

impl State {
    pub(super) fn link(&mut self, to: NodeId, origin: Instant, now: Instant) -> &mut Link {
        self.links.entry(to).or_insert_with(|| {
            self.links_made += 1;
            Link::new(self.links_made, origin, now)
        })
    }

    pub(super) fn is_unsubscribed(&self, now: Instant) -> bool {
        now - self.last_batch > UNSUBSCRIBED_AFTER
    }
}

impl Node {
    /// Whether this node's inbox has been silent for so long that the subscription is presumed lost
    /// and is being renewed.
    pub fn is_unsubscribed(&self) -> bool {
        self.0.state.borrow().is_unsubscribed(Instant::now())
    }

    /// Queues a message for another node. Messages queued for the same node in one turn of the
    /// event loop are published as one batch. Delivery is not guaranteed.
    pub fn send(&self, to: NodeId, message: &impl Serialize) {
        let now = Instant::now();
        let mut state = self.0.state.borrow_mut();
        state.messages_in_window = state.messages_in_window.saturating_add(1);
        let link = state.link(to, self.0.started_at, now);
        let was_idle = link.pending_bytes() == 0;
        link.push(message, now);
        if link.pending_bytes() >= MAX_BATCH_BYTES {
            self.publish(&mut state, to, false, now);
        } else if was_idle {
            state.unsent.push(to);
            self.0.has_unsent.notify_one();
        }
    }

    /// Skips a sequence number on every link. Each peer then sees a [`Signal::Gap`] and sends its
    /// state again, as it would after a lost batch.
    pub fn force_resync(&self) {
        self.0.state.borrow_mut().links.values_mut().for_each(|link| link.skip(Instant::now()));
    }

    /// Chooses the peers that the service depends on. Their links carry empty batches even when
    /// idle, so that a lost batch or a silent peer is noticed quickly.
    pub fn watch_peers(&self, is_watched: impl Fn(NodeId) -> bool) {
        for (&peer, link) in &mut self.0.state.borrow_mut().links {
            link.is_watched = is_watched(peer);
        }
    }

    /// Sets the [`Progress`] that this node reports to each peer in the headers of its batches. The
    /// peer reads it with [`Self::last_answered`].
    pub fn confirm_until(&self, progress_for: impl Fn(NodeId) -> Progress) {
        for (&peer, link) in &mut self.0.state.borrow_mut().links {
            link.confirmed = Some(progress_for(peer));
        }
    }

    /// The last instant at which `peer` is known to have received all our messages and to have had
    /// nothing left to report about the match with id `key`. It remains available for a while after
    /// the peer has died.
    pub fn last_answered(&self, peer: NodeId, key: &str) -> Option<Instant> {
        let state = self.0.state.borrow();
        state
            .links
            .get(&peer)
            .and_then(|link| link.answered)
            .or_else(|| state.departed.get(&peer).copied())
            .map(|progress| progress.of_key(key))
    }

    /// Like [`Self::last_answered`], but returns the whole [`Progress`] of every peer of a role.
    pub fn last_answers(&self, role: Role) -> Vec<(NodeId, Progress)> {
        let state = self.0.state.borrow();
        let mut answers = state.departed.clone();
        for (&peer, link) in &state.links {
            // For a peer that has never answered, use the time at which the link was created.
            let known = answers.entry(peer).or_insert(Progress::until(link.acknowledged));
            *known = link.answered.unwrap_or(*known);
        }
        answers.into_iter().filter(|(peer, _)| peer.role() == role).collect()
    }

    /// When a batch last came from this peer.
    pub fn heard(&self, peer: NodeId) -> Option<Instant> {
        self.0.state.borrow().roster.heard(peer)
    }

    /// Whether `peer` has acknowledged a batch sent after `instant`, which means that every earlier
    /// message was either read or lost.
    ///
    /// Check this before resending a message. Until it is true, the original may still be queued,
    /// and a copy would only add to the overload that delays it.
    pub fn has_acknowledged(&self, peer: NodeId, instant: Instant) -> bool {
        self.0.state.borrow().links.get(&peer).is_none_or(|link| link.acknowledged > instant)
    }

    /// Sets how long this node, while it is busy, waits after publishing before it publishes again.
    /// Larger batches mean fewer system calls here, in Redis and in the peers. The timer's resolution
    /// can add up to another millisecond.
    pub fn set_linger(&self, linger: Duration) {
        self.0.state.borrow_mut().linger = linger;
    }

    /// Publishes queued messages as they appear.
    pub(super) async fn send_loop(self) {
        let (mut window_began, mut was_busy) = (Instant::now(), false);
        loop {
            self.0.has_unsent.notified().await;
            let now = Instant::now();
            let is_busy = {
                let mut state = self.0.state.borrow_mut();
                for to in std::mem::take(&mut state.unsent) {
                    self.publish(&mut state, to, false, now);
                }
                if now - window_began >= BUSY_WINDOW {
                    let messages = std::mem::take(&mut state.messages_in_window);
                    was_busy = messages >= BUSY_MESSAGES && now - window_began < 2 * BUSY_WINDOW;
                    window_began = now;
                }
                was_busy || state.messages_in_window >= BUSY_MESSAGES
            };
            let linger = self.0.state.borrow().linger;
            if is_busy && !linger.is_zero() {
                sleep(linger).await;
            }
        }
    }

    /// Sends a batch, even an empty one, to this node itself and on each link that needs a
    /// keep-alive. If `moved` is true, this node's status has changed, and every live peer gets a
    /// batch that says so.
    pub(super) fn send_keepalives(&self, moved: bool) {
        let (now, mut state) = (Instant::now(), self.0.state.borrow_mut());
        self.publish(&mut state, self.id(), false, now);
        let peers: Vec<_> = match moved {
            true => state.roster.alive().collect(),
            false => state
                .links
                .iter()
                .filter(|(_, link)| link.needs_keepalive(now))
                .map(|(peer, _)| *peer)
                .collect(),
        };
        for peer in peers.into_iter().filter(|&peer| peer != self.id()) {
            self.publish(&mut state, peer, moved, now);
        }
    }

    fn publish(&self, state: &mut State, to: NodeId, moved: bool, now: Instant) {
        let batch = state.link(to, self.0.started_at, now).build_batch(self.id(), moved, now);
        // A node whose subscription is lost must not look alive to its peers, so it publishes only
        // to itself.
        if to == self.id() || !state.is_unsubscribed(now) {
            self.0.host.backend.transport.publish(&to.to_string(), batch);
        }
    }

    /// Passes incoming messages to `handle`, and subscribes again whenever the inbox ends or falls
    /// silent.
    pub(super) async fn receive_loop<M: DeserializeOwned>(
        self,
        mut inbox: LocalBoxStream<'static, Bytes>,
        handle: impl Fn(Signal<M>),
    ) {
        loop {
            while let Ok(Some(batch)) = timeout(UNSUBSCRIBED_AFTER, inbox.next()).await {
                self.receive(&batch, &handle);
                // Yield now and then, so that the work these batches cause can run before more are
                // read.
                tokio::task::consume_budget().await;
            }
            drop(inbox);
            metrics::RESUBSCRIPTIONS.inc();
            inbox = loop {
                match self.0.host.backend.transport.subscribe(&self.id().to_string()).await {
                    Ok(inbox) => break inbox,
                    Err(_) => sleep(RETRY).await,
                }
            };
            tracing::info!(node = %self.id(), "subscribed again");
            self.0.state.borrow_mut().store_in_doubt = true;
            self.send_keepalives(false);
        }
    }

    fn receive<M: DeserializeOwned>(&self, batch: &[u8], handle: &impl Fn(Signal<M>)) {
        let mut lines = batch.split(|&byte| byte == b'\n');
        let Some(header) = lines.next().and_then(Header::parse) else {
            return metrics::count_unreadable("batch");
        };
        let (now, from) = (Instant::now(), header.from);
        let mut state = self.0.state.borrow_mut();
        state.last_batch = now;
        if from == self.id() {
            let sent =
                self.0.started_at + Duration::from_millis(header.sent).min(now - self.0.started_at);
            let lag = state.health.record_batch(sent, now);
            if !lag.is_zero() {
                metrics::LAGGING.with_label_values(&[from.to_string()]).inc_by(lag.as_secs_f64());
            }
            return state.availability.confirm_bus(sent, now);
        }
        let own_lag = state.health.delay(now);
        let link = state.link(from, self.0.started_at, now);
        let last_heard = link.heard().unwrap_or(self.0.started_at);
        let (arrival, age) = (link.receive(&header, own_lag, now), link.age);
        if arrival == Arrival::Stale {
            return;
        }
        if state.roster.record_batch(from, now) || header.moved {
            self.0.wants_refresh.notify_one();
        }
        drop(state);

        if arrival != Arrival::InOrder {
            let since = (arrival == Arrival::AfterGap).then_some(last_heard);
            metrics::GAPS.inc_by(since.is_some().into());
            handle(Signal::Gap { peer: from, since });
        }
        for line in lines {
            match serde_json::from_slice(line) {
                Ok(message) => handle(Signal::Message { from, age, message }),
                Err(_) => metrics::count_unreadable("message"),
            }
        }
    }
}
