//! The admin port: `/livez`, `/readyz` and `/metrics`.

use std::future::ready;
use std::rc::Rc;

use actix_web::HttpResponse;
use actix_web::web::{ServiceConfig, get};
use prometheus::{TEXT_FORMAT, TextEncoder, register_int_gauge_vec};

/// `/livez` shares the services' thread, so it fails only if that is stuck. It never depends on Redis.
pub fn routes(is_ready: Rc<dyn Fn() -> bool>) -> impl FnOnce(&mut ServiceConfig) {
    if let Ok(build) =
        register_int_gauge_vec!("picas_build_info", "The running release.", &["version"])
    {
        build.with_label_values(&[env!("CARGO_PKG_VERSION")]).set(1);
    }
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

async fn metrics() -> HttpResponse {
    match TextEncoder::new().encode_to_string(&prometheus::gather()) {
        Ok(text) => HttpResponse::Ok().content_type(TEXT_FORMAT).body(text),
        Err(error) => HttpResponse::InternalServerError().body(error.to_string()),
    }
}
