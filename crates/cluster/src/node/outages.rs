//! Derives periods of outage from periodic confirmations that something works.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::{HEARTBEAT_INTERVAL, MISSED_BEATS};

/// How many past outages are kept. Callers deal with each outage when it ends, so they only need
/// the recent ones.
const MAX_PAST_OUTAGES: usize = 64;

/// Evidence that something, such as the store or the bus, was working.
#[derive(Clone, Copy)]
pub(super) struct Confirmation {
    /// The instant at which it is known to have worked. If an outage follows, its start is
    /// estimated from this.
    pub as_of: Instant,
    /// The instant from which the time-out for the next confirmation runs. It is later than `as_of`
    /// when confirmations are slow to arrive.
    pub arrived: Instant,
}

impl Confirmation {
    pub fn at(instant: Instant) -> Self {
        Self { as_of: instant, arrived: instant }
    }

    /// A confirmation that is already overdue, which makes an outage start at `instant`.
    pub fn missing(instant: Instant) -> Self {
        Self {
            as_of: instant - HEARTBEAT_INTERVAL / 2,
            arrived: instant - MISSED_BEATS - HEARTBEAT_INTERVAL,
        }
    }

    /// Combines two confirmations into one that says that both things worked, by taking the earlier
    /// times.
    pub fn and(self, other: Self) -> Self {
        Self { as_of: self.as_of.min(other.as_of), arrived: self.arrived.min(other.arrived) }
    }
}

/// The outages of something that should be confirmed at every beat. An outage is a period in which
/// no confirmation arrived for longer than `MISSED_BEATS`.
pub(super) struct Outages {
    confirmed: Confirmation,
    past: VecDeque<(Instant, Instant)>,
    /// The total length of all finished outages, including those that have been dropped from
    /// `past`.
    total: Duration,
}

impl Outages {
    pub fn new(now: Instant) -> Self {
        Self::after(Confirmation::at(now))
    }

    pub fn after(confirmed: Confirmation) -> Self {
        Self { confirmed, past: VecDeque::new(), total: Duration::ZERO }
    }

    /// Records a confirmation, unless it is out of date. Returns true if it ends an outage.
    pub fn confirm(&mut self, confirmation: Confirmation, now: Instant) -> bool {
        if confirmation.arrived < self.confirmed.arrived
            || now - confirmation.arrived > MISSED_BEATS
        {
            return false;
        }
        let ended = self.current(now);
        if let Some((start, end)) = ended {
            self.total += end - start;
            self.past.push_back((start, end));
            self.past.drain(..self.past.len().saturating_sub(MAX_PAST_OUTAGES));
        }
        self.confirmed =
            Confirmation { as_of: confirmation.as_of.max(self.confirmed.as_of), ..confirmation };
        ended.is_some()
    }

    /// Moves the last confirmation's arrival back to `arrived`, when it turns out to have been too
    /// optimistic.
    pub fn retract(&mut self, arrived: Instant) {
        self.confirmed.arrived = self.confirmed.arrived.min(arrived);
    }

    pub fn confirmed(&self) -> Instant {
        self.confirmed.as_of
    }

    pub fn is_down(&self, now: Instant) -> bool {
        now - self.confirmed.arrived > MISSED_BEATS
    }

    pub fn last_ended(&self) -> Option<Instant> {
        self.past.back().map(|span| span.1)
    }

    /// The total length of all outages, including one that is still in progress.
    pub fn total(&self, now: Instant) -> Duration {
        self.total + self.current(now).map_or(Duration::ZERO, |(start, end)| end - start)
    }

    /// The total length of outages after `since`, including one that is still in progress.
    pub fn total_since(&self, since: Instant, now: Instant) -> Duration {
        let spans = self.past.iter().copied().chain(self.current(now)).rev();
        spans.take_while(|span| span.1 > since).map(|(start, end)| end - start.max(since)).sum()
    }

    /// Returns the outage in progress, if any, as (start, now). It began at some point in the beat
    /// after the last confirmation, so the middle of that beat is taken as its start.
    fn current(&self, now: Instant) -> Option<(Instant, Instant)> {
        let start = self.confirmed() + HEARTBEAT_INTERVAL / 2;
        let start = self.last_ended().unwrap_or(start).max(start);
        self.is_down(now).then_some((start, now))
    }
}
