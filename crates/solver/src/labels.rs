//! Digits that nobody has tried are all alike, so they can be renamed at will.

use rand::Rng;
use rand::seq::SliceRandom;

use crate::packed::Packed;

/// The digits that no guess has used, a bit for each.
#[derive(Clone, Copy)]
pub(crate) struct Untried(u16);

impl Untried {
    pub const ALL: Self = Self((1 << 10) - 1);

    pub fn after(self, guess: Packed) -> Self {
        Self(guess.digits().fold(self.0, |untried, digit| untried & !(1 << digit)))
    }

    /// Whether a guess takes up untried digits lowest first. Every other guess is as good as one
    /// that does, and sorts after it.
    pub fn taken_in_order(self, guess: Packed) -> bool {
        let mut untried = self.0;
        guess.digits().all(|digit| {
            let skips = untried & 1 << digit != 0 && untried.trailing_zeros() != digit.into();
            untried &= !(1 << digit);
            !skips
        })
    }
}

/// Names digits 0, 1, 2 and so on in the order that a board first uses them, and the rest at random.
///
/// A fixed strategy over labels then meets each secret under a uniformly random renaming, so nobody
/// can learn its worst secret. The rows hold all of the renaming that has mattered so far.
pub(crate) struct Labels {
    digit_of: [u8; 10],
    label_of: [u8; 10],
}

impl Labels {
    pub fn new(guesses: impl Iterator<Item = Packed>, rng: &mut impl Rng) -> Self {
        let mut digit_of: [u8; 10] = std::array::from_fn(|digit| digit as u8);
        let mut named = 0;
        for digit in guesses.flat_map(Packed::digits) {
            if let Some(offset) = digit_of[named..].iter().position(|&other| other == digit) {
                digit_of.swap(named, named + offset);
                named += 1;
            }
        }
        digit_of[named..].shuffle(rng);
        let mut label_of = [0; 10];
        for (label, digit) in (0..).zip(digit_of) {
            label_of[usize::from(digit)] = label;
        }
        Self { digit_of, label_of }
    }

    pub fn apply(&self, code: Packed) -> Packed {
        code.renamed(&self.label_of)
    }

    pub fn undo(&self, code: Packed) -> Packed {
        code.renamed(&self.digit_of)
    }
}
