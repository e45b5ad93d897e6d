use std::time::Duration;

/// Short, because a player's clock may be running.
const FIRST: Duration = Duration::from_millis(100);
/// Bounds how long a client stays away after its server is back.
const LONGEST: Duration = Duration::from_secs(2);
/// For the upgrade and the `welcome` together. It is short even before we know of a match, because
/// only the `welcome` says whether a clock of ours is running.
const FIRST_CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// Enough for a slow network or store, and under half of the default grace period.
const LONGEST_CONNECT_TIMEOUT: Duration = Duration::from_secs(12);

/// How long a try at connecting may take, after so many have timed out since the last `welcome`.
pub(crate) fn connect_timeout(timeouts: u32) -> Duration {
    FIRST_CONNECT_TIMEOUT.saturating_mul(2u32.saturating_pow(timeouts)).min(LONGEST_CONNECT_TIMEOUT)
}

/// How long to wait after so many failures in a row. The jitter spreads out a crowd of clients.
pub(crate) fn pause(failures: u32) -> Duration {
    let ceiling = FIRST.saturating_mul(2u32.saturating_pow(failures)).min(LONGEST);
    rand::random_range(ceiling / 4..=ceiling)
}
