//! The admin port: `/livez`, `/readyz` and `/metrics`.

use std::future::ready;
use std::rc::Rc;

use actix_web::HttpResponse;
use actix_web::web::{ServiceConfig, get};
use prometheus::{TEXT_FORMAT, TextEncoder};

use crate::metrics;

/// Returns the routes of the admin port. `/livez` is served on the services' thread, so it fails
/// only if that thread is stuck. It never depends on Redis.
pub fn routes(is_ready: Rc<dyn Fn() -> bool>) -> impl FnOnce(&mut ServiceConfig) {
    metrics::start();
    let was_ready = is_ready.clone();
    let metrics = move || {
        metrics::READY.set(was_ready().into());
        ready(metrics_response())
    };
    let readyz = move || match is_ready() {
        true => ready(HttpResponse::Ok().body("ready\n")),
        false => ready(HttpResponse::ServiceUnavailable().body("not ready\n")),
    };
    move |config| {
        config.route("/livez", get().to(|| ready("alive\n")));
        config.route("/readyz", get().to(readyz));
        config.route("/metrics", get().to(metrics));
    }
}

fn metrics_response() -> HttpResponse {
    match TextEncoder::new().encode_to_string(&prometheus::gather()) {
        Ok(text) => HttpResponse::Ok().content_type(TEXT_FORMAT).body(text),
        Err(error) => HttpResponse::InternalServerError().body(error.to_string()),
    }
}
