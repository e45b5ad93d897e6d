//! What is told of a match once it has ended.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::MatchResult;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub seats: [Board; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Board {
    /// The seat's first 200 guesses.
    pub rows: Vec<Verdict>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub index: u64,
    pub digits: String,
    /// How many codes fitted the answers before this guess, and with its own.
    pub possible_before: u32,
    pub possible_after: u32,
    /// The index of the earliest row that had ruled this guess out.
    pub contradicts: Option<u64>,
    /// How many codes this guess leaves on average.
    pub expected_left: f64,
    /// A guess that leaves clearly fewer, if one was found.
    pub better: Option<Better>,
    pub took_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Better {
    pub digits: String,
    pub expected_left: f64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Timeline {
    pub entries: Vec<Entry>,
    /// The `from` of the next page; null on the last.
    pub next: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    /// Since the match was created. Time in which no server ran is left out.
    pub at_ms: u64,
    /// The clocks just after it.
    pub clocks_ms: [u64; 2],
    #[serde(flatten)]
    pub fact: Fact,
}

/// `charged_ms` is what a whole move cost, after any time given back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Fact {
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
    /// Another server took the match on.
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
