use picas_protocol::{ErrorCode, Failure};

/// Why a database call failed. After `Unavailable`, a write may or may not have been applied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The request itself is invalid, as when a name is taken. The failure can be shown to the
    /// client.
    #[error(transparent)]
    Refused(#[from] Failure),
    /// The database is unreachable or busy. Trying again may work.
    #[error("{0}")]
    Unavailable(String),
    /// The database works, but would never accept this data. Nothing was written.
    #[error("{0}")]
    Rejected(String),
    /// The operator must act, as when the password is wrong or the schema is from a later release.
    #[error("{0}")]
    Unusable(String),
}

impl Error {
    /// Whether the cause is in what was to be stored, so that a call with other data would work.
    pub fn blames_data(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::Rejected(_))
    }

    pub(crate) fn refused(code: ErrorCode, message: impl ToString) -> Self {
        Self::Refused(Failure::new(code, message))
    }

    pub(crate) fn damaged(what: &str) -> Self {
        Self::Unusable(format!("the database holds {what} that can't be read"))
    }
}

/// The PostgreSQL error classes for which a retry will not help: invalid authorisation, a missing
/// database, a missing schema, and a syntax error or denied access.
const PERMANENT_CLASSES: [&str; 4] = ["28", "3D", "3F", "42"];

/// The PostgreSQL error classes that blame the data: an invalid value, a broken constraint, a value
/// that is too large, and a trigger's exception.
const DATA_CLASSES: [&str; 4] = ["22", "23", "54", "P0"];

/// The same for SQLite: `SQLITE_TOOBIG`, `SQLITE_CONSTRAINT` and `SQLITE_MISMATCH`.
const DATA_CODES: [u32; 3] = [18, 19, 20];

/// PostgreSQL's code for a character that the database's encoding lacks.
const UNTRANSLATABLE_CHARACTER: &str = "22P05";

/// `SQLITE_BUSY` and `SQLITE_LOCKED`, which mean that another connection holds a lock.
const BUSY: [u32; 2] = [5, 6];

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let Some(refusal) = error.as_database_error() else {
            return match error {
                sqlx::Error::Configuration(_) | sqlx::Error::Tls(_) => {
                    Self::Unusable(format!("can't use the database: {error}"))
                }
                _ => Self::Unavailable(format!("the database does not answer: {error}")),
            };
        };
        let code = refusal.code().unwrap_or_default();
        let cause = format!("the database says: {}", refusal.message());
        if refusal.try_downcast_ref::<sqlx::sqlite::SqliteError>().is_some() {
            return match code.parse::<u32>().map(|code| code & 0xFF) {
                Ok(code) if DATA_CODES.contains(&code) => Self::Rejected(cause),
                Ok(code) if !BUSY.contains(&code) => Self::Unusable(cause),
                _ => Self::Unavailable(cause),
            };
        }
        match code.get(..2).unwrap_or_default() {
            _ if code == UNTRANSLATABLE_CHARACTER => Self::refused(
                ErrorCode::InvalidName,
                "this server can't store one of these characters",
            ),
            class if DATA_CLASSES.contains(&class) => Self::Rejected(cause),
            class if PERMANENT_CLASSES.contains(&class) => Self::Unusable(cause),
            _ => Self::Unavailable(cause),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(failure) => failure,
            Error::Unavailable(_) | Error::Rejected(_) | Error::Unusable(_) => {
                let message = "the database can't be reached now; it is safe to try again";
                Self::new(ErrorCode::Unavailable, message)
            }
        }
    }
}
