//! The lobby's one error type.

use picas_protocol::{ErrorCode, Failure};
use picas_runtime::http::HttpError;
use picas_store::StoreError;

/// How many times [`retry_on_conflict`] tries before it leaves the retry to the client.
const MAX_ATTEMPTS: usize = 16;

/// Why a command or a request did not succeed.
#[derive(Debug)]
pub enum LobbyError {
    /// The client is told why it was refused.
    Refused(Failure),
    /// A record changed between our reading and our writing it, so nothing was written.
    Conflict,
    /// The store did not answer, so a write may or may not have happened. It is safe to try again.
    Unavailable,
}

impl LobbyError {
    pub fn refused(code: ErrorCode, message: impl ToString) -> Self {
        Self::Refused(Failure::new(code, message))
    }

    pub fn has_code(&self, code: ErrorCode) -> bool {
        matches!(self, Self::Refused(failure) if failure.code == code)
    }
}

impl From<Failure> for LobbyError {
    fn from(failure: Failure) -> Self {
        Self::Refused(failure)
    }
}

impl From<StoreError> for LobbyError {
    fn from(_: StoreError) -> Self {
        Self::Unavailable
    }
}

impl From<picas_records::Error> for LobbyError {
    fn from(error: picas_records::Error) -> Self {
        if let picas_records::Error::Unusable(cause) | picas_records::Error::Rejected(cause) =
            &error
        {
            tracing::error!(%cause, "the database refused a call");
        }
        Self::Refused(error.into())
    }
}

impl From<LobbyError> for HttpError {
    fn from(error: LobbyError) -> Self {
        match error {
            LobbyError::Refused(failure) => failure.into(),
            LobbyError::Conflict | LobbyError::Unavailable => Failure::unavailable().into(),
        }
    }
}

/// Runs a read followed by a guarded write, and starts again while it ends in a conflict.
pub async fn retry_on_conflict<T>(
    attempt: impl AsyncFn() -> Result<T, LobbyError>,
) -> Result<T, LobbyError> {
    for _ in 1..MAX_ATTEMPTS {
        match attempt().await {
            Err(LobbyError::Conflict) => {}
            outcome => return outcome,
        }
    }
    attempt().await
}
