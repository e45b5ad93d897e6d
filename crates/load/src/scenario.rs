//! What a run is to do.

use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use clap::{Args, ValueEnum};
use picas_rules::{Format, Millis, Terms};
use serde::{Serialize, Serializer};

use crate::duration::{LONGEST, time};
use crate::threshold::Threshold;

/// Guesses are checked against the final view, so they must all fit in one.
const MAX_GUESSES: i64 = 2 * picas_rules::ROWS_IN_VIEW as i64;

/// The default pace at which players arrive. One lobby can take several times as many.
const RAMP_SOCKETS_PER_SECOND: f64 = 1000.0;

#[derive(Args, Clone, Serialize)]
pub struct Scenario {
    /// Where the game is served, such as http://127.0.0.1:8080
    #[arg(long, env = "PICAS_URL", value_name = "URL", value_parser = url(["http://", "https://"]))]
    #[serde(skip)]
    pub url: Option<String>,
    /// The sockets' URLs, comma-separated and used in turn; by default, the one that the page uses
    #[arg(long, env = "PICAS_SOCKET_URL", value_name = "URL", value_delimiter = ',')]
    #[arg(value_parser = url(["ws://", "wss://"]))]
    #[serde(skip)]
    pub socket_url: Vec<String>,
    /// Local addresses to connect from, comma-separated. One has about 28,000 ports for each target
    #[arg(long, env = "PICAS_FROM", value_name = "IP", value_delimiter = ',')]
    #[serde(skip)]
    pub from: Vec<IpAddr>,

    /// How many matches to keep going
    #[arg(long, env = "PICAS_MATCHES", value_name = "N", default_value_t = 100)]
    pub matches: u32,
    /// Start so many matches a second, however many are going, in place of --matches
    #[arg(long, env = "PICAS_RATE", value_name = "N", value_parser = rate)]
    pub rate: Option<f64>,
    /// The mean time between a match's guesses. With 0s, each follows the last at once
    #[arg(long, env = "PICAS_THINK", value_name = "TIME", default_value = "1s", value_parser = time)]
    #[serde(serialize_with = "as_text")]
    pub think: Duration,
    /// How many guesses a match has, both players' together. The last one wins
    #[arg(long, env = "PICAS_GUESSES", value_name = "N", default_value_t = 20)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MAX_GUESSES))]
    pub guesses: u32,
    /// Each player's clock
    #[arg(long, env = "PICAS_CLOCK", value_name = "TIME", default_value = "30m", value_parser = time)]
    #[serde(serialize_with = "as_text")]
    pub clock: Duration,
    /// How players meet. Only `private` keeps people out of their matches
    #[arg(long, env = "PICAS_PAIRING", value_name = "HOW", default_value = "private")]
    pub pairing: Pairing,

    /// The time over which players arrive; by default 1 s, and 1 s more for each 1,000 sockets
    #[arg(long, env = "PICAS_RAMP", value_name = "TIME", value_parser = time)]
    #[serde(skip)]
    ramp: Option<Duration>,
    /// Play after the ramp whose moves are not counted
    #[arg(long, env = "PICAS_WARM_UP", value_name = "TIME", default_value = "1s", value_parser = time)]
    #[serde(serialize_with = "as_text")]
    pub warm_up: Duration,
    /// How long to measure for
    #[arg(long, env = "PICAS_DURATION", value_name = "TIME", default_value = "30s", value_parser = time)]
    #[serde(serialize_with = "as_text")]
    pub duration: Duration,
    /// Wait until this instant, such as 2030-01-01T12:00:00Z, so that machines start together
    #[arg(long, env = "PICAS_START_AT", value_name = "UTC", value_parser = humantime::parse_rfc3339_weak)]
    #[serde(skip)]
    pub start_at: Option<SystemTime>,

    /// Players who hold a socket and do nothing
    #[arg(long, env = "PICAS_IDLE", value_name = "N", default_value_t = 0)]
    pub idle: u32,
    /// Players who also poll the lobby's lists, as its page does
    #[arg(long, env = "PICAS_VIEWERS", value_name = "N", default_value_t = 0)]
    pub viewers: u32,
    /// Spectators of each match
    #[arg(long, env = "PICAS_SPECTATORS", value_name = "N", default_value_t = 0)]
    pub spectators: u32,
    /// The chance that a player's connection drops before a guess, from 0 to 1
    #[arg(long, env = "PICAS_DROPS", value_name = "CHANCE", default_value_t = 0.0, value_parser = chance)]
    pub drops: f64,
    /// Drop every connection at once, this long into the measurement
    #[arg(long, env = "PICAS_STORM_AT", value_name = "TIME", value_parser = time)]
    #[serde(skip)]
    pub storm_at: Option<Duration>,
    /// How long a dropped connection stays down
    #[arg(long, env = "PICAS_DOWN_FOR", value_name = "TIME", default_value = "500ms", value_parser = time)]
    #[serde(serialize_with = "as_text")]
    pub down_for: Duration,
    /// Fixes the secrets, guesses, think times and drops
    #[arg(long, env = "PICAS_SEED", value_name = "N", default_value_t = 1)]
    pub seed: u64,

