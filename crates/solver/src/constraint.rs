//! What one row says of the secret.

use picas_rules::{Format, Row, Terms};

use crate::packed::{AnswerKey, PackedCode, key};

/// A guess and its answer, used as a test of which codes can still be the secret.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Constraint {
    pub guess: PackedCode,
    /// None for a row of the wrong shape for the terms, which no secret fits.
    pub answer: Option<AnswerKey>,
    format: Format,
}

impl Constraint {
    pub fn new(row: &Row, terms: &Terms) -> Self {
        let fits = row.code.digits().len() == terms.length().into();
        let answer = key(&row.answer, terms).filter(|_| fits);
        Self { guess: PackedCode::new(row.code), answer, format: terms.format() }
    }

    pub fn allows(&self, secret: &PackedCode) -> bool {
        Some(self.guess.mark(secret, self.format)) == self.answer
    }

    /// Moves the codes that satisfy this constraint to the front, and returns how many there are.
    pub fn partition_allowed(&self, codes: &mut [PackedCode]) -> usize {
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
