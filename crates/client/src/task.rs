//! The background task of a [`Client`](crate::Client). It connects, sends commands, applies
//! incoming messages to the state, and reconnects when the socket is lost.

use std::pin::pin;
use std::time::Duration;

use picas_protocol::{Command, Done, ErrorCode, Failure, Message, Request, close};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::outbox::{Outbox, Reply};
use crate::{Error, Settings, Socket, State, Update, backoff};

/// The keep-alive ping. Commands get ids from 1 up, so the answer to id 0 is never mistaken for the
/// answer to a command.
const PING: Request = Request { id: Some(0), command: Command::Ping };

/// A request from a [`Client`](crate::Client) handle to its task.
pub(crate) enum Instruction {
    Call(Box<Command>, Reply),
    DropSocket(Duration),
}

/// Why the task stopped using a socket.
enum Disconnect {
    Lost(Error),
    /// A caller asked to drop the socket, and to reconnect after this pause.
    Dropped(Duration),
    /// Every `Client` handle has been dropped.
    Abandoned,
}

impl From<Error> for Disconnect {
    fn from(error: Error) -> Self {
        Self::Lost(error)
    }
}

/// The state of the client's background task, which outlives any one socket.
pub(crate) struct ClientTask {
    settings: Settings,
    state: watch::Sender<State>,
    instructions: mpsc::Receiver<Instruction>,
    outbox: Outbox,
    /// The ids of the matches that callers are watching. Each new socket must watch them again.
    watched: Vec<String>,
}

impl ClientTask {
    pub fn new(
        settings: Settings,
        instructions: mpsc::Receiver<Instruction>,
        state: watch::Sender<State>,
    ) -> Self {
        Self { settings, state, instructions, outbox: Outbox::default(), watched: Vec::new() }
    }

    pub async fn run(mut self) {
        // Both counters are reset by each `welcome`.
        let (mut failures, mut timeouts) = (0, 0);
        for index in (0..self.settings.socket_urls.len()).cycle() {
            let limit = backoff::connect_timeout(timeouts);
            // Boxed, so that the handshake's memory is not held for the client's whole life.
            let disconnect = match Box::pin(self.connect(index, limit)).await {
                Ok(socket) => {
                    (failures, timeouts) = (0, 0);
                    self.use_socket(socket).await
                }
                Err(Error::Silent) => {
                    timeouts += 1;
                    Disconnect::Lost(Error::Silent)
                }
                Err(error) => Disconnect::Lost(error),
            };
            self.state.send_if_modified(|state| std::mem::take(&mut state.connected));
            let pause = match disconnect {
                Disconnect::Abandoned | Disconnect::Lost(Error::Url) => return,
                Disconnect::Dropped(pause) => pause,
                Disconnect::Lost(Error::Refused(why)) if why.code == ErrorCode::Unauthorized => {
                    return self.state.send_modify(|state| state.refusal = Some(why));
                }
                Disconnect::Lost(error) => {
                    let pause = match error {
                        // Close code 1012 asks us to reconnect at once. Do so only if nothing has
                        // failed since the last `welcome`, so as not to flood a draining node.
                        _ if failures == 0 && error.close_code() == Some(close::RECONNECT) => {
                            Duration::ZERO
                        }
                        // An attempt that timed out has already waited, so use the shortest pause.
                        Error::Silent => backoff::pause(0),
                        _ => backoff::pause(failures),
                    };
                    self.notify(|| Update::Lost(error));
                    pause
                }
            };
            failures += 1;
            if !self.back_off(pause).await {
                return;
            }
        }
    }

