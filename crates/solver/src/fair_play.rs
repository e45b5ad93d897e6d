//! Running statistics of one player's guesses, and the rule by which they are found unusual.
//!
//! The thresholds were chosen with `examples/detection.rs`, which has only simulated players.

use picas_rules::{Format, Row, Terms};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use crate::constraint::Constraint;
use crate::packed::PackedCode;
use crate::review::expected_left;

/// These three bound the work on one board, to less than a million markings.
const ROWS_JUDGED: usize = 10;
const ALTERNATIVES: usize = 24;
const SECRETS_SAMPLED: usize = 1_000;

/// With fewer codes left than this, one guess that fits is about as good as another.
const CHOICE_FROM_CODES: usize = 5;

/// Once a record has this many guesses, all its sums are halved. So a change in play soon shows.
const HALVED_AT: f64 = 300.0;

/// No record is judged on fewer guesses.
const FEWEST_GUESSES: f64 = 80.0;

const FEW_CONTRADICTIONS: f64 = 0.02;
const NEAR_BEST: f64 = 0.75;
const EVEN_TIME: f64 = 0.05;

/// Sums over the guesses that a player made with at least one clue. Its size is fixed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlayRecord {
    guesses: f64,
    contradictions: f64,
    /// The guesses made where there was a real choice, and the sum of their strengths.
    choices: f64,
    strength: f64,
    /// The sums of x, y, x², y² and xy, where x is the difficulty and y the logarithm of the time.
    timing: [f64; 5],
}

/// Which of a record's figures look like a program's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signs {
    pub few_contradictions: bool,
    pub near_best: bool,
    pub even_time: bool,
}

impl Signs {
    /// A careful person may show any one sign, so it takes two.
    pub fn is_unusual(self) -> bool {
        u8::from(self.few_contradictions) + u8::from(self.near_best) + u8::from(self.even_time) >= 2
    }
}

impl PlayRecord {
    /// The record of one board. `times_ms` has how long each guess took.
    pub fn of_board(terms: &Terms, rows: &[Row], times_ms: &[u64]) -> Self {
        let (mut record, mut rng) = (Self::default(), Xoshiro256PlusPlus::seed_from_u64(0));
        let all = PackedCode::all(terms);
        let mut possible = all.to_vec();
        for (row, &ms) in rows.iter().zip(times_ms).take(ROWS_JUDGED) {
            let clue = Constraint::new(row, terms);
            if possible.len() < all.len() && !possible.is_empty() {
                let strength = strength(clue.guess, &possible, terms.format(), &mut rng);
                // A solver may play a code that can't be right, because it tells more than those that can.
                let is_mistake = !possible.contains(&clue.guess)
                    && strength.is_none_or(|share| share < NEAR_BEST);
                // The fewer codes fit the clues, the harder it is for a person to think of one.
                let x = 1.0 - (possible.len() as f64).ln() / (all.len() as f64).ln();
                let y = (ms.max(1) as f64).ln();
                record.add(&Self {
                    guesses: 1.0,
                    contradictions: f64::from(is_mistake),
                    choices: f64::from(strength.is_some()),
                    strength: strength.unwrap_or(0.0),
                    timing: [x, y, x * x, y * y, x * y],
                });
            }
            possible.retain(|code| clue.allows(code));
        }
        record
    }

    pub fn add(&mut self, later: &Self) {
        let kept = if self.guesses >= HALVED_AT { 0.5 } else { 1.0 };
        let sum = |earlier: f64, later| earlier * kept + later;
        *self = Self {
            guesses: sum(self.guesses, later.guesses),
            contradictions: sum(self.contradictions, later.contradictions),
            choices: sum(self.choices, later.choices),
            strength: sum(self.strength, later.strength),
            timing: std::array::from_fn(|at| sum(self.timing[at], later.timing[at])),
        };
    }

    pub fn guesses(&self) -> u64 {
        self.guesses.round() as u64
    }

    /// The guesses that a clue had ruled out, and that were not among the most telling either.
    pub fn contradictions(&self) -> u64 {
        self.contradictions.round() as u64
    }

    /// On average, the share of the codes that fit the clues which the player's guess does better than.
    pub fn strength(&self) -> f64 {
        if self.choices > 0.0 { self.strength / self.choices } else { 0.5 }
    }

