//! Stretches of time, and those in which this process did not run.

use std::cell::RefCell;
use std::time::Duration;

use tokio::time::{Instant, sleep};

const TICK: Duration = Duration::from_millis(10);

/// A longer gap between ticks is a stall.
const STALL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub from: Instant,
    pub until: Instant,
}

impl Span {
    pub fn since(from: Instant) -> Self {
        Self { from, until: Instant::now() }
    }

    pub fn length(self) -> Duration {
        self.until - self.from
    }

    pub fn overlap(self, other: Self) -> Duration {
        self.until.min(other.until) - self.from.max(other.from)
    }
}

/// A frame that waits for a stalled player is on the player's time, not the server's.
#[derive(Default)]
pub struct Stalls(RefCell<Vec<Span>>);

impl Stalls {
    pub async fn keep_watching(&self) {
        loop {
            let began = Instant::now();
            sleep(TICK).await;
            if began.elapsed() > STALL {
                self.0.borrow_mut().push(Span::since(began));
            }
        }
    }

    /// Takes in the stalls that touch either end, and those that touch them: a frame that came
    /// during one stall may be read only after the next.
    pub fn widen(&self, span: Span) -> Span {
        let take_in = |wide: Span, stall: &Span| match stall.until + STALL >= wide.from
            && stall.from <= wide.until + STALL
        {
            true => Span { from: wide.from.min(stall.from), until: wide.until.max(stall.until) },
            false => wide,
        };
        let stalls = self.0.borrow();
        stalls.iter().chain(stalls.iter().rev()).fold(span, take_in)
    }
}
