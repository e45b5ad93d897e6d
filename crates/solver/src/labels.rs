//! Uses the symmetry between digits. Digits that no guess has used yet are interchangeable, so the
//! search can skip guesses that differ only in which of them they use.

use rand::Rng;
use rand::seq::SliceRandom;

use crate::packed::PackedCode;

/// The digits that no guess has used, a bit for each.
#[derive(Clone, Copy)]
pub(crate) struct UntriedDigits(u16);

impl UntriedDigits {
    pub const ALL: Self = Self((1 << 10) - 1);

    pub fn after(self, guess: PackedCode) -> Self {
        Self(guess.digits().fold(self.0, |untried, digit| untried & !(1 << digit)))
    }

    /// Whether the guess introduces untried digits in ascending order, starting with the lowest.
    /// Every other guess is equivalent to one that does, so the search scores only these.
    pub fn are_used_in_order(self, guess: PackedCode) -> bool {
        let mut untried = self.0;
        guess.digits().all(|digit| {
            let skips = untried & 1 << digit != 0 && untried.trailing_zeros() != digit.into();
            untried &= !(1 << digit);
            !skips
        })
    }
}

/// A renaming of the ten digits. Digits get the labels 0, 1, 2 and so on in the order that the
/// guesses first used them, and unused digits get the remaining labels at random.
///
/// The hard bot's search is largely deterministic, but it works on labels. So an opponent can't
/// learn which secret it is slowest to find. The bot need not store the renaming, because the part
/// that matters can be rebuilt from its earlier guesses.
pub(crate) struct DigitLabels {
    digit_of: [u8; 10],
    label_of: [u8; 10],
}

impl DigitLabels {
    pub fn new(guesses: impl Iterator<Item = PackedCode>, rng: &mut impl Rng) -> Self {
        let mut digit_of: [u8; 10] = std::array::from_fn(|digit| digit as u8);
        let mut named = 0;
        for digit in guesses.flat_map(PackedCode::digits) {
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

    pub fn apply(&self, code: PackedCode) -> PackedCode {
        code.renamed(&self.label_of)
    }

    pub fn undo(&self, code: PackedCode) -> PackedCode {
        code.renamed(&self.digit_of)
    }
}
