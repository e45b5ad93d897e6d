//! The WebSocket messages that the server sends to a client.

use picas_rules::{Announcement, Millis, PublicEvent};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Failure, MatchId, MatchResult, Offer, OfferId, Phase, Phrase, Player, Row, Terms, View,
};

/// WebSocket close codes.
pub mod close {
    /// A frame broke the WebSocket protocol.
    pub const PROTOCOL: u16 = 1002;
    /// The client sent no valid `hello`, sent too much, or stopped reading or answering pings.
    pub const POLICY: u16 = 1008;
    pub const TOO_BIG: u16 = 1009;
    /// This node is shutting down or can't serve the client, which should reconnect at once.
    pub const RECONNECT: u16 = 1012;
    /// The reason that comes with [`RECONNECT`] when the node's shutdown is planned.
    pub const DRAINING: &str = "this node is draining";
    /// This node is full: reconnect after a pause.
    pub const FULL: u16 = 1013;
}

/// One text frame from the server. Ignore types and fields that you don't know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Message {
    /// The command was carried out, and is stored.
    Ok {
        id: i64,
        #[serde(flatten)]
        done: Done,
    },
    Error {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<i64>,
        #[serde(flatten)]
        failure: Failure,
    },
    Welcome {
        player: Player,
        /// Your live match. Its view follows.
        r#match: Option<MatchId>,
        /// The match that ended last, if in the past hour.
        last_match: Option<MatchId>,
        /// Your open offers.
        offers: Vec<Offer>,
        /// The terms of your open seek.
        #[serde(default)]
        seek: Option<Terms>,
        /// A fresh token, to keep in place of the old one.
        token: String,
    },
    /// A full view of a match. It replaces any state that you hold for that match.
    Match {
        view: Box<View>,
    },
    RematchOffered {
        r#match: MatchId,
    },
    RematchDeclined {
        r#match: MatchId,
        /// True if the rival only took back their own request. Otherwise it is left out.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        withdrawn: bool,
    },
    /// A player has challenged you. Each open challenge is also sent after a `welcome`.
    Challenged {
        offer: Offer,
    },
    /// A challenge to you is no longer open, or one of yours was declined or has expired.
    ChallengeClosed {
        offer: OfferId,
        /// True if it was yours, and was declined. Otherwise it is left out.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        declined: bool,
    },
    /// Your rival, who has this seat, has sent a phrase.
    Said {
        r#match: MatchId,
        seat: u8,
        phrase: Phrase,
    },
    Readied {
        #[serde(flatten)]
        at: MatchStatus,
        seat: u8,
    },
    Guessed {
        #[serde(flatten)]
        at: MatchStatus,
        seat: u8,
        #[serde(flatten)]
        row: Row,
    },
    Away {
        #[serde(flatten)]
        at: MatchStatus,
        seat: u8,
        grace_left_ms: u64,
    },
    Back {
        #[serde(flatten)]
        at: MatchStatus,
        seat: u8,
    },
    /// Time was given back after a fault of the server's.
    Clocks {
        #[serde(flatten)]
        at: MatchStatus,
        seat: u8,
        credit_ms: u64,
        /// `stall`, `reconnect`, `drain`, `takeover` or `outage`. Later releases may add causes.
        cause: String,
    },
    Ended {
        #[serde(flatten)]
        at: MatchStatus,
        result: MatchResult,
        /// By seat; null if never chosen.
        secrets: [Option<String>; 2],
    },
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// The ids that an `ok` reply returns, for the commands that create something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Done {
    /// The new offer, in reply to `offer` and `challenge`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offer: Option<OfferId>,
    /// The new match, in reply to `accept` and `practice`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub r#match: Option<MatchId>,
    /// True in reply to `practice` if your seek is still open. Otherwise it is left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub kept_seek: bool,
}

/// The state of a match just after an event. Every event carries these fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Moment")]
pub struct MatchStatus {
    pub r#match: MatchId,
    pub seq: u64,
    pub phase: Phase,
    pub turn: Option<u8>,
    pub clocks_ms: [u64; 2],
    pub running: [bool; 2],
    /// Milliseconds until each seat forfeits; null for a player who is connected.
    pub grace_left: [Option<u64>; 2],
}

impl Message {
    pub fn event(id: MatchId, Announcement { timing, news }: &Announcement) -> Self {
        let at = MatchStatus {
            r#match: id,
            seq: timing.seq,
            phase: timing.phase.into(),
            turn: timing.turn.map(u8::from),
            clocks_ms: timing.clocks.0.map(Millis::unsigned),
            running: timing.running.0,
            grace_left: timing.graces.0.map(|left| left.map(Millis::unsigned)),
        };
        match *news {
            PublicEvent::Readied { seat } => Self::Readied { at, seat: seat.into() },
            PublicEvent::Guessed { seat, ref row } => {
                Self::Guessed { at, seat: seat.into(), row: row.into() }
            }
            PublicEvent::Away { seat } => {
                let grace_left_ms = timing.graces[seat].unwrap_or_default().unsigned();
                Self::Away { at, seat: seat.into(), grace_left_ms }
            }
            PublicEvent::Back { seat } => Self::Back { at, seat: seat.into() },
            PublicEvent::Credit { seat, ms, cause } => Self::Clocks {
                at,
                seat: seat.into(),
                credit_ms: ms.unsigned(),
                cause: cause.name().into(),
            },
            PublicEvent::Ended { outcome, secrets } => {
                let secrets =
                    secrets.0.map(|secret| secret.map(|secret| secret.reveal().to_string()));
                Self::Ended { at, result: outcome.into(), secrets }
            }
        }
    }

    /// The state of the match after this message, if the message is an event.
    pub fn moment(&self) -> Option<&MatchStatus> {
        match self {
            Self::Readied { at, .. }
            | Self::Guessed { at, .. }
            | Self::Away { at, .. }
            | Self::Back { at, .. }
            | Self::Clocks { at, .. }
            | Self::Ended { at, .. } => Some(at),
            _ => None,
        }
    }
}
