use picas_rules::{Answer, Code, Format, Millis, Row, Terms};
use picas_solver::{Level, guess};
use rand::rngs::StdRng;

pub const LEVELS: [Level; 3] = [Level::Easy, Level::Medium, Level::Hard];

/// Far more guesses than any bot should need, so that one which never finishes fails its test.
const MAX_GUESSES: usize = 40;

pub fn terms(length: i64, repeats: bool, format: Format) -> Terms {
    Terms::new(length, repeats, format, Millis(60_000)).unwrap()
}

/// Four distinct digits with totals, the game for which the best possible play is known.
pub fn classic() -> Terms {
    terms(4, false, Format::Totals)
}

pub fn all_terms() -> impl Iterator<Item = Terms> {
    [Format::Positional, Format::Totals].into_iter().flat_map(|format| {
        [(4, false), (4, true), (5, false), (5, true)]
            .map(|(length, repeats)| terms(length, repeats, format))
    })
}

pub fn code(text: &str) -> Code {
    text.parse().unwrap()
}

pub fn answered(terms: &Terms, secret: Code, guesses: impl IntoIterator<Item = Code>) -> Vec<Row> {
    let row =
        |(index, code)| Row { index, code, answer: Answer::new(secret, code, terms.format()) };
    (0..).zip(guesses).map(row).collect()
}

pub fn is_valid(code: Code, terms: &Terms) -> bool {
    Code::parse(&code.to_string(), terms).is_ok()
}

/// Lets a bot guess until it finds `secret`, and returns its rows. Panics if any guess is invalid.
pub fn played(level: Level, terms: &Terms, secret: Code, rng: &mut StdRng) -> Vec<Row> {
    played_by(terms, secret, |rows| guess(level, terms, rows, rng))
}

/// Does the same for any way of choosing a guess.
pub fn played_by(terms: &Terms, secret: Code, mut choose: impl FnMut(&[Row]) -> Code) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    while rows.last().is_none_or(|row| row.code != secret) {
        assert!(rows.len() < MAX_GUESSES, "{secret} is not cracked under {terms:?}");
        let code = choose(&rows);
        assert!(is_valid(code, terms), "{code} was guessed under {terms:?}");
        let answer = Answer::new(secret, code, terms.format());
        rows.push(Row { index: rows.len() as u64, code, answer });
    }
    rows
}
