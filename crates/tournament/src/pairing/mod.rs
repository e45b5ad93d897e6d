//! Chooses who plays whom. Both systems give each possible pair a cost, and take the cheapest way to
//! pair as many players as can be.

mod arena;
mod candidate;
mod look_ahead;
mod matching;
mod swiss;

use picas_rules::Millis;
use rand::SeedableRng;
use rand::rngs::StdRng;

pub(crate) use self::candidate::Candidate;
use self::swiss::Round;
use crate::{Entrant, Event};

/// The players to be paired at one moment. It borrows nothing, so another thread can solve it.
pub struct Draw {
    candidates: Vec<Candidate>,
    kind: Kind,
}

enum Kind {
    Arena { now: Millis },
    Swiss(Round),
}

impl Draw {
    pub(crate) fn arena(candidates: Vec<Candidate>, now: Millis) -> Self {
        Self { candidates, kind: Kind::Arena { now } }
    }

    pub(crate) fn swiss(
        candidates: Vec<Candidate>,
        legs: u8,
        rounds_after: usize,
        planned: &[Vec<[Entrant; 2]>],
    ) -> Self {
        Self {
            candidates,
            kind: Kind::Swiss(Round { legs, rounds_after, planned: planned.into() }),
        }
    }

    /// Says whom each player must not meet.
    pub fn keep_apart(&mut self, others_of: impl Fn(Entrant) -> Vec<Entrant>) {
        for candidate in &mut self.candidates {
            candidate.kept_apart = others_of(candidate.standing.entrant);
        }
    }

    /// Returns the events that pair the players. If a Swiss has no pair left, they end it. The `seed`
    /// chooses among equally good pairings.
    pub fn solve(mut self, seed: u64) -> Vec<Event> {
        self.candidates.sort_unstable_by_key(|candidate| candidate.standing.sort_key());
        match self.kind {
            Kind::Arena { now } => arena::pair(&self.candidates, now),
            Kind::Swiss(round) => round.pair(&self.candidates, &mut StdRng::seed_from_u64(seed)),
        }
    }
}
