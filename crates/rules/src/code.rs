use std::fmt::{self, Write};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Terms;

pub(crate) const MAX_LENGTH: usize = 5;

/// A sequence of four or five digits. It may begin with zero, so it is never an integer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Code {
    digits: [u8; MAX_LENGTH],
    length: u8,
}

/// Why some text is not a valid code. The error never quotes the text, which may be a mistyped
/// secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum InvalidCode {
    #[error("a code holds only the digits 0 to 9")]
    NotDigits,
    #[error("a code has 4 or 5 digits")]
    NoSuchLength,
    #[error("a code in this match has {0} digits")]
    WrongLength(u8),
    #[error("the digits of a code in this match must all be distinct")]
    Repeats,
}

impl Code {
    /// Parses what a player typed, and checks it against the match's terms.
    pub fn parse(text: &str, terms: &Terms) -> Result<Self, InvalidCode> {
        match text.parse::<Self>() {
            Ok(code) => code.check(terms).map(|()| code),
            Err(InvalidCode::NoSuchLength) => Err(InvalidCode::WrongLength(terms.length())),
            Err(other) => Err(other),
        }
    }

    /// Every code that the terms allow, in ascending order.
    pub fn all(terms: &Terms) -> impl Iterator<Item = Self> + use<> {
        let terms = *terms;
        let length = terms.length();
        let to_code = move |mut number: u32| {
            let mut digits = [0; MAX_LENGTH];
            for digit in digits[..usize::from(length)].iter_mut().rev() {
                *digit = (number % 10) as u8;
                number /= 10;
            }
            Self { digits, length }
        };
        (0..10u32.pow(length.into())).map(to_code).filter(move |code| code.check(&terms).is_ok())
    }

    /// The digits' values, each from 0 to 9.
    pub fn digits(&self) -> &[u8] {
        &self.digits[..usize::from(self.length)]
    }

    pub(crate) fn check(&self, terms: &Terms) -> Result<(), InvalidCode> {
        let kinds = self.digits().iter().fold(0u16, |seen, digit| seen | 1 << digit).count_ones();
        if self.length != terms.length() {
            Err(InvalidCode::WrongLength(terms.length()))
        } else if !terms.repeats() && kinds < self.length.into() {
            Err(InvalidCode::Repeats)
        } else {
            Ok(())
        }
    }
}

impl FromStr for Code {
    type Err = InvalidCode;

    /// Drops spaces, and reads full-width digits as ASCII.
    fn from_str(text: &str) -> Result<Self, InvalidCode> {
        let mut digits = [0; MAX_LENGTH];
        let mut length = 0;
        for symbol in text.chars().filter(|symbol| !symbol.is_whitespace() || symbol.is_control()) {
            let zero = match symbol {
                '0'..='9' => '0',
                '０'..='９' => '０',
                _ => return Err(InvalidCode::NotDigits),
            };
            if let Some(digit) = digits.get_mut(length) {
                *digit = (symbol as u32 - zero as u32) as u8;
            }
            length += 1;
        }
        match length {
            4 | 5 => Ok(Self { digits, length: length as u8 }),
            _ => Err(InvalidCode::NoSuchLength),
        }
    }
}

impl TryFrom<String> for Code {
    type Error = InvalidCode;
    fn try_from(text: String) -> Result<Self, InvalidCode> {
        text.parse()
    }
}

impl From<Code> for String {
    fn from(code: Code) -> Self {
        code.to_string()
    }
}

impl fmt::Display for Code {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.digits().iter().try_for_each(|digit| out.write_char(char::from(b'0' + digit)))
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// The code that a player chose for their rival to guess. It prints as `****`, so that it can't
/// leak into a log.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret(Code);

impl Secret {
    pub fn new(code: Code) -> Self {
        Self(code)
    }

    pub fn reveal(self) -> Code {
        self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("****")
    }
}

/// What a player sent as a code, not yet checked. It may be a secret, so it prints as `****`.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UncheckedCode(pub String);

impl From<&str> for UncheckedCode {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl fmt::Debug for UncheckedCode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("****")
    }
}
