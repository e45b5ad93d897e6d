use serde::{Deserialize, Serialize};

use crate::{Code, Millis, Seat, Secret};

/// A fact in a match's history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// `left` is what the player's clock showed as they moved.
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
    Away {
        seat: Seat,
        #[serde(rename = "excuse", default, skip_serializing_if = "Option::is_none")]
        pause: Option<ClockPause>,
    },
    Back {
        seat: Seat,
    },
    /// Time is given back to the seat's clock and grace. It settles any open clock pause, and may open another.
    Credit {
        seat: Seat,
        ms: Millis,
        cause: Cause,
        #[serde(rename = "excuse", default, skip_serializing_if = "Option::is_none")]
        pause: Option<ClockPause>,
    },
    Ended(Outcome),
    /// The owner stored the clocks and let go of the match.
    HandedOver,
    /// A new owner took the match, which fences the old one.
    Resumed,
}

/// An absence that is our doing. For up to this long, the seat's clock and grace stand still.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockPause {
    pub up_to: Millis,
    pub cause: Cause,
}

/// The fault of ours for which time is given back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The player's presence node died, or failed to answer.
    Reconnect,
    /// The player's socket was closed for a deploy.
    Drain,
    /// The match had no owner.
    Takeover,
    /// The store, or every presence node, was out of reach.
    Outage,
    /// A node or the bus was slow. A later release's causes read as this.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    pub winner: Option<Seat>,
    pub reason: Reason,
}

impl Outcome {
    pub const VOID: Self = Self { winner: None, reason: Reason::Void };
    pub const ABORTED: Self = Self { winner: None, reason: Reason::Aborted };

    pub fn win(winner: Seat, reason: Reason) -> Self {
        Self { winner: Some(winner), reason }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Cracked,
    Timeout,
    Resigned,
    Forfeit,
    /// Neither player chose a secret in time.
    Void,
    /// The store lost the match's history.
    Aborted,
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
        }
    }
}
