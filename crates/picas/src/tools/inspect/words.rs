//! The wording that a match's timeline and a tournament's log share.

use std::time::{Duration, UNIX_EPOCH};

use picas_rules::{Format, Outcome, Terms};

/// The last millisecond of the year 9999. Later dates cannot be formatted.
const LATEST_MS: u64 = 253_402_300_799_999;

pub fn date(ms: u64) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_millis(ms.min(LATEST_MS)))
        .to_string()
}

pub fn seconds(ms: u64) -> String {
    format!("{}.{:03}s", ms / 1000, ms % 1000)
}

pub fn terms(terms: Terms) -> String {
    format!(
        "{} digits, {}, {}; clock {}",
        terms.length(),
        if terms.repeats() { "repeats allowed" } else { "all distinct" },
        if terms.format() == Format::Positional { "positional" } else { "totals only" },
        humantime::format_duration(terms.clock().duration()),
    )
}

pub fn result(Outcome { winner, reason }: Outcome) -> String {
    match winner {
        Some(seat) => format!("{}, seat {} won", reason.name(), u8::from(seat)),
        None => reason.name().into(),
    }
}
