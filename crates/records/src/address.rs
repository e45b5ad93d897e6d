//! Parses the database URL, and turns it into the settings of a connection.

use std::fmt;
use std::fs::{DirBuilder, OpenOptions};
use std::net::IpAddr;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use reqwest::Url;
use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::sqlite::SqliteConnectOptions;

use crate::Error;
use crate::connection::Connection;

/// The location of the database: a PostgreSQL server or a SQLite file. `Display` and `Debug` leave
/// out the credentials.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    location: Location,
    /// The file that the URL came from, if any.
    source: Option<PathBuf>,
}

#[derive(Clone, PartialEq, Eq)]
enum Location {
    Postgres(Url),
    Sqlite(PathBuf),
}

pub(crate) enum Options {
    Postgres(Box<PgConnectOptions>),
    Sqlite(Box<SqliteConnectOptions>),
}

impl Address {
    pub fn sqlite(file: &Path) -> Self {
        Self { location: Location::Sqlite(file.into()), source: None }
    }

    /// Names the file that the URL came from, so that a new password can be read from it later.
    pub fn with_source(self, source: Option<PathBuf>) -> Self {
        Self { source, ..self }
    }

    pub fn is_sqlite(&self) -> bool {
        matches!(self.location, Location::Sqlite(_))
    }

    /// Returns what the URL's file says now, or this address if it came from no file. An error says
    /// why the file can't be used.
    pub(crate) fn reread(&self) -> Result<Self, String> {
        let Some(source) = &self.source else { return Ok(self.clone()) };
        let text = std::fs::read_to_string(source).map_err(|cause| cause.to_string())?;
        let current: Self = text.trim_start_matches('\u{FEFF}').parse()?;
        if current.to_string() != self.to_string() {
            return Err("it names another database, which takes a restart".into());
        }
        Ok(current.with_source(self.source.clone()))
    }

    /// A pooler in transaction mode gives each transaction to any of its server connections. So no
    /// statement is kept prepared on PostgreSQL, and no parameter is set that a pooler may refuse.
    pub(crate) fn options(&self) -> Options {
        match &self.location {
            Location::Postgres(url) => {
                let options = PgConnectOptions::from_url(url).expect("the URL has been checked");
                let options = options.extra_float_digits(None).statement_cache_capacity(0);
                Options::Postgres(options.disable_statement_logging().into())
            }
            Location::Sqlite(file) => {
                let options = SqliteConnectOptions::new().filename(file);
                Options::Sqlite(options.disable_statement_logging().into())
            }
        }
    }

    /// Opens a connection outside the pool, which gives more informative errors than the pool does.
    pub(crate) async fn connect(&self) -> Result<Box<Connection>, Error> {
        Ok(match self.options() {
            Options::Postgres(options) => Box::new(options.connect().await?),
            Options::Sqlite(options) => Box::new(options.connect().await?),
        })
    }

    /// Whether connections cross a network without checking the server's certificate.
    pub(crate) fn is_unverified(&self) -> bool {
        let Options::Postgres(options) = self.options() else { return false };
        let host = options.get_host().trim_matches(['[', ']']);
        let is_local = options.get_socket().is_some()
            || host.starts_with('/')
            || host == "localhost"
            || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        !is_local && !matches!(options.get_ssl_mode(), PgSslMode::VerifyCa | PgSslMode::VerifyFull)
    }

    /// Creates the SQLite file with owner-only permissions if it does not exist. SQLite would
    /// create it readable by everyone, and it holds password hashes.
    pub(crate) fn create_file(&self) -> Result<(), Error> {
        // Do not open a file that exists. Closing it again would release all of this process's
        // POSIX locks on it, including SQLite's.
        let file = match &self.location {
            Location::Sqlite(file) if !file.exists() => file,
            _ => return Ok(()),
        };
        let folder =
            DirBuilder::new().recursive(true).mode(0o700).create(file.parent().unwrap_or(file));
        let made = folder
            .and_then(|()| OpenOptions::new().append(true).create(true).mode(0o600).open(file));
        made.map(drop).map_err(|cause| Error::Unusable(format!("can't create the file: {cause}")))
    }
}

impl FromStr for Address {
    /// The message never quotes the URL, which may hold a password.
    type Err = &'static str;

    fn from_str(url: &str) -> Result<Self, Self::Err> {
        match url.trim().split_once(':') {
            Some(("postgres" | "postgresql", rest)) if rest.starts_with("//") => {
                let url: Url = url.trim().parse().map_err(
                    |_| "write postgres://user:password@host:port/name, and percent-encode the password",
                )?;
                // sqlx logs each option that it doesn't know, which is wanted once, when connecting.
                let quiet = tracing::subscriber::NoSubscriber::new();
                tracing::subscriber::with_default(quiet, || PgConnectOptions::from_url(&url))
                    .map_err(
                        |_| "an option after the ?, such as sslmode, has a value that is not valid",
                    )?;
                Ok(Self { location: Location::Postgres(url), source: None })
            }
            Some(("sqlite", rest)) => {
                let rest = rest.strip_prefix("//").unwrap_or(rest);
                let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
                if matches!(path, "" | ":memory:") || !matches!(query, "" | "mode=rwc") {
                    return Err("write sqlite:// and then a file's path, with no options");
                }
                Ok(Self::sqlite(Path::new(&*percent_decode_str(path).decode_utf8_lossy())))
            }
            _ => Err("write postgres://user:password@host:port/name or sqlite://path"),
        }
    }
}

/// Describes the database without the user name and password.
impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Location::Sqlite(file) => write!(out, "SQLite at {}", file.display()),
            Location::Postgres(url) => {
                let (host, port) = (url.host_str().unwrap_or("localhost"), url.port());
                write!(out, "PostgreSQL at {host}:{}{}", port.unwrap_or(5432), url.path())
            }
        }
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_remote_server_without_a_verifying_mode_is_unverified() {
        for (url, expected) in [
            ("postgres://db/picas", true),
            ("postgres://db/picas?sslmode=require", true),
            ("postgres://db/picas?sslmode=verify-full", false),
            ("postgres://[::1]/picas", false),
            ("postgres:///picas?host=/run/postgresql", false),
            ("sqlite://picas.db", false),
        ] {
            assert_eq!(url.parse::<Address>().unwrap().is_unverified(), expected, "{url}");
        }
    }
}
