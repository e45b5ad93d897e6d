//! What the node does unprompted, at each tick.

use picas_rules::Millis;

use super::Hub;
use super::socket::{Dismissal, SocketId, Stage};
use crate::metrics;

const HELLO_WITHIN: Millis = Millis(10_000);

/// Only idle sockets are pinged. This also keeps proxies from closing them.
const PING_AFTER: Millis = Millis(8_000);

/// With the half second between sweeps, a silent player is noticed within 15 s.
const SILENT_AFTER: Millis = Millis(13_500);

const TICKS_PER_SWEEP: u64 = 10;

/// 4,000 players a second, so that a store that has just come back is not swamped.
const RECHECKS_PER_TICK: usize = 200;

/// A resync tells 5,000 matches a second, or more if that would take over 1.5 s: a match trusts that
/// it has heard all within 2 s of a blackout.
const MIN_REPORTS_PER_TICK: usize = 250;
const MAX_RESYNC_TICKS: usize = 30;

/// A drain closes 1,000 sockets a second, or more if that would take over 10 s.
const MIN_DRAINED_PER_TICK: usize = 50;
const MAX_DRAIN_TICKS: usize = 200;

/// With the time that it takes to notice, a second. Counted in ticks, so that a pause is not one.
const DARK_TICKS_BORNE: u32 = 8;

impl Hub {
    /// Whether a new socket would be served. One that is refused can be taken to another node.
    pub fn is_open(&self) -> bool {
        self.node.is_ready() && self.dark_ticks < DARK_TICKS_BORNE
    }

    pub fn tick(&mut self) {
        let now = self.clock.now();
        self.reports_left = self.follows.len().div_ceil(MAX_RESYNC_TICKS).max(MIN_REPORTS_PER_TICK);
        self.report_queued();
        if self.clock.take_stall() {
            self.resync(|follow, _| follow.seats.0.iter().any(|seat| seat.is_running()));
        }
        self.resend_to_matches();
        self.resend_errands(false);
        for _ in 0..RECHECKS_PER_TICK {
            let Some(player) = self.to_recheck.pop_front() else { break };
            self.recheck(player);
        }
        self.dark_ticks =
            if self.node.is_off_the_bus() { self.dark_ticks.saturating_add(1) } else { 0 };
        if self.dark_ticks == DARK_TICKS_BORNE {
            self.send_away_newcomers();
        }
        if let Some(pace) = self.drain_pace {
            self.send_away(pace, Dismissal::Draining);
        } else if self.node.is_cut_off() {
            self.send_away(usize::MAX, Dismissal::CutOff);
        }
        self.ticks += 1;
        if self.ticks.is_multiple_of(TICKS_PER_SWEEP) {
            self.sweep_sockets(now);
        }
        metrics::SOCKETS.set(self.sockets.0.len() as i64);
        metrics::PLAYERS.set(self.visitors.len() as i64);
        metrics::FOLLOWED.set(self.follows.len() as i64);
        metrics::UNANSWERED.set(self.waiting_follows.len() as i64);
    }

    pub fn begin_drain(&mut self) {
        self.drain_pace =
            Some(self.sockets.0.len().div_ceil(MAX_DRAIN_TICKS).max(MIN_DRAINED_PER_TICK));
    }

    pub fn has_sockets(&self) -> bool {
        !self.sockets.0.is_empty()
    }

    /// Whether any match that has an owner has yet to answer us.
    pub fn is_waiting(&self) -> bool {
        self.waiting_follows.iter().any(|&id| self.node.owner(id).is_some())
    }

    fn send_away(&mut self, most: usize, why: Dismissal) {
        for id in self.sockets.0.keys().copied().take(most).collect::<Vec<_>>() {
            self.dismiss(id, why);
        }
    }

    /// Their matches don't know that they are here, and would go on counting them as away.
    fn send_away_newcomers(&mut self) {
        let unwelcomed =
            self.sockets.0.iter().filter(|(_, it)| !it.is_welcomed()).map(|(id, _)| *id);
        let unshown = self.follows.values().flat_map(|follow| {
            let seated = follow.viewers.iter().filter(|it| follow.seat_of(it.player).is_some());
            seated.filter(|viewer| !viewer.has_view).map(|viewer| viewer.socket)
        });
        for id in unwelcomed.chain(unshown).collect::<Vec<_>>() {
            self.dismiss(id, Dismissal::CutOff);
        }
    }

    fn sweep_sockets(&mut self, now: Millis) {
        let mut overdue: Vec<(SocketId, Dismissal)> = Vec::new();
        for (&id, socket) in &mut self.sockets.0 {
            if matches!(socket.stage, Stage::BeforeHello) && now - socket.since >= HELLO_WITHIN {
                overdue.push((id, Dismissal::NoHello));
            } else if now - socket.heard >= SILENT_AFTER {
                overdue.push((id, Dismissal::Silent));
            } else if now - socket.heard.max(socket.pinged) >= PING_AFTER {
                socket.pinged = now;
                socket.outlet.ping();
            }
        }
        overdue.into_iter().for_each(|(id, why)| self.dismiss(id, why));
    }
}
