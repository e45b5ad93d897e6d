//! The messages that the services send each other over the bus, with one type for each receiver.
//!
//! The bus may lose any message, so a sender repeats a request until it is answered. A receiver
//! skips messages and fields that it doesn't know. Names on the wire never change, which is why
//! some `serde` names differ from the Rust names.

use picas_protocol::{
    Done, Failure, Level, MatchId, Message, OfferId, Phrase, Player, PlayerId, TournamentId,
};
use picas_rules::{
    Action, Announcement, BySeat, Cause, Match, Millis, ROWS_IN_VIEW, Row, Seat, Terms, Timing,
    View,
};
use serde::{Deserialize, Serialize};

use crate::log::Seating;
use crate::tournament::request::{TournamentAnswer, TournamentRequest};
use picas_cluster::record::is_default;
use picas_cluster::{Node, NodeId};
use picas_store::Head;

/// The threshold above which a delay is given back to a player. Shorter delays count as ordinary
/// network latency.
pub const NOTICEABLE: Millis = Millis(picas_cluster::ORDINARY_LATENCY.as_millis() as i64);

/// Identifies a request among those of the node that sent it, so that the answer can refer to it.
pub type RequestId = u64;

/// A message for the match node that owns the match `id`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToMatch {
    pub id: MatchId,
    #[serde(rename = "mail")]
    pub payload: MatchMessage,
}

/// What another node tells or asks the actor of one match.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MatchMessage {
    /// A lobby has seated the players. The owner starts the match's actor, which creates the log.
    Wake,
    #[serde(rename = "act")]
    PlayerCommand(PlayerCommand),
    Report(PresenceReport),
    /// The operator has renamed or deleted one of the players, whom views must now show like this.
    Renamed(Player),
    /// A lobby calls the match off. It repeats this until it finds that the match has ended.
    Cancel,
    /// A lobby reads the match in order to answer an HTTP request.
    #[serde(rename = "peek")]
    Query {
        request: RequestId,
        query: Query,
    },
}

/// A player's `ready`, `guess` or `resign`, with the timing noted by the presence node that
/// received it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlayerCommand {
    pub request: RequestId,
    pub player: PlayerId,
    pub action: Action,
    /// How long ago the presence node received the command. This grows each time that it is sent
    /// again.
    pub held: Millis,
    /// The player's clock when the command came in.
    pub reading: Option<ClockReading>,
    /// The last log entry that the presence node was told of. If the log lacks it, the store has
    /// lost history.
    pub seen: Option<Head>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<GuessOrigin>,
}

/// When a player's guess reached its presence node. It travels with the guess and then with the
/// update, so that the rival's node can time the whole path. The first release sends none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GuessOrigin {
    /// Microseconds since 1970, by that node's wall clock.
    pub at: u64,
    /// The W3C `traceparent` of the guess's span, if it is being traced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
}

/// The time left on a player's clock during one move, as measured by their presence node. The node
/// starts from the time that the match sent it, and counts down from when it sent the player their
/// turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockReading {
    #[serde(rename = "spell")]
    pub move_number: u64,
    pub left: Millis,
}

/// A presence node's statement of who is connected to a match through it, and what their clocks
/// show.
///
/// Each report holds the node's whole state for the match, so it replaces all earlier ones.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PresenceReport {
    /// The match echoes this in [`ReportReply`], to say which report it is answering. It is zero if the
    /// node has no socket for the match and needs no answer.
    pub version: u64,
    /// The token of the [`ToPresence::Probe`] that this report answers, if any.
    pub probe: Option<u64>,
    pub seen: Option<LastSeen>,
    pub seats: BySeat<SeatPresence>,
    /// For each seat, the last [`ReportReply::admitted`] that the node received, which says what
    /// connection its clock reading belongs to. Nodes of the first release leave it out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub admitted: Option<BySeat<Option<Millis>>>,
    /// Whether any spectator is watching the match through this node.
    pub spectators: bool,
    /// Whether the answer should include full views, because a socket is waiting for one.
    pub wants_views: bool,
    /// Why the node is closing its sockets, if it is. The report carries this because, just after
    /// an outage, the node's heartbeat may not show it yet.
    #[serde(default, skip_serializing_if = "is_default")]
    pub closing: Option<Cause>,
}

