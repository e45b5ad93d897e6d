//! Tracks when this node was able to run matches. That takes three things: the store answers, the
//! bus delivers, and at least one presence node is ready. While any of them is missing, a
//! disconnected player's clock and grace period do not run.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::outages::{Confirmation, Outages};
use super::{HEARTBEAT_INTERVAL, MISSED_BEATS, Node};

/// The latest evidence that the store, the bus and a presence node work, and the outages that
/// follow from it. A store that answers slowly still counts as available.
pub(super) struct Availability {
    pub outages: Outages,
    /// The periods in which this process was paused. They also appear in `outages`.
    stalls: Outages,
    store: Confirmation,
    bus: Confirmation,
    /// The latest evidence that at least one presence node is ready.
    presence: Confirmation,
    /// When a read of the heartbeats last showed that a presence node's counter had advanced.
    presence_seen: Instant,
    last_read: Instant,
    /// Whether an outage has ended since the service was last sent `Signal::Recovered`.
    pub has_recovered: bool,
}

impl Availability {
    /// A new node starts in an outage, which lasts until it has seen a presence node that is ready.
    pub fn new(now: Instant) -> Self {
        Self {
            outages: Outages::after(Confirmation::missing(now)),
            stalls: Outages::new(now),
            store: Confirmation::at(now),
            bus: Confirmation::at(now),
            presence: Confirmation::missing(now),
            presence_seen: now,
            last_read: now,
            has_recovered: false,
        }
    }

    pub fn confirm_store(&mut self, asked: Instant, now: Instant) {
        self.store = Confirmation { as_of: asked, arrived: now };
        self.update(now);
    }

    pub fn confirm_bus(&mut self, sent: Instant, now: Instant) {
        self.bus = Confirmation { as_of: sent, arrived: now };
        self.update(now);
    }

    /// Records a read of the heartbeats. `streak` is the highest number of consecutive reads in
    /// which one presence node's counter advanced. `beat_took` is how long this node's own beat
    /// took, which suggests how late the next read may be.
    pub fn confirm_presence(&mut self, streak: u8, beat_took: Duration, now: Instant) {
        // Slow reads extend the deadline for the next confirmation, which could hide an outage that
        // fits between two reads. Unless a presence node advanced in both reads, withdraw the
        // extension.
        if streak < 2 && now - self.presence_seen > MISSED_BEATS {
            self.presence.arrived = self.presence.arrived.min(self.presence_seen);
            self.outages.retract(self.presence_seen);
        }
        let previous_read = std::mem::replace(&mut self.last_read, now);
        if streak > 0 {
            // We only know that the counter advanced at some time after the previous read, so
            // assume that it happened early.
            let as_of = (now - beat_took).min(previous_read + HEARTBEAT_INTERVAL);
            self.presence_seen = now;
            self.presence = Confirmation { as_of, arrived: now + 2 * beat_took };
        }
        self.update(now);
    }

    fn update(&mut self, now: Instant) {
        let confirmed = self.store.and(self.bus).and(self.presence);
        self.has_recovered |= self.outages.confirm(confirmed, now);
    }
}

impl Node {
    /// Whether this node is currently unable to run matches. Presence nodes do not track
    /// availability, so they must not rely on this.
    pub fn is_down(&self) -> bool {
        self.0.state.borrow().availability.outages.is_down(Instant::now())
    }

    /// The last instant at which this node is known to have been able to run matches.
    pub fn last_up(&self) -> Instant {
        self.0.state.borrow().availability.outages.confirmed()
    }

    /// The total time, since this node started, in which it could not run matches.
    pub fn downtime(&self) -> Duration {
        self.0.state.borrow().availability.outages.total(Instant::now())
    }

    /// The time after `since` in which this node could not run matches.
    pub fn downtime_since(&self, since: Instant) -> Duration {
        self.0.state.borrow().availability.outages.total_since(since, Instant::now())
    }

    /// The time after `since` in which this process was paused. It is part of the downtime.
    pub fn stalled_since(&self, since: Instant) -> Duration {
        self.0.state.borrow().availability.stalls.total_since(since, Instant::now())
    }

    /// Checks the store once per beat, without waiting for the previous check to be answered. The
    /// loop also detects pauses of this process, by noticing when it runs late.
    pub(super) async fn store_check_loop(self) {
        loop {
            let now = Instant::now();
            self.0.state.borrow_mut().availability.stalls.confirm(Confirmation::at(now), now);
            let (node, check) = (self.clone(), self.store().check());
            self.spawn(async move {
                if check.await.is_ok() {
                    node.0.state.borrow_mut().availability.confirm_store(now, Instant::now());
                }
            });
            sleep(HEARTBEAT_INTERVAL).await;
        }
    }
}
