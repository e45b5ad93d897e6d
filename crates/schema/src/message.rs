//! What the services say to each other, by receiver. Any of it may be lost, so each sender repeats
//! itself until it is answered. A receiver skips messages and fields that it doesn't know.
//! Names on the wire never change, so some differ from the names here.

use picas_protocol::{Done, Failure, Level, MatchId, OfferId, Player, PlayerId};
use picas_rules::{
    Action, Announcement, BySeat, Cause, Match, Millis, ROWS_IN_VIEW, Row, Seat, Terms, Timing,
    View,
};
use serde::{Deserialize, Serialize};

use crate::log::Seating;
use picas_cluster::record::is_default;
use picas_store::Head;

/// The least delay for which time is given back. Below it lies ordinary latency.
pub const NOTICEABLE: Millis = Millis(picas_cluster::ORDINARY_LATENCY.as_millis() as i64);

/// Numbers a request among those of one node.
pub type RequestId = u64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToMatch {
    pub id: MatchId,
    #[serde(rename = "mail")]
    pub payload: MatchMessage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MatchMessage {
    /// The match's players have been seated.
    Wake,
    #[serde(rename = "act")]
    PlayerCommand(PlayerCommand),
    Report(PresenceReport),
    #[serde(rename = "peek")]
    Query {
        request: RequestId,
        query: Query,
    },
}

/// A player's command, stamped by the presence node that took it in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlayerCommand {
    pub request: RequestId,
    pub player: PlayerId,
    pub action: Action,
    /// How long the presence node has been holding it.
    pub held: Millis,
    /// The player's clock when the command came in.
    pub reading: Option<ClockReading>,
    pub seen: Option<Head>,
}

/// A clock as its player has lived it: what was relayed to them, less the time since that was theirs to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockReading {
    #[serde(rename = "spell")]
    pub move_number: u64,
    pub left: Millis,
}

/// All that a presence node knows of a match. It is state, so the latest replaces any before it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PresenceReport {
    /// Comes back in [`Synced`]. Zero if the node has no part in the match and needs no answer.
    pub version: u64,
    /// The token of the probe that this answers.
    pub probe: Option<u64>,
    pub seen: Option<LastSeen>,
    pub seats: BySeat<SeatPresence>,
    /// The [`Synced::admitted`] from which each seat's reading counts. The first release does not say.
    #[serde(default, skip_serializing_if = "is_default")]
    pub admitted: Option<BySeat<Option<Millis>>>,
    pub spectators: bool,
    pub wants_views: bool,
    /// Why the node is sending its players elsewhere, if it is. After an outage its heartbeat may not
    /// say so yet.
    #[serde(default, skip_serializing_if = "is_default")]
    pub closing: Option<Cause>,
}

impl PresenceReport {
    /// The seat's reading, if it is of this turn and has counted since the match took the player in
    /// at `admitted`.
    pub fn reading(&self, seat: Seat, move_number: u64, admitted: Millis) -> Option<ClockReading> {
        let (SeatPresence::Here { reading, .. } | SeatPresence::Left { reading, .. }) =
            self.seats[seat]
        else {
            return None;
        };
        // An owner of the first release names no admission, which then counts as the match's start.
        let is_current = self.admitted.is_none_or(|all| all[seat].unwrap_or_default() == admitted);
        reading.filter(|reading| is_current && reading.move_number == move_number)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LastSeen {
    pub head: Head,
    /// The match's time now, by the presence node's count.
    pub now: Millis,
    /// How long ago the owner that told it was last heard.
    pub orphaned: Millis,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SeatPresence {
    #[default]
    Absent,
    /// Connected for this long, and not yet shown the match.
    Waiting(Millis),
    /// `blind` is how long a socket that they opened since has had nothing to see.
    Here { reading: Option<ClockReading>, blind: Millis },
    /// Their last socket here has closed, at this reading. There is a `cause` if we closed it.
    /// `blind` is how long they have had no socket here that showed the match.
    Left { reading: Option<ClockReading>, blind: Millis, cause: Option<Cause> },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Query {
    View,
    Rows { seat: Seat, from: u64 },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToPresence {
    /// Attach these players' sockets, send on any command that is pending, and report.
    Probe {
        id: MatchId,
        token: u64,
        players: BySeat<PlayerId>,
    },
    /// One more entry is stored.
    Update {
        id: MatchId,
        head: Head,
        now: Millis,
        /// How long after `now` it was sent, if storing it was slow.
        #[serde(default, skip_serializing_if = "is_default")]
        delay: Millis,
        news: Vec<Announcement>,
    },
    Synced(Box<Synced>),
    /// The sender no longer keeps you informed: report to the owner again.
    #[serde(rename = "dismissed")]
    Unsubscribed {
        id: MatchId,
    },
    /// The store has no such match.
    Unknown {
        id: MatchId,
    },
    #[serde(rename = "acted")]
    CommandResult {
        id: MatchId,
        request: RequestId,
        refusal: Option<Failure>,
    },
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
    },
    /// Check this player's sockets against their revision.
    Revised {
        player: PlayerId,
    },
    /// In place of `LobbyResult`, for an [`LobbyCommand::ShowArchived`] that found its match.
    #[serde(rename = "recalled")]
    ArchivedView {
        player: PlayerId,
        request: RequestId,
        view: Box<picas_protocol::View>,
    },
}

/// The answer to a [`PresenceReport`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Synced {
    pub id: MatchId,
    pub version: u64,
    pub head: Head,
    pub now: Millis,
    /// As in [`ToPresence::Update`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub delay: Millis,
    pub timing: Timing,
    pub seating: Seating,
    /// When the match took in each player at the receiver. If that changes, the receiver's count of
    /// their clock starts again from `timing`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub admitted: BySeat<Option<Millis>>,
    /// What each player's clock is owed if the receiver has not yet sent them their turn.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unseen: BySeat<Millis>,
    /// One for each kind of viewer at that node, if it asked or was behind.
    pub views: Vec<View>,
}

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
    #[serde(rename = "peeked")]
    QueryAnswer {
        request: RequestId,
        #[serde(rename = "sight")]
        result: Option<Box<QueryResult>>,
    },
    /// A result has joined the backlog.
    Settled,
}

/// What a player asks of the lobby.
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
    },
    Rematch {
        id: MatchId,
    },
    Decline {
        id: MatchId,
    },
    /// Show a match that the store has dropped.
    #[serde(rename = "recall")]
    ShowArchived {
        id: MatchId,
    },
}

impl LobbyCommand {
    /// What chooses the lobby. One lobby has all the seeks of a kind, and so knows their order.
    pub fn route(&self, player: PlayerId) -> String {
        match self {
            Self::Seek { terms } => queue_name(terms),
            _ => player.to_string(),
        }
    }
}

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
