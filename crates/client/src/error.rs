use picas_protocol::http::Problem;
use picas_protocol::{ErrorCode, Failure, close};
use tokio_tungstenite::tungstenite;

/// Why a request, a command or a connection failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The server answered with an error.
    #[error(transparent)]
    Refused(#[from] Failure),
    /// The socket is closed, with the server's close code if it sent one.
    #[error("the socket was closed{}", .0.map(|code| format!(" with code {code}")).unwrap_or_default())]
    Closed(Option<u16>),
    /// The server closed the socket because its node is shutting down as planned.
    #[error("the socket was closed because its node is draining")]
    Drained,
    #[error("the server did not answer in time")]
    Silent,
    #[error("the server sent something that is not the Picas protocol: {0}")]
    Unreadable(String),
    #[error("a socket's URL looks like ws://host:port/ws/v1")]
    Url,
    #[error("the connection failed: {0}")]
    Io(#[from] std::io::Error),
    #[error("the WebSocket failed: {0}")]
    WebSocket(#[source] Box<tungstenite::Error>),
    #[error("the HTTP request failed: {0}")]
    Http(#[from] reqwest::Error),
}

impl Error {
    /// The server's code, if this is a refusal.
    pub fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Refused(failure) => Some(failure.code),
            _ => None,
        }
    }

    /// The close code, if the server closed the socket with one.
    pub fn close_code(&self) -> Option<u16> {
        match self {
            Self::Closed(code) => *code,
            Self::Drained => Some(close::RECONNECT),
            _ => None,
        }
    }
}

impl From<tungstenite::Error> for Error {
    fn from(error: tungstenite::Error) -> Self {
        let problem = match &error {
            tungstenite::Error::Http(refusal) => refusal.body().as_deref(),
            _ => None,
        };
        match problem.map(serde_json::from_slice::<Problem>) {
            Some(Ok(problem)) => Failure::new(problem.code, problem.detail).into(),
            _ => Self::WebSocket(Box::new(error)),
        }
    }
}
