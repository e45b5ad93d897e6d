//! The store's Prometheus metrics. Both backends report under the same names.

use std::sync::LazyLock;

use picas_redis_router::Metrics;
use prometheus::{register_histogram, register_int_counter_vec, register_int_gauge};

use super::StoreError;

const UNIQUE: &str = "each metric has a name of its own";

/// The metrics, in the Redis client's struct. That client updates them itself, and the embedded
/// backend updates the same ones.
pub static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    // The buckets range from a single call, as on an idle process, to a full batch.
    let buckets = vec![1.0, 4.0, 16.0, 64.0, 256.0, 1024.0];
    let batch_size =
        register_histogram!("picas_store_batch_size", "Calls per round trip or commit", buckets)
            .expect(UNIQUE);
    let queue_depth = register_int_gauge!(
        "picas_store_queue_depth",
        "Calls that wait for a round trip or commit"
    )
    .expect(UNIQUE);
    let errors =
        register_int_counter_vec!("picas_store_errors_total", "Store calls that failed", &["kind"])
            .expect(UNIQUE);
    let drops = register_int_counter_vec!(
        "picas_bus_transport_drops_total",
        "Batches that pub/sub may have lost: on the way out, or at an inbox that was full",
        &["at"]
    )
    .expect(UNIQUE);
    Metrics {
        batch_size,
        queue_depth,
        unavailable: errors.with_label_values(&["unavailable"]),
        misconfigured: errors.with_label_values(&["misconfigured"]),
        unsent: drops.with_label_values(&["publish"]),
        overflowed: drops.with_label_values(&["inbox"]),
    }
});

/// Registers the metrics, so that they are exported as zero before their first use.
pub fn register() {
    LazyLock::force(&METRICS);
}

pub fn count_error(error: &StoreError) {
    match error {
        StoreError::Unavailable(_) => METRICS.unavailable.inc(),
        StoreError::Misconfigured(_) => METRICS.misconfigured.inc(),
    }
}
