//! Profiles, ratings and recorded matches. Dates are in milliseconds since 1970.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{MatchId, MatchResult, Player, Terms, TournamentId};

/// A player's public statistics.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    pub player: Player,
    /// Wins and losses count all matches between two people that had a winner.
    pub wins: u64,
    pub losses: u64,
    pub ratings: Ratings,
    pub created_at_ms: u64,
    #[serde(default)]
    pub ladder: LadderProgress,
}

/// How near a player is to a place on each format's leaderboard.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LadderProgress {
    pub positional: Eligibility,
    pub totals: Eligibility,
}

/// What a player still needs for a place on one leaderboard.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Eligibility {
    /// Empty if they have a place.
    pub missing: Vec<Requirement>,
    /// How many different rivals they have met without choosing them, up to ten.
    pub rivals: u64,
    pub rivals_needed: u64,
}

/// A condition for a place on a leaderboard. Later releases may add some.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Requirement {
    /// An account of a person, which no moderator has taken off the leaderboard.
    Admitted,
    /// Five rated matches, and a deviation that is small enough.
    Settled,
    /// A recent rated match.
    Recent,
    /// Enough different rivals from quick play or public tournaments.
    Rivals,
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// A player's rating in each format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ratings {
    pub positional: Rating,
    pub totals: Rating,
}

/// A rating, its uncertainty (`deviation`), and the number of rated matches behind it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rating {
    pub rating: f64,
    pub deviation: f64,
    pub games: u64,
}

/// How a player's rating has changed over time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RatingGraph {
    /// One for each of the latest 500 rated matches, oldest first.
    pub points: Vec<RatingPoint>,
}

/// A player's rating just after one rated match.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RatingPoint {
    pub rating: f64,
    pub deviation: f64,
    pub at_ms: u64,
}

/// The summary of an ended match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    /// The tournament that paired the players; otherwise null.
    #[serde(default)]
    pub tournament: Option<TournamentId>,
    /// True if a moderator has annulled it, so that it counts for nobody. Otherwise left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub annulled: bool,
}

/// One player's rating before and after a match.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RatingChange {
    pub before: f64,
    pub after: f64,
}

/// One page of a player's ended matches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MatchHistory {
    /// Newest first.
    pub matches: Vec<MatchRecord>,
    /// The `before` of the next page; null on the last.
    pub next: Option<String>,
}

/// One page of the ranking of players by rating.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Leaderboard {
    pub leaders: Vec<Leader>,
    /// The next page's number; null on the last.
    pub next: Option<u16>,
}

/// One row of the leaderboard.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Leader {
    pub rank: u64,
    pub player: Player,
    #[serde(flatten)]
    pub rating: Rating,
}

/// A result in the operator's feed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Report")]
pub struct FeedResult {
    #[serde(flatten)]
    pub record: MatchRecord,
    /// Each player's id on the host platform, by seat; null for a player who has none.
    pub subjects: [Option<String>; 2],
    /// The tag with which the operator started the match, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// Only in an entry that corrects an earlier one. Its other fields then show the match as it
    /// stood after the correction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction: Option<Correction>,
}

/// A moderator's change to a result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Correction {
    pub kind: CorrectionKind,
    pub reason: String,
    pub at_ms: u64,
    /// What it added to each seat's rating.
    pub rating_changes: [f64; 2],
}

/// `annulled` means that the match no longer counts, and `refunded` that its loser has their points back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CorrectionKind {
    Annulled,
    Refunded,
}

/// Where a player finished in a tournament.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Placing {
    pub tournament: TournamentId,
    /// The tournament's name.
    pub name: String,
    pub rank: u64,
    /// How many players its standings have.
    pub players: u64,
    pub points: u64,
    pub ended_at_ms: u64,
}

/// One page of the tournaments that a player has finished.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlacingHistory {
    /// Newest first.
    pub tournaments: Vec<Placing>,
    /// The `before` of the next page; null on the last.
    pub next: Option<String>,
}
