//! What one row says of the secret.

use picas_rules::{Format, Row, Terms};

use crate::packed::{Key, Packed, key};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Clue {
    pub guess: Packed,
    /// None for a row of the wrong shape for the terms, which no secret fits.
    pub answer: Option<Key>,
    format: Format,
}

impl Clue {
    pub fn new(row: &Row, terms: &Terms) -> Self {
        let fits = row.code.digits().len() == terms.length().into();
        let answer = key(&row.answer, terms).filter(|_| fits);
        Self { guess: Packed::new(row.code), answer, format: terms.format() }
    }

    pub fn allows(&self, secret: &Packed) -> bool {
        Some(self.guess.mark(secret, self.format)) == self.answer
    }

    /// Moves the codes that this clue allows to the front, and counts them.
    pub fn partition_allowed(&self, codes: &mut [Packed]) -> usize {
        let mut kept = 0;
        for at in 0..codes.len() {
            if self.allows(&codes[at]) {
                codes.swap(kept, at);
                kept += 1;
            }
        }
        kept
    }
}
