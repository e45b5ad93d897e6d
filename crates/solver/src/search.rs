//! The search for the guess that best splits the codes still possible.

use std::borrow::Cow;

use picas_rules::{Format, Terms};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use crate::labels::Untried;
use crate::packed::{KEYS, Packed, cracked};

/// Guesses are judged on a sample when more codes than this are possible. It is above the 1,440
/// that one guess can leave of four distinct digits with totals, so that game is searched exactly.
const SAMPLE_CODES: usize = 1_500;

/// What it costs to start judging a guess, in markings: mostly the clearing of a tally.
const SETUP_MARKINGS: usize = 16;

/// A prime above the length of any list of codes. Steps of this size visit each code once, in a
/// scattered order, so a search that is cut short has still seen all sorts.
const STRIDE: usize = 1_061_807;

/// Information is summed in whole millionths, so that equal splits tie exactly.
const INFORMATION_UNIT: f64 = 1e6;

/// What makes one split better than another.
#[derive(Clone, Copy)]
pub(crate) enum Objective {
    /// The most information, which wins in fewer guesses.
    Information,
    /// The fewest codes left on average, which is easier to explain.
    FewestLeft,
}

pub(crate) struct Search<'a> {
    pub terms: &'a Terms,
    pub possible: &'a [Packed],
    pub untried: Untried,
    pub objective: Objective,
}

impl Search<'_> {
    /// The best guess found, paid for out of a budget of markings; none if nothing is possible.
    /// Chance plays no part when the budget covers every guess and no sample is needed.
    pub fn run(&self, budget: &mut usize, rng: &mut impl Rng) -> Option<Packed> {
        let first = *self.possible.first()?;
        let sample = match self.possible.len() {
            ..=SAMPLE_CODES => Cow::Borrowed(self.possible),
            _ => self.possible.sample(rng, SAMPLE_CODES).copied().collect(),
        };
        let scorer = Scorer::new(&sample, self.objective, self.terms.format());
        let mut best = (i64::MAX, first);
        // Codes that could win come first, but leave most of the budget to those that only ask.
        for (guesses, reserve) in [(self.possible, *budget / 3 * 2), (Packed::all(self.terms), 0)] {
            for guess in scattered(guesses, rng.random_range(0..guesses.len())) {
                let worth_judging = self.untried.taken_in_order(guess);
                let price = if worth_judging { sample.len() + SETUP_MARKINGS } else { 1 };
                if *budget < reserve + price {
                    break;
                }
                *budget -= price;
                if worth_judging {
                    best = best.min((scorer.cost(guess), guess));
                }
            }
            if best.0 == scorer.least_cost() {
                break;
            }
        }
        Some(best.1)
    }
}

/// Prices a guess by the groups of codes that would answer it alike.
struct Scorer<'a> {
    codes: &'a [Packed],
    format: Format,
    /// What one more code adds to the cost of a group, by the group's size.
    growth: Vec<i64>,
    /// Taken off for a guess that could win.
    reward: i64,
}

impl<'a> Scorer<'a> {
    fn new(codes: &'a [Packed], objective: Objective, format: Format) -> Self {
        let group = |size: usize| match objective {
            Objective::Information => {
                (size as f64 * (size.max(1) as f64).ln() * INFORMATION_UNIT) as i64
            }
            Objective::FewestLeft => (size * size) as i64,
        };
        let reward = match objective {
            // Winning now saves one guess, which is what leaving two codes together loses.
            Objective::Information => group(2),
            Objective::FewestLeft => group(1),
        };
        let growth = (0..codes.len()).map(|size| group(size + 1) - group(size)).collect();
        Self { codes, format, growth, reward }
    }

    fn cost(&self, guess: Packed) -> i64 {
        let mut sizes = [0u16; KEYS];
        let mut cost = 0;
        for code in self.codes {
            let size = &mut sizes[usize::from(guess.mark(code, self.format))];
            cost += self.growth[usize::from(*size)];
            *size += 1;
        }
        cost - self.reward * i64::from(sizes[usize::from(cracked(self.format))])
    }

    /// The cost of a guess that could win, and otherwise tells every code from every other.
    fn least_cost(&self) -> i64 {
        self.growth[0] * self.codes.len() as i64 - self.reward
    }
}

fn scattered(codes: &[Packed], start: usize) -> impl Iterator<Item = Packed> {
    let (mut at, step) = (start, STRIDE % codes.len());
    codes.iter().map(move |_| {
        at += step;
        if at >= codes.len() {
            at -= codes.len();
        }
        codes[at]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stride_shares_no_factor_with_the_length_of_any_list() {
        assert_eq!((2..=100_000).find(|&length| STRIDE.is_multiple_of(length)), None);
    }
}
