//! What a name may hold.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

const MAX_NAME_CHARS: usize = 32;

/// The characters that no name may hold: controls, line breaks, and those that Unicode says are not
/// drawn. Joiners, variation selectors and emoji tags are let through, because emoji, Persian and
/// the Indic scripts need them. The empty Braille cell is blank, but has no property that says so.
static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) [ \p{Control} \p{Line_Separator} \p{Paragraph_Separator} \u{2800}
        [ \p{Default_Ignorable_Code_Point}
          -- [ \p{Join_Control} \p{Variation_Selector} \p{Emoji_Component} ] ] ]";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A character that shows something by itself. A combining mark does so only on another character.
static VISIBLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[^\p{White_Space}\p{Default_Ignorable_Code_Point}\p{Format}\p{Mark}]")
        .expect("the pattern is valid")
});

/// The name of a player or a tournament. Players choose it, so escape it before you show it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Name(Arc<str>);

/// Why [`Name::parse`] refused a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidName {
    #[error("a name needs at least one visible character")]
    Empty,
    #[error("a name has at most {0} characters")]
    TooLong(usize),
    #[error("a name can't hold control, invisible or text-direction characters")]
    Hidden,
}

impl Name {
    /// Trims the text, normalises it to Unicode NFC and validates it. It is never altered in any
    /// other way.
    pub fn parse(text: &str) -> Result<Self, InvalidName> {
        Self::parse_up_to(text, MAX_NAME_CHARS)
    }

    /// Like [`Self::parse`], for the name of something that has another limit than a player's.
    pub fn parse_up_to(text: &str, max_chars: usize) -> Result<Self, InvalidName> {
        let name = Self::normalise(text, max_chars)?;
        if HIDDEN.is_match(name.as_str()) {
            Err(InvalidName::Hidden)
        } else if !VISIBLE.is_match(name.as_str()) {
            Err(InvalidName::Empty)
        } else {
            Ok(name)
        }
    }

    /// Reads a name that is typed to log in. It refuses only what no release has ever accepted, so
    /// that an account keeps its login when the rules for new names get stricter.
    pub fn parse_existing(text: &str) -> Result<Self, InvalidName> {
        Self::normalise(text, MAX_NAME_CHARS)
    }

    fn normalise(text: &str, max_chars: usize) -> Result<Self, InvalidName> {
        let name: String = text.trim().nfc().collect();
        if name.contains(char::is_control) {
            Err(InvalidName::Hidden)
        } else if name.is_empty() {
            Err(InvalidName::Empty)
        } else if name.chars().count() > max_chars {
            Err(InvalidName::TooLong(max_chars))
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