    async fn connect(&mut self, index: usize, limit: Duration) -> Result<Socket, Error> {
        let Settings { socket_urls, token, from, .. } = &self.settings;
        let greeting = async {
            let mut socket = Socket::connect(&socket_urls[index], *from).await?;
            socket.hello(token).await.map(|welcome| (socket, welcome))
        };
        let (mut socket, welcome) = timeout(limit, greeting).await.map_err(|_| Error::Silent)??;
        if let Message::Welcome { token, r#match: live, .. } = &welcome {
            self.settings.token.clone_from(token);
            // The server does not report a match that ended while we were disconnected, so watch it
            // to get its final state.
            let state = self.state.borrow();
            let missed = state.unfinished().filter(|view| Some(view.id) != *live);
            let ids = missed.map(|view| view.id.to_string()).chain(self.watched.iter().cloned());
            self.outbox.restart(ids.map(|id| Command::Watch { r#match: id }));
        }
        self.handle_message(welcome, &mut socket);
        Ok(socket)
    }

    /// Sleeps for `pause` while still queueing callers' commands. Returns false if every `Client`
    /// handle has been dropped.
    async fn back_off(&mut self, pause: Duration) -> bool {
        let mut timer = pin!(sleep(pause));
        loop {
            tokio::select! {
                biased;
                instruction = self.instructions.recv() => match instruction {
                    Some(Instruction::Call(command, reply)) => {
                        self.outbox.push(*command, Some(reply));
                    }
                    Some(Instruction::DropSocket(_)) => {}
                    None => return false,
                },
                () = &mut timer => return true,
            }
        }
    }

    async fn use_socket(&mut self, mut socket: Socket) -> Disconnect {
        let Err(disconnect) = self.run_socket(&mut socket).await;
        if matches!(
            disconnect,
            Disconnect::Abandoned | Disconnect::Lost(Error::Closed(Some(_)) | Error::Drained)
        ) {
            let _ = Box::pin(timeout(self.settings.response_timeout, socket.close())).await;
        }
        disconnect
    }

    async fn run_socket(
        &mut self,
        socket: &mut Socket,
    ) -> Result<std::convert::Infallible, Disconnect> {
        let Settings { ping_after, response_timeout, .. } = self.settings;
        let mut pinged: Option<Instant> = None;
        // The timer is reset only when it fires or must fire earlier, not on every message, so a
        // busy socket causes no timer work.
        let mut timer = pin!(sleep_until(socket.last_heard() + ping_after));
        loop {
            while let Some(request) = self.outbox.take_due() {
                timeout(response_timeout, socket.send(request))
                    .await
                    .map_err(|_| Error::Silent)??;
            }
            if let Some(due) = self.outbox.next_due().filter(|due| *due < timer.deadline()) {
                timer.as_mut().reset(due);
            }
            tokio::select! {
                // Read pending messages before checking the timer. If this process was the slow
                // one, the socket must not be declared dead.
                biased;
                message = socket.receive() => self.handle_message(message?, socket),
                next = self.instructions.recv() => match next.ok_or(Disconnect::Abandoned)? {
                    Instruction::Call(command, reply) => self.outbox.push(*command, Some(reply)),
                    Instruction::DropSocket(pause) => return Err(Disconnect::Dropped(pause)),
                },
                () = &mut timer => {
                    let (now, heard) = (Instant::now(), socket.last_heard());
                    pinged = pinged.filter(|sent| *sent > heard);
                    if pinged.is_some_and(|sent| now >= sent + response_timeout) {
                        return Err(Error::Silent.into());
                    }
                    if pinged.is_none() && now >= heard + ping_after {
                        pinged = Some(now);
                        timeout(response_timeout, socket.send(&PING)).await.map_err(|_| Error::Silent)??;
                    }
                    timer.as_mut().reset(pinged.map_or(heard + ping_after, |sent| sent + response_timeout));
                }
            }
        }
    }

    fn handle_message(&mut self, message: Message, socket: &mut Socket) {
        match &message {
            Message::Ok { id, done } => self.complete(*id, Ok(*done)),
            Message::Error { id: Some(id), failure } => match failure.code {
                ErrorCode::Unavailable | ErrorCode::RateLimited => {
                    let wait = Duration::from_millis(failure.retry_after_ms.unwrap_or(0));
                    self.outbox.retry(*id, wait);
                }
                _ => self.complete(*id, Err(failure.clone())),
            },
            _ => self.state.send_modify(|state| state.handle_message(&message)),
        }
        if let Message::Match { view } = &message
            && view.result.is_some()
            && view.you.is_some()
            && !self.watched.iter().any(|id| id == view.id.as_str())
        {
            // This view may answer the `watch` that we sent for a match whose end we missed. Stop
            // watching it, because a socket may watch only a limited number of matches.
            self.outbox.push(Command::Unwatch { r#match: view.id.to_string() }, None);
        }
        let text = socket.take_text();
        self.notify(|| Update::Received(Box::new(message), socket.last_heard(), text));
    }

    fn complete(&mut self, id: i64, answer: Result<Done, Failure>) {
        let Some(pending) = self.outbox.complete(id) else { return };
        match (pending.request.command, &answer) {
            (Command::Ready { r#match: id, secret }, Ok(_)) => {
                self.state.send_modify(|state| state.store_secret(&id, &secret.0));
            }
            (Command::Watch { r#match: id }, Ok(_)) if pending.reply.is_some() => {
                self.watched.retain(|watched| *watched != id);
                self.watched.push(id);
            }
            (Command::Watch { r#match: id }, Err(why)) if why.code == ErrorCode::NoSuchMatch => {
                self.watched.retain(|watched| *watched != id);
                self.state.send_modify(|state| state.forget(&id, |_| true));
            }
            (Command::Unwatch { r#match: id }, Ok(_)) if pending.reply.is_some() => {
                self.watched.retain(|watched| *watched != id);
                self.state.send_modify(|state| state.forget(&id, |view| view.you.is_none()));
            }
            _ => {}
        }
        if let Some(reply) = pending.reply {
            // The caller may have stopped waiting.
            let _ = reply.send(answer);
        }
    }

    fn notify(&self, update: impl FnOnce() -> Update) {
        match self.settings.updates.as_ref().map(mpsc::Sender::try_reserve) {
            Some(Ok(room)) => room.send(update()),
            Some(Err(mpsc::error::TrySendError::Full(()))) => {
                self.state.send_modify(|state| state.updates_dropped += 1);
            }
            _ => {}
        }
    }
}
