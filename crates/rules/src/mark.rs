//! Compares a guess with a secret.

use serde::{Deserialize, Serialize};

use crate::code::MAX_LENGTH;
use crate::{Code, Format};

/// The answer for one digit of a guess: in the right place, elsewhere in the secret, or neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Exact,
    Present,
    Absent,
}

/// What players are told about a guess. The `Totals` variant holds no marks, so that they can't
/// leak in a format that hides them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Marks(Vec<Mark>),
    Totals { exact: u8, present: u8 },
}

impl Answer {
    pub fn new(secret: Code, guess: Code, format: Format) -> Self {
        match format {
            Format::Positional => Self::Marks(marks(secret, guess).collect()),
            Format::Totals => {
                let (exact, present) = totals(secret, guess);
                Self::Totals { exact, present }
            }
        }
    }
}

/// Marks each digit of a guess. Each digit of the secret accounts for at most one mark: exact
/// matches take theirs first, and the other digits of the guess take what is left, from left to
/// right.
pub fn marks(secret: Code, guess: Code) -> impl Iterator<Item = Mark> {
    let pairs = || secret.digits().iter().zip(guess.digits());
    let mut unclaimed = [0u8; 10];
    for (&held, _) in pairs().filter(|(held, guessed)| held != guessed) {
        unclaimed[usize::from(held)] += 1;
    }
    let mut marks = [Mark::Absent; MAX_LENGTH];
    for (mark, (held, guessed)) in marks.iter_mut().zip(pairs()) {
        let left = &mut unclaimed[usize::from(*guessed)];
        if held == guessed {
            *mark = Mark::Exact;
        } else if *left > 0 {
            *left -= 1;
            *mark = Mark::Present;
        }
    }
    marks.into_iter().take(guess.digits().len())
}

/// How many positions are exact, and how many present.
pub fn totals(secret: Code, guess: Code) -> (u8, u8) {
    marks(secret, guess).fold((0, 0), |(exact, present), mark| {
        (exact + u8::from(mark == Mark::Exact), present + u8::from(mark == Mark::Present))
    })
}
