//! What each guess of a board achieved, and what would have done better.

use std::collections::HashMap;
use std::ops::Range;

use picas_rules::{Code, Format, Row, Terms};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::constraint::Constraint;
use crate::labels::UntriedDigits;
use crate::packed::{ANSWER_KEYS, PackedCode, cracked};
use crate::search::{Objective, Search};

/// The budget for finding better guesses on one board, however many rows it has. It is counted in
/// markings (comparisons of a guess with a code).
///
/// The exact counts are extra: up to three markings of each possible code for each distinct guess.
/// That stays small, because only guesses with few distinct digits leave many codes possible, and
/// there are few such guesses.
const REVIEW_MARKINGS: usize = 12_000_000;

/// A guess is clearly better if it leaves at most this share of what the played one does...
const CLEARLY_BETTER_SHARE: f64 = 0.8;

/// ...and at least this many codes fewer: the gain from trying one of the last two.
const CLEARLY_BETTER_CODES: f64 = 0.5;

/// The review of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RowReview {
    /// How many codes fit the answers before this row.
    pub possible_before: u32,
    /// How many fit this row's answer too.
    pub possible_after: u32,
    /// The [`Row::index`] of the earliest row whose answer had already ruled this guess out.
    pub contradicts: Option<u64>,
    /// How many codes this guess leaves possible, averaged over all secrets that were possible
    /// before it. A correct guess counts as leaving none.
    pub expected_left: f64,
    /// A clearly better guess, if one was found. It is never set for the winning guess.
    pub better: Option<Better>,
}

/// The best guess found within the budget, which may not be the best there is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Better {
    pub code: Code,
    /// The same measure as [`RowReview::expected_left`]. It is computed exactly, even if the search
    /// used a sample.
    pub expected_left: f64,
}

/// Consecutive rows that were played with the same set of possible codes, so one search for a
/// better guess serves them all.
struct Stage {
    rows: Range<usize>,
    possible: usize,
    untried: UntriedDigits,
}

/// Reviews each guess of one player. The same rows always get the same reviews.
///
/// The review uses only the rows given, and never the secret. After a row that no secret could
/// explain, it counts zero possible codes.
pub fn review(terms: &Terms, rows: &[Row]) -> Vec<RowReview> {
    let constraints: Vec<_> = rows.iter().map(|row| Constraint::new(row, terms)).collect();
    let mut codes = PackedCode::all(terms).to_vec();
    let (mut reviews, stages) = count(terms.format(), rows, &constraints, &mut codes);

    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut budget = REVIEW_MARKINGS;
    // Later stages have fewer possible codes and are cheap to search. We do them first, so that
    // their unused budget goes to the earlier stages.
    for (earlier, stage) in stages.into_iter().enumerate().rev() {
        let possible = &codes[..stage.possible];
        let search =
            Search { terms, possible, untried: stage.untried, objective: Objective::FewestLeft };
        let mut share = budget / (earlier + 1);
        budget -= share;
        let best = search.run(&mut share, &mut rng);
        budget += share;

        let Some(best) = best else { continue };
        let left = expected_left(best, possible, terms.format());
        let better = Better { code: best.code(), expected_left: left };
        for at in stage.rows {
            let played = reviews[at].expected_left;
            let clearly =
                left <= played * CLEARLY_BETTER_SHARE && left <= played - CLEARLY_BETTER_CODES;
            let won = constraints[at].answer == Some(cracked(terms.format()));
            reviews[at].better = (clearly && !won).then_some(better);
        }
    }
    reviews
}

/// Computes everything in the reviews except the better guesses. It also reorders `codes` so that
/// the possible codes of each stage are a prefix of it.
fn count(
    format: Format,
    rows: &[Row],
    constraints: &[Constraint],
    codes: &mut [PackedCode],
) -> (Vec<RowReview>, Vec<Stage>) {
    let mut reviews = Vec::with_capacity(rows.len());
    let mut stages = Vec::new();
    let mut stage = Stage { rows: 0..0, possible: codes.len(), untried: UntriedDigits::ALL };
    let mut answered = HashMap::new();
    // A row that ruled out nothing new can't be the earliest to rule out a guess.
    let mut informative: Vec<(u64, &Constraint)> = Vec::new();
    for (row, constraint) in rows.iter().zip(constraints) {
        let before = stage.possible;
        let (left, after) = match answered.insert(constraint.guess, constraint.answer) {
            // Every possible code answers a repeated guess as it did before.
            Some(earlier) => (
                if earlier == Some(cracked(format)) { 0.0 } else { before as f64 },
                if earlier == constraint.answer { before } else { 0 },
            ),
            None => {
                let possible = &mut codes[..before];
                (
                    expected_left(constraint.guess, possible, format),
                    constraint.partition_allowed(possible),
                )
            }
        };
        let contradicted =
            informative.iter().find(|(_, earlier)| !earlier.allows(&constraint.guess));
        reviews.push(RowReview {
            possible_before: before as u32,
            possible_after: after as u32,
            contradicts: contradicted.map(|&(index, _)| index),
            expected_left: left,
            better: None,
        });
        stage.rows.end += 1;
        if after < before {
            informative.push((row.index, constraint));
            let (next, untried) = (stage.rows.end, stage.untried.after(constraint.guess));
            stages.push(stage);
            stage = Stage { rows: next..next, possible: after, untried };
        }
    }
    if !stage.rows.is_empty() {
        stages.push(stage);
    }
    (reviews, stages)
}

pub(crate) fn expected_left(guess: PackedCode, possible: &[PackedCode], format: Format) -> f64 {
    let mut sizes = [0u64; ANSWER_KEYS];
    for code in possible {
        sizes[usize::from(guess.mark(code, format))] += 1;
    }
    sizes[usize::from(cracked(format))] = 0;
    sizes.iter().map(|size| size * size).sum::<u64>() as f64 / possible.len().max(1) as f64
}
