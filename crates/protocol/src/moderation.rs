//! The bodies of the routes for reports and for moderators. Dates are in milliseconds since 1970.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::account::AccountDetails;
use crate::{MatchId, Player};

/// A player's complaint about another.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReport {
    pub player: String,
    pub reason: ReportReason,
    /// A match that the reported player was in.
    pub r#match: Option<String>,
}

/// What a player is reported for.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum ReportReason {
    Solver,
    Boosting,
    Name,
    Stalling,
}

/// The players who wait for a moderator.
#[derive(Serialize, JsonSchema)]
pub struct ModerationQueue {
    /// The hundred with the most reporters.
    pub cases: Vec<Case>,
    pub total: u64,
}

/// All the open reports about one player.
#[derive(Serialize, JsonSchema)]
pub struct Case {
    pub player: Player,
    /// How many different players have reported them.
    pub reporters: u64,
    pub reasons: Vec<ReportReason>,
    /// Whether the server has reported them: for unusual play, or because they deleted an account that had reports.
    pub flagged: bool,
    pub since_ms: u64,
}

/// The players that a moderator's search has found.
#[derive(Serialize, JsonSchema)]
pub struct FoundPlayers {
    pub players: Vec<AccountDetails>,
}

/// What a moderator needs to judge one player.
#[derive(Serialize, JsonSchema)]
pub struct PlayerFile {
    #[serde(flatten)]
    pub details: AccountDetails,
    /// The open ones, newest first.
    pub reports: Vec<OpenReport>,
    /// Null until one of their guesses has been analysed.
    pub evidence: Option<Evidence>,
    /// The latest 50 actions on them, newest first.
    pub actions: Vec<AuditEntry>,
}

/// One report that no moderator has closed.
#[derive(Serialize, JsonSchema)]
pub struct OpenReport {
    /// Null if the server made it.
    pub reporter: Option<Player>,
    pub reason: ReportReason,
    pub r#match: Option<MatchId>,
    pub at_ms: u64,
}

/// How a player has guessed in their latest rated matches. It proves nothing by itself.
#[derive(Serialize, JsonSchema)]
pub struct Evidence {
    /// The guesses that were made with a clue. Older ones count for less.
    pub guesses: u64,
    /// Those that a clue had ruled out, and that gained nothing by it.
    pub contradictions: u64,
    /// From 0 to 1: the share of the codes that fit the clues which their guess does better than. A guess
    /// that merely fits gets 0.5 on average.
    pub strength: f64,
    /// From -1 to 1: the correlation of their time with the position's difficulty.
    pub time_correlation: f64,
    /// Which of the three figures are unusual.
    pub signs: Vec<Sign>,
    /// The same in English.
    pub summary: String,
}

/// One way in which play can look like a program's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    FewContradictions,
    NearBest,
    EvenTime,
}

/// Why a moderator does something.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Justification {
    /// Up to 500 characters. A moderator can't leave it empty.
    pub reason: String,
}

/// The result of giving a player's victims their points back.
#[derive(Serialize, JsonSchema)]
pub struct Refund {
    /// How many matches this request has refunded.
    pub matches: u64,
    /// If this is true, send the request again.
    pub has_more: bool,
}

/// One page of the audit log.
#[derive(Serialize, JsonSchema)]
pub struct AuditLog {
    /// Newest first.
    pub actions: Vec<AuditEntry>,
    /// The `before` of the next page; null on the last.
    pub next: Option<String>,
}

/// One thing that a moderator or the operator has done.
#[derive(Serialize, JsonSchema)]
pub struct AuditEntry {
    pub at_ms: u64,
    /// Null for the operator's key.
    pub moderator: Option<Player>,
    pub action: AuditAction,
    pub player: Option<Player>,
    /// The other player of an annulled match.
    pub rival: Option<Player>,
    pub r#match: Option<MatchId>,
    /// The old and new names of a rename, a ban's length in milliseconds, or a count of matches or reports.
    pub detail: String,
    pub reason: String,
}

/// What a moderator or the operator can do. Later releases may add actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AuditAction {
    Rename,
    Ban,
    Unban,
    Unrank,
    Rank,
    Annul,
    Refund,
    CloseReports,
    Appoint,
    Dismiss,
    MarkBot,
    UnmarkBot,
    Delete,
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// A body with no fields.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoFields {}
