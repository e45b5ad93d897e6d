//! What each viewer is shown, and what a log may hold.

use picas_rules::{
    Cause, Event, InvalidEvent, Millis, Outcome, ROWS_IN_VIEW, Reason, Seat, Secret,
};

use crate::script::Player::*;
use crate::script::Step::*;
use crate::script::*;

#[test]
fn rule_17_secrets_are_hidden_until_the_end_and_then_revealed() {
    const BOTH: [Option<&str>; 2] = [Some(SECRET_A), Some(SECRET_B)];
    for ending in [Guess(B, 0, SECRET_A), Resign(A), At(CLOCK), Abort] {
        check(&[
            BothReady,
            Guess(A, 0, MISS),
            Sees(Some(A), [Some(SECRET_A), None]),
            Sees(Some(B), [None, Some(SECRET_B)]),
            Sees(None, [None, None]),
            ending,
            Sees(Some(A), BOTH),
            Sees(Some(B), BOTH),
            Sees(None, BOTH),
        ]);
    }
}

#[test]
fn rule_17_a_secret_that_was_never_chosen_is_revealed_as_none() {
    check(&[Ready(A, SECRET_A), Resign(B), Sees(None, [Some(SECRET_A), None])]);
}

#[test]
fn rule_17_everybody_sees_the_same_rows() {
    for terms in all_terms() {
        let duel = play(terms, Seat::Zero, &[BothReady, Guess(A, 0, MISS), Guess(B, 0, "98765")]);
        let rows = |viewer| duel.view(viewer, Millis::ZERO).seats.0.map(|seat| seat.rows);
        assert_eq!(rows(None).map(|rows| rows.len()), [1, 1]);
        assert_eq!(rows(Some(Seat::Zero)), rows(None));
        assert_eq!(rows(Some(Seat::One)), rows(None));
    }
}

#[test]
fn a_view_holds_the_latest_rows_and_the_rest_can_be_paged() {
    let mut steps = vec![BothReady];
    steps.extend((0..205).flat_map(|index| [Guess(A, index, MISS), Guess(B, index, MISS)]));
    let duel = play(all_terms()[0], Seat::Zero, &steps);
    let seat = &duel.view(None, Millis::ZERO).seats[Seat::One];
    assert_eq!((seat.row_count, seat.rows.len(), seat.rows[0].index), (205, ROWS_IN_VIEW, 5));
    assert!(duel.rows(Seat::One, 3).map(|row| row.index).eq(3..205));
    assert_eq!(duel.rows(Seat::One, usize::MAX).count(), 0);
}

#[test]
fn an_event_that_cannot_follow_is_refused_and_changes_nothing() {
    let terms = all_terms()[0];
    let (seat, left) = (Seat::Zero, Millis(1));
    let (code, too_long) = ("1234".parse().unwrap(), "12345".parse().unwrap());
    let cases: [(&[Step], Event); 9] = [
        (&[], Event::Guessed { seat, code, left }),
        (&[], Event::Readied { seat, secret: Secret::new(too_long), left }),
        (&[], Event::Back { seat }),
        (&[], Event::Credit { seat, ms: Millis(-1), cause: Cause::Stall, pause: None }),
        (&[Away(A)], Event::Away { seat, pause: None }),
        (&[BothReady], Event::Readied { seat, secret: Secret::new(code), left }),
        (&[BothReady], Event::Guessed { seat: seat.rival(), code, left }),
        (&[Resign(A)], Event::Away { seat, pause: None }),
        (&[Resign(A)], Event::Ended(Outcome::win(seat, Reason::Timeout))),
    ];
    for (steps, event) in cases {
        let before = play(terms, seat, steps);
        let mut after = before.clone();
        assert_eq!(after.apply(Millis(5), &event), Err(InvalidEvent), "{event:?}");
        assert_eq!(after, before);
    }
}

#[test]
fn a_change_of_owner_is_invisible() {
    let before = play(all_terms()[0], Seat::Zero, &[BothReady]);
    let mut after = before.clone();
    for event in [Event::HandedOver, Event::Resumed] {
        after.apply(Millis(5), &event).unwrap();
        assert_eq!(after.announce(&event, Millis(5)), None);
    }
    assert_eq!(after, before);
}

#[test]
fn an_abort_is_numbered_above_the_history_that_was_lost() {
    let seq = |steps| play(all_terms()[0], Seat::Zero, steps).timing(Millis::ZERO).seq;
    assert!(seq(&[Abort]) > seq(&[BothReady, Guess(A, 0, MISS), Guess(B, 0, MISS)]));
}
