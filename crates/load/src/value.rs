//! Parsers for the values of flags. Each error message says what a valid value looks like.

use std::time::Duration;

use picas_protocol::Level;
use serde::Serializer;

/// Long enough for any run, and short enough that adding it to a time can't overflow.
pub const LONGEST: Duration = Duration::from_secs(30 * 24 * 3600);

/// Parses a duration such as `200ms`.
pub fn time(text: &str) -> Result<Duration, String> {
    if text.split(|symbol: char| !symbol.is_alphabetic()).any(|unit| unit == "M") {
        return Err("M means months: write m for minutes".into());
    }
    let time = humantime::parse_duration(text.trim()).ok().filter(|&time| time <= LONGEST);
    time.ok_or_else(|| "write a number and a unit, such as 200ms or 30s, of at most 30 days".into())
}

pub fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|rate| (0.001..=100_000.0).contains(rate))
        .ok_or("write a number from 0.001 to 100000")
}

pub fn chance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|chance| (0.0..=1.0).contains(chance))
        .ok_or("write a number from 0 to 1")
}

pub fn url(schemes: [&'static str; 2]) -> impl Fn(&str) -> Result<String, String> + Clone {
    move |text| match schemes.iter().find_map(|scheme| text.trim().strip_prefix(scheme)) {
        Some(rest) if !rest.is_empty() && !rest.contains(char::is_whitespace) => {
            Ok(text.trim().into())
        }
        _ => Err(format!("write a URL that starts with {}", schemes.join(" or "))),
    }
}

pub fn as_text<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&humantime::format_duration(*time))
}

pub fn as_text_if_set<S: Serializer>(time: &Option<Duration>, out: S) -> Result<S::Ok, S::Error> {
    match time {
        Some(time) => as_text(time, out),
        None => out.serialize_none(),
    }
}

pub fn tail(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|ratio| (1.0..=100.0).contains(ratio))
        .ok_or("write a number from 1 to 100")
}

/// Parses a percentage such as `20%`, and returns it as a fraction.
pub fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    let number = number.filter(|number| (0.0..=100_000.0).contains(number));
    number.map(|number| number / 100.0).ok_or("write a number and a per cent sign, such as 20%")
}

/// Returns the known name that is most like a mistyped one.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> &'a str {
    known
        .into_iter()
        .min_by_key(|known| strsim::damerau_levenshtein(known, typed))
        .unwrap_or_default()
}

pub fn level(text: &str) -> Result<Level, &'static str> {
    serde_json::from_value(text.trim().to_lowercase().into())
        .map_err(|_| "write easy, medium or hard")
}
