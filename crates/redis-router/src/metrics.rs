use prometheus::{Histogram, IntCounter, IntGauge};

use crate::Error;

/// The Prometheus metrics that a client updates. The caller creates and registers them, so this
/// crate does not choose their names.
pub struct Metrics {
    /// Commands in each round trip.
    pub batch_size: Histogram,
    /// Commands that wait for a round trip.
    pub queue_depth: IntGauge,
    /// Calls that failed, by the kind of [`Error`].
    pub unavailable: IntCounter,
    pub misconfigured: IntCounter,
    /// Messages that could not be published.
    pub unsent: IntCounter,
    /// Subscriptions that were ended because their reader fell too far behind.
    pub overflowed: IntCounter,
}

impl Metrics {
    pub(crate) fn count_error(&self, error: &Error) {
        match error {
            Error::Unavailable(_) => self.unavailable.inc(),
            Error::Misconfigured(_) => self.misconfigured.inc(),
        }
    }
}
