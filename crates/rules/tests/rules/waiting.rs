//! A match that waits for its players, and one that is cancelled.

use picas_rules::{Outcome, Reason};

use crate::script::Player::{A, B};
use crate::script::Step::*;
use crate::script::{CLOCK, GRACE, SECRET_A, check_waiting, check_waiting_for};

#[test]
fn a_clock_starts_when_its_player_arrives_and_does_not_stop_if_they_leave_again() {
    check_waiting(&[
        Away(B),
        At(4_000),
        Clocks([CLOCK - 4_000, CLOCK]),
        Running([true, false]),
        Back(B),
        At(5_000),
        Away(B),
        At(7_000),
        Clocks([CLOCK - 7_000, CLOCK - 3_000]),
    ]);
}

#[test]
fn a_player_who_never_arrives_forfeits() {
    check_waiting(&[Away(B), Ready(A, SECRET_A), At(GRACE), Wins(A, Reason::Forfeit)]);
}

#[test]
fn if_neither_arrives_it_is_void_once_both_grace_periods_are_over() {
    check_waiting(&[
        Away(A),
        Away(B),
        At(GRACE - 1),
        Choosing,
        At(GRACE),
        NobodyWins(Reason::Void),
    ]);
    check_waiting(&[
        Away(A),
        Paused(B, 5_000),
        At(GRACE + 4_999),
        Choosing,
        At(GRACE + 5_000),
        NobodyWins(Reason::Void),
    ]);
}

#[test]
fn a_stated_wait_takes_the_place_of_the_first_grace_period_only() {
    const WAIT: i64 = 5 * GRACE;
    let check = |steps: &[_]| check_waiting_for(Some(picas_rules::Millis(WAIT)), steps);
    check(&[Away(A), Away(B), At(WAIT - 1), Choosing, At(WAIT), NobodyWins(Reason::Void)]);
    // One player's coming does not move the other's deadline.
    check(&[
        Away(A),
        Away(B),
        At(GRACE),
        Back(A),
        Ready(A, SECRET_A),
        At(WAIT - 1),
        Choosing,
        At(WAIT),
        Wins(A, Reason::Forfeit),
    ]);
    // Nobody forfeits to a rival who has not come, and their grace starts when the rival does.
    check(&[
        Away(B),
        Ready(A, SECRET_A),
        At(1),
        Away(A),
        At(3 * GRACE),
        Choosing,
        Back(B),
        At(4 * GRACE - 1),
        Choosing,
        At(4 * GRACE),
        Wins(B, Reason::Forfeit),
    ]);
}

#[test]
fn a_cancelled_match_is_stored_in_a_form_that_the_first_release_reads_as_aborted() {
    let stored = r#"{"winner":null,"reason":"aborted","cancelled":true}"#;
    assert_eq!(serde_json::to_string(&Outcome::CANCELLED).unwrap(), stored);
    assert_eq!(serde_json::from_str::<Outcome>(stored).unwrap(), Outcome::CANCELLED);
}
