//! The metrics that every process exports, whichever services it runs.

use std::sync::LazyLock;
use std::time::Duration;

use actix_web::dev::ServiceResponse;
use picas_protocol::ErrorCode;
use prometheus::{
    Histogram, HistogramVec, IntCounterVec, IntGauge, register_histogram, register_histogram_vec,
    register_int_counter_vec, register_int_gauge, register_int_gauge_vec,
};
use tokio::time::{Instant, sleep_until};

const UNIQUE: &str = "each metric has a name of its own";

/// How often the event loop's lag is sampled. This is often enough to catch a pause that a player
/// would notice.
const SAMPLE_LAG_EVERY: Duration = Duration::from_millis(250);

/// Histogram buckets in seconds, from about the timer's resolution up to the pause after which a
/// node is presumed dead.
const LAG_BUCKETS: [f64; 6] = [0.0025, 0.01, 0.025, 0.1, 0.5, 1.5];

/// Histogram buckets in seconds. They cover cached responses, password hashing, and requests that
/// wait for an unreachable store.
const REQUEST_BUCKETS: [f64; 6] = [0.005, 0.025, 0.1, 0.5, 2.0, 10.0];

pub static READY: LazyLock<IntGauge> = LazyLock::new(|| {
    register_int_gauge!("picas_ready", "1 while /readyz answers 200.").expect(UNIQUE)
});

static LAG: LazyLock<Histogram> = LazyLock::new(|| {
    let help = "How late a timer fires on the services' one thread.";
    register_histogram!("picas_thread_lag_seconds", help, LAG_BUCKETS.to_vec()).expect(UNIQUE)
});

static REQUESTS: LazyLock<HistogramVec> = LazyLock::new(|| {
    let (name, buckets) = ("picas_http_request_duration_seconds", REQUEST_BUCKETS.to_vec());
    register_histogram_vec!(name, "Time to answer a request to the API.", &["route"], buckets)
        .expect(UNIQUE)
});

static REFUSALS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    let help = "HTTP requests and handshakes answered with a problem, by code.";
    register_int_counter_vec!("picas_http_refusals_total", help, &["code"]).expect(UNIQUE)
});

/// Registers the metrics and starts sampling the event loop's lag. It must be called inside a tokio
/// `LocalSet`.
pub fn start(commit: &str) {
    if let Ok(build) =
        register_int_gauge_vec!("picas_build_info", "The running release.", &["version", "commit"])
    {
        build.with_label_values(&[env!("CARGO_PKG_VERSION"), commit]).set(1);
    }
    for code in [ErrorCode::Unavailable, ErrorCode::ServerFull] {
        REFUSALS.with_label_values(&[code.name()]);
    }
    LazyLock::force(&LAG);
    tokio::task::spawn_local(async {
        loop {
            let due = Instant::now() + SAMPLE_LAG_EVERY;
            sleep_until(due).await;
            LAG.observe(due.elapsed().as_secs_f64());
        }
    });
}

/// Records the duration of an API request. The label is the route's pattern and not the actual
/// path, so clients cannot create new series.
pub fn time_request<B>(response: &ServiceResponse<B>, began: Instant) {
    if let Some(route) =
        response.request().match_pattern().filter(|pattern| pattern.starts_with("/api/"))
    {
        REQUESTS.with_label_values(&[route]).observe(began.elapsed().as_secs_f64());
    }
}

pub fn count_refusal(code: ErrorCode) {
    REFUSALS.with_label_values(&[code.name()]).inc();
}
