//! What a run is to do.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use clap::{Args, ValueEnum};
use picas_protocol::Level;
use picas_rules::{Format, Millis, Terms};
use serde::Serialize;

use super::stages::{self, Profile, Stage};
use super::weights::{self, Identity, Kind, Weight, Weights};
use crate::figures::threshold::Threshold;
use crate::value::{LONGEST, as_text, as_text_if_set, chance, level, rate, tail, time, url};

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

    /// How many matches to keep going. With stages, how many at their peak
    #[arg(long, env = "PICAS_MATCHES", value_name = "N", default_value_t = 100)]
    pub matches: u32,
    /// Start so many matches a second, however many are going, in place of --matches
    #[arg(long, env = "PICAS_RATE", value_name = "N", value_parser = rate)]
    pub rate: Option<f64>,
    /// The mean time between a match's guesses. With 0s, each follows the last at once
    #[arg(long, env = "PICAS_THINK", value_name = "TIME", default_value = "1s", value_parser = time)]
    #[serde(serialize_with = "as_text")]
    pub think: Duration,
    /// Give think times a long tail: one in a hundred is over this many times the median
    #[arg(long, env = "PICAS_THINK_TAIL", value_name = "RATIO", value_parser = tail)]
    pub think_tail: Option<f64>,
    /// How many guesses a match has, both players' together. The last one wins
    #[arg(long, env = "PICAS_GUESSES", value_name = "N", default_value_t = 20)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MAX_GUESSES))]
    pub guesses: u32,
    /// Each player's clock
    #[arg(long, env = "PICAS_CLOCK", value_name = "TIME", default_value = "30m", value_parser = time)]
    #[serde(serialize_with = "as_text")]
    pub clock: Duration,
    /// How all players meet. Only `private` keeps real people out of their matches
    #[arg(long, env = "PICAS_PAIRING", value_name = "HOW", default_value = "private")]
    #[arg(ignore_case = true)]
    pub pairing: Pairing,
    /// Weights in place of --pairing, such as invite=2,seek=5. The kinds are invite, offer, seek,
    /// rated, bot, rematch, challenge and daily. Offer, seek and rated meet real people, and are for staging
    #[arg(long, env = "PICAS_MIX", value_name = "KIND=WEIGHT", value_delimiter = ',')]
    #[serde(serialize_with = "weights::as_map")]
    pub mix: Vec<Weight<Kind>>,
    /// Play one private tournament of twice --matches players, in place of single matches
    #[arg(long, env = "PICAS_TOURNAMENT", value_name = "KIND", ignore_case = true)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tournament: Option<TournamentKind>,
    /// The levels of the bots, comma-separated and used in turn
    #[arg(long, env = "PICAS_BOT_LEVEL", value_name = "LEVEL", value_delimiter = ',')]
    #[arg(default_value = "easy,medium,hard", value_parser = level)]
    pub bot_level: Vec<Level>,
    #[arg(skip)]
    pub stages: Vec<Stage>,

    /// Who plays, such as guest=7,account=2,platform=1; by default guests, and accounts if rated
    #[arg(long, env = "PICAS_PLAYERS", value_name = "KIND=WEIGHT", value_delimiter = ',')]
    #[serde(serialize_with = "weights::as_map")]
    pub players: Vec<Weight<Identity>>,
    /// The accounts' password. With it, each run of one --seed uses the same accounts
    #[arg(long, env = "PICAS_PASSWORD", value_name = "TEXT", hide_env_values = true)]
    #[serde(skip)]
    pub password: Option<String>,
    /// An Ed25519 private key in PEM, which signs the tokens of a platform's users
    #[arg(long, env = "PICAS_JWT_KEY", value_name = "FILE")]
    #[serde(skip)]
    pub jwt_key: Option<PathBuf>,
    /// The `iss` of those tokens, which must be the server's --jwt-issuer
    #[arg(long, env = "PICAS_JWT_ISSUER", value_name = "TEXT")]
    #[serde(skip)]
    pub jwt_issuer: Option<String>,
    /// The `aud` of those tokens, which must be the server's --jwt-audience
    #[arg(long, env = "PICAS_JWT_AUDIENCE", value_name = "TEXT")]
    #[serde(skip)]
    pub jwt_audience: Option<String>,

    /// The time over which players arrive; by default 1 s, and 1 s more for each 1,000 sockets
    #[arg(long, env = "PICAS_RAMP", value_name = "TIME", value_parser = time)]
    #[serde(serialize_with = "as_text_if_set")]
    pub ramp: Option<Duration>,
    /// Play after the ramp whose moves are not counted. With stages it is 0s by default
    #[arg(long, env = "PICAS_WARM_UP", value_name = "TIME", default_value = "1s", value_parser = time)]
    #[serde(serialize_with = "as_text")]
    pub warm_up: Duration,
    /// How long to measure for. With stages, how long they last in all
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
    /// Players who pick a public match from the list, watch it, and pick another
    #[arg(long, env = "PICAS_WATCHERS", value_name = "N", default_value_t = 0)]
    pub watchers: u32,
    /// Players who load the leaderboard every 5 s
    #[arg(long, env = "PICAS_LEADERBOARD_READERS", value_name = "N", default_value_t = 0)]
    pub leaderboard_readers: u32,
    /// The chance that a match is resigned before its last guess, from 0 to 1
    #[arg(long, env = "PICAS_RESIGNS", value_name = "CHANCE", default_value_t = 0.0, value_parser = chance)]
    pub resigns: f64,
    /// The chance that one player of a match leaves it for good, and forfeits
    #[arg(long, env = "PICAS_LEAVES", value_name = "CHANCE", default_value_t = 0.0, value_parser = chance)]
    pub leaves: f64,
    /// The chance that a player reads their history after a match
    #[arg(long, env = "PICAS_HISTORIES", value_name = "CHANCE", default_value_t = 0.0, value_parser = chance)]
    pub histories: f64,
    /// The chance that a player opens the review after a match
    #[arg(long, env = "PICAS_REVIEWS", value_name = "CHANCE", default_value_t = 0.0, value_parser = chance)]
    pub reviews: f64,
    /// Spectators of each match
    #[arg(long, env = "PICAS_SPECTATORS", value_name = "N", default_value_t = 0)]
    pub spectators: u32,
    /// The chance that a player's connection drops before a guess, from 0 to 1
    #[arg(long, env = "PICAS_DROPS", value_name = "CHANCE", default_value_t = 0.0, value_parser = chance)]
    pub drops: f64,
    /// Drop every connection at once, this long into the measurement
    #[arg(long, env = "PICAS_STORM_AT", value_name = "TIME", value_parser = time)]
    #[serde(serialize_with = "as_text_if_set")]
    pub storm_at: Option<Duration>,
    /// How long a dropped connection stays down
    #[arg(long, env = "PICAS_DOWN_FOR", value_name = "TIME", default_value = "500ms", value_parser = time)]
    #[serde(serialize_with = "as_text")]
    pub down_for: Duration,
    /// Fixes the secrets, guesses, think times and drops. Give each generator its own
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

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum TournamentKind {
    Arena,
    Swiss,
}

