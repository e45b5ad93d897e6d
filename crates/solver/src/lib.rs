//! The practice bots, the review of a board (one player's guesses and their answers), and the statistics
//! that tell a solver from a person.
//!
//! There is no I/O, no clock and no async here, and nothing is remembered of a match between calls.
//! Work is bounded by budgets counted in markings. A marking is one comparison of a guess with a
//! code. A call takes milliseconds, so keep it off the threads that serve players.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.
//!
//! ```
//! use picas_rules::{Answer, Format, Millis, Row, Terms};
//! use picas_solver::{Level, guess, review, secret};
//!
//! let terms = Terms::new(4, false, Format::Totals, Millis(60_000))?;
//! let mut rng = rand::rng();
//! let target = secret(&terms, &mut rng);
//! let mut rows: Vec<Row> = Vec::new();
//! while rows.last().is_none_or(|row| row.code != target) {
//!     let code = guess(Level::Hard, &terms, &rows, &mut rng);
//!     let answer = Answer::new(target, code, terms.format());
//!     rows.push(Row { index: rows.len() as u64, code, answer });
//! }
//! assert!(rows.len() <= 8);
//! assert_eq!(review(&terms, &rows)[0].possible_before, 5_040);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bot;
mod constraint;
mod fair_play;
mod labels;
mod packed;
mod review;
mod search;

pub use bot::{Level, Recall, guess, guess_from_memory, guess_with_effort, secret};
pub use fair_play::{PlayRecord, Signs};
pub use review::{Better, RowReview, review};
