//! Checks that a Swiss round leaves a way to pair the rounds after it.
//!
//! For example, after three rounds of six players, the pairs that have not met may form two triangles.
//! No fourth round can then be paired, although each player has two rivals left.

use rand::RngExt;
use rand::rngs::StdRng;

use super::matching::{LARGE_FIELD, Pair, all_pairs, cheapest};

/// How often the search starts afresh for one choice of pairs. If the later rounds can be paired, a
/// random try usually finds a way in one of four.
const TRIES: usize = 24;

/// How many rounds the search may pair in all, which bounds its time.
const BUDGET: usize = 1_500;

/// A search among the pairs that may still meet.
pub struct LookAhead {
    players: usize,
    /// Whether each pair may meet, at `one * players + other`.
    allowed: Vec<bool>,
    /// How many later rounds must be found.
    rounds: usize,
    budget: usize,
}

impl LookAhead {
    /// Returns `None` if there is nothing to check. That is so if every player will always have half of
    /// the field left to meet, or if somebody has at most one rival left.
    pub fn new(
        players: usize,
        rounds_after: usize,
        may_meet: impl Fn(Pair) -> bool,
    ) -> Option<Self> {
        if players >= LARGE_FIELD {
            return None;
        }
        let (mut allowed, mut rivals_left) =
            (vec![false; players * players], vec![0_usize; players]);
        for [one, other] in all_pairs(players).filter(|&pair| may_meet(pair)) {
            allowed[one * players + other] = true;
            rivals_left[one] += 1;
            rivals_left[other] += 1;
        }
        let fewest = rivals_left.into_iter().min()?;
        let rounds = rounds_after.min(fewest.checked_sub(1)?);
        let is_needed = rounds > 0 && 2 * (fewest - rounds) < players;
        is_needed.then_some(Self { players, allowed, rounds, budget: BUDGET })
    }

    /// Looks for the later rounds, if this one has these pairs.
    pub fn rounds_after(&mut self, pairs: &[Pair], rng: &mut StdRng) -> Option<Vec<Vec<Pair>>> {
        (0..TRIES).find_map(|_| self.try_at_random(pairs, rng))
    }

    fn try_at_random(&mut self, pairs: &[Pair], rng: &mut StdRng) -> Option<Vec<Vec<Pair>>> {
        let (players, mut allowed, mut later) = (self.players, self.allowed.clone(), Vec::new());
        let mut last = pairs.to_vec();
        while later.len() < self.rounds {
            self.budget = self.budget.checked_sub(1)?;
            last.iter().for_each(|[one, other]| allowed[one * players + other] = false);
            last = cheapest(players, |[one, other]| {
                allowed[one * players + other].then(|| [0, 0, 0, rng.random_range(0..4)])
            });
            later.push((2 * last.len() == players).then(|| last.clone())?);
        }
        Some(later)
    }
}
