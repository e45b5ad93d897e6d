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
    /// Follows its last answer, and overlooks most of the earlier ones.
    Easy,
    /// Plays a code that fits what it has been told, but at times overlooks an earlier answer.
    Medium,
    /// Uses every answer, and plays the guess that gives the most information.
    Hard,
}

/// A uniformly random valid secret.
pub fn secret(terms: &Terms, rng: &mut impl Rng) -> Code {
    let all = PackedCode::all(terms);
    all[rng.random_range(0..all.len())].code()
}

/// Chooses the bot's next guess from its own earlier guesses and their answers. The guess is always
/// valid under the terms. A row that no secret could explain is ignored.
pub fn guess(level: Level, terms: &Terms, rows: &[Row], rng: &mut impl Rng) -> Code {
    let constraints: Vec<_> = rows.iter().map(|row| Constraint::new(row, terms)).collect();
    // Positional answers say more than totals, so a bot needs to recall fewer of them to play at
    // the same level.
    let choice = match (level, terms.format()) {
        (Level::Easy, Format::Positional) => guess_from_memory(0.05, terms, &constraints, rng),
        (Level::Easy, Format::Totals) => guess_from_memory(0.35, terms, &constraints, rng),
        (Level::Medium, Format::Positional) => guess_from_memory(0.6, terms, &constraints, rng),
        (Level::Medium, Format::Totals) => guess_from_memory(0.75, terms, &constraints, rng),
        (Level::Hard, _) => guess_by_search(terms, constraints, rng),
    };
    choice.map_or_else(|| secret(terms, rng), PackedCode::code)
}

/// Picks a random code that has not been guessed yet and that fits the last answer. Each earlier
/// answer is taken into account with probability `recall`.
fn guess_from_memory(
    recall: f64,
    terms: &Terms,
    constraints: &[Constraint],
    rng: &mut impl Rng,
) -> Option<PackedCode> {
    let recalls_all = constraints.len() >= ROWS_BEFORE_FULL_RECALL;
    let remembered = (1..)
        .zip(constraints)
        .filter(|&(nth, _)| recalls_all || nth == constraints.len() || rng.random_bool(recall));
    let mut plausible = possible(terms, remembered.map(|(_, constraint)| constraint));
    if !recalls_all {
        plausible.retain(|code| constraints.iter().all(|constraint| constraint.guess != *code));
    }
    plausible.choose(rng).copied()
}

fn guess_by_search(
    terms: &Terms,
    mut constraints: Vec<Constraint>,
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
    let mut budget = GUESS_MARKINGS;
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
