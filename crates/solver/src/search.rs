//! The search for the guess that best splits the codes still possible.

use std::borrow::Cow;

use picas_rules::{Format, Terms};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use crate::labels::UntriedDigits;
use crate::packed::{ANSWER_KEYS, PackedCode, cracked};

/// When more codes than this are possible, guesses are scored on a random sample. With four
/// distinct digits and totals, the first guess leaves at most 1,440 codes, so that game is searched
/// exactly.
const SAMPLE_CODES: usize = 1_500;

/// The fixed cost of scoring one guess, mostly for zeroing an array. The unit is a marking: one
/// comparison of a guess with a code.
const SETUP_MARKINGS: usize = 16;

/// A prime that is larger than any list of codes. Stepping through a list by this much visits each
/// code once in a scattered order, so a search that runs out of budget has still tried a varied
/// set.
const STRIDE: usize = 1_061_807;

/// Information is summed in whole millionths, so that equal splits tie exactly.
const INFORMATION_UNIT: f64 = 1e6;

/// How guesses are ranked. A guess splits the possible codes into groups, one for each answer that
/// it could get.
#[derive(Clone, Copy)]
pub(crate) enum Objective {
    /// The most information, which wins in fewer guesses.
    Information,
    /// The fewest codes left on average, which is easier to explain.
    FewestLeft,
}

/// The input of a search for the best next guess. `possible` holds the codes that can still be the
/// secret.
pub(crate) struct Search<'a> {
    pub terms: &'a Terms,
    pub possible: &'a [PackedCode],
    pub untried: UntriedDigits,
    pub objective: Objective,
}

impl Search<'_> {
    /// Returns the best guess found, or `None` if no code is possible. The markings that it uses
    /// are subtracted from `budget`. The result does not depend on `rng` if the budget covers every
    /// guess and no sample is needed.
    pub fn run(&self, budget: &mut usize, rng: &mut impl Rng) -> Option<PackedCode> {
        let first = *self.possible.first()?;
        let sample = match self.possible.len() {
            ..=SAMPLE_CODES => Cow::Borrowed(self.possible),
            _ => self.possible.sample(rng, SAMPLE_CODES).copied().collect(),
        };
        let scorer = Scorer::new(&sample, self.objective, self.terms.format());
        let mut best = (i64::MAX, first);
        // We first try the codes that could be the secret. Two thirds of the budget are reserved
        // for trying all codes, since one that can't win may give more information.
        for (guesses, reserve) in
            [(self.possible, *budget / 3 * 2), (PackedCode::all(self.terms), 0)]
        {
            for guess in scattered(guesses, rng.random_range(0..guesses.len())) {
                let worth_judging = self.untried.are_used_in_order(guess);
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

/// Scores a guess by the sizes of the groups into which its answers would split the codes. A lower
/// cost is better.
struct Scorer<'a> {
    codes: &'a [PackedCode],
    format: Format,
    /// What one more code adds to the cost of a group, by the group's size.
    growth: Vec<i64>,
    /// Subtracted from the cost of a guess that could be the secret.
    reward: i64,
}

impl<'a> Scorer<'a> {
    fn new(codes: &'a [PackedCode], objective: Objective, format: Format) -> Self {
        let group = |size: usize| match objective {
            Objective::Information => {
                (size as f64 * (size.max(1) as f64).ln() * INFORMATION_UNIT) as i64
            }
            Objective::FewestLeft => (size * size) as i64,
        };
        let reward = match objective {
            // Winning at once saves one guess. A group of two codes costs about one extra guess, so
            // the reward equals the cost of such a group.
            Objective::Information => group(2),
            Objective::FewestLeft => group(1),
        };
        let growth = (0..codes.len()).map(|size| group(size + 1) - group(size)).collect();
        Self { codes, format, growth, reward }
    }

    fn cost(&self, guess: PackedCode) -> i64 {
        let mut sizes = [0u16; ANSWER_KEYS];
        let mut cost = 0;
        for code in self.codes {
            let size = &mut sizes[usize::from(guess.mark(code, self.format))];
            cost += self.growth[usize::from(*size)];
            *size += 1;
        }
        cost - self.reward * i64::from(sizes[usize::from(cracked(self.format))])
    }

    /// The lowest possible cost: that of a guess that could be the secret, and gets a different
    /// answer from every code.
    fn least_cost(&self) -> i64 {
        self.growth[0] * self.codes.len() as i64 - self.reward
    }
}

fn scattered(codes: &[PackedCode], start: usize) -> impl Iterator<Item = PackedCode> {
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
