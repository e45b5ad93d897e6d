//! Parses the command line into a task: either services to run, or a tool.
//!
//! clap turns the doc comments on the flags and commands into the `--help` text. It would
//! do the same with those on the flag structs, so the structs have plain comments.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use ipnet::IpNet;
use picas_lobby::Access;
use picas_records::Address;
use picas_runtime::limit::Networks;
use picas_runtime::logs;
use picas_runtime::token::Tokens;
use picas_store::redis;

use crate::record_flags::{AccessFlags, DatabaseFlag};
use crate::store_flags::RedisFlags;
use crate::tools::Tool;
use crate::{secret, value};

const TOKEN_SECRET: &str = "PICAS_TOKEN_SECRET";

const TOKEN_HELP: &str = "\
Environment:
  PICAS_TOKEN_SECRET  Keys that sign players' tokens: 32 bytes or more each, comma-separated. The first
                      signs and all verify. Lobby and presence need the same ones; serve makes and
                      keeps its own if this is unset.
  PICAS_OPERATOR_KEY  Keys for the lobby's /api/v1/operator routes, of the same form. Without one,
                      those routes are off.
  PICAS_…_FILE        A file that holds a secret, in place of its variable: PICAS_TOKEN_SECRET_FILE,
                      PICAS_REDIS_FILE, and so on.";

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
        presence: PresenceFlags,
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
    #[command(flatten)]
    Tool(Tool),
}

#[derive(Args)]
struct Serve {
    #[command(flatten)]
    public: PublicFlags,
    /// The folder of the embedded store, and of the database and token key that serve makes
    #[arg(long, env = "PICAS_DATA_DIR", value_name = "DIR", default_value = "picas-data")]
    data_dir: PathBuf,
    #[command(flatten)]
    lobby: LobbyFlags,
    #[command(flatten)]
    presence: PresenceFlags,
    #[command(flatten)]
    matches: MatchFlags,
    #[command(flatten)]
    process: ProcessFlags,
}

// The flags of the services that have a public port: lobby and presence.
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
    /// Client addresses exempt from rate and per-client limits, for load tests, comma-separated
    #[arg(long, env = "PICAS_UNLIMITED_FROM", value_name = "CIDR", value_delimiter = ',')]
    #[arg(value_parser = value::network)]
    pub unlimited_from: Vec<IpNet>,
    /// Let only accounts play; give it to lobby and presence alike
    #[arg(long, env = "PICAS_NO_GUESTS", value_parser = clap::builder::BoolishValueParser::new())]
    pub no_guests: bool,
}

// The flags of the presence service, which holds players' WebSockets.
#[derive(Args)]
pub struct PresenceFlags {
    /// The most sockets that this node holds; the last tenth is kept for players in live matches
    #[arg(long, env = "PICAS_MAX_SOCKETS", value_name = "N", default_value = "20000")]
    pub max_sockets: NonZeroUsize,
}

// The flags of the lobby service, which serves the web client and the API.
#[derive(Args)]
pub struct LobbyFlags {
    /// How long a player of a new match may stay disconnected before they forfeit
    #[arg(long, env = "PICAS_GRACE", value_name = "TIME", default_value = "30s", value_parser = value::duration)]
    pub grace: Duration,
    /// The socket's public URL, for when no proxy puts it on the page's own origin
    #[arg(long, env = "PICAS_SOCKET_URL", value_name = "URL", value_parser = value::socket_url)]
    pub socket_url: Option<String>,
    #[command(flatten)]
    database: DatabaseFlag,
    #[command(flatten)]
    access: AccessFlags,
}

// The flags of the match service, which runs the matches.
#[derive(Args)]
pub struct MatchFlags {
    /// How long an ended match stays in the store, to be watched or played again
    #[arg(long, env = "PICAS_RETENTION", value_name = "TIME", default_value = "1h", value_parser = value::duration)]
    pub retention: Duration,
    /// With this many live matches the node is given no new ones; it still takes over a dead node's
    #[arg(long, env = "PICAS_MAX_MATCHES", value_name = "N", default_value = "25000")]
    pub max_matches: NonZeroUsize,
}

