//! What both backends report, under the same names.

use std::sync::LazyLock;

use prometheus::{
    Histogram, IntCounterVec, IntGauge, register_histogram, register_int_counter_vec,
    register_int_gauge,
};

use super::StoreError;

const UNIQUE: &str = "each metric has a name of its own";

pub static BATCH_SIZE: LazyLock<Histogram> = LazyLock::new(|| {
    // From an idle process, which sends each call alone, up to a full batch.
    let buckets = vec![1.0, 4.0, 16.0, 64.0, 256.0, 1024.0];
    register_histogram!("picas_store_batch_size", "Calls per round trip or commit", buckets)
        .expect(UNIQUE)
});

pub static QUEUE_DEPTH: LazyLock<IntGauge> = LazyLock::new(|| {
    register_int_gauge!("picas_store_queue_depth", "Calls that wait for a round trip or commit")
        .expect(UNIQUE)
});

static ERRORS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    register_int_counter_vec!("picas_store_errors_total", "Store calls that failed", &["kind"])
        .expect(UNIQUE)
});

static DROPS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    register_int_counter_vec!(
        "picas_bus_transport_drops_total",
        "Batches that pub/sub may have lost: on the way out, or at an inbox that was full",
        &["at"]
    )
    .expect(UNIQUE)
});

/// The same series, as the Redis client counts in them.
pub static FOR_REDIS: LazyLock<picas_redis_router::Metrics> =
    LazyLock::new(|| picas_redis_router::Metrics {
        batch_size: BATCH_SIZE.clone(),
        queue_depth: QUEUE_DEPTH.clone(),
        unavailable: ERRORS.with_label_values(&["unavailable"]),
        misconfigured: ERRORS.with_label_values(&["misconfigured"]),
        unsent: DROPS.with_label_values(&["publish"]),
        overflowed: DROPS.with_label_values(&["inbox"]),
    });

/// Shows every series before its first use.
pub fn register() {
    LazyLock::force(&BATCH_SIZE);
    LazyLock::force(&QUEUE_DEPTH);
    for (kind, at) in [("unavailable", "publish"), ("misconfigured", "inbox")] {
        ERRORS.with_label_values(&[kind]);
        DROPS.with_label_values(&[at]);
    }
}

pub fn count_error(error: &StoreError) {
    let kind = match error {
        StoreError::Unavailable(_) => "unavailable",
        StoreError::Misconfigured(_) => "misconfigured",
    };
    ERRORS.with_label_values(&[kind]).inc();
}

pub fn count_full_inbox() {
    DROPS.with_label_values(&["inbox"]).inc();
}