    /// Pearson's correlation of time with difficulty. It is 0 if either never varies.
    pub fn time_correlation(&self) -> f64 {
        let [x, y, xx, yy, xy] = self.timing.map(|sum| sum / self.guesses.max(1.0));
        let spread = ((xx - x * x) * (yy - y * y)).sqrt();
        if spread > 1e-6 { ((xy - x * y) / spread).clamp(-1.0, 1.0) } else { 0.0 }
    }

    pub fn signs(&self) -> Signs {
        let is_enough = self.guesses >= FEWEST_GUESSES;
        Signs {
            few_contradictions: is_enough
                && self.contradictions <= FEW_CONTRADICTIONS * self.guesses,
            near_best: is_enough
                && self.choices >= FEWEST_GUESSES / 4.0
                && self.strength() >= NEAR_BEST,
            even_time: is_enough && self.time_correlation() <= EVEN_TIME,
        }
    }
}

/// The share of some possible codes that would leave more codes than this guess does, with ties counting
/// half. It is `None` if the choice hardly matters.
fn strength(
    guess: PackedCode,
    possible: &[PackedCode],
    format: Format,
    rng: &mut Xoshiro256PlusPlus,
) -> Option<f64> {
    if possible.len() < CHOICE_FROM_CODES {
        return None;
    }
    let secrets: Vec<_> = possible.sample(rng, SECRETS_SAMPLED).copied().collect();
    let left = |code: &PackedCode| expected_left(*code, &secrets, format);
    let played = left(&guess);
    let (mut worse, mut better, mut all) = (0.0, 0.0, 0.0);
    for other in possible.sample(rng, ALTERNATIVES).map(left) {
        worse += f64::from(other > played);
        better += f64::from(other < played);
        all += 1.0;
    }
    (worse + better > 0.0).then(|| 0.5 + (worse - better) / (2.0 * all))
}

#[cfg(test)]
mod tests {
    use picas_rules::{Answer, Millis};

    use super::*;
    use crate::{Level, Recall, guess_from_memory, guess_with_effort, secret};

    /// The record of 30 matches. Without `recall` the hard bot plays them.
    fn record_of(recall: Option<Recall>, time_ms: fn(u64) -> u64) -> PlayRecord {
        let terms = Terms::new(4, false, Format::Totals, Millis(60_000)).unwrap();
        let (mut record, mut rng) = (PlayRecord::default(), Xoshiro256PlusPlus::seed_from_u64(1));
        for _ in 0..30 {
            let (target, mut rows) = (secret(&terms, &mut rng), Vec::<Row>::new());
            while rows.last().is_none_or(|row| row.code != target) {
                let code = match recall {
                    Some(recall) => guess_from_memory(recall, &terms, &rows, &mut rng),
                    None => guess_with_effort(Level::Hard, &terms, &rows, 0.1, &mut rng),
                };
                rows.push(Row {
                    index: rows.len() as u64,
                    code,
                    answer: Answer::new(target, code, terms.format()),
                });
            }
            let times: Vec<_> = rows.iter().map(|row| time_ms(row.index)).collect();
            record.add(&PlayRecord::of_board(&terms, &rows, &times));
        }
        record
    }

    #[test]
    fn a_solver_is_unusual_and_neither_a_careful_nor_a_fallible_player_is() {
        let (even, rising) = (|_| 900, |index: u64| 4_000 << index.min(4));
        let all = Signs { few_contradictions: true, near_best: true, even_time: true };
        assert_eq!(record_of(None, even).signs(), all);
        assert!(record_of(None, rising).signs().is_unusual());
        let careful = record_of(Some(Recall::FULL), rising);
        assert_eq!(careful.signs(), Signs { few_contradictions: true, ..Signs::default() });
        assert!((0.4..0.6).contains(&careful.strength()), "{careful:?}");
        let fallible = record_of(Some(Recall { last: 1.0, earlier: 0.75 }), even);
        assert_eq!(fallible.signs(), Signs { even_time: true, ..Signs::default() });
    }

    #[test]
    fn a_short_record_shows_no_sign_and_a_long_one_stays_bounded() {
        let (mut record, one) =
            (PlayRecord::default(), PlayRecord { guesses: 5.0, ..PlayRecord::default() });
        record.add(&one);
        assert_eq!(record.signs(), Signs::default());
        (0..1_000).for_each(|_| record.add(&one));
        assert!((150..=305).contains(&record.guesses()), "{record:?}");
    }
}
