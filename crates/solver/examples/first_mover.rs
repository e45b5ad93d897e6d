//! Measures how often the first mover wins between two bots of one level, for each set of terms.
//!
//! `cargo run --release -p picas-solver --example first_mover -- [easy|medium|hard] [BOARDS]`
//!
//! The two boards of a match are independent, and the first mover wins unless they need more
//! guesses than their rival. So their share is a half, plus half the chance of a tie.

use std::collections::BTreeMap;
use std::error::Error;

use picas_rules::{Answer, Format, Millis, Row, Terms};
use picas_solver::{Level, guess, secret};
use rand::SeedableRng;
use rand::rngs::StdRng;

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let level = match args.next().as_deref() {
        Some("easy") => Level::Easy,
        Some("medium") | None => Level::Medium,
        Some("hard") => Level::Hard,
        Some(_) => return Err("the level is easy, medium or hard".into()),
    };
    let boards: u32 = args.next().map_or(Ok(4000), |text| text.parse())?;
    let mut rng = StdRng::seed_from_u64(1);
    println!("format      length  repeats  guesses  first mover");
    for format in [Format::Positional, Format::Totals] {
        for (length, repeats) in [(4, false), (4, true), (5, false), (5, true)] {
            let terms = Terms::new(length, repeats, format, Millis(60_000))?;
            let mut counts = BTreeMap::<usize, f64>::new();
            for _ in 0..boards {
                *counts.entry(guesses_needed(level, &terms, &mut rng)).or_default() += 1.0;
            }
            let all = f64::from(boards);
            let mean = counts.iter().map(|(&guesses, n)| guesses as f64 * n).sum::<f64>() / all;
            let ties = counts.values().map(|n| n * (n - 1.0)).sum::<f64>() / (all * (all - 1.0));
            let (format, share) = (format!("{format:?}"), (1.0 + ties) / 2.0);
            println!("{format:<12}{length:<8}{repeats:<9}{mean:<9.2}{share:.3}");
        }
    }
    Ok(())
}

fn guesses_needed(level: Level, terms: &Terms, rng: &mut StdRng) -> usize {
    let target = secret(terms, rng);
    let mut rows: Vec<Row> = Vec::new();
    while rows.last().is_none_or(|row| row.code != target) {
        let code = guess(level, terms, &rows, rng);
        let answer = Answer::new(target, code, terms.format());
        rows.push(Row { index: rows.len() as u64, code, answer });
    }
    rows.len()
}