    /// A figure's upper bound, such as move.p99=50ms, given_back=2s or errors=0; comma-separated
    #[arg(
        long = "threshold",
        env = "PICAS_THRESHOLD",
        value_name = "FIGURE=MOST",
        value_delimiter = ','
    )]
    pub thresholds: Vec<Threshold>,
    /// The run is invalid if this process's own timers are later than this, at the 99th percentile
    #[arg(long, env = "PICAS_MAX_LAG", value_name = "TIME", default_value = "100ms", value_parser = time)]
    #[serde(skip)]
    pub max_lag: Duration,
    /// How long to wait for an answer before it counts as never given
    #[arg(long, env = "PICAS_PATIENCE", value_name = "TIME", default_value = "30s", value_parser = time)]
    #[serde(skip)]
    pub patience: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Pairing {
    Private,
    Public,
    Seek,
}

impl Scenario {
    pub fn check(&self) -> Result<(), String> {
        if self.terms(0).is_none() {
            return Err("--clock must be from 5s to 1h".into());
        }
        if self.duration.is_zero() || self.patience.is_zero() {
            return Err("--duration and --patience must be more than 0s".into());
        }
        if self.storm_at.is_some_and(|at| at >= self.duration) {
            return Err("--storm-at must be less than --duration".into());
        }
        let down = if self.drops > 0.0 { self.down_for } else { Duration::ZERO };
        if (self.think.mul_f64(1.5) + down) * self.guesses.div_ceil(2) > self.clock.mul_f64(0.9) {
            return Err(
                "players would run out of time: raise --clock, or lower --think or --guesses"
                    .into(),
            );
        }
        Ok(())
    }

    /// The terms for a group, which cycle through the eight kinds of match. With quick play, each
    /// group has a slightly different clock, so that its two players are paired with each other.
    pub fn terms(&self, group: u32) -> Option<Terms> {
        let format = if group & 4 == 0 { Format::Positional } else { Format::Totals };
        let with = |clock| Terms::new(4 + i64::from(group & 1), group & 2 == 0, format, clock).ok();
        let (clock, shift) = (Millis::from(self.clock), Millis(1 + i64::from(group / 8)));
        match with(clock)? {
            _ if self.pairing == Pairing::Seek => {
                with(clock + shift).or_else(|| with(clock - shift))
            }
            terms => Some(terms),
        }
    }

    /// How many sockets are open once all players have arrived, if the server keeps up.
    pub fn sockets(&self) -> u64 {
        let lasts = self.think.as_secs_f64() * f64::from(self.guesses);
        let groups = self.rate.map_or(self.matches.into(), |rate| (rate * lasts).ceil() as u64);
        groups
            .saturating_mul(2 + u64::from(self.spectators))
            .saturating_add(u64::from(self.idle) + u64::from(self.viewers))
    }

    pub fn ramp(&self) -> Duration {
        let seconds = 1.0 + self.sockets() as f64 / RAMP_SOCKETS_PER_SECOND;
        self.ramp.unwrap_or(Duration::from_secs_f64(seconds.min(LONGEST.as_secs_f64())))
    }
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|rate| (0.001..=100_000.0).contains(rate))
        .ok_or("write a number from 0.001 to 100000")
}

fn chance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|chance| (0.0..=1.0).contains(chance))
        .ok_or("write a number from 0 to 1")
}

fn url(schemes: [&'static str; 2]) -> impl Fn(&str) -> Result<String, String> + Clone {
    move |text| match schemes.iter().find_map(|scheme| text.trim().strip_prefix(scheme)) {
        Some(rest) if !rest.is_empty() && !rest.contains(char::is_whitespace) => {
            Ok(text.trim().into())
        }
        _ => Err(format!("write a URL that starts with {}", schemes.join(" or "))),
    }
}

fn as_text<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&humantime::format_duration(*time))
}
