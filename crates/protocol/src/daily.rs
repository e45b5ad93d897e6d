//! The bodies of the routes for the daily code.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CodeTerms, Date, Digits, Row};

/// One player's attempt at one day's code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Daily {
    pub date: Date,
    pub terms: CodeTerms,
    pub rows: Vec<Row>,
    pub solved: bool,
    /// Null until it is solved.
    pub secret: Option<String>,
    /// On how many days in a row, up to today or yesterday, the player has solved that day's code.
    pub streak: u32,
    /// How many players have solved it in one guess, in two, and so on. The last of the twelve also
    /// counts all who took more. Null until it is solved.
    pub solvers: Option<Vec<u64>>,
}

/// A guess at a daily code.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DailyGuess {
    /// It counts your guesses at this code from 0.
    pub index: u64,
    pub digits: Digits,
}

/// What is kept of one player's attempt at one day's code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct DailyResult {
    pub date: Date,
    pub guesses: Vec<String>,
    pub solved: bool,
    /// The streak that it brought the player to, or 0 if it was not solved on its own day.
    pub streak: u32,
}
