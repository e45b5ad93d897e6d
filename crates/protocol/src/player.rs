use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::PlayerId;

const MAX_NAME_CHARS: usize = 32;

/// The public identity of a guest, an account or a bot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Player {
    pub id: PlayerId,
    pub name: Name,
    /// The level of a practice bot. Left out for people.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bot: Option<Level>,
    /// True for an account, and left out for a guest. Only account names are unique: a guest can
    /// take any name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub account: bool,
    /// They have deleted their data, and the name is a placeholder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
}

/// How well a practice bot plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Easy,
    Medium,
    Hard,
}

impl Level {
    pub const ALL: [Self; 3] = [Self::Easy, Self::Medium, Self::Hard];
}

impl Player {
    pub fn guest(id: PlayerId, name: Name) -> Self {
        Self { id, name, bot: None, account: false, deleted: false }
    }

    pub fn deleted(id: PlayerId) -> Self {
        Self { deleted: true, ..Self::guest(id, Name::from_stored("Deleted player")) }
    }

    /// The bot of this level. It has a fixed id, and unlike a person can be in many matches at
    /// once.
    pub fn bot(level: Level) -> Self {
        let (id, name) = match level {
            Level::Easy => ("BotEasy000000000000000", "Easy bot"),
            Level::Medium => ("BotMedium0000000000000", "Medium bot"),
            Level::Hard => ("BotHard000000000000000", "Hard bot"),
        };
        Self { bot: Some(level), ..Self::guest(id.parse().expect("a valid id"), Name(name.into())) }
    }
}

/// A player's display name. Players choose it, so escape it before you show it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Name(Arc<str>);

/// Why [`Name::parse`] refused a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidName {
    #[error("a name needs at least one visible character")]
    Empty,
    #[error("a name has at most {MAX_NAME_CHARS} characters")]
    TooLong,
    #[error("a name can't hold control, invisible or text-direction characters")]
    Hidden,
}

impl Name {
    /// Trims the text, normalises it to Unicode NFC and validates it. It is never altered in any
    /// other way.
    pub fn parse(text: &str) -> Result<Self, InvalidName> {
        let name: String = text.trim().nfc().collect();
        if name.chars().any(is_hidden) {
            Err(InvalidName::Hidden)
        } else if name.chars().all(|symbol| is_joiner(symbol) || symbol.is_whitespace()) {
            Err(InvalidName::Empty)
        } else if name.chars().count() > MAX_NAME_CHARS {
            Err(InvalidName::TooLong)
        } else {
            Ok(Self(name.into()))
        }
    }

    /// Wraps a stored name without validating it again, since the rules may have changed since it
    /// was stored.
    pub fn from_stored(text: &str) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Whether this is an invisible character that we allow, because emoji, Persian and Indic scripts
/// need it.
fn is_joiner(symbol: char) -> bool {
    matches!(symbol, '\u{200C}' | '\u{200D}' | '\u{FE00}'..='\u{FE0F}' | '\u{E0020}'..='\u{E007F}')
}

fn is_hidden(symbol: char) -> bool {
    let blank =
        matches!(symbol, '\u{AD}' | '\u{34F}' | '\u{115F}' | '\u{1160}' | '\u{180E}' | '\u{200B}')
            || matches!(symbol, '\u{2800}' | '\u{3164}' | '\u{FEFF}' | '\u{FFA0}');
    let changes_layout =
        matches!(symbol, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}')
            || matches!(symbol, '\u{2060}'..='\u{206F}');
    symbol.is_control() || blank || changes_layout
}
