//! The bodies of the routes for tournaments. Dates are in milliseconds since 1970.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Format, MatchId, MatchResult, Name, Player, Terms, TournamentId};

/// A request to create a tournament.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    /// Up to 80 characters.
    pub name: String,
    pub kind: Kind,
    #[serde(deserialize_with = "StrictTerms::deserialize")]
    pub terms: Terms,
    /// A Swiss needs this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 30))]
    pub rounds: Option<i64>,
    /// How many matches each pair of a Swiss plays; 2 by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 2))]
    pub legs: Option<i64>,
    /// The time between two rounds of a Swiss; 20 s by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 3_600_000))]
    pub pause_ms: Option<i64>,
    /// An arena needs this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 10_000, max = 86_400_000))]
    pub duration_ms: Option<i64>,
    /// A private tournament and its matches are left out of the public lists.
    #[serde(default)]
    pub private: bool,
    /// Up to 30 days. Without it, the host starts the tournament.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starts_in_ms: Option<i64>,
}

/// Reads [`Terms`], and refuses a field that they don't have. The released routes ignore such a field.
#[derive(Deserialize)]
#[serde(remote = "Terms", deny_unknown_fields)]
struct StrictTerms {
    length: i64,
    repeats: bool,
    format: Format,
    clock_ms: i64,
    #[serde(default)]
    rated: bool,
}

/// An arena pairs free players at once, for a set time. A Swiss pairs everybody in rounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "TournamentKind")]
pub enum Kind {
    Arena,
    Swiss,
}

/// The stage of a tournament.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "TournamentPhase")]
pub enum Phase {
    Waiting,
    Running,
    Ended,
    Cancelled,
}

/// A tournament: the fields of its plan, and how far it has come.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tournament {
    pub id: TournamentId,
    pub name: Name,
    pub kind: Kind,
    pub terms: Terms,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounds: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub legs: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pause_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    pub private: bool,
    /// As in the plan, and so counted from the tournament's creation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starts_in_ms: Option<u64>,
    pub host: Player,
    /// Whether the operator made it. Its host is then a placeholder.
    pub official: bool,
    /// Six letters and digits with which it can be found.
    pub code: String,
    /// How many players its standings have.
    pub players: u64,
    pub phase: Phase,
    /// When it started or is due to; null while it waits for its host.
    pub starts_at_ms: Option<u64>,
    /// The Swiss round that began last; null before the first, and in an arena.
    pub round: Option<u8>,
    pub live_matches: u64,
    /// The time until it starts, until an arena stops pairing, or until the next Swiss round. It is null
    /// if none of these is counting down, and in the list of tournaments.
    pub countdown_ms: Option<u64>,
    /// While it only waits for matches to end: about how long their clocks allow them to last.
    pub matches_end_in_ms: Option<u64>,
    /// True while the server can't start matches. The countdown then stands still.
    pub on_hold: bool,
}

/// The public tournaments that are waiting or running.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TournamentList {
    /// Up to 50: the operator's first, and then the largest.
    pub tournaments: Vec<Tournament>,
}

/// One player's row in the standings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    pub rank: u64,
    pub player: Player,
    pub points: u32,
    /// Their ended matches, apart from those that were aborted, cancelled or unplayed.
    pub played: u32,
    pub byes: u32,
    /// The first tiebreak: the points of their rivals, each counted once.
    pub rivals_points: u32,
    /// The second tiebreak: their wins when moving second.
    pub second_wins: u32,
    /// False if they have left, or have been left out.
    pub active: bool,
    /// The match that they are playing.
    pub r#match: Option<MatchId>,
}

/// One page of the standings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StandingPage {
    pub standings: Vec<Standing>,
    /// The next page's number; null on the last.
    pub next: Option<u32>,
}

/// One match of a tournament.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Pairing {
    /// The match's id.
    pub id: MatchId,
    /// It counts from 1, and is null in an arena.
    pub round: Option<u8>,
    /// By seat.
    pub players: [Player; 2],
    /// The seat that moves first.
    pub first: u8,
    pub result: Option<MatchResult>,
    /// True if a player was not available, so that there is a result but no match with this id.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unplayed: bool,
}

/// One page of a tournament's matches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PairingPage {
    /// Oldest first.
    pub matches: Vec<Pairing>,
    /// The next page's number; null on the last.
    pub next: Option<u32>,
}

/// What a tournament's page shows, in one answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TournamentOverview")]
pub struct Overview {
    pub tournament: Tournament,
    /// The first page of them.
    pub standings: Vec<Standing>,
    /// The live matches of the best-placed players, up to six.
    pub boards: Vec<Pairing>,
}

/// Where the caller stands in a tournament.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TournamentEntry")]
pub struct OwnEntry {
    pub status: Status,
    /// Why they were left out, if they were.
    pub reason: Option<Absence>,
    pub standing: Option<Standing>,
    /// Whether they have the bye in the Swiss round that began last.
    pub has_bye: bool,
    /// Whether they have a match, or a second leg or a replay to come.
    pub is_paired: bool,
}

/// Whether a player is being paired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "EntryStatus")]
pub enum Status {
    NotJoined,
    Active,
    Left,
    LeftOut,
    Removed,
}

/// Why a player was left out: they forfeited, never chose a secret, or were in another match when paired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Absence {
    Forfeit,
    NoSecret,
    Busy,
}

/// The body of a request that needs no field.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoFields {}

/// The host's request to put a player out for good.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Removal {
    /// The player's id.
    pub player: String,
}

/// The operator's request for a tournament that recurs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recurrence {
    /// It must have no `starts_in_ms`.
    pub plan: Plan,
    /// The time from one start to the next: 10 s to 28 days.
    pub every_ms: i64,
    /// The first start, which may be in the past. By default it is 0, so an hourly one starts on the hour.
    #[serde(default)]
    pub first_at_ms: u64,
}

/// A tournament that recurs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Schedule {
    pub id: String,
    pub plan: Plan,
    pub every_ms: u64,
    pub first_at_ms: u64,
    /// The tournament that it made last.
    pub latest: Option<TournamentId>,
    /// When that one starts or started.
    pub latest_at_ms: Option<u64>,
}

/// All the operator's schedules.
#[derive(Serialize, JsonSchema)]
pub struct ScheduleList {
    pub schedules: Vec<Schedule>,
}
