//! Builds the review of an ended match, which compares each guess with the solver's.

use picas_protocol::review::{Better, GuessReview, Review, SeatReview};
use picas_rules::{ROWS_IN_VIEW, Row, Seat, Terms};
use picas_schema::log::ReplayedLog;
use picas_schema::timeline;
use picas_store::StoredEntry;

/// Returns `None` if the log can't be read, or the match has not ended.
pub fn review(log: &[StoredEntry]) -> Option<Review> {
    // A review of a live match would give its secrets away.
    let (ReplayedLog { state, .. }, times) =
        timeline::replay_with_times(log).ok()?.filter(|(log, _)| log.state.outcome().is_some())?;
    let board = |seat: Seat| {
        let rows: Vec<_> = state.rows(seat, 0).take(ROWS_IN_VIEW).collect();
        review_rows(&state.setup().terms, &rows, times[seat].iter().copied())
    };
    Some(Review { seats: Seat::BOTH.map(board) })
}

/// Reviews one player's guesses. `times` has how long each took, in milliseconds.
pub fn review_rows(terms: &Terms, rows: &[Row], times: impl Iterator<Item = u64>) -> SeatReview {
    let reviews = rows.iter().zip(picas_solver::review(terms, rows)).zip(times);
    let rows = reviews.map(|((row, review), took_ms)| GuessReview {
        index: row.index,
        digits: row.code.to_string(),
        possible_before: review.possible_before,
        possible_after: review.possible_after,
        contradicts: review.contradicts,
        expected_left: review.expected_left,
        better: review.better.map(|better| Better {
            digits: better.code.to_string(),
            expected_left: better.expected_left,
        }),
        took_ms,
    });
    SeatReview { rows: rows.collect() }
}
