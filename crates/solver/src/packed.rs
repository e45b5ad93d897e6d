//! Codes in a form that is quick to mark.

use std::sync::OnceLock;

use picas_rules::{Answer, Code, Format, Mark, Terms};

/// The number of digits in a packed code, whatever the length in the terms.
const PLACES: usize = 5;

/// Fills the last place of a four-digit code. It always matches exactly, so the same marking code
/// works for both lengths.
const FILLER: u8 = 10;

/// An answer encoded as one small number, so that it can index an array.
pub(crate) type AnswerKey = u8;

/// The length of an array that has a slot for every [`AnswerKey`].
pub(crate) const ANSWER_KEYS: usize = AnswerKey::MAX as usize + 1;

/// A code with precomputed data that makes comparing it with another code fast. Packed codes sort
/// by their digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PackedCode {
    digits: [u8; PLACES],
    repeats: bool,
    /// The multiset of digits. Each digit value has a field of five bits, in which one bit is set
    /// for each occurrence, starting from the lowest.
    digit_counts: u64,
}

impl PackedCode {
    pub fn new(code: Code) -> Self {
        let mut digits = [FILLER; PLACES];
        digits[..code.digits().len()].copy_from_slice(code.digits());
        Self::from_digits(digits)
    }

    fn from_digits(digits: [u8; PLACES]) -> Self {
        let (mut digit_counts, mut repeats) = (0, false);
        for digit in digits {
            let copies = digit_counts & field(digit);
            repeats |= copies != 0;
            digit_counts |= copies << 1 | first_copy(digit);
        }
        Self { digits, repeats, digit_counts }
    }

    /// Every code that the terms allow. Each list is built once; the longest takes 1.6 MB.
    pub fn all(terms: &Terms) -> &'static [Self] {
        static LISTS: [[OnceLock<Box<[PackedCode]>>; 2]; 2] =
            [const { [const { OnceLock::new() }; 2] }; 2];
        LISTS[usize::from(terms.length() == 5)][usize::from(terms.repeats())]
            .get_or_init(|| Code::all(terms).map(Self::new).collect())
    }

    pub fn code(self) -> Code {
        let text: String = self.digits().map(|digit| char::from(b'0' + digit)).collect();
        text.parse().expect("a packed code has four or five digits")
    }

    pub fn digits(self) -> impl Iterator<Item = u8> {
        self.digits.into_iter().filter(|&digit| digit != FILLER)
    }

    /// The same code with each digit `d` replaced by `names[d]`.
    pub fn renamed(self, names: &[u8; 10]) -> Self {
        Self::from_digits(self.digits.map(|digit| *names.get(usize::from(digit)).unwrap_or(&digit)))
    }

    /// The answer that this guess gets from a secret of the same length.
    #[inline(always)]
    pub fn mark(&self, secret: &Self, format: Format) -> AnswerKey {
        let exact: [bool; PLACES] = std::array::from_fn(|at| self.digits[at] == secret.digits[at]);
        match format {
            Format::Totals => totals_key(
                exact.into_iter().map(u8::from).sum(),
                (self.digit_counts & secret.digit_counts).count_ones() as u8,
            ),
            Format::Positional if self.repeats => {
                let mut unclaimed = secret.digit_counts;
                let mut claim = |digit: u8, wanted: bool| {
                    let copies = unclaimed & field(digit) & u64::from(wanted).wrapping_neg();
                    unclaimed ^= copies & copies.wrapping_neg();
                    copies != 0
                };
                for (digit, exact) in self.digits.into_iter().zip(exact) {
                    claim(digit, exact);
                }
                marks_key(|at| {
                    2 * u8::from(exact[at]) + u8::from(claim(self.digits[at], !exact[at]))
                })
            }
            // The guess has no repeated digit, so each place can be marked independently.
            Format::Positional => marks_key(|at| {
                u8::from(exact[at])
                    + u8::from(secret.digit_counts & first_copy(self.digits[at]) != 0)
            }),
        }
    }
}

/// The key of the answer that ends the game.
pub(crate) fn cracked(format: Format) -> AnswerKey {
    match format {
        Format::Positional => marks_key(|_| 2),
        Format::Totals => totals_key(PLACES as u8, PLACES as u8),
    }
}

/// The key of an answer, unless it has the wrong shape for the terms.
pub(crate) fn key(answer: &Answer, terms: &Terms) -> Option<AnswerKey> {
    match (answer, terms.format()) {
        (Answer::Marks(marks), Format::Positional) if marks.len() == terms.length().into() => {
            Some(marks_key(|at| match marks.get(at) {
                Some(Mark::Absent) => 0,
                Some(Mark::Present) => 1,
                Some(Mark::Exact) | None => 2,
            }))
        }
        (&Answer::Totals { exact, present }, Format::Totals)
            if exact.saturating_add(present) <= terms.length() =>
        {
            let exact = exact + (PLACES as u8 - terms.length());
            Some(totals_key(exact, exact + present))
        }
        _ => None,
    }
}

fn totals_key(exact: u8, shared: u8) -> AnswerKey {
    exact * (PLACES as u8 + 1) + shared
}

/// The marks in base three, left to right: 0 is absent, 1 present and 2 exact.
#[inline(always)]
fn marks_key(mut mark: impl FnMut(usize) -> u8) -> AnswerKey {
    (0..PLACES).fold(0, |key, at| key * 3 + mark(at))
}

fn first_copy(digit: u8) -> u64 {
    1 << (PLACES * usize::from(digit))
}

fn field(digit: u8) -> u64 {
    0b11111 << (PLACES * usize::from(digit))
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use picas_rules::Millis;

    use super::*;

    /// Compares the fast marking with that of the rules crate. Secrets use only six digit values,
    /// which keeps the test quick, and the guesses cover every pattern of repeated digits.
    #[test]
    fn marks_as_the_rules_do() {
        for length in [4, 5] {
            for format in [Format::Positional, Format::Totals] {
                let terms = Terms::new(length, true, format, Millis(60_000)).unwrap();
                let using = |digits: &'static [u8]| {
                    Code::all(&terms)
                        .filter(|code| code.digits().iter().all(|d| digits.contains(d)))
                };
                let secrets: Vec<_> = using(&[0, 1, 2, 3, 4, 9]).collect();
                let guesses = using(&[0, 1, 2, 3, 4]).filter(|code| is_pattern(code.digits()));
                let mut answers = HashMap::new();
                for guess in guesses.chain(Code::all(&terms).step_by(9_999)) {
                    let packed = PackedCode::new(guess);
                    assert_eq!(packed.code(), guess);
                    for &secret in &secrets {
                        let answer = Answer::new(secret, guess, format);
                        let fast = packed.mark(&PackedCode::new(secret), format);
                        assert_eq!(Some(fast), key(&answer, &terms), "{guess} at {secret}");
                        assert_eq!(fast == cracked(format), guess == secret);
                        assert_eq!(*answers.entry(fast).or_insert_with(|| answer.clone()), answer);
                    }
                }
            }
        }
    }

    /// Whether digits first appear in the order 0, 1, 2 and so on.
    fn is_pattern(digits: &[u8]) -> bool {
        (0..digits.len()).all(|at| digits[at] == 0 || digits[..at].contains(&(digits[at] - 1)))
    }
}
