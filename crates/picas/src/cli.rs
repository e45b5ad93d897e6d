//! The command line.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::error::ErrorKind;
use clap::{Args, Parser, Subcommand};
use ipnet::IpNet;
use picas_cluster::redis;
use picas_runtime::logs;
use picas_runtime::token::Tokens;

use crate::value;

const TOKEN_SECRET: &str = "PICAS_TOKEN_SECRET";

const TOKEN_HELP: &str = "\
Environment:
  PICAS_TOKEN_SECRET  Keys that sign players' tokens: 32 bytes or more each, comma-separated. The first
                      signs and all verify. Lobby and presence need the same ones; serve makes and
                      keeps its own if this is unset.";

/// A server for a two-player code-breaking duel. With no command, it runs `serve`.
#[derive(Parser)]
#[command(name = "picas", version, args_conflicts_with_subcommands = true, after_help = TOKEN_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: Serve,
}

#[derive(Subcommand)]
enum Command {
    /// Run all three services in one process, on one public port
    #[command(after_help = TOKEN_HELP)]
    Serve(Serve),
    /// Serve the web client and /api/v1, and pair players
    #[command(after_help = TOKEN_HELP)]
    Lobby {
        #[command(flatten)]
        public: PublicFlags,
        #[command(flatten)]
        lobby: LobbyFlags,
        #[command(flatten)]
        process: ProcessFlags,
    },
    /// Hold players' WebSockets, at /ws/v1
    #[command(after_help = TOKEN_HELP)]
    Presence {
        #[command(flatten)]
        public: PublicFlags,
        #[command(flatten)]
        process: ProcessFlags,
    },
    /// Run matches; it has no public port
    Match {
        #[command(flatten)]
        matches: MatchFlags,
        #[command(flatten)]
        process: ProcessFlags,
    },
}

#[derive(Args)]
struct Serve {
    #[command(flatten)]
    public: PublicFlags,
    /// The folder of the embedded store, and of the token key that serve makes
    #[arg(long, env = "PICAS_DATA_DIR", value_name = "DIR", default_value = "picas-data")]
    data_dir: PathBuf,
    #[command(flatten)]
    lobby: LobbyFlags,
    #[command(flatten)]
    matches: MatchFlags,
    #[command(flatten)]
    process: ProcessFlags,
}

#[derive(Args)]
pub struct PublicFlags {
    /// The public port; port 0 takes any that is free
    #[arg(long, env = "PICAS_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8080")]
    #[arg(value_parser = value::address)]
    pub listen: SocketAddr,
    /// Proxies whose X-Forwarded-For is believed by per-address limits, comma-separated
    #[arg(long, env = "PICAS_TRUSTED_PROXIES", value_name = "CIDR", value_delimiter = ',')]
    #[arg(value_parser = value::network)]
    pub trusted_proxies: Vec<IpNet>,
    /// Client addresses exempt from per-address limits, for load tests, comma-separated
    #[arg(long, env = "PICAS_UNLIMITED_FROM", value_name = "CIDR", value_delimiter = ',')]
    #[arg(value_parser = value::network)]
    pub unlimited_from: Vec<IpNet>,
}

#[derive(Args)]
pub struct LobbyFlags {
    /// How long a player of a new match may stay disconnected before they forfeit
    #[arg(long, env = "PICAS_GRACE", value_name = "TIME", default_value = "30s", value_parser = value::duration)]
    pub grace: Duration,
    /// The socket's public URL, for when no proxy puts it on the page's own origin
    #[arg(long, env = "PICAS_SOCKET_URL", value_name = "URL", value_parser = value::socket_url)]
    pub socket_url: Option<String>,
}

#[derive(Args)]
pub struct MatchFlags {
    /// How long an ended match stays in the store, to be watched or played again
    #[arg(long, env = "PICAS_RETENTION", value_name = "TIME", default_value = "1h", value_parser = value::duration)]
    pub retention: Duration,
}

