//! What each guess of a board achieved, and what would have done better.

use std::collections::HashMap;
use std::ops::Range;

use picas_rules::{Code, Format, Row, Terms};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::clue::Clue;
use crate::labels::Untried;
use crate::packed::{KEYS, Packed, cracked};
use crate::search::{Objective, Search};

/// What one board may spend on looking for better guesses, however many rows it has.
///
/// Exact counts come on top, at up to three markings of each possible code for each guess not seen
/// before. That stays small, as only guesses of few digits leave many codes and there are few such.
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
    /// The mean number of codes that this guess leaves, over those possible before it.
    /// A crack leaves none.
    pub expected_left: f64,
    /// Only if clearly better than what was played, and never for the guess that won.
    pub better: Option<Better>,
}

/// The best guess found within the budget, which may not be the best there is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Better {
    pub code: Code,
    /// Exact, as in [`RowReview::expected_left`].
    pub expected_left: f64,
}

/// A run of rows that were all played with the same knowledge, and so share one search.
struct Stage {
    rows: Range<usize>,
    possible: usize,
    untried: Untried,
}

/// One verdict for each row of one board. The same rows always get the same verdicts.
///
/// Only the rows given count as known. From a row that no secret could explain, no code is possible.
pub fn review(terms: &Terms, rows: &[Row]) -> Vec<RowReview> {
    let clues: Vec<_> = rows.iter().map(|row| Clue::new(row, terms)).collect();
    let mut codes = Packed::all(terms).to_vec();
    let (mut verdicts, stages) = count(terms.format(), rows, &clues, &mut codes);

    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut budget = REVIEW_MARKINGS;
    // Late stages are cheap. They go first, and leave the rest of their share to the early ones.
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
            let played = verdicts[at].expected_left;
            let clearly =
                left <= played * CLEARLY_BETTER_SHARE && left <= played - CLEARLY_BETTER_CODES;
            let won = clues[at].answer == Some(cracked(terms.format()));
            verdicts[at].better = (clearly && !won).then_some(better);
        }
    }
    verdicts
}

/// The exact part of each verdict. It leaves `codes` so that those of each stage are a prefix.
fn count(
    format: Format,
    rows: &[Row],
    clues: &[Clue],
    codes: &mut [Packed],
) -> (Vec<RowReview>, Vec<Stage>) {
    let mut verdicts = Vec::with_capacity(rows.len());
    let mut stages = Vec::new();
    let mut stage = Stage { rows: 0..0, possible: codes.len(), untried: Untried::ALL };
    let mut answered = HashMap::new();
    // A row that ruled out nothing new can't be the earliest to rule out a guess.
    let mut telling: Vec<(u64, &Clue)> = Vec::new();
    for (row, clue) in rows.iter().zip(clues) {
        let before = stage.possible;
        let (left, after) = match answered.insert(clue.guess, clue.answer) {
            // Every possible code answers a repeated guess as it did before.
            Some(earlier) => (
                if earlier == Some(cracked(format)) { 0.0 } else { before as f64 },
                if earlier == clue.answer { before } else { 0 },
            ),
            None => {
                let possible = &mut codes[..before];
                (expected_left(clue.guess, possible, format), clue.partition_allowed(possible))
            }
        };
        let contradicted = telling.iter().find(|(_, earlier)| !earlier.allows(&clue.guess));
        verdicts.push(RowReview {
            possible_before: before as u32,
            possible_after: after as u32,
            contradicts: contradicted.map(|&(index, _)| index),
            expected_left: left,
            better: None,
        });
        stage.rows.end += 1;
        if after < before {
            telling.push((row.index, clue));
            let (next, untried) = (stage.rows.end, stage.untried.after(clue.guess));
            stages.push(stage);
            stage = Stage { rows: next..next, possible: after, untried };
        }
    }
    if !stage.rows.is_empty() {
        stages.push(stage);
    }
    (verdicts, stages)
}

fn expected_left(guess: Packed, possible: &[Packed], format: Format) -> f64 {
    let mut sizes = [0u64; KEYS];
    for code in possible {
        sizes[usize::from(guess.mark(code, format))] += 1;
    }
    sizes[usize::from(cracked(format))] = 0;
    sizes.iter().map(|size| size * size).sum::<u64>() as f64 / possible.len().max(1) as f64
}
