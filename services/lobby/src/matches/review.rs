//! Builds the review of an ended match, which compares each guess with the solver's.

use picas_protocol::review::{Better, GuessReview, Review, SeatReview, TimelineEvent};
use picas_rules::{ROWS_IN_VIEW, Seat};
use picas_schema::log::ReplayedLog;
use picas_schema::timeline;
use picas_store::StoredEntry;

/// Returns `None` if the log can't be read, or the match has not ended.
pub fn review(log: &[StoredEntry]) -> Option<Review> {
    let mut times = [Vec::new(), Vec::new()];
    let replayed = timeline::replay(log, |entry| {
        if let TimelineEvent::Guessed { seat, charged_ms, .. } = entry.fact {
            times[usize::from(seat)].push(charged_ms);
        }
    });
    // A review of a live match would give its secrets away.
    let ReplayedLog { state, .. } = replayed.ok()?.filter(|log| log.state.outcome().is_some())?;
    let board = |seat: Seat| {
        let rows: Vec<_> = state.rows(seat, 0).take(ROWS_IN_VIEW).collect();
        let reviews = picas_solver::review(&state.setup().terms, &rows);
        let rows =
            rows.iter().zip(reviews).zip(&times[seat as usize]).map(|((row, review), &took_ms)| {
                GuessReview {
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
                }
            });
        SeatReview { rows: rows.collect() }
    };
    Some(Review { seats: Seat::BOTH.map(board) })
}