/// Why a scenario can't be played. `flag` names the setting to change.
pub struct Conflict {
    pub flag: &'static str,
    pub message: String,
}

impl Scenario {
    pub fn check(&self) -> Result<(), Conflict> {
        let down = if self.drops > 0.0 { self.down_for } else { Duration::ZERO };
        let thinking = (self.think.mul_f64(1.5) + down) * self.guesses.div_ceil(2);
        let (mix, players) = (self.mix(), Weights(self.players.clone()));
        let can_sign =
            self.jwt_key.is_some() && self.jwt_issuer.is_some() && self.jwt_audience.is_some();
        let has_own_pairing = self.rate.is_some()
            || self.leaves > 0.0
            || !(self.stages.is_empty() && self.mix.is_empty() && self.pairing == Pairing::Private);
        let fits_tournament = (1..=10_000).contains(&self.matches)
            && (10..=86_400).contains(&self.warm_up.saturating_add(self.duration).as_secs());
        let conflicts = [
            (
                self.tournament.is_some() && has_own_pairing,
                "tournament",
                "a tournament pairs its own players, so it takes no rate, pairing, mix, leaves or stages",
            ),
            (
                self.tournament.is_some() && !fits_tournament,
                "tournament",
                "a tournament needs --matches from 1 to 10000, and a warm-up and duration of 10s to 24h together",
            ),
            (self.terms(0).is_none(), "clock", "--clock must be from 5s to 1h"),
            (self.duration.is_zero(), "duration", "--duration must be more than 0s"),
            (self.patience.is_zero(), "patience", "--patience must be more than 0s"),
            (
                self.storm_at.is_some_and(|at| at >= self.duration),
                "storm-at",
                "--storm-at must be less than --duration",
            ),
            (
                !self.stages.is_empty() && self.warm_up >= self.duration,
                "warm-up",
                "--warm-up must be shorter than the stages",
            ),
            (
                thinking > self.clock.mul_f64(0.9),
                "think",
                "players would run out of time: raise --clock, or lower --think or --guesses",
            ),
            (mix.has_repeat(), "mix", "the mix names a kind twice"),
            (mix.kinds().next().is_none(), "mix", "the mix needs a weight above 0"),
            (
                mix.kinds().all(|kind| matches!(kind, Kind::Rematch | Kind::Daily)),
                "mix",
                "a rematch follows another match, and a daily code is none, so the mix needs another kind too",
            ),
            (players.has_repeat(), "players", "players names a kind twice"),
            (
                !self.players.is_empty() && players.kinds().next().is_none(),
                "players",
                "players needs a weight above 0",
            ),
            (
                mix.has(Kind::Rated) && self.rated_players().kinds().next().is_none(),
                "players",
                "guests can't play rated matches: give `account` or `platform` a weight in players",
            ),
            (
                players.has(Identity::Platform) && !can_sign,
                "players",
                "a platform's users need --jwt-key, --jwt-issuer and --jwt-audience",
            ),
            (
                self.password
                    .as_ref()
                    .is_some_and(|text| !(8..=256).contains(&text.chars().count())),
                "password",
                "--password must have 8 to 256 characters",
            ),
        ];
        match conflicts.into_iter().find(|(applies, ..)| *applies) {
            Some((_, flag, message)) => Err(Conflict { flag, message: message.into() }),
            None => Ok(()),
        }
    }

