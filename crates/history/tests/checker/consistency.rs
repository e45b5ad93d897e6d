//! The checks that need no clock.

use picas_history::Fault;
use picas_history::Violation::*;
use picas_protocol::ErrorCode;
use serde_json::json;

use crate::duel::{Duel, MISS, SECRETS};

#[test]
fn a_guess_must_get_the_answer_that_the_rules_give() {
    Duel::playing().guess_answered(0, MISS, 0, 0).assert_finds(&[]);
    Duel::playing().guess_answered(0, MISS, 0, 1).assert_finds(&[WrongMarks]);
}

#[test]
fn the_end_must_reveal_the_secrets_that_were_chosen() {
    for (secrets, expected) in [(SECRETS, &[][..]), ([SECRETS[0], "0000"], &[WrongSecret])] {
        Duel::playing()
            .resign(0)
            .end_revealing(Some(1), "resigned", secrets)
            .assert_finds(expected);
    }
}

#[test]
fn an_acknowledged_guess_must_be_in_the_ended_match() {
    Duel::playing().guess(0, MISS, 0).resign(1).end(Some(0), "resigned").show(0).assert_finds(&[]);
    let mut duel = Duel::playing();
    duel.send_guess(0, MISS, Ok(())).resign(1).end(Some(0), "resigned").show(0);
    duel.assert_finds(&[LostGuess]);
}

#[test]
fn everyone_must_be_told_the_same_result() {
    let mut duel = Duel::playing();
    duel.resign(0).resign(1).end(Some(1), "resigned").show(0).assert_finds(&[]);
    duel.view["result"]["winner"] = 0.into();
    duel.show(1).assert_finds(&[TwoResults]);
}

#[test]
fn a_crack_or_a_resignation_must_have_happened() {
    Duel::playing().guess(0, SECRETS[1], 0).end(Some(0), "cracked").assert_finds(&[]);
    Duel::playing().guess(0, MISS, 0).end(Some(0), "cracked").assert_finds(&[WrongResult]);
    Duel::playing().resign(0).end(Some(0), "resigned").assert_finds(&[WrongResult]);
}

#[test]
fn only_its_owner_may_see_a_secret_before_the_end() {
    let frames = [
        |_: &mut Duel| json!({"type": "ok", "id": 1, "debug": SECRETS[0]}),
        |duel: &mut Duel| duel.next_event(json!({"type": "back", "seat": 0, "debug": SECRETS[0]})),
    ];
    for frame in frames {
        let mut duel = Duel::playing();
        let frame = frame(&mut duel);
        duel.tell(0, &frame).assert_finds(&[]);
        duel.tell(1, &frame).assert_finds(&[LeakedSecret]);
    }
}

#[test]
fn a_match_may_be_aborted_only_if_its_history_was_lost() {
    let mut duel = Duel::playing();
    duel.end(None, "aborted").assert_finds(&[LostMatch]);
    duel.fault(Fault::HistoryLost, 0, 0).assert_finds(&[]);
}

#[test]
fn only_the_end_of_the_match_may_refuse_a_move() {
    for (code, expected) in [
        (ErrorCode::MatchOver, &[][..]),
        (ErrorCode::NotYourTurn, &[WrongRefusal]),
        (ErrorCode::NoSuchMatch, &[LostMatch]),
    ] {
        Duel::playing().send_guess(0, MISS, Err(code)).assert_finds(expected);
    }
}

#[test]
fn both_players_must_be_told_the_same_of_each_step() {
    for (seat, expected) in [(0, &[][..]), (1, &[TwoHistories])] {
        let mut duel = Duel::playing();
        let mut event = duel.next_event(json!({"type": "back", "seat": 0}));
        duel.tell(0, &event);
        event["seat"] = seat.into();
        duel.tell(1, &event).assert_finds(expected);
    }
}

#[test]
fn a_view_must_stand_in_for_events_that_were_missed() {
    let back = || json!({"type": "back", "seat": 0});
    let with_a_gap = || {
        let mut duel = Duel::playing();
        duel.next_event(back());
        duel
    };
    with_a_gap().show(0).show(1).announce(back()).assert_finds(&[]);
    with_a_gap().announce(back()).assert_finds(&[OutOfOrder]);
}

#[test]
fn no_event_may_follow_the_end() {
    let mut duel = Duel::playing();
    duel.resign(0).end(Some(1), "resigned").assert_finds(&[]);
    duel.announce(json!({"type": "back", "seat": 0})).assert_finds(&[OutOfOrder]);
}
