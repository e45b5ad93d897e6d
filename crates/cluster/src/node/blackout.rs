use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

/// Three missed beats. Anything shorter is within the 500 ms that fair time allows.
const NOTICED_AFTER: Duration = Duration::from_millis(600);

/// Older blackouts are merged, which errs in the player's favour.
const REMEMBERED: usize = 16;

/// By this long after a blackout, what was held up in it has been sent again.
pub(super) const CAUGHT_UP_AFTER: Duration = Duration::from_secs(2);

/// The spans in which something that should be confirmed at every beat was not.
pub(super) struct Blackouts {
    confirmed: Instant,
    past: VecDeque<(Instant, Instant)>,
}

impl Blackouts {
    pub fn new(now: Instant) -> Self {
        Self { confirmed: now, past: VecDeque::new() }
    }

    /// Notes that all was well at `at`. Returns whether that ends a blackout.
    pub fn confirm(&mut self, at: Instant, now: Instant) -> bool {
        if at <= self.confirmed || now - at > NOTICED_AFTER {
            return false;
        }
        let was_dark = self.is_dark(now);
        if was_dark {
            let start = self.past.back().map_or(self.confirmed, |last| last.1.max(self.confirmed));
            self.past.push_back((start, now));
            if self.past.len() > REMEMBERED
                && let Some((oldest, _)) = self.past.pop_front()
            {
                self.past[0].0 = oldest;
            }
        }
        self.confirmed = at;
        was_dark
    }

    pub fn is_dark(&self, now: Instant) -> bool {
        now - self.confirmed > NOTICED_AFTER
    }

    pub fn last_ended(&self) -> Option<Instant> {
        self.past.back().map(|span| span.1)
    }

    /// The start of the blackouts that ended just before `instant`, or else `instant` itself.
    pub fn before_recent(&self, instant: Instant, now: Instant) -> Instant {
        let step = |at: Instant, (start, end): (Instant, Instant)| {
            if end + CAUGHT_UP_AFTER > at { at.min(start) } else { at }
        };
        self.spans(now).rev().fold(instant, step)
    }

    /// How much of the time after `mark` was dark, a blackout that goes on included.
    pub fn total_since(&self, mark: Instant, now: Instant) -> Duration {
        self.spans(now).map(|(start, end)| end.saturating_duration_since(start.max(mark))).sum()
    }

    fn spans(&self, now: Instant) -> impl DoubleEndedIterator<Item = (Instant, Instant)> {
        self.past.iter().copied().chain(self.is_dark(now).then_some((self.confirmed, now)))
    }
}
