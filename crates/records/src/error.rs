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
    /// The operator must act, as when the password is wrong or the schema is from a later release.
    #[error("{0}")]
    Unusable(String),
}

impl Error {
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
        let is_permanent = match refusal.try_downcast_ref::<sqlx::sqlite::SqliteError>() {
            Some(_) => code.parse::<u32>().is_ok_and(|code| !BUSY.contains(&(code & 0xFF))),
            None => PERMANENT_CLASSES.iter().any(|class| code.starts_with(class)),
        };
        let cause = format!("the database says: {}", refusal.message());
        if is_permanent { Self::Unusable(cause) } else { Self::Unavailable(cause) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(failure) => failure,
            Error::Unavailable(_) | Error::Unusable(_) => {
                let message = "the database can't be reached now; it is safe to try again";
                Self::new(ErrorCode::Unavailable, message)
            }
        }
    }
}
