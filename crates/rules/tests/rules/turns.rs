//! Turns, clocks, and commands that are sent twice.

use picas_rules::ActionError::{AlreadyReady, MatchOver, NotYourTurn, WrongIndex};
use picas_rules::Reason;

use crate::script::Player::*;
use crate::script::Step::*;
use crate::script::*;

#[test]
fn rule_11_both_clocks_run_from_creation_and_ready_stops_yours() {
    check(&[
        Choosing,
        Clocks([CLOCK, CLOCK]),
        Running([true, true]),
        At(2_000),
        Ready(A, SECRET_A),
        Running([false, true]),
        At(5_000),
        Choosing,
        Clocks([CLOCK - 2_000, CLOCK - 5_000]),
    ]);
}

#[test]
fn rule_11_ready_cannot_be_taken_back() {
    check(&[
        Ready(A, SECRET_A),
        Refused(&Ready(A, MISS), AlreadyReady),
        Ready(B, SECRET_B),
        Refused(&Ready(A, MISS), AlreadyReady),
        Sees(Some(A), [Some(SECRET_A), None]),
    ]);
}

#[test]
fn rule_12_turns_alternate_and_only_the_clock_on_turn_runs() {
    check(&[
        At(1_000),
        Ready(A, SECRET_A),
        At(3_000),
        Ready(B, SECRET_B),
        Running([true, false]),
        At(7_000),
        Guess(A, 0, MISS),
        Turn(B),
        Running([false, true]),
        At(15_000),
        Guess(B, 0, MISS),
        Turn(A),
        Clocks([CLOCK - 1_000 - 4_000, CLOCK - 3_000 - 8_000]),
    ]);
}

#[test]
fn rule_12_the_clock_on_turn_runs_while_its_player_is_away() {
    check(&[
        BothReady,
        Away(A),
        At(4_000),
        Running([true, false]),
        Back(A),
        Clocks([CLOCK - 4_000, CLOCK]),
    ]);
}

#[test]
fn rule_13_the_first_mover_is_fixed_at_creation_whoever_is_ready_first() {
    check(&[Ready(A, SECRET_A), Ready(B, SECRET_B), Turn(A)]);
    check(&[Ready(B, SECRET_B), Ready(A, SECRET_A), Turn(A)]);
}

#[test]
fn rule_14_a_guess_out_of_turn_or_too_early_is_refused_and_costs_nothing() {
    check(&[
        Refused(&Guess(A, 0, MISS), NotYourTurn),
        Ready(B, SECRET_B),
        Refused(&Guess(A, 0, SECRET_B), NotYourTurn),
        Ready(A, SECRET_A),
        Refused(&Guess(B, 0, SECRET_A), NotYourTurn),
        Guess(A, 0, MISS),
        Refused(&Guess(A, 1, SECRET_B), NotYourTurn),
        Turn(B),
        Rows([1, 0]),
        Clocks([CLOCK, CLOCK]),
    ]);
}

#[test]
fn a_guess_is_refused_for_the_end_then_its_code_then_the_turn_then_its_index() {
    check(&[
        BothReady,
        Refused(&Guess(A, 7, MISS), WrongIndex { expected: 0 }),
        Refused(&Guess(A, u64::MAX, MISS), WrongIndex { expected: 0 }),
        Refused(&Guess(B, 7, MISS), NotYourTurn),
        WrongLength(&Guess(B, 7, "12")),
        Resign(A),
        Refused(&Guess(B, 7, "12"), MatchOver),
    ]);
}

#[test]
fn a_repeat_changes_nothing_even_after_the_end() {
    check(&[
        Ready(A, SECRET_A),
        Repeat(&Ready(A, SECRET_A)),
        Repeat(&Ready(A, "０ 1 2 3 4")),
        Ready(B, SECRET_B),
        Guess(A, 0, MISS),
        Repeat(&Guess(A, 0, MISS)),
        Guess(B, 0, MISS),
        Repeat(&Guess(A, 0, MISS)),
        Resign(B),
        Repeat(&Resign(B)),
        Repeat(&Ready(A, SECRET_A)),
        Repeat(&Guess(B, 0, MISS)),
        Rows([1, 1]),
        Wins(A, Reason::Resigned),
    ]);
}

#[test]
fn something_else_under_an_old_index_is_no_repeat() {
    check(&[
        BothReady,
        Guess(A, 0, MISS),
        Guess(B, 0, MISS),
        Refused(&Guess(A, 0, SECRET_B), WrongIndex { expected: 1 }),
        Resign(B),
        Refused(&Resign(A), MatchOver),
        Refused(&Ready(A, SECRET_B), MatchOver),
    ]);
}
