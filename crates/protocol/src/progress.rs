//! How a player's play has changed.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::CodeTerms;

/// A player's figures for each kind of terms that they have played, the most played first.
#[derive(Serialize, JsonSchema)]
pub struct Progress {
    pub kinds: Vec<KindProgress>,
}

/// A player's figures for one kind of terms, against people and bots.
#[derive(Serialize, JsonSchema)]
pub struct KindProgress {
    pub terms: CodeTerms,
    /// Their last ten matches that had a winner.
    pub recent: Tally,
    /// All those before.
    pub earlier: Tally,
}

/// Sums over some of a player's matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    /// The matches in which they moved first, and those in which they moved second.
    pub first: Results,
    pub second: Results,
    /// In how many they cracked the secret, and how many guesses those took in all.
    pub cracked: u64,
    pub guesses_to_crack: u64,
    /// All their guesses, up to 50 in each match, and the time that those took.
    pub guesses: u64,
    pub time_ms: u64,
    /// How many of those guesses an earlier answer had ruled out.
    pub contradictions: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Results {
    pub played: u64,
    pub won: u64,
}

impl Tally {
    pub fn matches(&self) -> u64 {
        self.first.played + self.second.played
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        for (ours, theirs) in [(&mut self.first, other.first), (&mut self.second, other.second)] {
            ours.played += theirs.played;
            ours.won += theirs.won;
        }
        self.cracked += other.cracked;
        self.guesses_to_crack += other.guesses_to_crack;
        self.guesses += other.guesses;
        self.time_ms += other.time_ms;
        self.contradictions += other.contradictions;
    }
}
