use std::net::IpAddr;
use std::time::Duration;

use picas_protocol::{Command, Done, Message};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::Instant;

use crate::task::{ClientTask, Instruction};
use crate::{Error, State};

/// The capacity of the channel to the client's task. When it is full, callers wait.
const INSTRUCTION_CAPACITY: usize = 8;
/// The default for [`Settings::ping_after`]. The server pings an idle socket sooner than this, so
/// the client rarely needs to.
const PING_AFTER: Duration = Duration::from_secs(9);
/// The default for [`Settings::response_timeout`]. Added to `PING_AFTER`, it detects a dead connection well
/// within the default grace period.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(4);

/// Where a [`Client`] connects, as which player, and how quickly it gives up on a socket.
#[derive(Clone)]
pub struct Settings {
    /// The WebSocket URLs to use. The client starts with the first, and moves to the next for each
    /// new connection.
    pub socket_urls: Vec<String>,
    pub token: String,
    /// The local address to connect from. A load test may need several, because each address has a
    /// limited number of ports.
    pub from: Option<IpAddr>,
    /// How long a socket may be silent before the client pings it.
    pub ping_after: Duration,
    /// How long to wait for a write or the answer to a ping before reconnecting.
    pub response_timeout: Duration,
    /// An optional channel that receives every [`Update`]. If the channel is full, the update is
    /// dropped and counted in [`State::updates_dropped`].
    pub updates: Option<mpsc::Sender<Update>>,
}

impl Settings {
    pub fn new(socket_urls: impl IntoIterator<Item = String>, token: String) -> Self {
        Self {
            socket_urls: socket_urls.into_iter().collect(),
            token,
            from: None,
            ping_after: PING_AFTER,
            response_timeout: RESPONSE_TIMEOUT,
            updates: None,
        }
    }
}

/// A notification from a [`Client`]. It is sent after the [`State`] has been updated.
#[derive(Debug)]
pub enum Update {
    /// A message from the server, with its arrival time and its raw text. This includes errors that
    /// the client handles by retrying.
    Received(Box<Message>, Instant, String),
    /// A socket was lost, or an attempt to connect failed.
    Lost(Error),
}

/// A connection for one player that reconnects and resends commands automatically. Dropping the
/// last clone closes the socket.
///
/// The server has 3 s to accept a connection and send `welcome`. Each attempt that times out
/// doubles that limit, up to 12 s, and a `welcome` resets it.
#[derive(Clone, Debug)]
pub struct Client {
    instructions: mpsc::Sender<Instruction>,
    state: watch::Receiver<State>,
}

impl Client {
    /// Spawns the task that holds the socket, and returns at once.
    pub fn start(settings: Settings) -> Self {
        let (instructions, inbox) = mpsc::channel(INSTRUCTION_CAPACITY);
        let (publisher, state) = watch::channel(State::default());
        tokio::spawn(ClientTask::new(settings, inbox, publisher).run());
        Self { instructions, state }
    }

    /// Sends a command and returns its final answer. The command is sent again after a lost socket,
    /// and after the errors `unavailable` and `rate_limited`. There is no time-out; drop the future
    /// to stop the retries.
    pub async fn call(&self, command: Command) -> Result<Done, Error> {
        let (reply, answer) = oneshot::channel();
        let instruction = Instruction::Call(Box::new(command), reply);
        self.instructions.send(instruction).await.map_err(|_| self.stopped())?;
        Ok(answer.await.map_err(|_| self.stopped())??)
    }

    /// Drops the socket with no close frame, as a bad network would, and reconnects after `pause`.
    pub async fn drop_socket(&self, pause: Duration) -> Result<(), Error> {
        self.instructions.send(Instruction::DropSocket(pause)).await.map_err(|_| self.stopped())
    }

    /// Calls `look` with the current state, and returns its result.
    pub fn read<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&self.state.borrow())
    }

    /// Waits until `look` returns `Some` for the state. It is not called for every change, so it
    /// can miss a short-lived state.
    pub async fn until<T>(&self, mut look: impl FnMut(&State) -> Option<T>) -> Result<T, Error> {
        let mut state = self.state.clone();
        loop {
            if let Some(found) = look(&state.borrow_and_update()) {
                return Ok(found);
            }
            state.changed().await.map_err(|_| self.stopped())?;
        }
    }

    /// Explains why the client's task has stopped. While a handle exists, it stops only because the
    /// token was refused or a URL is unusable.
    fn stopped(&self) -> Error {
        self.read(|state| state.refusal.clone()).map_or(Error::Url, Error::Refused)
    }
}
