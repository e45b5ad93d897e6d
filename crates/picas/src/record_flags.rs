//! The flags that configure the database, the leaderboard, and the ways in which players may log in.

use std::path::Path;
use std::time::Duration;

use clap::Args;
use picas_lobby::{Access, NameFilter};
use picas_records::{Address, KeySource, Ladder, Platform};
use picas_runtime::token::Tokens;

use crate::{environment, value};

pub const OPERATOR_KEY: &str = "PICAS_OPERATOR_KEY";

/// The file in the data folder that `serve` uses when it is given no database.
const OWN_DATABASE: &str = "records.db";

// The `--database` flag, which the lobby and the tools share.
#[derive(Args)]
pub struct DatabaseFlag {
    /// postgres://user:password@host/name or sqlite://path, for accounts, ratings and history.
    /// Without it, serve keeps them in its data folder, and a lobby keeps none
    // This is parsed later and not by clap, whose error would quote the URL with its password.
    #[arg(long, env = "PICAS_DATABASE", value_name = "URL", hide_env_values = true)]
    database: Option<String>,
}

impl DatabaseFlag {
    pub fn address(&self, data_dir: Option<&Path>) -> Result<Option<Address>, String> {
        match self.database.as_deref().filter(|url| !url.is_empty()) {
            Some(url) => url
                .parse()
                .map(|address: Address| {
                    Some(address.with_source(environment::source_file("PICAS_DATABASE", url)))
                })
                .map_err(|cause| format!("invalid value for '--database': {cause}")),
            None => Ok(data_dir.map(|folder| Address::sqlite(&folder.join(OWN_DATABASE)))),
        }
    }
}

// The flags that say how players may log in, and which sites may embed the page.
#[derive(Args)]
pub struct AccessFlags {
    /// Take no registration or login by password
    #[arg(long, env = "PICAS_NO_PASSWORDS", value_parser = clap::builder::BoolishValueParser::new())]
    no_passwords: bool,
    /// The `iss` of the host platform's tokens
    #[arg(long, env = "PICAS_JWT_ISSUER", value_name = "TEXT", value_parser = value::claim)]
    jwt_issuer: Option<String>,
    /// The `aud` that those tokens must have
    #[arg(long, env = "PICAS_JWT_AUDIENCE", value_name = "TEXT", value_parser = value::claim)]
    jwt_audience: Option<String>,
    /// The platform's public keys, as a URL or a file
    #[arg(long, env = "PICAS_JWKS", value_name = "URL|FILE")]
    jwks: Option<KeySource>,
    /// The claim that holds a player's public name; by default nickname, preferred_username or name
    #[arg(long, env = "PICAS_JWT_NAME_CLAIM", value_name = "CLAIM", value_parser = value::claim)]
    jwt_name_claim: Option<String>,
    /// Origins that may show the page in a frame, comma-separated; none by default
    #[arg(long, env = "PICAS_FRAME_ANCESTORS", value_name = "ORIGIN", value_delimiter = ',')]
    #[arg(value_parser = value::origin)]
    frame_ancestors: Vec<String>,
    /// An origin whose pages may call the API; it may be repeated, or comma-separated
    #[arg(long, env = "PICAS_ALLOW_ORIGIN", value_name = "URL", value_delimiter = ',')]
    #[arg(value_parser = value::origin)]
    allow_origin: Vec<String>,
    /// Refuse names that hold a common insult in English or Spanish
    #[arg(long, env = "PICAS_NAME_FILTER", value_parser = clap::builder::BoolishValueParser::new())]
    name_filter: bool,
}

impl AccessFlags {
    fn platform(&self) -> Result<Option<Platform>, String> {
        let name_claim = self.jwt_name_claim.clone();
        match (self.jwt_issuer.clone(), self.jwt_audience.clone(), self.jwks.clone()) {
            (Some(issuer), Some(audience), Some(keys)) => {
                Platform::new(issuer, audience, keys, name_claim).map(Some)
            }
            (None, None, None) if name_claim.is_none() => Ok(None),
            (issuer, audience, keys) => {
                let flags = [
                    issuer.is_none().then_some("--jwt-issuer"),
                    audience.is_none().then_some("--jwt-audience"),
                    keys.is_none().then_some("--jwks"),
                ];
                let missing: Vec<_> = flags.into_iter().flatten().collect();
                Err(format!("logins from a host platform also need {}", missing.join(" and ")))
            }
        }
    }

    pub fn access(
        &self,
        guests: bool,
        has_database: bool,
        operator_keys: Option<Tokens>,
    ) -> Result<Access, String> {
        let platform = self.platform()?;
        if !has_database && (platform.is_some() || !guests) {
            return Err("--jwt-issuer and --no-guests need --database".into());
        }
        if !guests && self.no_passwords && platform.is_none() {
            return Err(
                "with --no-guests and --no-passwords nobody could come in: set --jwt-issuer".into(),
            );
        }
        let (passwords, frame_ancestors) = (!self.no_passwords, self.frame_ancestors.clone());
        Ok(Access {
            guests,
            passwords,
            platform,
            operator_keys,
            frame_ancestors,
            allowed_origins: self.allow_origin.clone(),
            name_filter: NameFilter { is_on: self.name_filter },
        })
    }
}

// The flags that say what a place on the leaderboard takes.
#[derive(Args)]
pub struct LadderFlags {
    /// A place on the leaderboard takes this many different rivals from quick play or public tournaments
    #[arg(long, env = "PICAS_LADDER_RIVALS", value_name = "N", default_value_t = Ladder::default().rivals)]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=i64::from(Ladder::MOST_RIVALS)))]
    ladder_rivals: u8,
    /// It takes a rating's deviation of at most this. A newcomer's is 350
    #[arg(long, env = "PICAS_LADDER_DEVIATION", value_name = "N", default_value_t = Ladder::default().max_deviation)]
    #[arg(value_parser = clap::value_parser!(u16).range(70..=350))]
    ladder_deviation: u16,
    /// It takes a rated match within this time
    #[arg(long, env = "PICAS_LADDER_IDLE", value_name = "TIME", default_value = "30d", value_parser = value::age)]
    ladder_idle: Duration,
}

impl LadderFlags {
    pub fn ladder(&self) -> Ladder {
        Ladder {
            rivals: self.ladder_rivals,
            max_deviation: self.ladder_deviation,
            max_idle: self.ladder_idle,
        }
    }
}