    /// The kinds of match to play.
    pub fn mix(&self) -> Weights<Kind> {
        match self.pairing {
            _ if !self.mix.is_empty() => Weights(self.mix.clone()),
            Pairing::Private => Weights::only(Kind::Invite),
            Pairing::Public => Weights::only(Kind::Offer),
            Pairing::Seek => Weights::only(Kind::Seek),
        }
    }

    /// Who plays casual matches, watches and idles.
    pub fn casual_players(&self) -> Weights<Identity> {
        if self.players.is_empty() {
            Weights::only(Identity::Guest)
        } else {
            Weights(self.players.clone())
        }
    }

    pub fn rated_players(&self) -> Weights<Identity> {
        match self.players.is_empty() {
            true => Weights::only(Identity::Account),
            false => self.casual_players().without(Identity::Guest),
        }
    }

    /// The terms for a match's number. They cycle through the eight kinds of terms.
    pub fn terms(&self, number: u32) -> Option<Terms> {
        let format = if number & 4 == 0 { Format::Positional } else { Format::Totals };
        Terms::new(4 + i64::from(number & 1), number & 2 == 0, format, Millis::from(self.clock))
            .ok()
    }

    /// How many sockets are open at the peak, if the server keeps up.
    pub fn sockets(&self) -> u64 {
        let lasts = self.think.as_secs_f64() * f64::from(self.guesses);
        let matches = self.rate.map_or(self.matches.into(), |rate| (rate * lasts).ceil() as u64);
        let visitors = [self.idle, self.viewers, self.watchers, self.leaderboard_readers];
        let visitors: u64 = visitors.into_iter().map(u64::from).sum();
        matches.saturating_mul(2 + u64::from(self.spectators)).saturating_add(visitors)
    }

    pub fn ramp(&self) -> Duration {
        let seconds = 1.0 + self.sockets() as f64 / RAMP_SOCKETS_PER_SECOND;
        self.ramp.unwrap_or(Duration::from_secs_f64(seconds.min(LONGEST.as_secs_f64())))
    }

    /// The stages of the file, scaled to `matches` at their peak and to `duration` in all.
    pub fn stages(&self) -> Vec<Stage> {
        stages::scale(&self.stages, self.matches, self.duration)
    }

    /// The time from the start of the run until moves are counted.
    pub fn unmeasured(&self) -> Duration {
        self.warm_up + if self.stages.is_empty() { self.ramp() } else { Duration::ZERO }
    }

    /// The time from the start of the run to its end.
    pub fn length(&self) -> Duration {
        self.duration + if self.stages.is_empty() { self.unmeasured() } else { Duration::ZERO }
    }

    /// How the number of matches changes over the run.
    pub fn profile(&self) -> Profile {
        match self.stages.is_empty() {
            true => Profile::new([
                (self.ramp(), self.matches),
                (self.warm_up + self.duration, self.matches),
            ]),
            false => {
                Profile::new(self.stages().iter().map(|stage| (stage.duration, stage.matches)))
            }
        }
    }
}
