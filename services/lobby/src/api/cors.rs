//! Lets the pages of other origins call the API.

use actix_cors::Cors;

/// How long a browser may remember that a request is allowed. Chromium keeps it no longer.
const MAX_AGE_SECONDS: usize = 7200;

/// A request from any other origin is served as before, and the browser hides the answer.
pub fn cors(allowed: &[String]) -> Cors {
    let allowed = allowed.to_vec();
    Cors::default()
        .allowed_origin_fn(move |origin, _| {
            origin
                .to_str()
                .is_ok_and(|origin| allowed.iter().any(|pattern| covers(pattern, origin)))
        })
        .allow_any_method()
        .allow_any_header()
        .expose_headers(["etag", "retry-after"])
        .block_on_origin_mismatch(false)
        .max_age(MAX_AGE_SECONDS)
}

/// A `*` in the pattern stands for any subdomain.
fn covers(pattern: &str, origin: &str) -> bool {
    match pattern.split_once('*') {
        Some((scheme, domain)) => origin.starts_with(scheme) && origin.ends_with(domain),
        None => pattern == origin,
    }
}
