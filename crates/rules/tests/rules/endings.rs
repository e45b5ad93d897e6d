//! How a match ends, and which ending counts when several are close together.

use picas_rules::ActionError::MatchOver;
use picas_rules::Reason::{Aborted, Cracked, Forfeit, Resigned, Timeout, Void};

use crate::script::Player::*;
use crate::script::Step::*;
use crate::script::*;

#[test]
fn rule_15_a_crack_wins_at_once_with_no_equalising_guess() {
    check(&[
        BothReady,
        Guess(A, 0, SECRET_B),
        Wins(A, Cracked),
        Refused(&Guess(B, 0, SECRET_A), MatchOver),
        Repeat(&Guess(A, 0, SECRET_B)),
    ]);
}

#[test]
fn rule_15_guessing_your_own_secret_wins_nothing() {
    check(&[BothReady, Guess(A, 0, SECRET_A), Turn(B)]);
}

#[test]
fn rule_15_a_clock_at_zero_loses() {
    check(&[BothReady, At(CLOCK - 1), Turn(A), At(CLOCK), Wins(B, Timeout), Clocks([0, CLOCK])]);
}

#[test]
fn rule_15_resigning_loses_on_turn_or_off_it() {
    check(&[BothReady, Resign(A), Wins(B, Resigned)]);
    check(&[BothReady, Resign(B), Wins(A, Resigned)]);
}

#[test]
fn rule_15_staying_away_past_the_grace_forfeits_on_turn_or_off_it() {
    check(&[BothReady, Away(A), At(GRACE - 1), Turn(A), At(GRACE), Wins(B, Forfeit)]);
    check(&[BothReady, Away(B), At(GRACE), Wins(A, Forfeit)]);
}

#[test]
fn rule_15_time_resignation_and_forfeit_also_end_the_choosing() {
    check(&[Ready(A, SECRET_A), At(CLOCK), Wins(A, Timeout)]);
    check(&[Ready(A, SECRET_A), Resign(A), Wins(B, Resigned)]);
    check(&[Ready(A, SECRET_A), Away(A), At(GRACE), Wins(B, Forfeit)]);
}

#[test]
fn rule_15_the_clocks_stop_with_the_end() {
    check(&[BothReady, At(1_000), Resign(B), At(2 * CLOCK), Clocks([CLOCK - 1_000, CLOCK])]);
}

#[test]
fn rule_16_if_neither_chooses_the_match_is_void() {
    check(&[At(CLOCK - 1), Choosing, At(CLOCK), NobodyWins(Void), Clocks([0, 0])]);
}

#[test]
fn rule_18_coming_back_ends_the_countdown_and_the_next_is_whole() {
    check(&[
        BothReady,
        Away(B),
        At(GRACE - 1),
        Graces([None, Some(1)]),
        Back(B),
        Graces([None, None]),
        At(20_000),
        Away(B),
        Graces([None, Some(GRACE)]),
        At(20_000 + GRACE - 1),
        Turn(A),
        At(20_000 + GRACE),
        Wins(A, Forfeit),
    ]);
}

#[test]
fn rule_19_with_neither_ready_a_clock_at_zero_voids_even_if_they_differ() {
    check(&[At(5_000), Credit(B, 3_000), At(CLOCK), NobodyWins(Void), Clocks([0, 3_000])]);
    check(&[
        At(5_000),
        Credit(B, 3_000),
        Unnoticed(CLOCK),
        TooLate(&Ready(B, SECRET_B)),
        NobodyWins(Void),
    ]);
}

#[test]
fn rule_19_with_neither_ready_resigning_or_forfeiting_still_loses() {
    check(&[Resign(A), Wins(B, Resigned)]);
    check(&[Away(A), At(GRACE), Wins(B, Forfeit)]);
}

#[test]
fn rule_19_with_neither_ready_and_both_away_no_forfeit_falls() {
    check(&[Away(A), At(1_000), Away(B), At(CLOCK - 1), Choosing, At(CLOCK), NobodyWins(Void)]);
}

#[test]
fn rule_19_when_one_returns_the_others_grace_starts_afresh() {
    check(&[
        Away(A),
        Away(B),
        At(25_000),
        Back(A),
        Graces([None, Some(GRACE)]),
        At(25_000 + GRACE - 1),
        Choosing,
        At(25_000 + GRACE),
        Wins(A, Forfeit),
    ]);
}

#[test]
fn rule_20_a_move_at_exactly_zero_is_late() {
    check(&[BothReady, Unnoticed(CLOCK - 1), Guess(A, 0, SECRET_B), Wins(A, Cracked)]);
    check(&[BothReady, Unnoticed(CLOCK), TooLate(&Guess(A, 0, SECRET_B)), Wins(B, Timeout)]);
    check(&[Ready(A, SECRET_A), Unnoticed(CLOCK), TooLate(&Ready(B, SECRET_B)), Wins(A, Timeout)]);
}

#[test]
fn rule_20_a_guess_made_in_time_counts_however_late_it_is_noticed() {
    check(&[
        BothReady,
        Unnoticed(CLOCK + 5_000),
        Stamped(&Guess(A, 0, MISS), CLOCK - 200, Some(200)),
        Turn(B),
        Clocks([200, CLOCK]),
    ]);
}

#[test]
fn rule_20_a_deadline_that_nobody_has_noticed_still_comes_first() {
    check(&[BothReady, Unnoticed(CLOCK + 1), TooLate(&Resign(B)), Wins(B, Timeout)]);
    check(&[BothReady, Away(B), Unnoticed(GRACE), TooLate(&Resign(A)), Wins(A, Forfeit)]);
    check(&[BothReady, Away(B), Unnoticed(2 * CLOCK), TooLate(&Resign(A)), Wins(A, Forfeit)]);
}

#[test]
fn rule_20_a_resignation_before_the_rivals_deadline_comes_first() {
    check(&[
        BothReady,
        Unnoticed(CLOCK + 1_000),
        Stamped(&Resign(B), CLOCK - 1, None),
        Wins(A, Resigned),
    ]);
}

#[test]
fn rule_20_at_one_instant_a_clock_comes_before_a_grace() {
    check(&[BothReady, At(CLOCK - GRACE), Away(B), At(CLOCK), Wins(B, Timeout)]);
    check(&[BothReady, At(CLOCK - GRACE - 1), Away(B), At(CLOCK), Wins(A, Forfeit)]);
    check(&[At(CLOCK - GRACE), Away(B), At(CLOCK), NobodyWins(Void)]);
}

#[test]
fn rule_20_of_two_graces_the_earlier_loses() {
    check(&[BothReady, Away(B), At(1), Away(A), At(CLOCK), Wins(A, Forfeit)]);
}

#[test]
fn rule_20_of_two_graces_at_one_instant_the_awaited_player_loses() {
    check(&[BothReady, Away(B), Away(A), At(GRACE), Wins(B, Forfeit)]);
    check(&[BothReady, Guess(A, 0, MISS), Away(A), Away(B), At(GRACE), Wins(A, Forfeit)]);
    check(&[Ready(A, SECRET_A), Away(A), Away(B), At(GRACE), Wins(A, Forfeit)]);
}

#[test]
fn rule_21_an_aborted_match_has_no_winner() {
    check(&[BothReady, Abort, NobodyWins(Aborted), Refused(&Guess(A, 0, MISS), MatchOver)]);
}
