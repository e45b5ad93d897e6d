//! The three bots. Each sees only its own answered rows.

use std::collections::HashSet;

use picas_rules::{Code, Format, Row, Terms};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use crate::constraint::Constraint;
use crate::labels::{DigitLabels, UntriedDigits};
use crate::packed::PackedCode;
use crate::search::{Objective, Search};

/// The hard bot's budget for one guess, in markings (comparisons of a guess with a code). It is
/// enough to try every guess at every turn with four distinct digits and totals, which the bot
/// needs in order to always win that game within eight guesses.
const GUESS_MARKINGS: usize = 3_000_000;

/// Once a bot has made this many guesses it stops overlooking answers, so that even the easy bot is
/// sure to finish.
const ROWS_BEFORE_FULL_RECALL: usize = 16;

/// How well a bot plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    /// Overlooks most answers, at times even the last one.
    Easy,
    /// Plays a code that fits what it has been told, but at times overlooks an earlier answer.
    Medium,
    /// Uses every answer, and plays the guess that gives the most information.
    Hard,
}

/// The chance that an answer is taken into account when a guess is chosen.
#[derive(Clone, Copy, Debug)]
pub struct Recall {
    pub last: f64,
    pub earlier: f64,
}

impl Recall {
    pub const FULL: Self = Self { last: 1.0, earlier: 1.0 };
}

/// A uniformly random valid secret.
pub fn secret(terms: &Terms, rng: &mut impl Rng) -> Code {
    let all = PackedCode::all(terms);
    all[rng.random_range(0..all.len())].code()
}

/// Chooses the bot's next guess from its own earlier guesses and their answers. The guess is always
/// valid under the terms. A row that no secret could explain is ignored.
pub fn guess(level: Level, terms: &Terms, rows: &[Row], rng: &mut impl Rng) -> Code {
    guess_with_effort(level, terms, rows, 1.0, rng)
}

/// Does the same as [`guess`], but the hard bot uses only this share of its budget, from 0 to 1.
pub fn guess_with_effort(
    level: Level,
    terms: &Terms,
    rows: &[Row],
    effort: f64,
    rng: &mut impl Rng,
) -> Code {
    // Positional answers say more than totals, so a bot needs to recall fewer of them to play at
    // the same level.
    let recall = match (level, terms.format()) {
        (Level::Easy, Format::Positional) => Recall { last: 0.55, earlier: 0.05 },
        (Level::Easy, Format::Totals) => Recall { last: 1.0, earlier: 0.15 },
        (Level::Medium, Format::Positional) => Recall { last: 1.0, earlier: 0.6 },
        (Level::Medium, Format::Totals) => Recall { last: 1.0, earlier: 0.75 },
        (Level::Hard, _) => {
            let budget = (GUESS_MARKINGS as f64 * effort) as usize;
            let best = guess_by_search(terms, constraints(terms, rows), budget, rng);
            return best.map_or_else(|| secret(terms, rng), PackedCode::code);
        }
    };
    let recall = if rows.len() < ROWS_BEFORE_FULL_RECALL { recall } else { Recall::FULL };
    guess_from_memory(recall, terms, rows, rng)
}

/// Picks a random code that has not been guessed yet, and that fits the answers which come to mind.
pub fn guess_from_memory(recall: Recall, terms: &Terms, rows: &[Row], rng: &mut impl Rng) -> Code {
    let constraints = constraints(terms, rows);
    let chance = |nth| if nth == rows.len() { recall.last } else { recall.earlier };
    let remembered = (1..).zip(&constraints).filter(|&(nth, _)| rng.random_bool(chance(nth)));
    let mut plausible = possible(terms, remembered.map(|(_, constraint)| constraint));
    plausible.retain(|code| constraints.iter().all(|constraint| constraint.guess != *code));
    plausible.choose(rng).map_or_else(|| secret(terms, rng), |code| code.code())
}

fn constraints(terms: &Terms, rows: &[Row]) -> Vec<Constraint> {
    rows.iter().map(|row| Constraint::new(row, terms)).collect()
}

fn guess_by_search(
    terms: &Terms,
    mut constraints: Vec<Constraint>,
    mut budget: usize,
    rng: &mut impl Rng,
) -> Option<PackedCode> {
    let labels = DigitLabels::new(constraints.iter().map(|constraint| constraint.guess), rng);
    for constraint in &mut constraints {
        constraint.guess = labels.apply(constraint.guess);
    }
    let search = Search {
        terms,
        possible: &possible(terms, constraints.iter()),
        untried: constraints
            .iter()
            .fold(UntriedDigits::ALL, |untried, constraint| untried.after(constraint.guess)),
        objective: Objective::Information,
    };
    search.run(&mut budget, rng).map(|best| labels.undo(best))
}

/// The codes that satisfy the constraints. A constraint that would leave no code is ignored.
fn possible<'a>(
    terms: &Terms,
    constraints: impl Iterator<Item = &'a Constraint>,
) -> Vec<PackedCode> {
    let mut codes = PackedCode::all(terms).to_vec();
    let mut seen = HashSet::new();
    for constraint in
        constraints.filter(|constraint| constraint.answer.is_some() && seen.insert(*constraint))
    {
        match constraint.partition_allowed(&mut codes) {
            0 => {}
            kept => codes.truncate(kept),
        }
    }
    codes
}
