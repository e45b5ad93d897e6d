use std::collections::BTreeMap;

use picas_rules::{self as rules, Answer, BySeat, Millis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{MatchId, Player, Terms};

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
    /// Null unless playing.
    pub turn: Option<u8>,
    /// Time left as this is sent.
    pub clocks_ms: [u64; 2],
    pub running: [bool; 2],
    pub seats: [Seat; 2],
    pub result: Option<MatchResult>,
    #[serde(default)]
    pub series: Series,
}

/// The score of the matches before this one, in a run of rematches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Series {
    pub played: u32,
    pub wins: [u32; 2],
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Seat {
    pub player: Player,
    pub ready: bool,
    /// A number while the player is away.
    pub grace_left_ms: Option<u64>,
    /// The one this seat chose; null if hidden or not chosen.
    pub secret: Option<String>,
    pub row_count: u64,
    /// This seat's last 200 guesses.
    pub rows: Vec<Row>,
    /// The sum of this seat's `clocks` events so far, by cause. Left out while there are none.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Exact,
    Present,
    Absent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Choosing,
    Playing,
    Ended,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MatchResult {
    /// Null if the match is void or aborted.
    pub winner: Option<u8>,
    pub reason: Reason,
}

/// Later releases may add reasons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Cracked,
    Timeout,
    Resigned,
    Forfeit,
    Void,
    Aborted,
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
        }
    }
}

impl From<&rules::Row> for Row {
    fn from(row: &rules::Row) -> Self {
        let (marks, exact, present) = match row.answer {
            Answer::Marks(ref marks) => {
                (Some(marks.iter().map(|&it| it.into()).collect()), None, None)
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
        };
        Self { winner: outcome.winner.map(u8::from), reason }
    }
}
