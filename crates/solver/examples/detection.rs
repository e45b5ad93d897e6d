//! Measures how often simulated players are put in the moderators' queue. No person was measured.
//!
//! Run it with `cargo run --release -p picas-solver --example detection [PLAYERS] [SEED]`.

use std::time::{Duration, Instant};

use picas_rules::{Answer, Code, Format, Millis, Row, Terms};
use picas_solver::{Level, PlayRecord, Recall, guess_from_memory, guess_with_effort, secret};
use rand::rngs::Xoshiro256PlusPlus as Rng;
use rand::{RngExt, SeedableRng};

/// A player counts as found if their record is unusual after any match up to one of these.
const MATCHES: [usize; 2] = [40, 100];

/// How a player chooses a guess.
#[derive(Clone, Copy)]
enum Guesses {
    /// A code that fits the last clue, and each earlier one with this chance.
    Recalling(f64),
    /// The hard bot's guess, but with this chance a fallible player's.
    Solving { noise: f64 },
}

/// The table's rows. The number is how many times longer the sixth guess takes than the first.
const PLAYERS: [(&str, Guesses, f64); 11] = [
    ("Fallible", Guesses::Recalling(0.75), 4.0),
    ("Fallible, at an even pace", Guesses::Recalling(0.75), 1.0),
    ("Careful", Guesses::Recalling(0.97), 4.0),
    ("Flawless", Guesses::Recalling(1.0), 4.0),
    ("Flawless, at a nearly even pace", Guesses::Recalling(1.0), 2.0),
    ("Solver", Guesses::Solving { noise: 0.0 }, 1.0),
    ("Solver, at a person's pace", Guesses::Solving { noise: 0.0 }, 4.0),
    ("Solver with 10% noise", Guesses::Solving { noise: 0.1 }, 1.0),
    ("Solver with 30% noise", Guesses::Solving { noise: 0.3 }, 1.0),
    ("Solver with 30% noise, at a person's pace", Guesses::Solving { noise: 0.3 }, 4.0),
    ("Solver that plays any code that fits", Guesses::Recalling(1.0), 1.0),
];

impl Guesses {
    fn choose(self, terms: &Terms, rows: &[Row], rng: &mut Rng) -> Code {
        match self {
            Self::Recalling(earlier) => {
                guess_from_memory(Recall { last: 1.0, earlier }, terms, rows, rng)
            }
            Self::Solving { noise } if rng.random_bool(noise) => {
                Self::Recalling(0.75).choose(terms, rows, rng)
            }
            Self::Solving { .. } => guess_with_effort(Level::Hard, terms, rows, 0.05, rng),
        }
    }
}

/// One board, and its times. Each time is between a third of its typical value and three times that.
fn play(guesses: Guesses, slowdown: f64, terms: &Terms, rng: &mut Rng) -> (Vec<Row>, Vec<u64>) {
    let (target, mut rows) = (secret(terms, rng), Vec::<Row>::new());
    // The rival is sometimes the first to crack a secret.
    let turns = rng.random_range(4..=9);
    while rows.len() < turns && rows.last().is_none_or(|row| row.code != target) {
        let code = guesses.choose(terms, &rows, rng);
        rows.push(Row {
            index: rows.len() as u64,
            code,
            answer: Answer::new(target, code, terms.format()),
        });
    }
    let time = |row: &Row| {
        let typical = 8_000.0 * slowdown.powf(row.index.min(5) as f64 / 5.0);
        (typical * 3_f64.powf(rng.random_range(-1.0..1.0))) as u64
    };
    let times = rows.iter().map(time).collect();
    (rows, times)
}

fn main() {
    let argument = |at| std::env::args().nth(at).map(|text| text.parse().expect("a number"));
    let (players, seed): (u64, u64) = (argument(1).unwrap_or(200), argument(2).unwrap_or(2));
    let (mut spent, mut boards) = (Duration::ZERO, 0);
    let mut rng = Rng::seed_from_u64(seed);
    println!(
        "Found within {MATCHES:?} matches, of {players} players\n\n| Player | Positional | Totals |"
    );
    for (name, guesses, slowdown) in PLAYERS {
        let cells =
            [(true, Format::Positional), (false, Format::Totals)].map(|(repeats, format)| {
                let terms = Terms::new(4, repeats, format, Millis(60_000)).expect("valid terms");
                let mut career = |_| {
                    let mut record = PlayRecord::default();
                    (1..=MATCHES[1]).find(|_| {
                        let (rows, times) = play(guesses, slowdown, &terms, &mut rng);
                        let began = Instant::now();
                        record.add(&PlayRecord::of_board(&terms, &rows, &times));
                        (spent, boards) = (spent + began.elapsed(), boards + 1);
                        record.signs().is_unusual()
                    })
                };
                let found: Vec<_> = (0..players).filter_map(&mut career).collect();
                let share = |most| {
                    100.0 * found.iter().filter(|&&at| at <= most).count() as f64 / players as f64
                };
                MATCHES.map(|most| format!("{:.1}%", share(most))).join(", ")
            });
        println!("| {name} | {} |", cells.join(" | "));
    }
    println!("\nAnalysing a board took {:?} on average.", spent / boards);
}
