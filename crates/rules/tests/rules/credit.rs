//! Rule 21: time lost to a fault of ours is given back, and nothing else earns any.

use picas_rules::Reason::{Forfeit, Timeout};
use picas_rules::{Cause, ClockPause, Event, Millis, Seat};

use crate::script::Player::*;
use crate::script::Step::*;
use crate::script::*;

#[test]
fn a_credit_puts_off_the_time_out() {
    check(&[
        BothReady,
        At(5_000),
        Credit(A, 3_000),
        Clocks([CLOCK - 2_000, CLOCK]),
        At(CLOCK + 2_999),
        Turn(A),
        At(CLOCK + 3_000),
        Wins(B, Timeout),
    ]);
}

#[test]
fn a_credit_puts_off_the_forfeit() {
    check(&[
        BothReady,
        Away(B),
        At(5_000),
        Credit(B, 3_000),
        Graces([None, Some(GRACE - 2_000)]),
        At(GRACE + 2_999),
        Turn(A),
        At(GRACE + 3_000),
        Wins(A, Forfeit),
    ]);
}

#[test]
fn a_credit_saves_a_clock_that_ran_out_during_the_fault() {
    check(&[
        BothReady,
        Unnoticed(CLOCK + 20_000),
        Credit(A, 21_000),
        Clocks([1_000, CLOCK]),
        Guess(A, 0, MISS),
    ]);
}

#[test]
fn no_credit_lifts_a_clock_or_grace_above_where_it_started() {
    check(&[
        At(4_000),
        BothReady,
        Away(A),
        At(5_000),
        Credit(A, i64::MAX),
        Credit(B, 30_000),
        Clocks([CLOCK - 4_000; 2]),
        Graces([Some(GRACE), None]),
        At(6_000),
        Clocks([CLOCK - 5_000, CLOCK - 4_000]),
    ]);
}

#[test]
fn a_player_is_charged_to_their_stamp_however_long_we_take() {
    check(&[
        BothReady,
        Unnoticed(9_000),
        Stamped(&Guess(A, 0, MISS), 2_000, Some(CLOCK - 2_000)),
        Clocks([CLOCK - 2_000, CLOCK]),
    ]);
}

#[test]
fn a_stamp_neither_earns_time_nor_costs_more_than_has_passed() {
    check(&[
        At(4_000),
        BothReady,
        At(5_000),
        Stamped(&Guess(A, 0, MISS), 5_000, Some(CLOCK)),
        At(6_000),
        Stamped(&Guess(B, 0, MISS), 6_000, Some(0)),
        Clocks([CLOCK - 4_000, CLOCK - 5_000]),
    ]);
}

#[test]
fn a_pause_holds_the_clock_and_the_grace_until_it_is_used_up() {
    check(&[
        BothReady,
        At(1_000),
        Paused(A, 20_000),
        At(15_000),
        Running([false, false]),
        Clocks([CLOCK - 1_000, CLOCK]),
        Graces([Some(6_000 + GRACE), None]),
        At(24_000),
        Running([true, false]),
        Clocks([CLOCK - 4_000, CLOCK]),
        At(21_000 + GRACE - 1),
        Turn(A),
        At(21_000 + GRACE),
        Wins(B, Forfeit),
    ]);
}

#[test]
fn a_player_whose_clock_is_paused_does_not_lose_on_time() {
    check(&[
        BothReady,
        At(CLOCK - 100),
        Paused(A, 20_000),
        At(CLOCK + 14_900),
        Credit(A, 15_000),
        Back(A),
        Running([true, false]),
        Clocks([100, CLOCK]),
        At(CLOCK + 15_000),
        Wins(B, Timeout),
    ]);
}

#[test]
fn a_pause_covers_a_turn_that_begins_during_it_and_no_more() {
    check(&[
        BothReady,
        Paused(B, 8_000),
        At(5_000),
        Guess(A, 0, MISS),
        At(7_000),
        Clocks([CLOCK - 5_000, CLOCK]),
        At(9_000),
        Clocks([CLOCK - 5_000, CLOCK - 1_000]),
        At(12_000),
        Clocks([CLOCK - 5_000, CLOCK - 4_000]),
    ]);
}

#[test]
fn a_players_own_absence_is_charged() {
    check(&[BothReady, Away(A), At(9_000), Back(A), Clocks([CLOCK - 9_000, CLOCK])]);
}

#[test]
fn the_state_says_what_a_pause_has_earned_and_what_a_credit_is_worth() {
    for terms in all_terms() {
        let seat = Seat::One;
        let mut duel = play(terms, seat, &[BothReady, At(1_000), Paused(A, 5_000)]);
        let pause = ClockPause { up_to: Millis(5_000), cause: Cause::Reconnect };
        assert_eq!(duel.next_pause_end(), Some(Millis(6_000)));
        assert_eq!(duel.pause(seat, Millis(3_000)), Some((pause, Millis(2_000))));
        assert_eq!(duel.pause(seat, Millis(9_000)), Some((pause, Millis(5_000))));
        assert_eq!(duel.usable_credit(seat, Millis(9_000), Millis(3_000)), Millis(3_000));
        assert_eq!(duel.usable_credit(seat.rival(), Millis(9_000), Millis(3_000)), Millis::ZERO);

        for cause in [Cause::Reconnect, Cause::Stall] {
            let credit = Event::Credit { seat, ms: Millis(700), cause, pause: None };
            duel.apply(Millis(3_000), &credit).unwrap();
        }
        assert_eq!(duel.next_pause_end(), None);
        assert_eq!(duel.credited_to_reconnect(seat), Millis(700));
    }
}
