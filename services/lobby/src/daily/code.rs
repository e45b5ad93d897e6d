//! Derives a date's terms and secret. Players' stored guesses are marked again whenever they are shown,
//! so no release may change either.

use picas_protocol::Date;
use picas_rules::{Answer, Code, Format, Millis, Row, Terms};
use sha2::{Digest, Sha256};

/// The length, whether digits may repeat, and the format, from Monday on. The week gets harder.
const WEEK: [(i64, bool, Format); 7] = [
    (4, false, Format::Positional),
    (4, true, Format::Positional),
    (5, false, Format::Positional),
    (5, true, Format::Positional),
    (4, false, Format::Totals),
    (4, true, Format::Totals),
    (5, false, Format::Totals),
];

/// The rules' terms need a clock, though a daily code has none.
const UNUSED_CLOCK: Millis = Millis(60_000);

#[derive(Clone, Copy)]
pub struct DailyCode {
    pub terms: Terms,
    pub secret: Code,
}

impl DailyCode {
    pub fn of(date: Date, seed: &str) -> Self {
        let (length, repeats, format) = WEEK[date.weekday()];
        let terms =
            Terms::new(length, repeats, format, UNUSED_CLOCK).expect("the week's terms are valid");
        let hash = Sha256::digest(format!("{seed}.{date}"));
        let mut number = hash[..16].iter().fold(0, |number, &byte| number << 8 | u128::from(byte));
        let mut digits: Vec<_> = ('0'..='9').collect();
        let draw = |_| {
            let choices = digits.len() as u128;
            let place = (number % choices) as usize;
            number /= choices;
            if repeats { digits[place] } else { digits.remove(place) }
        };
        let text: String = (0..length).map(draw).collect();
        Self { terms, secret: Code::parse(&text, &terms).expect("the digits fit the terms") }
    }

    pub fn mark(&self, guesses: &[String]) -> Vec<Row> {
        let codes = guesses.iter().filter_map(|guess| Code::parse(guess, &self.terms).ok());
        let row = |(index, code)| Row {
            index,
            code,
            answer: Answer::new(self.secret, code, self.terms.format()),
        };
        (0..).zip(codes).map(row).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(seed: &str) -> Vec<String> {
        (20_808..20_815).map(|day| DailyCode::of(Date(day), seed).secret.to_string()).collect()
    }

    #[test]
    fn a_seed_gives_the_same_week_in_every_release() {
        assert_eq!(secrets("seed"), ["2905", "7003", "57480", "23939", "0482", "0246", "54723"]);
        assert!(secrets("another").iter().zip(secrets("seed")).all(|(one, other)| *one != other));
    }
}
