//! Times the solver's most expensive work on five-digit codes: a review, and a hard bot's guess.
//!
//! `cargo run -p picas-solver --example cost`
//!
//! A review covers both players' boards (their lists of guesses), each as long as the server will
//! review. The slowest boards are those that rule codes out slowly, since every guess is compared
//! with all the codes that are left.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use picas_rules::{Answer, Code, Format, Millis, ROWS_IN_VIEW, Row, Terms};
use picas_solver::{Level, guess, review, secret};
use rand::SeedableRng;
use rand::rngs::StdRng;

/// Each measurement is the fastest of this many runs, to reduce noise from other processes.
const RUNS: usize = 3;

const BOARDS_OF_EACH_KIND: usize = 3;

fn main() -> Result<(), Box<dyn Error>> {
    let mut rng = StdRng::seed_from_u64(1);
    println!("format      repeats  slowest review  slowest guess");
    for format in [Format::Positional, Format::Totals] {
        for repeats in [false, true] {
            let terms = Terms::new(5, repeats, format, Millis(60_000))?;
            let (mut reviewing, mut guessing) = (Duration::ZERO, Duration::ZERO);
            for rows in boards(&terms, &mut rng) {
                reviewing = reviewing.max(time(|| [review(&terms, &rows), review(&terms, &rows)]));
                for known in [0, 1, 2, rows.len()] {
                    let took = time(|| guess(Level::Hard, &terms, &rows[..known], &mut rng));
                    guessing = guessing.max(took);
                }
            }
            let (format, reviewing) = (format!("{format:?}"), format!("{reviewing:.0?}"));
            println!("{format:<12}{repeats:<9}{reviewing:<16}{guessing:.0?}");
        }
    }
    Ok(())
}

/// Builds boards of random guesses, and boards that introduce new digits as late as possible.
fn boards(terms: &Terms, rng: &mut StdRng) -> Vec<Vec<Row>> {
    let mut low_digits_first: Vec<_> = Code::all(terms).collect();
    low_digits_first.sort_by_key(|code| code.digits().iter().copied().max());
    let highest = Code::all(terms).last();
    let secrets: Vec<_> =
        (1..BOARDS_OF_EACH_KIND).map(|_| secret(terms, rng)).chain(highest).collect();
    let mut boards = Vec::new();
    for target in secrets {
        let random: Vec<_> = (0..ROWS_IN_VIEW).map(|_| secret(terms, rng)).collect();
        for guesses in [&random[..], &low_digits_first[..ROWS_IN_VIEW]] {
            let row = |(index, &code)| Row {
                index,
                code,
                answer: Answer::new(target, code, terms.format()),
            };
            boards.push((0..).zip(guesses).map(row).collect());
        }
    }
    boards
}

fn time<T>(mut work: impl FnMut() -> T) -> Duration {
    let run = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    };
    (0..RUNS).map(run).min().unwrap_or_default()
}
