//! How a new owner recovers a match after a handover or a crash.

use picas_rules::Cause::{Reconnect, Takeover};
use picas_rules::Reason::Resigned;

use super::script::Step::*;
use super::script::{A, B, CLOCK, check};

#[test]
fn a_takeover_asks_each_node_of_a_player_with_two_sockets_once() {
    check(&[
        BothReady,
        Connects(A, 3),
        AnswersAfter(1, 100),
        AnswersAfter(3, 50),
        OwnerDies,
        NewOwner(0),
        Resigns(B),
        At(100),
        Loses(B, Resigned),
    ]);
}

#[test]
fn a_player_who_waits_unheard_across_a_change_of_owner_is_not_charged_for_that() {
    check(&[
        BothReady,
        Leaves(A, 1),
        At(1_000),
        FallsSilent(3),
        Connects(A, 3),
        At(3_000),
        OwnerHandsOver,
        NewOwner(0),
        At(3_500),
        Answers(3),
        Shows(A, CLOCK - 1_000),
    ]);
}

#[test]
fn after_a_crash_that_nothing_survives_the_mover_has_what_they_had_whatever_the_date() {
    for date_error in [0, -3_600_000, 3_600_000] {
        check(&[
            BothReady,
            At(53_000),
            Dies(1),
            Dies(2),
            OwnerDies,
            At(55_000),
            NewOwner(date_error),
            At(56_000),
            Connects(A, 3),
            Shows(A, CLOCK - 53_000),
        ]);
    }
    check(&[
        BothReady,
        At(53_000),
        Dies(1),
        Dies(2),
        OwnerDies,
        At(55_000),
        NewOwner(0),
        At(56_000),
        Connects(A, 3),
        Credits(&[(A, 2_000, Takeover), (A, 1_000, Reconnect)]),
    ]);
}
