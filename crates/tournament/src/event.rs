use picas_rules::{BySeat, Outcome};
use serde::{Deserialize, Serialize};

/// A player of one tournament. Entrants are numbered from 0, in the order in which they first joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Entrant(pub u32);

/// One match of a tournament. Pairings are numbered from 0, in the order in which they were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PairingNumber(pub u32);

impl Entrant {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl PairingNumber {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Something that happened in a tournament. Its log stores these, and its state is rebuilt from them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A new entrant, who has the next number, or one who comes back.
    Joined(Entrant),
    Left(Entrant),
    /// The host has put this player out for good.
    Removed(Entrant),
    Started,
    /// A Swiss round begins. Its `Paired` events follow.
    Round {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        bye: Option<Entrant>,
        /// One way to pair the later rounds in which nobody meets twice. Only a small field needs it.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        later_rounds: Vec<Vec<[Entrant; 2]>>,
    },
    /// The next pairing. The player in seat 0 moves first.
    Paired(BySeat<Entrant>),
    /// The next pairing is the second leg of this one or, if this one was aborted, its replay.
    Continued(PairingNumber),
    Finished(PairingNumber, MatchReport),
    Ended,
    Cancelled,
}

/// How a pairing turned out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MatchReport {
    pub outcome: Outcome,
    /// The players who are left out because of it.
    #[serde(default, skip_serializing_if = "is_nobody")]
    pub absent: BySeat<Option<Absence>>,
    /// The match was never started, because a player was not available.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unplayed: bool,
}

impl MatchReport {
    /// The report of a match after which both players stay in.
    pub fn played(outcome: Outcome) -> Self {
        Self { outcome, absent: BySeat::default(), is_unplayed: false }
    }
}

fn is_nobody(absent: &BySeat<Option<Absence>>) -> bool {
    *absent == BySeat::default()
}

/// Why a player is left out until they join again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Absence {
    /// They were away for the whole grace period.
    Forfeit,
    /// They never chose a secret.
    NoSecret,
    /// They were in a match with another person when they were paired.
    Busy,
}
