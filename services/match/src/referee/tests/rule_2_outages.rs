//! Rule 2 of fair time: while a match can't run, an absent player's time stands still.

use picas_rules::Cause::{Outage, Takeover};
use picas_rules::Reason::{Forfeit, Timeout};

use super::script::Step::*;
use super::script::{A, B, CLOCK, GRACE, check};

#[test]
fn an_absent_players_time_stands_still_during_an_outage() {
    check(&[
        BothReady,
        Leaves(A, 1),
        At(1_000),
        OutageBegins,
        At(41_000),
        OutageEnds,
        Shows(A, CLOCK - 1_000),
        Credits(&[(A, 40_000, Outage)]),
        At(40_000 + GRACE),
        Live,
        At(40_050 + GRACE),
        Loses(A, Forfeit),
    ]);
}

#[test]
fn a_connected_players_clock_runs_during_an_outage() {
    check(&[
        BothReady,
        Leaves(B, 2),
        PartialOutageBegins,
        At(CLOCK),
        Live,
        At(CLOCK + 50),
        Loses(A, Timeout),
    ]);
}

#[test]
fn an_absent_players_time_stands_still_while_the_match_has_no_owner() {
    for stop in [OwnerDies, OwnerHandsOver] {
        check(&[
            BothReady,
            Leaves(A, 1),
            At(9_000),
            stop,
            At(11_000),
            NewOwner(0),
            Shows(A, CLOCK - 9_000),
            Credits(&[(A, 2_000, Takeover)]),
        ]);
    }
}

#[test]
fn a_link_that_only_seems_slow_does_not_make_a_takeover_seem_long() {
    check(&[
        BothReady,
        Leaves(A, 1),
        At(20_000),
        OwnerHandsOver,
        SeemsSlow(2, 15_000),
        At(21_000),
        NewOwner(0),
        Credits(&[(A, 1_000, Takeover)]),
    ]);
}

#[test]
fn an_outage_that_the_last_owner_never_gave_back_is_not_forgotten() {
    check(&[
        BothReady,
        Leaves(A, 1),
        At(1_000),
        OutageBegins,
        At(5_000),
        OwnerDies,
        At(7_000),
        NewOwner(0),
        Shows(A, CLOCK - 1_000),
    ]);
}

#[test]
fn an_outage_is_given_back_from_the_departure_even_if_an_older_node_is_silent() {
    check(&[
        BothReady,
        At(100),
        Connects(A, 3),
        FallsSilent(1),
        At(1_000),
        OutageBegins,
        At(2_000),
        Leaves(A, 3),
        At(6_000),
        OutageEnds,
        Connects(A, 2),
        At(6_500),
        Shows(A, CLOCK - 2_000),
    ]);
}

#[test]
fn an_outage_neither_uses_nor_renews_the_allowance() {
    check(&[
        BothReady,
        Dies(2),
        At(22_000),
        OutageBegins,
        At(23_200),
        OutageEnds,
        At(44_000),
        OutageBegins,
        At(45_200),
        OutageEnds,
        At(66_000),
        OutageBegins,
        At(67_200),
        OutageEnds,
        At(63_600 + GRACE),
        Live,
        At(63_650 + GRACE),
        Loses(B, Forfeit),
    ]);
}
