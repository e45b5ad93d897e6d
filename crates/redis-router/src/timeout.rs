//! How long to wait for Redis.
//!
//! A time-out fails every waiting call and drops the connection, and recovering from that takes more
//! work than the calls did. So it must not fire merely because this process or Redis is busy, or an
//! overload would sustain itself.

use std::pin::pin;
use std::time::Duration;

use tokio::time::timeout;

/// How long to wait for a reply. This is many times what a full batch takes, yet short enough that
/// we notice a dead primary and find its successor within seconds.
pub const RESPONSE_TIMEOUT: Duration = Duration::from_secs(1);

/// A wait is counted in steps of this length, however long each one really takes.
const STEP: Duration = Duration::from_millis(50);

/// While round trips are slow, time limits are longer by this many of them, up to `MOST_EXTENSION`.
const EXTENSION_IN_ROUND_TRIPS: u32 = 4;
const MOST_EXTENSION: Duration = Duration::from_secs(4);

/// Returns `None` if `future` is not ready in time. Time in which this process was paused or had no
/// CPU does not count, because the reply may have been waiting in the socket.
pub async fn with_timeout<T>(limit: Duration, future: impl Future<Output = T>) -> Option<T> {
    let mut future = pin!(future);
    for _ in 0..limit.as_millis().div_ceil(STEP.as_millis()) {
        if let Ok(value) = timeout(STEP, &mut future).await {
            return Some(value);
        }
    }
    None
}

/// The durations of the last two round trips that succeeded.
#[derive(Clone, Copy, Default)]
pub struct RoundTrips([Duration; 2]);

impl RoundTrips {
    pub fn and(self, latest: Duration) -> Self {
        Self([self.0[1], latest])
    }

    /// How much to add to a time limit. It follows the shorter round trip, because a single slow one
    /// does not predict the next.
    pub fn extension(self) -> Duration {
        (self.0[0].min(self.0[1]) * EXTENSION_IN_ROUND_TRIPS).min(MOST_EXTENSION)
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use tokio::time::{Instant, advance, sleep};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_process_that_runs_gives_up_at_the_limit() {
        let began = Instant::now();
        assert_eq!(with_timeout(RESPONSE_TIMEOUT, pending::<()>()).await, None);
        assert_eq!(began.elapsed(), RESPONSE_TIMEOUT);
    }

    #[tokio::test(start_paused = true)]
    async fn a_process_that_seldom_runs_still_reads_a_reply_that_takes_several_turns() {
        tokio::spawn(async {
            loop {
                advance(Duration::from_millis(700)).await;
            }
        });
        let reply = async {
            for _ in 0..5 {
                sleep(Duration::from_millis(1)).await;
            }
        };
        let began = Instant::now();
        assert_eq!(with_timeout(RESPONSE_TIMEOUT, reply).await, Some(()));
        assert!(began.elapsed() > 3 * RESPONSE_TIMEOUT);
    }

    #[test]
    fn limits_are_extended_only_while_round_trips_are_slow() {
        let cases: [(&[u64], u64); 5] = [
            (&[], 0),
            (&[1, 900], 4),
            (&[1, 900, 500], 2_000),
            (&[3_000, 3_000], 4_000),
            (&[900, 900, 1], 4),
        ];
        for (taken, extension) in cases {
            let taken = taken.iter().copied().map(Duration::from_millis);
            let round_trips = taken.fold(RoundTrips::default(), RoundTrips::and);
            assert_eq!(round_trips.extension(), Duration::from_millis(extension));
        }
    }
}
