//! What the node does unprompted, at each tick.

use std::time::Duration;

use picas_cluster::{NodeId, Progress};
use picas_rules::Millis;
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::time::Instant;

use super::Hub;
use super::socket::{CloseReason, SocketId, Stage};
use crate::metrics;

const HELLO_WITHIN: Millis = Millis(10_000);

/// Only idle sockets are pinged. This also keeps proxies from closing them.
const PING_AFTER: Millis = Millis(8_000);

/// With the half second between sweeps, a silent player is noticed within 15 s.
const SILENT_AFTER: Millis = Millis(13_500);

const TICKS_PER_SWEEP: u64 = 10;

/// 4,000 players a second, so that a store that has just come back is not swamped.
const RECHECKS_PER_TICK: usize = 200;

/// A resync tells 5,000 matches a second, or more if that would take over 1.5 s.
const MIN_REPORTS_PER_TICK: usize = 250;
const MAX_RESYNC_TICKS: usize = 30;

/// A drain closes 1,000 sockets a second, or more if that would take over 10 s.
const MIN_DRAINED_PER_TICK: usize = 50;
const MAX_DRAIN_TICKS: usize = 200;

/// Delayed matches share one instant in a [`Progress`], so one that never answers would push it back
/// for ever. This is as long as the match service waits for a dropped player.
const MOST_BEHIND: Duration = Duration::from_secs(60);

impl Hub {
    /// Whether a new socket would be served. One that is refused can be taken to another node.
    pub fn is_open(&self) -> bool {
        self.node.is_ready() && !self.node.is_unsubscribed()
    }

    pub fn tick(&mut self) {
        let (now, instant) = (self.fair_now(), Instant::now());
        let last_tick = std::mem::replace(&mut self.last_tick, instant);
        self.reports_left =
            self.subscriptions.len().div_ceil(MAX_RESYNC_TICKS).max(MIN_REPORTS_PER_TICK);
        self.report_queued();
        let stalled = self.clock.take_stalled();
        if !stalled.is_zero() {
            metrics::STALLED.inc_by(stalled.as_secs_f64());
            self.resync(last_tick, |subscription, _| subscription.lead(instant, now).is_some());
        }
        for (from, probe) in std::mem::take(&mut self.held_probes).into_values() {
            self.read(from, Millis::ZERO, probe);
        }
        self.resend_to_matches();
        self.resend_lobby_commands(false);
        for _ in 0..RECHECKS_PER_TICK {
            let Some(player) = self.to_recheck.pop_front() else { break };
            self.recheck(player);
        }
        self.confirm_to_owners(instant);
        if let Some(pace) = self.drain_pace {
            self.close_sockets(pace, CloseReason::Draining);
        } else if self.node.is_cut_off() {
            self.close_sockets(usize::MAX, CloseReason::CutOff);
        } else {
            self.shed_pace =
                if self.node.is_degraded() { self.shed_pace.max(self.drain_pace()) } else { 0 };
            self.close_sockets(self.shed_pace, CloseReason::Degraded);
        }
        self.ticks += 1;
        if self.ticks.is_multiple_of(TICKS_PER_SWEEP) {
            self.sweep_sockets(now);
            let owners: FxHashSet<_> =
                self.subscriptions.values().filter_map(|subscription| subscription.owner).collect();
            self.node.watch_peers(|peer| owners.contains(&peer));
        }
        metrics::SOCKETS.set(self.sockets.0.len() as i64);
        metrics::PLAYERS.set(self.sessions.len() as i64);
        metrics::FOLLOWED.set(self.subscriptions.len() as i64);
        metrics::UNANSWERED.set(self.waiting_subscriptions.len() as i64);
    }

    pub fn begin_drain(&mut self) {
        self.drain_pace = Some(self.drain_pace());
    }

    fn drain_pace(&self) -> usize {
        self.sockets.0.len().div_ceil(MAX_DRAIN_TICKS).max(MIN_DRAINED_PER_TICK)
    }

    /// Tells each owner up to when it has heard all that this node knows. If this node dies, its
    /// players are waited for from then.
    pub(super) fn confirm_to_owners(&self, now: Instant) {
        let mut progress: FxHashMap<NodeId, Progress> = FxHashMap::default();
        for subscription in self
            .waiting_subscriptions
            .iter()
            .chain(&self.to_report)
            .filter_map(|id| self.subscriptions.get(id))
        {
            let Some(since) = subscription.unconfirmed_since.filter(|_| subscription.has_players())
            else {
                continue;
            };
            let since = now - (now - since).min(MOST_BEHIND);
            let owners = [
                self.node.owner(subscription.id.as_str()),
                subscription.last_update.map(|last_update| last_update.by),
                subscription.asked_by,
            ];
            for owner in owners.into_iter().flatten() {
                progress.entry(owner).or_insert(Progress::until(now)).hold_back(
                    subscription.id.as_str(),
                    since,
                    now,
                );
            }
        }
        self.node
            .confirm_until(|peer| progress.get(&peer).copied().unwrap_or(Progress::until(now)));
    }

    pub fn has_sockets(&self) -> bool {
        !self.sockets.0.is_empty()
    }

    /// Whether any match that has an owner has yet to answer us.
    pub fn is_waiting(&self) -> bool {
        self.waiting_subscriptions.iter().any(|&id| self.node.owner(id.as_str()).is_some())
    }

    fn close_sockets(&mut self, most: usize, why: CloseReason) {
        for id in self.sockets.0.keys().copied().take(most).collect::<Vec<_>>() {
            self.close_socket(id, why);
        }
    }

    fn sweep_sockets(&mut self, now: Millis) {
        let mut overdue: Vec<(SocketId, CloseReason)> = Vec::new();
        for (&id, socket) in &mut self.sockets.0 {
            if matches!(socket.stage, Stage::BeforeHello) && now - socket.since >= HELLO_WITHIN {
                overdue.push((id, CloseReason::NoHello));
            } else if now - socket.heard >= SILENT_AFTER {
                overdue.push((id, CloseReason::Silent));
            } else if now - socket.heard.max(socket.pinged) >= PING_AFTER {
                socket.pinged = now;
                socket.sink.ping();
            }
        }
        overdue.into_iter().for_each(|(id, why)| self.close_socket(id, why));
    }
}
