//! The time-outs and pauses of reconnection, both of which grow exponentially.

use std::time::Duration;

/// The longest pause after a first failure. It is short because the player's clock may be running.
const FIRST: Duration = Duration::from_millis(100);
/// The cap on the pause, which bounds how long a client stays disconnected once its server is back.
const LONGEST: Duration = Duration::from_secs(2);
/// The initial time limit for the WebSocket handshake and the `welcome` together. It is short even
/// if we know of no match, because only the `welcome` tells us whether the player's clock is
/// running.
const FIRST_CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// The cap on that time limit. It is enough for a slow network or store, and less than half of the
/// default grace period for a disconnected player.
const LONGEST_CONNECT_TIMEOUT: Duration = Duration::from_secs(12);

/// The time limit for a connection attempt, given how many attempts have timed out since the last
/// `welcome`.
pub(crate) fn connect_timeout(timeouts: u32) -> Duration {
    FIRST_CONNECT_TIMEOUT.saturating_mul(2u32.saturating_pow(timeouts)).min(LONGEST_CONNECT_TIMEOUT)
}

/// The pause before the next attempt, given the number of consecutive failures. It is randomised so
/// that many clients do not all retry at once.
pub(crate) fn pause(failures: u32) -> Duration {
    let ceiling = FIRST.saturating_mul(2u32.saturating_pow(failures)).min(LONGEST);
    rand::random_range(ceiling / 4..=ceiling)
}
