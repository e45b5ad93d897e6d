//! The admin port's `/livez`, `/readyz` and `/metrics`, and the public port's `/healthz`.

use std::future::ready;
use std::rc::Rc;

use actix_web::middleware::DefaultHeaders;
use actix_web::web::{ServiceConfig, get, head};
use actix_web::{HttpResponse, Route};
use picas_protocol::http::VERSION_HEADER;
use prometheus::{TEXT_FORMAT, TextEncoder};

use crate::metrics;

pub(crate) const HEALTH_PATH: &str = "/healthz";

/// A function that says whether the process should be given traffic.
pub type Readiness = Rc<dyn Fn() -> bool>;

/// Returns the routes of the admin port. `/livez` is served on the services' thread, so it fails
/// only if that thread is stuck. It never depends on Redis or the database.
pub fn routes(is_ready: Readiness, commit: &str) -> impl FnOnce(&mut ServiceConfig) + use<> {
    metrics::start(commit);
    let was_ready = is_ready.clone();
    let metrics = move || {
        metrics::READY.set(was_ready().into());
        ready(metrics_response())
    };
    move |config| {
        config.route("/livez", get().to(|| ready("alive\n")));
        config.route("/readyz", answer_readiness(get(), is_ready));
        config.route("/metrics", get().to(metrics));
    }
}

/// Adds `/healthz`, for a balancer that can only check the port to which it sends players. Its answer
/// also names the release, for a load test's report.
pub fn health_route(config: &mut ServiceConfig, is_ready: &Readiness, version: &str) {
    for method in [get(), head()] {
        let header = DefaultHeaders::new().add((VERSION_HEADER, version));
        config.route(HEALTH_PATH, answer_readiness(method, is_ready.clone()).wrap(header));
    }
}

fn answer_readiness(route: Route, is_ready: Readiness) -> Route {
    route.to(move || match is_ready() {
        true => ready(HttpResponse::Ok().body("ready\n")),
        false => ready(HttpResponse::ServiceUnavailable().body("not ready\n")),
    })
}

/// Returns all of this process's metrics, as Prometheus scrapes them.
pub fn metrics_response() -> HttpResponse {
    match TextEncoder::new().encode_to_string(&prometheus::gather()) {
        Ok(text) => HttpResponse::Ok().content_type(TEXT_FORMAT).body(text),
        Err(error) => HttpResponse::InternalServerError().body(error.to_string()),
    }
}
