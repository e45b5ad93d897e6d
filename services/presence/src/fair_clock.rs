use std::time::Duration;

use picas_rules::Millis;
use tokio::time::Instant;

use crate::metrics;

/// The node reads the clock at least this often.
pub const TICK: Duration = Duration::from_millis(50);

/// A longer gap between two readings means that the process was paused or swamped.
const STALL: Duration = Duration::from_millis(200);

/// Monotonic time, less the time in which this node did not run and so could not hear its players.
pub struct FairClock {
    last_read: Instant,
    elapsed: Duration,
    has_stalled: bool,
}

impl FairClock {
    pub fn new() -> Self {
        Self { last_read: Instant::now(), elapsed: Duration::ZERO, has_stalled: false }
    }

    pub fn now(&mut self) -> Millis {
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.last_read, now);
        if gap > STALL {
            self.has_stalled = true;
            metrics::STALLED.inc_by(gap.as_secs_f64());
        } else {
            self.elapsed += gap;
        }
        self.elapsed.into()
    }

    /// Whether there has been a stall since this was last asked.
    pub fn take_stall(&mut self) -> bool {
        std::mem::take(&mut self.has_stalled)
    }
}
