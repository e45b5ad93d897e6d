use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::Millis;

const CLOCK_RANGE: RangeInclusive<Millis> = Millis(5_000)..=Millis(3_600_000);

/// How a guess is answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Positional,
    Totals,
}

impl Format {
    pub const BOTH: [Self; 2] = [Self::Positional, Self::Totals];

    pub fn name(self) -> &'static str {
        match self {
            Self::Positional => "positional",
            Self::Totals => "totals",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::BOTH.into_iter().find(|format| format.name() == name)
    }
}

/// What both players agree to before a match. A value of this type is always valid, also when it
/// was deserialized.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Terms {
    length: u8,
    repeats: bool,
    format: Format,
    clock: Millis,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    rated: bool,
}

/// The term that is out of range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidTerms {
    #[error("length must be 4 or 5")]
    Length,
    #[error("format must be positional or totals")]
    Format,
    #[error("clock_ms must be from 5000 (5 s) to 3600000 (1 h)")]
    Clock,
}

impl Terms {
    pub fn new(
        length: i64,
        repeats: bool,
        format: Format,
        clock: Millis,
    ) -> Result<Self, InvalidTerms> {
        let Ok(length @ (4 | 5)) = u8::try_from(length) else { return Err(InvalidTerms::Length) };
        if !CLOCK_RANGE.contains(&clock) {
            return Err(InvalidTerms::Clock);
        }
        Ok(Self { length, repeats, format, clock, rated: false })
    }

    pub fn rated(self, rated: bool) -> Self {
        Self { rated, ..self }
    }

    /// Whether the result counts for ratings. The rules of play are the same either way.
    pub fn is_rated(&self) -> bool {
        self.rated
    }

    pub fn length(&self) -> u8 {
        self.length
    }

    pub fn repeats(&self) -> bool {
        self.repeats
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Each player's time for the whole match.
    pub fn clock(&self) -> Millis {
        self.clock
    }
}

/// [`Terms`] as they are deserialized, before validation.
#[derive(Deserialize)]
struct Unchecked {
    length: i64,
    repeats: bool,
    format: Format,
    clock: Millis,
    #[serde(default)]
    rated: bool,
}

impl TryFrom<Unchecked> for Terms {
    type Error = InvalidTerms;
    fn try_from(terms: Unchecked) -> Result<Self, InvalidTerms> {
        Ok(Self::new(terms.length, terms.repeats, terms.format, terms.clock)?.rated(terms.rated))
    }
}
