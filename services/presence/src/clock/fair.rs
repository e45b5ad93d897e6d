use std::time::Duration;

use picas_rules::Millis;
use tokio::time::Instant;

/// The node reads the clock at least this often.
pub const TICK: Duration = Duration::from_millis(50);

/// A longer gap between two readings means that the process was paused or overloaded.
const STALL: Duration = Duration::from_millis(200);

/// After a stall this long, clients may have given up on this node.
const LONG_STALL: Duration = Duration::from_secs(1);

/// This long after a stall, the node has read everything that arrived during it.
const CAUGHT_UP_AFTER: Duration = Duration::from_millis(150);

/// A monotonic clock that stands still while this node is stalled. A stalled node can't receive
/// moves, so that time must not be charged to players.
pub struct FairClock {
    last_read: Instant,
    elapsed: Duration,
    /// The length of the stalls that have not been reported.
    stalled: Duration,
    /// The value of `elapsed` when the last long stall ended.
    woke: Option<Duration>,
}

impl FairClock {
    pub fn new(now: Instant) -> Self {
        Self { last_read: now, elapsed: Duration::ZERO, stalled: Duration::ZERO, woke: None }
    }

    pub fn read(&mut self, now: Instant) -> Millis {
        let gap = now - std::mem::replace(&mut self.last_read, now);
        if gap > STALL {
            self.stalled += gap;
            self.woke = (gap > LONG_STALL).then_some(self.elapsed).or(self.woke);
        } else {
            self.elapsed += gap;
        }
        self.elapsed.into()
    }

    /// Whether a long stall ended so recently that frames from that time may still be unread.
    pub fn has_just_woken(&mut self, now: Instant) -> bool {
        self.read(now);
        self.woke.is_some_and(|woke| self.elapsed - woke < CAUGHT_UP_AFTER)
    }

    /// For how long the node has stalled since this was last asked.
    pub fn take_stalled(&mut self) -> Duration {
        std::mem::take(&mut self.stalled)
    }
}