impl PresenceReport {
    /// Returns the seat's clock reading, unless it is stale. It must be for `move_number`, and
    /// belong to the connection that the match accepted at the instant `admitted`.
    pub fn reading(&self, seat: Seat, move_number: u64, admitted: Millis) -> Option<ClockReading> {
        let (SeatPresence::Here { reading, .. } | SeatPresence::Left { reading, .. }) =
            self.seats[seat]
        else {
            return None;
        };
        // A match node of the first release sends no admission time, so we use the start of the
        // match.
        let is_current = self.admitted.is_none_or(|all| all[seat].unwrap_or_default() == admitted);
        reading.filter(|reading| is_current && reading.move_number == move_number)
    }
}

/// The latest that a presence node has heard from a match. A new owner uses it to detect lost log
/// entries and to estimate the match's time.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LastSeen {
    pub head: Head,
    /// The match's time now, by the presence node's count.
    pub now: Millis,
    /// How long ago the presence node last heard from the match node that sent it `head`.
    #[serde(rename = "orphaned")]
    pub since_owner_heard: Millis,
}

/// The state of one player's connection at one presence node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SeatPresence {
    /// The player has no socket on this node.
    #[default]
    Absent,
    /// The player has been connected for this long, and has not been sent a view of the match yet.
    Waiting(Millis),
    /// The player is connected, and has been sent the match. If they have since opened another
    /// socket, `without_view` is how long that one has been waiting for its view.
    Here {
        reading: Option<ClockReading>,
        #[serde(rename = "blind")]
        without_view: Millis,
    },
    /// The player's last socket on this node has closed, and `reading` was their clock at that
    /// moment. `cause` is set if the server closed it. `without_view` is how long they have been without a
    /// socket here that showed the match.
    Left {
        reading: Option<ClockReading>,
        #[serde(rename = "blind")]
        without_view: Millis,
        cause: Option<Cause>,
    },
}

/// What a lobby asks to read of a match: a spectator's view, or a page of one seat's guesses.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Query {
    View,
    Rows { seat: Seat, from: u64 },
}

/// A message for a presence node, from a match node or a lobby.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToPresence {
    /// Asks the node to subscribe these players' sockets to the match, to forward any pending
    /// command, and then to send a [`PresenceReport`] that quotes `token`.
    Probe {
        id: MatchId,
        token: u64,
        players: BySeat<PlayerId>,
    },
    /// The match has stored a new log entry, `head`, which it decided at the match time `now`.
    Update {
        id: MatchId,
        head: Head,
        now: Millis,
        /// How long after `now` it was sent, if storing it was slow.
        #[serde(default, skip_serializing_if = "is_default")]
        delay: Millis,
        news: Vec<Announcement>,
        /// The origin of the player's guess that this entry holds, if it holds one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        origin: Option<GuessOrigin>,
    },
    #[serde(rename = "synced")]
    ReportReply(Box<ReportReply>),
    /// The match will send this node no more updates. To subscribe again, the node sends a new
    /// report to the current owner.
    #[serde(rename = "dismissed")]
    Unsubscribed {
        id: MatchId,
    },
    /// The store has no such match.
    Unknown {
        id: MatchId,
    },
    /// The answer to a [`PlayerCommand`]. With no `refusal`, it succeeded.
    #[serde(rename = "acted")]
    CommandResult {
        id: MatchId,
        request: RequestId,
        refusal: Option<Failure>,
    },
    /// The answer to a [`LobbyCommand`].
    #[serde(rename = "served")]
    LobbyResult {
        player: PlayerId,
        request: RequestId,
        answer: Result<Done, Failure>,
    },
    RematchOffered {
        player: PlayerId,
        id: MatchId,
    },
    RematchDeclined {
        player: PlayerId,
        id: MatchId,
        /// Whether the rival only took back their own request.
        #[serde(default, skip_serializing_if = "is_default")]
        withdrawn: bool,
    },
    /// A message for all of the player's sockets, which is not repeated if it is lost.
    Notify {
        player: PlayerId,
        message: Box<Message>,
    },
    /// The player's account or challenges have changed. The node must read them from the store, and
    /// bring the player's sockets up to date.
    Revised {
        player: PlayerId,
    },
    /// The answer to a [`LobbyCommand::ShowArchived`] that found its match. It is sent in place of
    /// `LobbyResult`.
    #[serde(rename = "recalled")]
    ArchivedView {
        player: PlayerId,
        request: RequestId,
        view: Box<picas_protocol::View>,
    },
}

