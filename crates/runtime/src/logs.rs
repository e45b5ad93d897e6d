use std::io::IsTerminal;

use tracing_subscriber::EnvFilter;

/// The format of log output: readable text, or one JSON object per line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

/// Sends logs to standard error. With no format given, a terminal gets text and anything else JSON.
pub fn start(format: Option<Format>, filter: EnvFilter) {
    // This module logs an error for each malformed request, which would let any client flood the
    // log.
    let filter =
        filter.add_directive("actix_http::h1::dispatcher=off".parse().expect("a directive"));
    let is_terminal = std::io::stderr().is_terminal();
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    // A closed log pipe must not take the process down.
    let logs = logs.log_internal_errors(false);
    match format.unwrap_or(if is_terminal { Format::Text } else { Format::Json }) {
        Format::Text => logs.with_ansi(is_terminal).with_target(false).init(),
        Format::Json => logs.json().flatten_event(true).init(),
    }
    std::panic::set_hook(Box::new(|panic| tracing::error!(%panic, "panic")));
}
