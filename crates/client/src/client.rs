use std::net::IpAddr;
use std::time::Duration;

use picas_protocol::{Command, Done, Message};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::Instant;

use crate::link::{Instruction, Link};
use crate::{Error, State};

/// Callers beyond this many wait their turn.
const ORDERS_QUEUED: usize = 8;
/// Idle sockets usually hear the server's own ping before this, and so send none.
const PING_AFTER: Duration = Duration::from_secs(9);
/// With `PING_AFTER`, well inside the default grace period.
const PATIENCE: Duration = Duration::from_secs(4);

#[derive(Clone)]
pub struct Settings {
    /// Tried in turn, from the first: each new socket goes to the next.
    pub socket_urls: Vec<String>,
    pub token: String,
    /// The local address to connect from. One address has only so many ports.
    pub from: Option<IpAddr>,
    /// How long a socket may be silent before the client pings it.
    pub ping_after: Duration,
    /// How long to wait for a write or the answer to a ping before reconnecting.
    pub patience: Duration,
    /// Gets all that happens. If it is full, the update is dropped and counted in the [`State`].
    pub updates: Option<mpsc::Sender<Update>>,
}

impl Settings {
    pub fn new(socket_urls: impl IntoIterator<Item = String>, token: String) -> Self {
        Self {
            socket_urls: socket_urls.into_iter().collect(),
            token,
            from: None,
            ping_after: PING_AFTER,
            patience: PATIENCE,
            updates: None,
        }
    }
}

/// Something that happened, sent once the [`State`] shows it.
#[derive(Debug)]
pub enum Update {
    /// Any message, when it arrived, and its text. That includes errors after which the client tries again.
    Heard(Box<Message>, Instant, String),
    /// A socket was lost, or an attempt to connect failed.
    Lost(Error),
}

/// A player who stays connected. Dropping the last clone closes the socket.
///
/// A node has 3 s to accept a connection and say `welcome`. Each try that runs out of time doubles
/// that for the next, up to 12 s, until one is welcomed.
#[derive(Clone, Debug)]
pub struct Client {
    orders: mpsc::Sender<Instruction>,
    state: watch::Receiver<State>,
}

impl Client {
    /// Spawns the task that holds the socket, and returns at once.
    pub fn start(settings: Settings) -> Self {
        let (orders, inbox) = mpsc::channel(ORDERS_QUEUED);
        let (publisher, state) = watch::channel(State::default());
        tokio::spawn(Link::new(settings, inbox, publisher).run());
        Self { orders, state }
    }

    /// Sends a command until it has a final answer, through lost sockets, `unavailable` and
    /// `rate_limited`. It has no time-out: drop the future to stop the resending.
    pub async fn call(&self, command: Command) -> Result<Done, Error> {
        let (reply, answer) = oneshot::channel();
        let order = Instruction::Call(Box::new(command), reply);
        self.orders.send(order).await.map_err(|_| self.stopped())?;
        Ok(answer.await.map_err(|_| self.stopped())??)
    }

    /// Drops the socket with no close frame, as a bad network would, and reconnects after `pause`.
    pub async fn drop_socket(&self, pause: Duration) -> Result<(), Error> {
        self.orders.send(Instruction::DropSocket(pause)).await.map_err(|_| self.stopped())
    }

    /// Looks at the state as it is now.
    pub fn read<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&self.state.borrow())
    }

    /// Waits until `look` finds something in the state. It may miss a state that soon passes.
    pub async fn until<T>(&self, mut look: impl FnMut(&State) -> Option<T>) -> Result<T, Error> {
        let mut state = self.state.clone();
        loop {
            if let Some(found) = look(&state.borrow_and_update()) {
                return Ok(found);
            }
            state.changed().await.map_err(|_| self.stopped())?;
        }
    }

    /// The task stops for one of two reasons: a refused token, or no usable URL.
    fn stopped(&self) -> Error {
        self.read(|state| state.refusal.clone()).map_or(Error::Url, Error::Refused)
    }
}
