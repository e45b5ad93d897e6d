//! What a run counts and times, and the bounds that can be set on that.

pub mod counters;
pub mod latency;
pub mod metrics;
pub mod step;
pub mod threshold;
