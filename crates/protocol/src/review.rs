//! The two reports on an ended match: the review of its guesses, and the timeline of its clocks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::MatchResult;

/// An analysis of both players' guesses in an ended match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub seats: [SeatReview; 2],
}

/// The review of one seat's guesses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Board")]
pub struct SeatReview {
    /// The seat's first 200 guesses.
    pub rows: Vec<GuessReview>,
}

/// The review of one guess.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Verdict")]
pub struct GuessReview {
    pub index: u64,
    pub digits: String,
    /// How many secrets were still possible before this guess. `possible_after` is how many
    /// remained after its answer.
    pub possible_before: u32,
    pub possible_after: u32,
    /// The index of the earliest row that had ruled this guess out.
    pub contradicts: Option<u64>,
    /// How many possible secrets this guess leaves, on average.
    pub expected_left: f64,
    /// A guess that would have left clearly fewer possible secrets, if one was found.
    pub better: Option<Better>,
    pub took_ms: u64,
}

/// A better guess than the one played, and how many possible secrets it leaves on average.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Better {
    pub digits: String,
    pub expected_left: f64,
}

/// One page of an ended match's timeline, which accounts for all the time on both clocks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Timeline {
    pub entries: Vec<TimelineEntry>,
    /// The `from` of the next page; null on the last.
    pub next: Option<u64>,
}

/// One event in a match's timeline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Entry")]
pub struct TimelineEntry {
    /// Milliseconds since the match was created.
    pub at_ms: u64,
    /// The time left on each seat's clock just after the event.
    pub clocks_ms: [u64; 2],
    #[serde(flatten)]
    pub fact: TimelineEvent,
}

/// What happened at one point of a timeline. `charged_ms` is what a whole move cost on the player's
/// clock, after any time given back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(rename = "Fact")]
pub enum TimelineEvent {
    Readied {
        seat: u8,
        charged_ms: u64,
    },
    Guessed {
        seat: u8,
        index: u64,
        charged_ms: u64,
    },
    Away {
        seat: u8,
    },
    Back {
        seat: u8,
    },
    Clocks {
        seat: u8,
        credit_ms: u64,
        cause: String,
    },
    /// Another server took over the match.
    Takeover,
    /// After a timeout, `seat` and `charged_ms` describe the move that was never made.
    Ended {
        result: MatchResult,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        seat: Option<u8>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        charged_ms: Option<u64>,
    },
}
