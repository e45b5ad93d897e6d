//! A socket's life, whatever carries it.

use bytestring::ByteString;
use picas_protocol::{Done, Failure, MatchId, Message, Player, Request, close};
use picas_rules::{Cause, Millis};
use picas_runtime::limit::{Allowance, ClientAddress};
use rustc_hash::FxHashMap;

use super::Hub;
use crate::metrics;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SocketId(u64);

/// The way out to one client. No method waits, or calls back into the service.
pub trait SocketSink {
    fn send(&self, text: ByteString);
    fn ping(&self);
    /// Ends the connection soon, even if the client isn't reading.
    fn close(&self, code: u16, reason: &'static str);
}

/// Who gets a command's answer.
#[derive(Clone, Copy)]
pub struct Caller {
    pub socket: SocketId,
    pub id: Option<i64>,
}

impl Caller {
    /// For what is done on a player's behalf, and answered to no socket.
    pub const NOBODY: Self = Self { socket: SocketId(u64::MAX), id: None };
}

pub struct Socket {
    pub sink: Box<dyn SocketSink>,
    pub client: ClientAddress,
    pub allowance: Allowance,
    /// Frames that were refused for coming too fast.
    pub strikes: u8,
    pub stage: Stage,
    /// That of the token in its `hello`.
    pub epoch: u64,
    /// When the stage began, when a frame last came, and when we last pinged, on the fair clock.
    pub since: Millis,
    pub heard: Millis,
    pub pinged: Millis,
    pub subscriptions: Vec<MatchId>,
    /// The last match of its player's whose end it was sent.
    pub finished: Option<MatchId>,
    pub rematch_told: Option<MatchId>,
}

pub enum Stage {
    BeforeHello,
    /// The store is being asked where the player stands. Their commands wait, `hello` first.
    Welcoming(Player, Vec<Request>),
    Welcomed(Player),
}

/// Why the server closes a socket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CloseReason {
    NoHello,
    Unauthorized,
    Silent,
    TooBig,
    Malformed,
    NotReading,
    Flooding,
    Full,
    Draining,
    CutOff,
    Degraded,
}

impl CloseReason {
    /// The close code and reason, the metric's label, and the fault if it is ours.
    fn facts(self) -> (u16, &'static str, &'static str, Option<Cause>) {
        match self {
            Self::NoHello => (close::POLICY, "no hello within 10 s", "no_hello", None),
            Self::Unauthorized => (close::POLICY, "no valid hello", "unauthorized", None),
            Self::Silent => (close::POLICY, "no answer to pings", "silent", None),
            Self::TooBig => (close::TOO_BIG, "a message has at most 4096 bytes", "too_big", None),
            Self::Malformed => (close::PROTOCOL, "a malformed frame", "malformed", None),
            Self::NotReading => (close::POLICY, "too far behind in reading", "not_reading", None),
            Self::Flooding => (close::POLICY, "too many frames", "flooding", None),
            Self::Full => (close::FULL, "this node is full", "full", None),
            Self::Draining => {
                (close::RECONNECT, "this node is draining", "draining", Some(Cause::Drain))
            }
            Self::CutOff => {
                (close::RECONNECT, "this node is cut off", "cut_off", Some(Cause::Reconnect))
            }
            Self::Degraded => {
                (close::RECONNECT, "this node is too slow", "degraded", Some(Cause::Reconnect))
            }
        }
    }
}

#[derive(Default)]
pub struct Sockets(pub FxHashMap<SocketId, Socket>);

impl Sockets {
    pub fn send_text(&self, id: SocketId, text: &ByteString) {
        if let Some(socket) = self.0.get(&id) {
            socket.sink.send(text.clone());
        }
    }

    pub fn send(&self, id: SocketId, message: &Message) {
        self.send_text(id, &encode(message));
    }

    pub fn answer(&self, Caller { socket, id }: Caller, answer: Result<Done, Failure>) {
        metrics::ANSWERED.inc();
        match (answer, id) {
            (Ok(done), Some(id)) => self.send(socket, &Message::Ok { id, done }),
            (Ok(_), None) => {}
            (Err(failure), id) => {
                metrics::REFUSALS.with_label_values(&[failure.code.name()]).inc();
                self.send(socket, &Message::Error { id, failure });
            }
        }
    }
}

impl Socket {
    pub fn player(&self) -> Option<&Player> {
        match &self.stage {
            Stage::BeforeHello => None,
            Stage::Welcoming(player, _) | Stage::Welcomed(player) => Some(player),
        }
    }

    pub fn is_welcomed(&self) -> bool {
        matches!(self.stage, Stage::Welcomed(_))
    }
}

pub fn encode(message: &Message) -> ByteString {
    serde_json::to_string(message).expect("a message is plain data").into()
}

impl Hub {
    pub fn open(&mut self, sink: Box<dyn SocketSink>, client: ClientAddress) -> SocketId {
        let (id, now) = (SocketId(self.next_number()), self.fair_now());
        let socket = Socket {
            sink,
            client,
            allowance: Allowance::default(),
            strikes: 0,
            stage: Stage::BeforeHello,
            epoch: 0,
            since: now,
            heard: now,
            pinged: now,
            subscriptions: Vec::new(),
            finished: None,
            rematch_told: None,
        };
        self.limits.count_in(client);
        self.sockets.0.insert(id, socket);
        id
    }

    pub fn close_socket(&mut self, id: SocketId, why: CloseReason) {
        let Some(socket) = self.sockets.0.get(&id) else { return };
        let (code, reason, label, cause) = why.facts();
        socket.sink.close(code, reason);
        metrics::CLOSED.with_label_values(&[label]).inc();
        let player = socket.player().map(|player| player.id.as_str());
        tracing::debug!(player, node = %self.node.id(), reason = label, "socket closed");
        self.forget(id, cause);
    }

    /// A client that left while we did not answer has gone down with this node.
    pub fn closed(&mut self, id: SocketId) {
        let cause = self.has_just_woken().then_some(Cause::Reconnect);
        self.forget(id, cause);
    }

    /// There is a `cause` if the socket's end is our fault.
    fn forget(&mut self, id: SocketId, cause: Option<Cause>) {
        let Some(socket) = self.sockets.0.remove(&id) else { return };
        self.limits.count_out(socket.client);
        for &followed in &socket.subscriptions {
            self.detach(id, followed, cause);
        }
        if let Some(player) = socket.player() {
            self.remove_socket(player.id, id);
        }
    }
}
