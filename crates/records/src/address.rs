//! Parses the database URL.

use std::fmt;
use std::fs::{DirBuilder, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use sqlx::ConnectOptions;
use sqlx::any::AnyConnectOptions;

use crate::Error;

/// The location of the database: a PostgreSQL server or a SQLite file. `Display` and `Debug` leave
/// out the credentials.
#[derive(Clone)]
pub struct Address {
    pub(crate) options: AnyConnectOptions,
    /// The path of the SQLite file, or `None` for PostgreSQL.
    file: Option<PathBuf>,
}

impl Address {
    pub fn sqlite(file: &Path) -> Self {
        let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let options: AnyConnectOptions =
            format!("sqlite:{path}").parse().expect("an encoded path makes a URL");
        Self { options: options.disable_statement_logging(), file: Some(file.into()) }
    }

    pub fn is_sqlite(&self) -> bool {
        self.file.is_some()
    }

    /// Creates the SQLite file with owner-only permissions if it does not exist. SQLite would
    /// create it readable by everyone, and it holds password hashes.
    pub(crate) fn create_file(&self) -> Result<(), Error> {
        // Do not open a file that exists. Closing it again would release all of this process's
        // POSIX locks on it, including SQLite's.
        let Some(file) = self.file.as_ref().filter(|file| !file.exists()) else { return Ok(()) };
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
                let options: AnyConnectOptions = url.trim().parse().map_err(
                    |_| "write postgres://user:password@host:port/name, and percent-encode the password",
                )?;
                Ok(Self { options: options.disable_statement_logging(), file: None })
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
        let url = &self.options.database_url;
        match &self.file {
            Some(file) => write!(out, "SQLite at {}", file.display()),
            None => {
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
