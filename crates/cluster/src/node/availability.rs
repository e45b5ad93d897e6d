//! Whether matches can run on this node: the store answers, the bus delivers, and some presence
//! node is ready. While they can't, an absent player's time stands still.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::outages::{Confirmation, Outages};
use super::{BEAT, Node};

/// A store that is slow but keeps answering is available.
pub(super) struct Availability {
    pub outages: Outages,
    /// The times in which the process did not run, which are outages too.
    stalls: Outages,
    store: Confirmation,
    bus: Confirmation,
    /// That some presence node is ready.
    presence: Confirmation,
    /// An outage has ended, and the service has not been told.
    pub has_recovered: bool,
}

impl Availability {
    pub fn new(now: Instant) -> Self {
        Self {
            outages: Outages::new(now),
            stalls: Outages::new(now),
            store: Confirmation::at(now),
            bus: Confirmation::at(now),
            presence: Confirmation::at(now),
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

    /// `beat_took` is how long this node's own beat took. With a slow store, the others' are as far apart.
    pub fn note_presence(&mut self, newest_heartbeat: Instant, beat_took: Duration, now: Instant) {
        self.presence = Confirmation {
            as_of: newest_heartbeat - beat_took,
            arrived: newest_heartbeat + 2 * beat_took,
        };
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
