//! Parsers for the values of flags. Each error message says what a valid value looks like.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use actix_web::http::Uri;
use ipnet::IpNet;
use picas_runtime::logs;

pub fn address(text: &str) -> Result<SocketAddr, String> {
    let mut resolved = text.to_socket_addrs().into_iter().flatten().collect::<Vec<_>>();
    resolved.sort_by_key(SocketAddr::is_ipv6);
    resolved
        .first()
        .copied()
        .ok_or_else(|| "write a host and a port, such as 127.0.0.1:8080 or [::]:8080".into())
}

/// The longest duration that a flag accepts. It is enough for any use, and adding it to an instant
/// cannot overflow.
const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

pub fn duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(duration) if (Duration::from_millis(1)..=LONGEST).contains(&duration) => Ok(duration),
        Ok(_) => Err("it must be from 1ms to 1 year".into()),
        Err(_) => Err("write a number and a unit, such as 500ms, 30s or 1h".into()),
    }
}

/// Parses a duration for which nobody means months, so that `1M` must be a mistake for `1m`.
pub fn short_duration(text: &str) -> Result<Duration, String> {
    if text.split(|symbol: char| !symbol.is_alphabetic()).any(|unit| unit == "M") {
        return Err("M means months: write m for minutes".into());
    }
    duration(text)
}

/// The limit keeps the wait far below the delays that are given back to players.
pub fn linger(text: &str) -> Result<Duration, String> {
    let linger =
        humantime::parse_duration(text).ok().filter(|&linger| linger <= Duration::from_millis(20));
    linger.ok_or_else(|| "write from 0ms to 20ms".into())
}

/// Parses the age at which data is deleted. It is at least a day, so that `6m` for six months is refused.
pub fn age(text: &str) -> Result<Duration, String> {
    let age = humantime::parse_duration(text)
        .ok()
        .filter(|age| (1..=36_600).contains(&(age.as_secs() / 86_400)));
    age.ok_or_else(|| "write from 1 day to 100 years, such as 90d, 6months or 2y".into())
}

pub fn ratio(text: &str) -> Result<f64, String> {
    let ratio = text.parse().ok().filter(|ratio| (0.0..=1.0).contains(ratio));
    ratio.ok_or_else(|| "write a number from 0 to 1, such as 0.01".into())
}

/// Parses a text that a token's claim is compared with. Some files of variables keep their quotes,
/// and no token would ever match.
pub fn claim(text: &str) -> Result<String, String> {
    match text.trim() {
        "" => Err("it can't be empty".into()),
        text if text.starts_with(['"', '\'']) => Err("write it without quotes".into()),
        text => Ok(text.into()),
    }
}

/// Parses a collector's URL, and appends `/v1/traces` unless it ends so.
pub fn otlp_endpoint(text: &str) -> Result<String, String> {
    let url = text.trim_end_matches('/').trim_end_matches("/v1/traces");
    match url.parse::<Uri>() {
        Ok(uri) if uri.port_u16() == Some(4317) => {
            Err("port 4317 is for OTLP over gRPC, and Picas sends it over HTTP: use port 4318"
                .into())
        }
        Ok(uri) if matches!(uri.scheme_str(), Some("http" | "https")) && uri.query().is_none() => {
            Ok(format!("{url}/v1/traces"))
        }
        _ => Err("write an http:// or https:// URL, such as http://collector:4318".into()),
    }
}

pub fn network(text: &str) -> Result<IpNet, String> {
    let text = text.trim();
    let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
    network.map_err(|_| "write an address or a network, such as 10.0.0.0/8".into())
}

/// Parses the public WebSocket URL. It is inserted into the web page and an HTTP header, so
/// characters that could break out of either are rejected.
pub fn socket_url(text: &str) -> Result<String, String> {
    let is_plain = |symbol: char| symbol.is_ascii_alphanumeric() || "-._~:/?[]=&%".contains(symbol);
    let rest = text.strip_prefix("ws://").or_else(|| text.strip_prefix("wss://"));
    match rest
        .filter(|rest| rest.chars().all(is_plain))
        .map(|rest| rest.split_once('/').unwrap_or((rest, "")))
    {
        Some(("", _)) | None => {
            Err("write a ws:// or wss:// URL, such as wss://play.example.com/ws/v1".into())
        }
        Some(_) => Ok(text.into()),
    }
}

/// Parses an origin that may frame the page or call the API, into the form in which a browser sends it.
/// It is inserted into an HTTP header, so only the characters of a host and a port are accepted.
pub fn origin(text: &str) -> Result<String, String> {
    let text = &text.trim().trim_end_matches('/').to_lowercase();
    let usual_port = if text.starts_with("https:") { ":443" } else { ":80" };
    let text = text.strip_suffix(usual_port).unwrap_or(text);
    let is_plain = |symbol: char| symbol.is_ascii_alphanumeric() || "-.:".contains(symbol);
    let host = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://"));
    match host.map(|host| host.strip_prefix("*.").unwrap_or(host)) {
        Some(host) if !host.is_empty() && host.chars().all(is_plain) => Ok(text.into()),
        _ => Err(
            "write an origin with no path, such as https://example.com or https://*.example.com"
                .into(),
        ),
    }
}

pub fn log_format(text: &str) -> Result<logs::Format, String> {
    match &*text.to_lowercase() {
        "text" => Ok(logs::Format::Text),
        "json" => Ok(logs::Format::Json),
        _ => Err("write text or json".into()),
    }
}

/// Validates a log filter. A bare word that is not a level is rejected, because `EnvFilter` would
/// take it for a module's name and silence all other logs.
pub fn log_filter(text: &str) -> Result<String, String> {
    let directives = text.split([',', '\n']).map(str::trim).filter(|part| !part.is_empty());
    let text = &*directives.collect::<Vec<_>>().join(",");
    let is_directive = |part: &str| {
        part.contains('=') || part.parse::<tracing::level_filters::LevelFilter>().is_ok()
    };
    match tracing_subscriber::EnvFilter::try_new(text) {
        Ok(_) if text.split(',').all(is_directive) => Ok(text.into()),
        _ => {
            Err("write error, warn, info, debug or trace, or a list such as info,picas_match=debug"
                .into())
        }
    }
}
