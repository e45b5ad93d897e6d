//! The wire form of a match's state, and its conversion from the types of the rules crate.

use std::collections::BTreeMap;

use picas_rules::{self as rules, Answer, BySeat, Millis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{MatchId, Player, Terms, TournamentId};

/// All that one viewer may know of a match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct View {
    pub id: MatchId,
    pub seq: u64,
    pub terms: Terms,
    pub grace_ms: u64,
    pub phase: Phase,
    /// Your seat; null for a spectator.
    pub you: Option<u8>,
    /// The seat that moves first.
    pub first: u8,
    /// The seat that must guess now; null unless the phase is `playing`.
    pub turn: Option<u8>,
    /// The time left on each seat's clock when this view was sent.
    pub clocks_ms: [u64; 2],
    pub running: [bool; 2],
    pub seats: [Seat; 2],
    pub result: Option<MatchResult>,
    #[serde(default)]
    pub series: Series,
    /// The tournament that paired the players; otherwise null.
    #[serde(default)]
    pub tournament: Option<TournamentId>,
}

/// The score of the matches before this one, in a run of rematches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Series {
    pub played: u32,
    pub wins: [u32; 2],
}

/// One player's part of a match view.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Seat {
    pub player: Player,
    pub ready: bool,
    /// While the player is away, the time until they forfeit; otherwise null.
    pub grace_left_ms: Option<u64>,
    /// The secret that this seat chose; null if it is hidden from you or not chosen yet.
    pub secret: Option<String>,
    pub row_count: u64,
    /// This seat's last 200 guesses.
    pub rows: Vec<Row>,
    /// The total time given back to this seat so far, by cause. Left out if there is none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub credited_ms: BTreeMap<String, u64>,
}

/// A guess and its answer: `marks` if the format is positional, else `exact` and `present`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    pub index: u64,
    pub digits: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub marks: Option<Vec<Mark>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exact: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub present: Option<u8>,
}

/// The answer for one digit of a guess: in the right place, elsewhere in the secret, or neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Exact,
    Present,
    Absent,
}

/// The stage of a match: choosing secrets, guessing in turns, or ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Choosing,
    Playing,
    Ended,
}

/// Who won a match, and why it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MatchResult {
    /// Null if the match is void, aborted or cancelled.
    pub winner: Option<u8>,
    pub reason: Reason,
}

/// Why a match ended. Later releases may add reasons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Cracked,
    Timeout,
    Resigned,
    Forfeit,
    Void,
    Aborted,
    Cancelled,
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

impl View {
    pub fn new(id: MatchId, players: &BySeat<Player>, view: &rules::View) -> Self {
        let timing = &view.timing;
        let seat = |seat: rules::Seat| Seat {
            player: players[seat].clone(),
            ready: view.seats[seat].ready,
            grace_left_ms: timing.graces[seat].map(Millis::unsigned),
            secret: view.seats[seat].secret.map(|secret| secret.reveal().to_string()),
            row_count: view.seats[seat].row_count,
            rows: view.seats[seat].rows.iter().map(Row::from).collect(),
            credited_ms: (view.seats[seat].credited.iter())
                .map(|(cause, ms)| (cause.name().into(), ms.unsigned()))
                .collect(),
        };
        Self {
            id,
            seq: timing.seq,
            terms: view.setup.terms.into(),
            grace_ms: view.setup.grace.unsigned(),
            phase: timing.phase.into(),
            you: view.you.map(u8::from),
            first: view.setup.first.into(),
            turn: timing.turn.map(u8::from),
            clocks_ms: timing.clocks.0.map(Millis::unsigned),
            running: timing.running.0,
            seats: rules::Seat::BOTH.map(seat),
            result: view.outcome.map(MatchResult::from),
            series: Series::default(),
            tournament: None,
        }
    }
}

impl From<&rules::Row> for Row {
    fn from(row: &rules::Row) -> Self {
        let (marks, exact, present) = match row.answer {
            Answer::Marks(ref marks) => {
                (Some(marks.iter().map(|&mark| mark.into()).collect()), None, None)
            }
            Answer::Totals { exact, present } => (None, Some(exact), Some(present)),
        };
        Self { index: row.index, digits: row.code.to_string(), marks, exact, present }
    }
}

impl From<rules::Mark> for Mark {
    fn from(mark: rules::Mark) -> Self {
        match mark {
            rules::Mark::Exact => Self::Exact,
            rules::Mark::Present => Self::Present,
            rules::Mark::Absent => Self::Absent,
        }
    }
}

impl From<rules::Phase> for Phase {
    fn from(phase: rules::Phase) -> Self {
        match phase {
            rules::Phase::Choosing => Self::Choosing,
            rules::Phase::Playing => Self::Playing,
            rules::Phase::Ended => Self::Ended,
        }
    }
}

impl From<rules::Outcome> for MatchResult {
    fn from(outcome: rules::Outcome) -> Self {
        let reason = match outcome.reason {
            rules::Reason::Cracked => Reason::Cracked,
            rules::Reason::Timeout => Reason::Timeout,
            rules::Reason::Resigned => Reason::Resigned,
            rules::Reason::Forfeit => Reason::Forfeit,
            rules::Reason::Void => Reason::Void,
            rules::Reason::Aborted => Reason::Aborted,
            rules::Reason::Cancelled => Reason::Cancelled,
        };
        Self { winner: outcome.winner.map(u8::from), reason }
    }
}
