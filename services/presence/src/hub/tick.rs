//! The node's periodic work: retries, pings, and sending players to other nodes.

use tokio::time::Instant;

use picas_rules::Millis;

use super::state::Hub;
use crate::metrics;
use crate::socket::CloseReason;

/// Silent sockets are looked for at every tenth tick.
const TICKS_PER_SWEEP: u64 = 10;

/// The matches that wait for their owner are looked through at each tick. If there are more than this,
/// ticks are skipped, since an overloaded node would otherwise spend much of its time on that.
const SCANNED_PER_TICK: usize = 1_000;

/// A longer gap would let a crash give players back more time than the promises allow.
const MOST_TICKS_SKIPPED: usize = 3;

/// A drain closes 1,000 sockets a second, or more if that would take over 10 s.
const MIN_DRAINED_PER_TICK: usize = 50;
const MAX_DRAIN_TICKS: usize = 200;

impl Hub {
    pub fn tick(&mut self) {
        let (now, instant) = (self.cx.now(), Instant::now());
        let last_tick = std::mem::replace(&mut self.last_tick, instant);
        self.subscriptions.begin_tick(&mut self.cx);
        let stalled = self.cx.clock.take_stalled();
        if !stalled.is_zero() {
            metrics::STALLED.inc_by(stalled.as_secs_f64());
            self.subscriptions.resync(&mut self.cx, last_tick, |subscription, _| {
                subscription.lead(instant, now).is_some()
            });
        }
        for (from, probe) in std::mem::take(&mut self.held_probes).into_values() {
            self.on_message(from, Millis::ZERO, probe);
        }
        self.subscriptions.release_held(&self.cx, instant);
        self.sessions.resend_commands(&mut self.cx, false);
        // Rechecks take only the turns at the store that new sockets leave free.
        self.sessions.recheck_queued(&mut self.cx, self.store_turns.available_permits());
        if self.ticks >= self.next_scan_tick {
            self.subscriptions.resend(&mut self.cx);
            self.subscriptions.confirm_to_owners(&self.cx, instant);
            let skipped = self.subscriptions.unconfirmed_count() / SCANNED_PER_TICK;
            self.next_scan_tick = self.ticks + 1 + skipped.min(MOST_TICKS_SKIPPED) as u64;
        }
        if let Some(pace) = self.drain_pace {
            self.close_sockets(pace, CloseReason::Draining);
        } else if self.cx.node.is_cut_off() {
            self.close_sockets(usize::MAX, CloseReason::CutOff);
        } else {
            self.shed_pace =
                if self.cx.node.is_degraded() { self.shed_pace.max(self.drain_pace()) } else { 0 };
            self.close_sockets(self.shed_pace, CloseReason::Degraded);
        }
        self.ticks += 1;
        if self.ticks.is_multiple_of(TICKS_PER_SWEEP) {
            for (id, why) in self.cx.sockets.check_liveness(now, self.cx.node.is_overloaded()) {
                self.close_socket(id, why);
            }
            let owners = self.subscriptions.owners();
            self.cx.node.watch_peers(|peer| owners.contains(&peer));
        }
        metrics::SOCKETS.set(self.cx.sockets.len() as i64);
        metrics::PLAYERS.set(self.sessions.len() as i64);
        metrics::FOLLOWED.set(self.subscriptions.len() as i64);
        metrics::UNANSWERED.set(self.subscriptions.waiting_count() as i64);
    }

    pub fn begin_drain(&mut self) {
        self.drain_pace = Some(self.drain_pace());
    }

    fn drain_pace(&self) -> usize {
        self.cx.sockets.len().div_ceil(MAX_DRAIN_TICKS).max(MIN_DRAINED_PER_TICK)
    }

    fn close_sockets(&mut self, most: usize, why: CloseReason) {
        for id in self.cx.sockets.ids().take(most).collect::<Vec<_>>() {
            self.close_socket(id, why);
        }
    }
}
