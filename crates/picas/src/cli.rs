//! The commands and the flags of the services.
//!
//! clap turns the doc comments on the flags and commands into the `--help` text. It would
//! do the same with those on the flag structs, so the structs have plain comments.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use ipnet::IpNet;
use picas_runtime::{BasePath, logs};

use crate::host_flags::HostFlags;
use crate::record_flags::{AccessFlags, DatabaseFlag, LadderFlags};
use crate::store_flags::RedisFlags;
use crate::tools::Tool;
use crate::value;

/// The commit that this binary was built from, or `unknown`.
pub const COMMIT: &str = env!("BUILD_COMMIT");

const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (", env!("BUILD_COMMIT"), ")");

const TOKEN_HELP: &str = "\
Environment:
  PICAS_TOKEN_SECRET  Keys that sign players' tokens: 32 bytes or more each, with commas or line
                      breaks between them. The first signs and all verify. Lobby and presence need
                      the same ones; serve makes and keeps its own if this is unset.
  PICAS_OPERATOR_KEY  Keys for the lobby's /api/v1/operator routes, of the same form. Without one,
                      those routes are off.
  PICAS_WEBHOOK_SECRET
                      Secrets that sign webhooks, as whsec_ and base64. Each of them signs.
  PICAS_…_FILE        A file that holds a secret, in place of its variable: PICAS_TOKEN_SECRET_FILE,
                      PICAS_REDIS_FILE, and so on.";

/// A server for a two-player code-breaking duel. With no command, it runs `serve`.
#[derive(Parser)]
#[command(name = "picas", version = VERSION, args_conflicts_with_subcommands = true, after_help = TOKEN_HELP)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub serve: Serve,
}

#[derive(Subcommand)]
pub enum Command {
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
pub struct Serve {
    #[command(flatten)]
    pub public: PublicFlags,
    /// The folder of the embedded store, and of the database and token key that serve makes
    #[arg(long, env = "PICAS_DATA_DIR", value_name = "DIR", default_value = "picas-data")]
    pub data_dir: PathBuf,
    #[command(flatten)]
    pub lobby: LobbyFlags,
    #[command(flatten)]
    pub presence: PresenceFlags,
    #[command(flatten)]
    pub matches: MatchFlags,
    #[command(flatten)]
    pub process: ProcessFlags,
}

// The flags of the services that have a public port: lobby and presence.
#[derive(Args)]
pub struct PublicFlags {
    /// The public port; port 0 takes any that is free
    #[arg(long, env = "PICAS_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8080")]
    #[arg(value_parser = value::address)]
    pub listen: SocketAddr,
    /// The prefix of the page, the API and the socket, such as /games/picas; a proxy passes it on
    #[arg(long, env = "PICAS_BASE_PATH", value_name = "PATH", default_value = "/")]
    pub base_path: BasePath,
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
    /// How long a busy node collects moves before it passes them on. It saves CPU, and delays each move
    #[arg(long, env = "PICAS_LINGER", value_name = "TIME", default_value = "0ms", value_parser = value::linger)]
    pub linger: Duration,
}

// The flags of the lobby service, which serves the web client and the API.
#[derive(Args)]
pub struct LobbyFlags {
    /// How long a player of a new match may stay disconnected before they forfeit
    #[arg(long, env = "PICAS_GRACE", value_name = "TIME", default_value = "30s", value_parser = value::short_duration)]
    pub grace: Duration,
    /// Delete the moves of matches from the database once they are this old. Results and ratings stay.
    /// By default nothing is deleted
    #[arg(long, env = "PICAS_PRUNE_LOGS_AFTER", value_name = "TIME", value_parser = value::age)]
    pub prune_logs_after: Option<Duration>,
    /// The socket's public URL, for when no proxy puts it on the page's own origin
    #[arg(long, env = "PICAS_SOCKET_URL", value_name = "URL", value_parser = value::socket_url)]
    pub socket_url: Option<String>,
    #[command(flatten)]
    pub database: DatabaseFlag,
    #[command(flatten)]
    pub access: AccessFlags,
    #[command(flatten)]
    pub ladder: LadderFlags,
    #[command(flatten)]
    pub host: HostFlags,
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
    pub redis: RedisFlags,
    /// How long the drain after SIGTERM may take
    #[arg(long, env = "PICAS_DRAIN_TIMEOUT", value_name = "TIME", default_value = "18s", value_parser = value::short_duration)]
    pub drain_timeout: Duration,
    /// text or json; by default text on a terminal, and json elsewhere
    #[arg(long, env = "PICAS_LOG_FORMAT", value_name = "FORMAT", value_parser = value::log_format)]
    pub log_format: Option<logs::Format>,
    /// error, warn, info, debug or trace, or a list such as info,picas_match=debug
    #[arg(long, env = "PICAS_LOG_LEVEL", value_name = "LEVEL", default_value = "info", value_parser = value::log_filter)]
    pub log_level: String,
    /// The OpenTelemetry collector to which traces are sent, over OTLP/HTTP; none by default
    #[arg(long, env = "PICAS_OTLP_ENDPOINT", value_name = "URL", value_parser = value::otlp_endpoint)]
    pub otlp_endpoint: Option<String>,
    /// The share of guesses that a presence node traces, from 0 to 1
    #[arg(long, env = "PICAS_TRACE_RATIO", value_name = "RATIO", default_value = "0.01", value_parser = value::ratio)]
    pub trace_ratio: f64,
}
