use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::{BEAT, MISSED_BEATS};

/// Users of the list act on each outage as it ends, so only the latest matter.
const REMEMBERED: usize = 64;

/// Word that something works.
#[derive(Clone, Copy)]
pub(super) struct Confirmation {
    /// When it is known to have worked. If an outage follows, it is counted from then.
    pub as_of: Instant,
    /// From when the next word is awaited. This is later if word is slow in coming.
    pub arrived: Instant,
}

impl Confirmation {
    pub fn at(instant: Instant) -> Self {
        Self { as_of: instant, arrived: instant }
    }

    /// No word yet, so that an outage begins at `instant`.
    pub fn missing(instant: Instant) -> Self {
        Self { as_of: instant - BEAT / 2, arrived: instant - MISSED_BEATS - BEAT }
    }

    /// Word that both things work.
    pub fn and(self, other: Self) -> Self {
        Self { as_of: self.as_of.min(other.as_of), arrived: self.arrived.min(other.arrived) }
    }
}

/// The spans in which something that should be confirmed at every beat was not.
pub(super) struct Outages {
    confirmed: Confirmation,
    past: VecDeque<(Instant, Instant)>,
    /// The length of all that have ended, forgotten ones included.
    total: Duration,
}

impl Outages {
    pub fn new(now: Instant) -> Self {
        Self::after(Confirmation::at(now))
    }

    pub fn after(confirmed: Confirmation) -> Self {
        Self { confirmed, past: VecDeque::new(), total: Duration::ZERO }
    }

    /// Returns whether that ends an outage.
    pub fn confirm(&mut self, word: Confirmation, now: Instant) -> bool {
        if word.arrived < self.confirmed.arrived || now - word.arrived > MISSED_BEATS {
            return false;
        }
        let ended = self.present(now);
        if let Some((start, end)) = ended {
            self.total += end - start;
            self.past.push_back((start, end));
            self.past.drain(..self.past.len().saturating_sub(REMEMBERED));
        }
        self.confirmed = Confirmation { as_of: word.as_of.max(self.confirmed.as_of), ..word };
        ended.is_some()
    }

    /// It turns out that no word has come since `arrived`.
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

    /// The length of all outages, one that goes on included.
    pub fn total(&self, now: Instant) -> Duration {
        self.total + self.present(now).map_or(Duration::ZERO, |(start, end)| end - start)
    }

    /// The part of that which came after `since`.
    pub fn total_since(&self, since: Instant, now: Instant) -> Duration {
        let spans = self.past.iter().copied().chain(self.present(now)).rev();
        spans.take_while(|span| span.1 > since).map(|(start, end)| end - start.max(since)).sum()
    }

    /// An outage began within a beat of the last confirmation, so it is counted from halfway.
    fn present(&self, now: Instant) -> Option<(Instant, Instant)> {
        let start = self.confirmed() + BEAT / 2;
        let start = self.last_ended().unwrap_or(start).max(start);
        self.is_down(now).then_some((start, now))
    }
}
