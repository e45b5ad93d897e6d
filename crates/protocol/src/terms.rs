use picas_rules::{self as rules, InvalidTerms, Millis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{OfferId, Player, PlayerId};

/// What both players agree to before a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    #[schemars(range(min = 4, max = 5))]
    pub length: i64,
    /// Whether a secret or guess may repeat a digit.
    pub repeats: bool,
    pub format: Format,
    /// Each player's time for the whole match.
    #[schemars(range(min = 5_000, max = 3_600_000))]
    pub clock_ms: i64,
    /// Whether the result changes the players' ratings. Only accounts can play rated matches.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rated: bool,
}

/// The terms that say what a code is, and how a guess at it is answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CodeTerms {
    pub length: i64,
    pub repeats: bool,
    pub format: Format,
}

impl From<rules::Terms> for CodeTerms {
    fn from(terms: rules::Terms) -> Self {
        let Terms { length, repeats, format, .. } = terms.into();
        Self { length, repeats, format }
    }
}

/// How a guess is answered: with a mark for each digit (`positional`), or with two counts
/// (`totals`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Positional,
    Totals,
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// A player's open invitation to play a match on these terms.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Offer {
    pub id: OfferId,
    pub player: Player,
    pub terms: Terms,
    /// A private offer is left out of the public list.
    pub private: bool,
    /// True while the player who made the offer is disconnected. It can't be accepted until they
    /// return.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub away: bool,
    /// If it is a challenge, the only player who can accept it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<PlayerId>,
    /// If it is a challenge, the time until it expires.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_in_ms: Option<u64>,
}

impl Offer {
    pub fn has_expired(&self) -> bool {
        self.expires_in_ms == Some(0)
    }
}

impl TryFrom<Format> for rules::Format {
    type Error = InvalidTerms;
    fn try_from(format: Format) -> Result<Self, InvalidTerms> {
        match format {
            Format::Positional => Ok(Self::Positional),
            Format::Totals => Ok(Self::Totals),
            Format::Unknown => Err(InvalidTerms::Format),
        }
    }
}

impl TryFrom<Terms> for rules::Terms {
    type Error = InvalidTerms;
    fn try_from(terms: Terms) -> Result<Self, InvalidTerms> {
        let (format, clock) = (terms.format.try_into()?, Millis(terms.clock_ms));
        Ok(Self::new(terms.length, terms.repeats, format, clock)?.rated(terms.rated))
    }
}

impl From<rules::Terms> for Terms {
    fn from(terms: rules::Terms) -> Self {
        Self {
            length: terms.length().into(),
            repeats: terms.repeats(),
            format: match terms.format() {
                rules::Format::Positional => Format::Positional,
                rules::Format::Totals => Format::Totals,
            },
            clock_ms: terms.clock().0,
            rated: terms.is_rated(),
        }
    }
}
