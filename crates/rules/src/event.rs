use serde::{Deserialize, Serialize};

use crate::{Code, Millis, Seat, Secret};

/// Something that happened in a match. A match's log stores these, and its state is rebuilt from
/// them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The player chose their secret. Here and in `Guessed`, `left` is what their clock showed as
    /// they moved.
    Readied {
        seat: Seat,
        secret: Secret,
        left: Millis,
    },
    Guessed {
        seat: Seat,
        code: Code,
        left: Millis,
    },
    /// The player lost their last connection, and their grace period starts. `pause` is set if the
    /// server dropped them.
    Away {
        seat: Seat,
        #[serde(rename = "excuse", default, skip_serializing_if = "Option::is_none")]
        pause: Option<ClockPause>,
    },
    Back {
        seat: Seat,
    },
    /// Time is given back to the seat's clock and grace period. This ends any open clock pause, and
    /// `pause` may open a new one.
    Credit {
        seat: Seat,
        ms: Millis,
        cause: Cause,
        #[serde(rename = "excuse", default, skip_serializing_if = "Option::is_none")]
        pause: Option<ClockPause>,
    },
    Ended(Outcome),
    /// The match node that ran the match stopped doing so cleanly, at this instant.
    HandedOver,
    /// Another match node took over. Once this is in the log, the store refuses the previous node's
    /// appends.
    Resumed,
}

/// A wait for a player whom the server disconnected. Their clock and grace period stand still for
/// at most `up_to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockPause {
    pub up_to: Millis,
    pub cause: Cause,
}

/// The kind of server fault for which time is given back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The player's presence node died, or failed to answer.
    Reconnect,
    /// The player's presence node closed their socket in a planned shutdown.
    Drain,
    /// No match node was running the match.
    Takeover,
    /// The store, or every presence node, was out of reach.
    Outage,
    /// A node or the bus was slow. Unknown causes from a later release are also read as this one.
    #[serde(other)]
    Stall,
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Self::Reconnect => "reconnect",
            Self::Drain => "drain",
            Self::Takeover => "takeover",
            Self::Outage => "outage",
            Self::Stall => "stall",
        }
    }
}

/// How a match ended. A void, aborted or cancelled match has no winner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredOutcome", into = "StoredOutcome")]
pub struct Outcome {
    pub winner: Option<Seat>,
    pub reason: Reason,
}

/// An [`Outcome`] as it is stored and sent between nodes. The first release can't read the reason
/// `cancelled`, so such a match is written as an aborted one with a flag. It counts for nobody either way.
#[derive(Serialize, Deserialize)]
struct StoredOutcome {
    winner: Option<Seat>,
    reason: Reason,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    cancelled: bool,
}

impl From<Outcome> for StoredOutcome {
    fn from(Outcome { winner, reason }: Outcome) -> Self {
        let cancelled = reason == Reason::Cancelled;
        Self { winner, reason: if cancelled { Reason::Aborted } else { reason }, cancelled }
    }
}

impl From<StoredOutcome> for Outcome {
    fn from(StoredOutcome { winner, reason, cancelled }: StoredOutcome) -> Self {
        Self { winner, reason: if cancelled { Reason::Cancelled } else { reason } }
    }
}

impl Outcome {
    pub const VOID: Self = Self { winner: None, reason: Reason::Void };
    pub const ABORTED: Self = Self { winner: None, reason: Reason::Aborted };
    pub const CANCELLED: Self = Self { winner: None, reason: Reason::Cancelled };

    pub fn win(winner: Seat, reason: Reason) -> Self {
        Self { winner: Some(winner), reason }
    }
}

/// Why a match ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The winner guessed the secret.
    Cracked,
    Timeout,
    Resigned,
    /// The loser was away for the whole grace period.
    Forfeit,
    /// Neither player chose a secret in time.
    Void,
    /// The store lost the match's history.
    Aborted,
    /// The match was called off on purpose.
    Cancelled,
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cracked => "cracked",
            Self::Timeout => "timeout",
            Self::Resigned => "resigned",
            Self::Forfeit => "forfeit",
            Self::Void => "void",
            Self::Aborted => "aborted",
            Self::Cancelled => "cancelled",
        }
    }
}
