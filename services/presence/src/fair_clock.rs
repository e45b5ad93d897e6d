use std::time::Duration;

use picas_rules::Millis;
use tokio::time::Instant;

use crate::metrics;

/// The node reads the clock at least this often.
pub const TICK: Duration = Duration::from_millis(50);

/// A longer gap between two readings means that the process was paused or swamped.
const STALL: Duration = Duration::from_millis(200);

/// After a stall this long, the node may have been taken for dead, and clients may have given it up.
const LONG_STALL: Duration = Duration::from_secs(1);

/// By this long after a stall, what came in during it has been read.
const CAUGHT_UP_AFTER: Duration = Duration::from_millis(500);

/// Monotonic time, less the time in which this node did not run and so could not hear its players.
pub struct FairClock {
    last_read: Instant,
    elapsed: Duration,
    has_stalled: bool,
    /// What had elapsed when the last long stall ended.
    woke: Option<Duration>,
}

impl FairClock {
    pub fn new() -> Self {
        Self { last_read: Instant::now(), elapsed: Duration::ZERO, has_stalled: false, woke: None }
    }

    pub fn now(&mut self) -> Millis {
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.last_read, now);
        if gap > STALL {
            self.has_stalled = true;
            self.woke = (gap > LONG_STALL).then_some(self.elapsed).or(self.woke);
            metrics::STALLED.inc_by(gap.as_secs_f64());
        } else {
            self.elapsed += gap;
        }
        self.elapsed.into()
    }

    /// Whether what is read now may have come in during a long stall.
    pub fn has_just_woken(&mut self) -> bool {
        self.now();
        self.woke.is_some_and(|woke| self.elapsed - woke < CAUGHT_UP_AFTER)
    }

    /// Whether there has been a stall since this was last asked.
    pub fn take_stall(&mut self) -> bool {
        std::mem::take(&mut self.has_stalled)
    }
}