/// A match's answer to a [`PresenceReport`]. It brings the presence node up to date with the match.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReportReply {
    pub id: MatchId,
    pub version: u64,
    pub head: Head,
    pub now: Millis,
    /// As in [`ToPresence::Update`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub delay: Millis,
    pub timing: Timing,
    pub seating: Seating,
    /// For each player, the match time at which the match accepted their connection through the
    /// receiving node. When it changes, that node restarts its count of their clock from `timing`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub admitted: BySeat<Option<Millis>>,
    /// The time to add back to each player's clock if the receiving node has not yet sent them
    /// their current turn.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unseen: BySeat<Millis>,
    /// One view for each kind of viewer (either seat, or spectators) on the receiving node. It is
    /// empty unless the node asked for views or had missed an entry.
    pub views: Vec<View>,
}

/// A message for a lobby.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToLobby {
    #[serde(rename = "errand")]
    LobbyCommand {
        request: RequestId,
        player: Player,
        #[serde(rename = "errand")]
        lobby_command: LobbyCommand,
    },
    /// The answer to a [`Query`]. `result` is `None` if there is no such match.
    #[serde(rename = "peeked")]
    QueryAnswer {
        request: RequestId,
        #[serde(rename = "sight")]
        result: Option<Box<QueryResult>>,
    },
    /// A match has added its result to the backlog of results that wait to be written to SQL.
    Settled,
    /// Another lobby asks this of the tournament's owner, for an HTTP request.
    TournamentRequest {
        request: RequestId,
        id: TournamentId,
        body: TournamentRequest,
    },
    TournamentAnswer {
        request: RequestId,
        answer: Result<Box<TournamentAnswer>, Failure>,
    },
    /// The tournament has been created, or one of its matches has stored a result for it.
    WakeTournament {
        id: TournamentId,
    },
}

/// A player's command that a presence node forwards to a lobby, because it concerns pairing and not
/// a live match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LobbyCommand {
    Offer {
        terms: Terms,
        private: bool,
    },
    Cancel {
        offer: OfferId,
    },
    Accept {
        offer: OfferId,
    },
    Seek {
        terms: Terms,
    },
    Unseek,
    Practice {
        terms: Terms,
        level: Level,
        #[serde(default, skip_serializing_if = "is_default")]
        keep_seek: bool,
    },
    Rematch {
        id: MatchId,
    },
    Decline {
        id: MatchId,
    },
    /// Fetches from the database an ended match whose log has expired from the store.
    #[serde(rename = "recall")]
    ShowArchived {
        id: MatchId,
    },
    Join {
        id: TournamentId,
    },
    Leave {
        id: TournamentId,
    },
    Challenge {
        to: PlayerId,
        terms: Terms,
    },
    DeclineChallenge {
        offer: OfferId,
    },
    Say {
        id: MatchId,
        phrase: Phrase,
    },
}

impl LobbyCommand {
    /// Whether it asks for a new match, and so is the first to be refused under overload.
    pub fn leads_to_match(&self) -> bool {
        match self {
            Self::Offer { .. }
            | Self::Accept { .. }
            | Self::Challenge { .. }
            | Self::Seek { .. }
            | Self::Practice { .. }
            | Self::Rematch { .. } => true,
            // A tournament stops pairing by itself under overload, and its players keep their places.
            Self::Join { .. }
            | Self::Leave { .. }
            | Self::Cancel { .. }
            | Self::Unseek
            | Self::Decline { .. }
            | Self::DeclineChallenge { .. }
            | Self::Say { .. }
            | Self::ShowArchived { .. } => false,
        }
    }

    /// The lobby that is to run this command. All seeks with the same terms go to one lobby, so that
    /// it can pair them in order of arrival.
    pub fn lobby(&self, node: &Node, player: PlayerId) -> Option<NodeId> {
        match *self {
            Self::Seek { terms } => node.lobby_for(&queue_name(&terms)),
            Self::Join { id } | Self::Leave { id } => crate::tournament::owner(node, id),
            _ => node.lobby_for(player.as_str()),
        }
    }
}

/// The name of the queue in which seeks with these terms wait.
pub fn queue_name(terms: &Terms) -> String {
    picas_cluster::record::encode(terms)
}

/// The answer to a [`Query`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QueryResult {
    View { seating: Box<Seating>, view: Box<View> },
    Rows { rows: Vec<Row>, next: Option<u64> },
}

impl QueryResult {
    pub fn rows(state: &Match, seat: Seat, from: u64) -> Self {
        let mut rows = state.rows(seat, from.try_into().unwrap_or(usize::MAX));
        let page = rows.by_ref().take(ROWS_IN_VIEW).collect();
        Self::Rows { rows: page, next: rows.next().map(|row| row.index) }
    }
}
