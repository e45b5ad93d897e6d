//! Whether matches can run on this node: the store answers, the bus delivers, and some presence
//! node is ready. While they can't, an absent player's time stands still.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::outages::{Confirmation, Outages};
use super::{BEAT, MISSED_BEATS, Node};

/// A store that is slow but keeps answering is available.
pub(super) struct Availability {
    pub outages: Outages,
    /// The times in which the process did not run, which are outages too.
    stalls: Outages,
    store: Confirmation,
    bus: Confirmation,
    /// That some presence node is ready.
    presence: Confirmation,
    /// When a read last showed that a presence node's heartbeat had moved.
    presence_seen: Instant,
    last_read: Instant,
    /// An outage has ended, and the service has not been told.
    pub has_recovered: bool,
}

impl Availability {
    /// A node is down until it has seen a presence node that is ready.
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

    pub fn note_store(&mut self, asked: Instant, now: Instant) {
        self.store = Confirmation { as_of: asked, arrived: now };
        self.update(now);
    }

    pub fn note_bus(&mut self, sent: Instant, now: Instant) {
        self.bus = Confirmation { as_of: sent, arrived: now };
        self.update(now);
    }

    /// Takes in a read of the heartbeats. `streak` is in how many reads in a row one presence node's
    /// had moved. `beat_took` is how long this node's own beat took, and so how late the next read may be.
    pub fn note_presence(&mut self, streak: u8, beat_took: Duration, now: Instant) {
        // When reads are slow, an outage can begin and end between two of them.
        if streak < 2 && now - self.presence_seen > MISSED_BEATS {
            self.presence.arrived = self.presence.arrived.min(self.presence_seen);
            self.outages.retract(self.presence_seen);
        }
        let previous_read = std::mem::replace(&mut self.last_read, now);
        if streak > 0 {
            // A heartbeat may have moved just after the previous read, however long ago that was.
            let as_of = (now - beat_took).min(previous_read + BEAT);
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
    /// Whether this node's matches can't run. Presence nodes don't keep track of this.
    pub fn is_down(&self) -> bool {
        self.0.state.borrow().availability.outages.is_down(Instant::now())
    }

    /// The last instant at which they are known to have been able to.
    pub fn last_up(&self) -> Instant {
        self.0.state.borrow().availability.outages.confirmed()
    }

    /// For how long they could not, in all of this node's life.
    pub fn downtime(&self) -> Duration {
        self.0.state.borrow().availability.outages.total(Instant::now())
    }

    pub fn downtime_since(&self, since: Instant) -> Duration {
        self.0.state.borrow().availability.outages.total_since(since, Instant::now())
    }

    /// The part of that in which this process did not run.
    pub fn stalled_since(&self, since: Instant) -> Duration {
        self.0.state.borrow().availability.stalls.total_since(since, Instant::now())
    }

    /// One check starts at each beat, whether or not the last has been answered.
    pub(super) async fn keep_checking_store(self) {
        loop {
            let now = Instant::now();
            self.0.state.borrow_mut().availability.stalls.confirm(Confirmation::at(now), now);
            let (node, check) = (self.clone(), self.store().check());
            self.spawn(async move {
                if check.await.is_ok() {
                    node.0.state.borrow_mut().availability.note_store(now, Instant::now());
                }
            });
            sleep(BEAT).await;
        }
    }
}
