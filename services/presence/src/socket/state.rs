//! One socket.

use bytestring::ByteString;
use picas_protocol::{LoginId, MatchId, OfferId, Player, Request};
use picas_rules::Millis;
use picas_runtime::limit::{ClientAddress, TokenBucket};

/// Identifies a socket among those of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SocketId(pub(crate) u64);

/// Sends frames to one client. No method may block, or call back into the service.
pub trait SocketSink {
    fn send(&self, text: ByteString);

    /// Does the same as [`Self::send`], but the frame may wait for those of other sockets. A socket's
    /// own frames stay in order.
    fn send_later(&self, text: ByteString) {
        self.send(text);
    }

    /// Reads no more from the client until the frames that wait for other sockets have been sent. A
    /// flood is then read in a few large pieces, and other clients are served in between.
    fn read_later(&self) {}

    /// Sends a ping, which may wait like the frame of [`Self::send_later`].
    fn ping(&self);
    /// Ends the connection soon, even if the client isn't reading.
    fn close(&self, code: u16, reason: &'static str);
}

/// Where a command's answer goes: the socket that sent it, and the id that the client gave it.
#[derive(Clone, Copy)]
pub struct Caller {
    pub socket: SocketId,
    pub id: Option<i64>,
}

impl Caller {
    /// The caller of a command that the server makes for a player. Its answer is discarded.
    pub const NOBODY: Self = Self { socket: SocketId(u64::MAX), id: None };
}

/// What the node knows of one open socket. Its times are on the fair clock.
pub struct Socket {
    pub sink: Box<dyn SocketSink>,
    pub client: ClientAddress,
    /// How many more frames the client may send right now.
    pub frame_budget: TokenBucket,
    /// How many more essential frames it may send that don't count against its address.
    pub reserve: TokenBucket,
    /// The cost of the frames that have been refused for coming too fast.
    pub refused_frames: u32,
    pub stage: Stage,
    /// The epoch and login of the token in its `hello`, which show whether it has been revoked.
    pub epoch: u64,
    pub login: LoginId,
    /// When the socket opened or, once it has, when it sent its `hello`.
    pub since: Millis,
    /// When the last frame came.
    pub heard: Millis,
    pub pinged: Millis,
    /// The matches that it plays or watches.
    pub subscriptions: Vec<MatchId>,
    /// The last of its player's own matches whose end was sent to this socket.
    pub finished: Option<MatchId>,
    /// The match for which it was last told of a rematch request, so that it is told only once.
    pub rematch_told: Option<MatchId>,
    /// The open challenges that it has been told of.
    pub challenges_told: Box<[OfferId]>,
}

/// How far a socket has come in logging in.
pub enum Stage {
    BeforeHello,
    /// The player's state is being read from the store. Their commands wait here, `hello` first.
    Welcoming(Player, Vec<Request>),
    Welcomed(Player),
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
