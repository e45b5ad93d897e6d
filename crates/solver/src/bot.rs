//! The three bots. Each sees only its own answered rows.

use std::collections::HashSet;

use picas_rules::{Code, Format, Row, Terms};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use crate::clue::Clue;
use crate::labels::{Labels, Untried};
use crate::packed::Packed;
use crate::search::{Objective, Search};

/// What the hard bot may spend on choosing a guess. It covers every guess at every turn of four
/// distinct digits with totals, which the promise of eight guesses at most depends on.
const GUESS_MARKINGS: usize = 3_000_000;

/// From this many rows on no bot overlooks any, so that even the easy one is sure to finish.
const ROWS_BEFORE_FULL_ATTENTION: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    /// Follows its last answer, and overlooks most of the earlier ones.
    Easy,
    /// Plays a code that fits what it has been told, but at times overlooks an earlier answer.
    Medium,
    /// Overlooks nothing, and plays the guess that will tell it most.
    Hard,
}

/// A uniformly random valid secret.
pub fn secret(terms: &Terms, rng: &mut impl Rng) -> Code {
    let all = Packed::all(terms);
    all[rng.random_range(0..all.len())].code()
}

/// The bot's next guess, from its own answered rows alone. It is always valid under the terms:
/// a row that no secret could explain is passed over.
pub fn guess(level: Level, terms: &Terms, rows: &[Row], rng: &mut impl Rng) -> Code {
    let clues: Vec<_> = rows.iter().map(|row| Clue::new(row, terms)).collect();
    // Coloured tiles carry over from row to row, so less recall goes further with them.
    let choice = match (level, terms.format()) {
        (Level::Easy, Format::Positional) => recalled(0.05, terms, &clues, rng),
        (Level::Easy, Format::Totals) => recalled(0.35, terms, &clues, rng),
        (Level::Medium, Format::Positional) => recalled(0.6, terms, &clues, rng),
        (Level::Medium, Format::Totals) => recalled(0.75, terms, &clues, rng),
        (Level::Hard, _) => calculated(terms, clues, rng),
    };
    choice.map_or_else(|| secret(terms, rng), Packed::code)
}

/// A new code that fits the last row, and each earlier one with the chance `recall`.
fn recalled(recall: f64, terms: &Terms, clues: &[Clue], rng: &mut impl Rng) -> Option<Packed> {
    let attentive = clues.len() >= ROWS_BEFORE_FULL_ATTENTION;
    let heeded = (1..)
        .zip(clues)
        .filter(|&(nth, _)| attentive || nth == clues.len() || rng.random_bool(recall));
    let mut plausible = possible(terms, heeded.map(|(_, clue)| clue));
    if !attentive {
        plausible.retain(|code| clues.iter().all(|clue| clue.guess != *code));
    }
    plausible.choose(rng).copied()
}

fn calculated(terms: &Terms, mut clues: Vec<Clue>, rng: &mut impl Rng) -> Option<Packed> {
    let labels = Labels::new(clues.iter().map(|clue| clue.guess), rng);
    for clue in &mut clues {
        clue.guess = labels.apply(clue.guess);
    }
    let search = Search {
        terms,
        possible: &possible(terms, clues.iter()),
        untried: clues.iter().fold(Untried::ALL, |untried, clue| untried.after(clue.guess)),
        objective: Objective::Information,
    };
    let mut budget = GUESS_MARKINGS;
    search.run(&mut budget, rng).map(|best| labels.undo(best))
}

/// The codes that fit the clues, passing over any clue that would leave none.
fn possible<'a>(terms: &Terms, clues: impl Iterator<Item = &'a Clue>) -> Vec<Packed> {
    let mut codes = Packed::all(terms).to_vec();
    let mut seen = HashSet::new();
    for clue in clues.filter(|clue| clue.answer.is_some() && seen.insert(*clue)) {
        match clue.partition_allowed(&mut codes) {
            0 => {}
            kept => codes.truncate(kept),
        }
    }
    codes
}
