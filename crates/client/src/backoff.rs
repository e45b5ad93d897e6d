use std::time::Duration;

/// Short, because a player's clock may be running.
const FIRST: Duration = Duration::from_millis(100);
/// Bounds how long a client stays away after its server is back.
const LONGEST: Duration = Duration::from_secs(2);

/// How long to wait after so many failures in a row. The jitter spreads out a crowd of clients.
pub(crate) fn pause(failures: u32) -> Duration {
    let ceiling = FIRST.saturating_mul(2u32.saturating_pow(failures)).min(LONGEST);
    rand::random_range(ceiling / 4..=ceiling)
}
