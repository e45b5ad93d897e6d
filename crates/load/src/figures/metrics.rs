//! The generator's own Prometheus metrics, so that a dashboard can show both sides of a test.

use std::future::ready;
use std::net::SocketAddr;
use std::sync::LazyLock;

use actix_web::web::{ServiceConfig, get};
use picas_runtime::{BasePath, Listener, admin, http};
use prometheus::{
    CounterVec, Histogram, HistogramVec, IntCounter, IntCounterVec, IntGauge, register_counter_vec,
    register_histogram, register_histogram_vec, register_int_counter, register_int_counter_vec,
    register_int_gauge,
};

const UNIQUE: &str = "each metric has a name of its own";

/// Histogram buckets in seconds, from a quick move up to the default `--patience`.
const BUCKETS: [f64; 12] = [0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0];

pub static METRICS: LazyLock<Metrics> = LazyLock::new(|| Metrics::register().expect(UNIQUE));

pub struct Metrics {
    pub steps: HistogramVec,
    pub lag: Histogram,
    pub live_matches: IntGauge,
    pub planned_matches: IntGauge,
    pub matches: IntCounterVec,
    pub errors: IntCounterVec,
    pub violations: IntCounterVec,
    pub given_back: CounterVec,
    pub planned_reconnections: IntCounter,
}

impl Metrics {
    fn register() -> prometheus::Result<Self> {
        let by_kind = |name, help| register_int_counter_vec!(name, help, &["kind"]);
        Ok(Self {
            steps: register_histogram_vec!(
                "picas_load_step_duration_seconds",
                "The latency of each kind of step, as the generator sees it.",
                &["step"],
                BUCKETS.to_vec()
            )?,
            lag: register_histogram!(
                "picas_load_lag_seconds",
                "How late the generator's own timers fire.",
                BUCKETS.to_vec()
            )?,
            live_matches: register_int_gauge!("picas_load_matches_live", "Matches being played.")?,
            planned_matches: register_int_gauge!(
                "picas_load_matches_planned",
                "The matches that the scenario asks for at this moment."
            )?,
            matches: by_kind("picas_load_matches_started_total", "Matches started, by kind.")?,
            errors: by_kind("picas_load_errors_total", "Lost sockets and refusals, by kind.")?,
            violations: by_kind("picas_load_violations_total", "Broken promises, by kind.")?,
            given_back: register_counter_vec!(
                "picas_load_time_given_back_seconds_total",
                "Time that the generator's players were given back.",
                &["cause"]
            )?,
            planned_reconnections: register_int_counter!(
                "picas_load_planned_reconnections_total",
                "Sockets that a draining node closed."
            )?,
        })
    }
}

/// Serves `/metrics` until the process ends, and returns the address that was bound.
pub fn serve(address: SocketAddr) -> std::io::Result<SocketAddr> {
    let listener = Listener::bind(address)?;
    let bound = listener.local_addr()?;
    // Prometheus sees a counter's first increase only if it has scraped the zero before.
    for kind in picas_history::Violation::ALL {
        METRICS.violations.with_label_values(&[kind.name()]);
    }
    METRICS.errors.with_label_values(&["connection"]);
    for cause in ["reconnect", "drain", "takeover", "outage", "stall"] {
        METRICS.given_back.with_label_values(&[cause]);
    }
    let routes = |config: &mut ServiceConfig| {
        config.route("/metrics", get().to(|| ready(admin::metrics_response())));
    };
    let server = http::serve(listener, http::ADMIN_CONNECTIONS, BasePath::default(), routes, None);
    tokio::task::spawn_local(server);
    Ok(bound)
}