// The flags that every server process takes, whichever services it runs.
#[derive(Args)]
pub struct ProcessFlags {
    /// The port of /livez, /readyz and /metrics; keep it private
    #[arg(long, env = "PICAS_ADMIN_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:9464")]
    #[arg(value_parser = value::address)]
    pub admin_listen: SocketAddr,
    #[command(flatten)]
    redis: RedisFlags,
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

/// The validated configuration of a server process. Each service runs if its field (`lobby`,
/// `matches` or `presence`) is set.
pub struct Plan {
    pub process: ProcessFlags,
    pub redis: Option<redis::Settings>,
    /// The data folder. Only `picas serve` has one.
    pub data_dir: Option<PathBuf>,
    pub tokens: Option<Tokens>,
    pub database: Option<Address>,
    pub access: Access,
    pub public: Option<PublicFlags>,
    pub lobby: Option<LobbyFlags>,
    pub matches: Option<MatchFlags>,
    pub presence: Option<PresenceFlags>,
}

impl Plan {
    pub fn networks(&self) -> Networks {
        self.public.as_ref().map_or_else(Networks::default, |flags| Networks {
            trusted_proxies: flags.trusted_proxies.clone(),
            unlimited: flags.unlimited_from.clone(),
        })
    }
}

/// What the command line asks for: to run services until stopped, or to run one tool and exit.
pub enum Task {
    Serve(Box<Plan>),
    Tool(Box<Tool>),
}

/// Reads the command line and the environment. An error is a one-line message for the user.
pub fn task() -> Result<Task, String> {
    let given = secret::allow_files(Cli::command())?.try_get_matches().map_err(one_line)?;
    let cli = Cli::from_arg_matches(&given).map_err(one_line)?;
    let (process, data_dir, public, lobby, matches, presence) =
        match cli.command.unwrap_or(Command::Serve(cli.serve)) {
            Command::Tool(tool) => return Ok(Task::Tool(Box::new(tool))),
            Command::Serve(Serve { public, data_dir, lobby, presence, matches, process }) => {
                (process, Some(data_dir), Some(public), Some(lobby), Some(matches), Some(presence))
            }
            Command::Lobby { public, lobby, process } => {
                (process, None, Some(public), Some(lobby), None, None)
            }
            Command::Presence { public, presence, process } => {
                (process, None, Some(public), None, None, Some(presence))
            }
            Command::Match { matches, process } => (process, None, None, None, Some(matches), None),
        };
    let redis = process.redis.settings()?;
    if redis.is_none() && data_dir.is_none() {
        return Err(
            "this service needs --redis URL (or PICAS_REDIS); `picas serve` runs without one"
                .into(),
        );
    }
    let secret = if public.is_some() { secret::read(TOKEN_SECRET)? } else { None };
    let tokens = secret
        .map(|secret| secret.parse())
        .transpose()
        .map_err(|cause| format!("{TOKEN_SECRET}: {cause}"))?;
    if tokens.is_none() && public.is_some() && data_dir.is_none() {
        return Err(format!(
            "set {TOKEN_SECRET}, the same for lobby and presence; make one with `openssl rand -hex 32`"
        ));
    }
    let guests = public.as_ref().is_none_or(|flags| !flags.no_guests);
    let (database, access) = match &lobby {
        Some(flags) => {
            let database = flags.database.address(data_dir.as_deref())?;
            let access = flags.access.access(guests, database.is_some())?;
            (database, access)
        }
        None => (None, Access { guests, ..Access::default() }),
    };
    Ok(Task::Serve(Box::new(Plan {
        database,
        access,
        process,
        redis,
        data_dir,
        tokens,
        public,
        lobby,
        matches,
        presence,
    })))
}

/// Shortens a clap error to one line, keeping its message and tip but not the usage text. For
/// `--help` and `--version` it prints the output and exits.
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