#[derive(Args)]
pub struct ProcessFlags {
    /// The port of /livez, /readyz and /metrics; keep it private
    #[arg(long, env = "PICAS_ADMIN_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:9464")]
    #[arg(value_parser = value::address)]
    pub admin_listen: SocketAddr,
    /// redis://h:p, redis+sentinel://h:p,h:p/name or redis+cluster://h:p,h:p; each also as rediss… for
    /// TLS, and with user:password@. Without it, serve uses its embedded store
    // A string, because clap would quote a bad value, password and all.
    #[arg(long, env = "PICAS_REDIS", value_name = "URL", hide_env_values = true)]
    redis: Option<String>,
    /// How many replicas must hold a write before it is acknowledged
    #[arg(long, env = "PICAS_REDIS_REPLICAS", value_name = "N", default_value_t = 0)]
    redis_replicas: u32,
    /// A PEM file with the CA of Redis's certificate, in place of the system's
    #[arg(long, env = "PICAS_REDIS_CA", value_name = "FILE")]
    redis_ca: Option<PathBuf>,
    /// What every Redis key and channel begins with, so that clusters can share a Redis
    #[arg(long, env = "PICAS_KEY_PREFIX", value_name = "TEXT", default_value = "picas")]
    key_prefix: String,
    /// How long the drain after SIGTERM may take
    #[arg(long, env = "PICAS_DRAIN_TIMEOUT", value_name = "TIME", default_value = "18s", value_parser = value::duration)]
    pub drain_timeout: Duration,
    /// text or json; by default text on a terminal, and json elsewhere
    #[arg(long, env = "PICAS_LOG_FORMAT", value_name = "FORMAT", value_parser = value::log_format)]
    pub log_format: Option<logs::Format>,
    /// error, warn, info, debug or trace, or a list such as info,picas_match=debug
    #[arg(long, env = "PICAS_LOG_LEVEL", value_name = "LEVEL", default_value = "info", value_parser = value::log_filter)]
    pub log_level: String,
}

/// What this process is to run.
pub struct Plan {
    pub process: ProcessFlags,
    pub redis: Option<redis::Settings>,
    /// Only `serve` has one.
    pub data_dir: Option<PathBuf>,
    pub tokens: Option<Tokens>,
    pub public: Option<PublicFlags>,
    pub lobby: Option<LobbyFlags>,
    pub matches: Option<MatchFlags>,
    pub has_presence: bool,
}

/// Reads the command line and the environment. An error is one line.
pub fn plan() -> Result<Plan, String> {
    let cli = Cli::try_parse().map_err(one_line)?;
    let (process, data_dir, public, lobby, matches, has_presence) = match cli
        .command
        .unwrap_or(Command::Serve(cli.serve))
    {
        Command::Serve(Serve { public, data_dir, lobby, matches, process }) => {
            (process, Some(data_dir), Some(public), Some(lobby), Some(matches), true)
        }
        Command::Lobby { public, lobby, process } => {
            (process, None, Some(public), Some(lobby), None, false)
        }
        Command::Presence { public, process } => (process, None, Some(public), None, None, true),
        Command::Match { matches, process } => (process, None, None, None, Some(matches), false),
    };
    let redis = process.redis_settings()?;
    if redis.is_none() && data_dir.is_none() {
        return Err(
            "this service needs --redis URL (or PICAS_REDIS); `picas serve` runs without one"
                .into(),
        );
    }
    let secret =
        std::env::var(TOKEN_SECRET).ok().filter(|secret| !secret.is_empty() && public.is_some());
    let tokens = secret
        .map(|secret| secret.parse())
        .transpose()
        .map_err(|cause| format!("{TOKEN_SECRET}: {cause}"))?;
    if tokens.is_none() && public.is_some() && data_dir.is_none() {
        return Err(format!(
            "set {TOKEN_SECRET}, the same for lobby and presence; make one with `openssl rand -hex 32`"
        ));
    }
    Ok(Plan { process, redis, data_dir, tokens, public, lobby, matches, has_presence })
}

impl ProcessFlags {
    fn redis_settings(&self) -> Result<Option<redis::Settings>, String> {
        let Some(url) = self.redis.as_deref().filter(|url| !url.is_empty()) else {
            return Ok(None);
        };
        Ok(Some(redis::Settings {
            address: url
                .parse()
                .map_err(|cause| format!("invalid value for '--redis': {cause}"))?,
            prefix: self.key_prefix.clone(),
            replicas: self.redis_replicas,
            ca_file: self.redis_ca.clone(),
        }))
    }
}

/// clap's error and its tip, without the usage that follows them.
fn one_line(error: clap::Error) -> String {
    if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) {
        error.exit();
    }
    let text = error.to_string();
    let is_ending =
        |line: &&str| line.starts_with("Usage:") || line.starts_with("For more information");
    let lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .take_while(|line| !is_ending(line));
    let cause = lines.collect::<Vec<_>>().join("; ");
    format!("{} (see --help)", cause.trim_start_matches("error: "))
}
