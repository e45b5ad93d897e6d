//! A node's sending and receiving.

use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::LocalBoxStream;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, timeout};

use super::link::{Arrival, Header, Link};
use super::{BEAT, Node, NodeId, RETRY, Signal, State};
use crate::metrics;

/// A node sends itself a batch at every beat, so this much silence means a dead subscription.
const DEAF_AFTER: Duration = Duration::from_secs(1);

/// A batch goes at once at this size, far below the backlog at which Redis cuts a subscriber.
const MAX_BATCH_BYTES: usize = 256 << 10;

/// A busy node rests this long after each round of batches, so that more messages share the system
/// calls of the next, here, in Redis and at its peers. The timer's grain adds up to a millisecond.
const LINGER: Duration = Duration::from_millis(1);

/// A node is busy once it has this many messages within one window, and to the end of the next.
const BUSY_MESSAGES: u32 = 100;
const BUSY_WINDOW: Duration = Duration::from_millis(100);

impl State {
    fn link(&mut self, to: NodeId, now: Instant) -> &mut Link {
        self.links.entry(to).or_insert_with(|| {
            self.links_made += 1;
            Link::new(self.links_made, now)
        })
    }

    pub(super) fn is_deaf(&self, now: Instant) -> bool {
        now - self.last_batch > DEAF_AFTER
    }
}

impl Node {
    /// Queues a message. All that is queued for one node in one turn of the event loop goes in one publish.
    pub fn send(&self, to: NodeId, message: &impl Serialize) {
        let now = Instant::now();
        let mut state = self.0.state.borrow_mut();
        state.messages_lately = state.messages_lately.saturating_add(1);
        let link = state.link(to, now);
        let was_idle = link.pending_bytes() == 0;
        link.push(message);
        if link.pending_bytes() >= MAX_BATCH_BYTES {
            self.publish(&mut state, to, false, now);
        } else if was_idle {
            state.unsent.push(to);
            self.0.has_unsent.notify_one();
        }
    }

    /// Makes every peer resync, as after a lost batch.
    pub fn provoke_resync(&self) {
        self.0.state.borrow_mut().links.values_mut().for_each(Link::skip);
    }

    /// When a message last made the round trip to this peer.
    pub fn in_touch(&self, peer: NodeId) -> Option<Instant> {
        let state = self.0.state.borrow();
        state
            .links
            .get(&peer)
            .map(|link| link.in_touch)
            .or_else(|| state.parted.get(&peer).copied())
    }

    /// Whether all that was sent to this peer before `instant` has been read by it, or lost. Until
    /// then a repeat would only queue behind the original, and feed the overload that holds it up.
    pub fn has_got_through(&self, peer: NodeId, instant: Instant) -> bool {
        self.in_touch(peer).is_none_or(|in_touch| in_touch > instant)
    }

    pub(super) async fn keep_sending(self) {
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
                    let messages = std::mem::take(&mut state.messages_lately);
                    was_busy = messages >= BUSY_MESSAGES && now - window_began < 2 * BUSY_WINDOW;
                    window_began = now;
                }
                was_busy || state.messages_lately >= BUSY_MESSAGES
            };
            if is_busy {
                sleep(LINGER).await;
            }
        }
    }

    /// Sends an empty batch on each idle link, so that a lost one is soon noticed.
    pub(super) fn beat_links(&self, moved: bool) {
        let (now, mut state) = (Instant::now(), self.0.state.borrow_mut());
        self.publish(&mut state, self.id(), false, now);
        for peer in state.roster.alive().filter(|&peer| peer != self.id()).collect::<Vec<_>>() {
            let talks = peer.role() != self.id().role();
            if moved || talks && now - state.link(peer, now).last_sent >= BEAT / 2 {
                self.publish(&mut state, peer, moved, now);
            }
        }
    }

    fn publish(&self, state: &mut State, to: NodeId, moved: bool, now: Instant) {
        let batch = state.link(to, now).seal(self.id(), moved, now - self.0.born, now);
        // A node that can't hear must not look alive.
        if to == self.id() || !state.is_deaf(now) {
            self.0.host.backend.transport.publish(&to.to_string(), batch);
        }
    }

    pub(super) async fn keep_listening<M: DeserializeOwned>(
        self,
        mut inbox: LocalBoxStream<'static, Bytes>,
        handle: impl Fn(Signal<M>),
    ) {
        loop {
            while let Ok(Some(batch)) = timeout(DEAF_AFTER, inbox.next()).await {
                self.receive(&batch, &handle);
                // Lets the batch's work be done before more is taken in.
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
            self.beat_links(false);
        }
    }

    fn receive<M: DeserializeOwned>(&self, batch: &[u8], handle: &impl Fn(Signal<M>)) {
        let mut lines = batch.split(|&byte| byte == b'\n');
        let Some(header) = lines.next().and_then(Header::parse) else {
            return metrics::UNREADABLE.with_label_values(&["batch"]).inc();
        };
        let (now, from) = (Instant::now(), header.from);
        let on_our_clock = |ms| self.0.born + Duration::from_millis(ms).min(now - self.0.born);
        let mut state = self.0.state.borrow_mut();
        state.last_batch = now;
        if from == self.id() {
            state.looped_back = state.looped_back.max(on_our_clock(header.sent));
            return;
        }
        let link = state.link(from, now);
        let had_heard = link.has_heard();
        let arrival = link.receive(&header);
        if arrival == Arrival::Stale {
            return;
        }
        let sent_after = header.echo.map(on_our_clock);
        link.in_touch = sent_after.unwrap_or(link.in_touch);
        // A link's first batch looks like a gap.
        if arrival == Arrival::AfterGap && had_heard {
            metrics::GAPS.inc();
            state.troubled = Some(now);
        }
        if state.roster.hear(from, now) || header.moved {
            self.0.wants_refresh.notify_one();
        }
        drop(state);

        if arrival == Arrival::AfterGap {
            handle(Signal::Gap(from));
        }
        let age = sent_after.map_or(Duration::ZERO, |instant| now - instant);
        for line in lines {
            match serde_json::from_slice(line) {
                Ok(message) => handle(Signal::Message { from, age, message }),
                Err(_) => metrics::UNREADABLE.with_label_values(&["message"]).inc(),
            }
        }
    }
}
