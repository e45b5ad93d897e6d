//! Turns the command line and the environment into a task: either services to run, or a tool.

use std::path::PathBuf;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches};
use picas_lobby::Access;
use picas_records::{Address, Webhook};
use picas_runtime::limit::Networks;
use picas_runtime::token::Tokens;
use picas_runtime::{BasePath, KeyList};
use picas_store::redis;

use crate::cli::{
    Cli, Command, LobbyFlags, MatchFlags, PresenceFlags, ProcessFlags, PublicFlags, Serve,
};
use crate::environment::{self, Warnings};
use crate::host_flags::WEBHOOK_SECRET;
use crate::record_flags::OPERATOR_KEY;
use crate::tools::Tool;

const TOKEN_SECRET: &str = "PICAS_TOKEN_SECRET";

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
    pub webhook: Option<Webhook>,
    pub public: Option<PublicFlags>,
    pub lobby: Option<LobbyFlags>,
    pub matches: Option<MatchFlags>,
    pub presence: Option<PresenceFlags>,
}

impl Plan {
    /// The name of this process in traces.
    pub fn service_name(&self) -> &'static str {
        match (&self.lobby, &self.presence, &self.matches) {
            (Some(_), None, None) => "picas-lobby",
            (None, Some(_), None) => "picas-presence",
            (None, None, Some(_)) => "picas-match",
            _ => "picas",
        }
    }

    pub fn base_path(&self) -> BasePath {
        self.public.as_ref().map(|flags| flags.base_path.clone()).unwrap_or_default()
    }

    /// The value of `--socket-url`, with the socket's usual path if it has none.
    pub fn socket_url(&self) -> Option<String> {
        let url = self.lobby.as_ref()?.socket_url.as_deref()?;
        let origin = url.trim_end_matches('/');
        let has_path = origin.matches('/').count() > 2;
        Some(if has_path { url.into() } else { format!("{origin}{}/ws/v1", self.base_path()) })
    }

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
pub fn task(warnings: &mut Warnings) -> Result<Task, String> {
    environment::warn_of_mistakes(
        &Cli::command(),
        &[TOKEN_SECRET, OPERATOR_KEY, WEBHOOK_SECRET],
        warnings,
    );
    let arguments = environment::arguments(warnings);
    let command = environment::apply(Cli::command(), arguments.get(1), warnings)?;
    let given = command.try_get_matches_from(arguments).map_err(one_line)?;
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
    let tokens =
        if public.is_some() { read_keys(TOKEN_SECRET, redis.is_some(), warnings)? } else { None };
    if tokens.is_none() && public.is_some() && data_dir.is_none() {
        return Err(format!(
            "set {TOKEN_SECRET}, the same for lobby and presence; make one with `openssl rand -hex 32`"
        ));
    }
    let guests = public.as_ref().is_none_or(|flags| !flags.no_guests);
    let (database, access) = match &lobby {
        Some(flags) => {
            let database = flags.database.address(data_dir.as_deref())?;
            let access = flags.access.access(
                guests,
                database.is_some(),
                read_keys(OPERATOR_KEY, false, warnings)?,
            )?;
            (database, access)
        }
        None => (None, Access { guests, ..Access::default() }),
    };
    let webhook = lobby
        .as_ref()
        .map_or(Ok(None), |flags| flags.host.webhook(database.is_some(), warnings))?;
    Ok(Task::Serve(Box::new(Plan {
        webhook,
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

/// Reads the keys of a variable. `is_shared` says whether nodes of other releases may need them too.
fn read_keys(
    variable: &str,
    is_shared: bool,
    warnings: &mut Warnings,
) -> Result<Option<Tokens>, String> {
    let Some(text) = environment::secret(variable, warnings)? else {
        // Going on without the keys would log every player out, or switch the operator's routes off.
        let file = format!("{variable}_FILE");
        return if environment::is_set(&file) {
            Err(format!("{file} names a file with no key"))
        } else {
            Ok(None)
        };
    };
    let list = KeyList::parse(&text);
    if list.has_wrapped_key() {
        warnings.insert(format!(
            "{variable}: several lines are taken for one key, because not each is a key of 32 bytes or more"
        ));
    }
    if is_shared && !list.suits_first_release(&text) {
        warnings.insert(format!(
            "{variable}: nodes of the first release take all its lines for one key, and would refuse \
             this node's tokens; while any still run, give them the first key after a comma too"
        ));
    }
    text.parse().map(Some).map_err(|cause| format!("{variable}: {cause}"))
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
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    let variable = flag.split(' ').next().and_then(environment::variable_for);
    let hint = variable.map(|variable| format!("{variable} is set; ")).unwrap_or_default();
    format!("{} ({hint}see --help)", cause.trim_start_matches("error: "))
}
