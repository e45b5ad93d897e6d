//! Profiles, ratings and recorded matches. Dates are in milliseconds since 1970.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{MatchId, MatchResult, Player, Terms};

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Profile {
    pub player: Player,
    /// Of all decided matches between people.
    pub wins: u64,
    pub losses: u64,
    pub ratings: Ratings,
    pub created_at_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Ratings {
    pub positional: Rating,
    pub totals: Rating,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Rating {
    pub rating: f64,
    pub deviation: f64,
    pub games: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct RatingGraph {
    /// One for each of the latest 500 rated matches, oldest first.
    pub points: Vec<RatingPoint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct RatingPoint {
    pub rating: f64,
    pub deviation: f64,
    pub at_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct MatchRecord {
    pub id: MatchId,
    pub result: MatchResult,
    pub terms: Terms,
    pub players: [Player; 2],
    /// The seat that moved first.
    pub first: u8,
    pub guesses: [u64; 2],
    pub started_at_ms: u64,
    pub ended_at_ms: u64,
    /// Null if the match changed no rating.
    pub ratings: Option<[RatingChange; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct RatingChange {
    pub before: f64,
    pub after: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct MatchHistory {
    /// Newest first.
    pub matches: Vec<MatchRecord>,
    /// The `before` of the next page; null on the last.
    pub next: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Leaderboard {
    pub leaders: Vec<Leader>,
    /// The next page's number; null on the last.
    pub next: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Leader {
    pub rank: u64,
    pub player: Player,
    #[serde(flatten)]
    pub rating: Rating,
}

/// A result in the operator's feed.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Report {
    #[serde(flatten)]
    pub record: MatchRecord,
    /// Who each seat is to the host platform.
    pub subjects: [Option<String>; 2],
}
