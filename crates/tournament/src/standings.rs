use std::cmp::Reverse;

use crate::{Entrant, Participation, Tournament};

/// What an entrant has achieved so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Score {
    pub points: u32,
    /// The first tiebreak: the points of their rivals, each counted once.
    pub rivals_points: u32,
    /// The second tiebreak: the matches that they won when moving second.
    pub second_wins: u32,
    /// Their ended matches, apart from those that were aborted, cancelled or never started.
    pub played: u32,
    pub byes: u32,
}

/// One row of the standings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    pub entrant: Entrant,
    pub score: Score,
}

impl Standing {
    /// Sorting by this puts the best first. The last tiebreak is who joined first.
    pub(crate) fn sort_key(&self) -> impl Ord + use<> {
        let Score { points, rivals_points, second_wins, .. } = self.score;
        (Reverse((points, rivals_points, second_wins)), self.entrant)
    }
}

impl Tournament {
    /// The entrants, best first. It leaves out those who were removed, and those who left before they
    /// had a match or a bye.
    pub fn standings(&self) -> Vec<Standing> {
        let is_listed = |&entrant: &Entrant| {
            let state = &self.entrants[entrant.index()];
            match state.participation {
                Participation::Active | Participation::LeftOut(_) => true,
                Participation::Left => state.last_rival.is_some() || state.score.byes > 0,
                Participation::Removed => false,
            }
        };
        let entrants = (0..self.entrants.len() as u32).map(Entrant).filter(is_listed);
        let mut standings: Vec<_> = entrants.map(|entrant| self.standing(entrant)).collect();
        standings.sort_unstable_by_key(Standing::sort_key);
        standings
    }

    pub fn standing(&self, entrant: Entrant) -> Standing {
        Standing { entrant, score: self.entrants[entrant.index()].score }
    }
}
