//! Rule 3 of fair time: when the server drops a player, their clock and grace period wait.

use picas_rules::Cause::{Drain, Reconnect};
use picas_rules::Reason::{Forfeit, Timeout};

use super::script::Step::*;
use super::script::{A, B, CLOCK, GRACE, check};

#[test]
fn the_wait_runs_from_the_nodes_last_answer_until_a_socket_works() {
    check(&[
        BothReady,
        At(1_000),
        Dies(1),
        At(9_000),
        Connects(A, 3),
        Shows(A, CLOCK - 1_000),
        Credits(&[(A, 1_500, Reconnect), (A, 6_500, Reconnect)]),
    ]);
}

#[test]
fn the_wait_applies_if_the_player_is_back_before_the_death_is_noticed() {
    check(&[
        BothReady,
        At(1_000),
        Dies(1),
        At(1_300),
        Connects(A, 3),
        At(1_800),
        Shows(A, CLOCK - 1_000),
    ]);
}

#[test]
fn there_is_no_wait_if_the_player_has_another_socket() {
    check(&[
        BothReady,
        Connects(A, 3),
        At(1_000),
        Dies(1),
        At(9_000),
        Shows(A, CLOCK - 9_000),
        Credits(&[]),
    ]);
}

#[test]
fn there_is_no_wait_if_the_player_then_closes_their_other_socket() {
    check(&[
        BothReady,
        At(100),
        Connects(B, 3),
        Dies(2),
        At(1_000),
        Leaves(B, 3),
        At(1_650 + GRACE),
        Loses(B, Forfeit),
    ]);
}

#[test]
fn a_returning_player_is_not_charged_while_their_dead_node_is_probed() {
    check(&[
        BothReady,
        At(100),
        Connects(A, 3),
        Dies(1),
        At(700),
        Leaves(A, 3),
        At(800),
        Connects(A, 3),
        At(1_300),
        Shows(A, CLOCK - 800),
    ]);
}

#[test]
fn closing_an_older_socket_is_not_leaving_by_choice() {
    check(&[
        BothReady,
        Connects(A, 3),
        At(1_000),
        Dies(3),
        At(2_000),
        Leaves(A, 1),
        At(9_000),
        Shows(A, CLOCK - 1_000),
    ]);
}

#[test]
fn a_late_report_of_an_older_sockets_close_does_not_end_the_wait() {
    check(&[
        BothReady,
        At(100),
        Connects(A, 3),
        FallsSilent(1),
        Leaves(A, 1),
        At(1_000),
        Drains(3),
        At(1_200),
        Answers(1),
        At(3_000),
        Shows(A, CLOCK - 1_000),
    ]);
}

#[test]
fn the_wait_ends_if_the_silent_node_turns_out_to_have_been_left() {
    check(&[
        BothReady,
        Connects(B, 1),
        Leaves(B, 2),
        FallsSilent(1),
        Leaves(A, 1),
        Connects(B, 3),
        At(1_000),
        Answers(1),
        At(1_000 + GRACE),
        Live,
        At(1_050 + GRACE),
        Loses(A, Forfeit),
    ]);
}

#[test]
fn the_wait_ends_if_a_new_owner_learns_that_the_player_had_left() {
    check(&[
        BothReady,
        Connects(B, 1),
        Leaves(B, 2),
        FallsSilent(1),
        Leaves(A, 1),
        Connects(B, 3),
        At(1_000),
        OwnerDies,
        NewOwner(0),
        Answers(1),
        At(1_300 + GRACE),
        Loses(A, Forfeit),
    ]);
}

#[test]
fn the_wait_goes_on_if_the_player_left_a_node_after_it_was_dropped() {
    check(&[
        BothReady,
        Connects(B, 1),
        Leaves(B, 2),
        FallsSilent(1),
        Connects(B, 3),
        At(900),
        Leaves(A, 1),
        At(1_000),
        Answers(1),
        At(2_000 + GRACE),
        Live,
    ]);
}

#[test]
fn a_handover_stores_when_a_silent_node_last_answered() {
    check(&[
        BothReady,
        At(1_000),
        FallsSilent(1),
        At(2_000),
        OwnerHandsOver,
        Dies(1),
        At(4_000),
        NewOwner(0),
        Shows(A, CLOCK - 1_000),
    ]);
}

#[test]
fn a_node_that_answers_a_new_owner_and_then_dies_has_dropped_its_player() {
    // The new owner is still waiting for the rival's node when the player comes in elsewhere.
    check(&[
        BothReady,
        At(1_000),
        FallsSilent(2),
        OwnerDies,
        NewOwner(0),
        At(1_100),
        Dies(1),
        At(1_400),
        Connects(A, 3),
        At(11_000),
        Shows(A, CLOCK - 1_000),
    ]);
}

#[test]
fn there_is_no_wait_if_the_player_was_already_away() {
    check(&[
        BothReady,
        Leaves(B, 2),
        At(1_000),
        Dies(2),
        At(GRACE + 50),
        Loses(B, Forfeit),
        Credits(&[]),
    ]);
}

#[test]
fn there_is_one_allowance_whatever_the_cause_and_whoever_owns_the_match() {
    check(&[
        BothReady,
        Drains(2),
        At(1_000),
        Connects(B, 3),
        Dies(3),
        At(41_000),
        Connects(B, 0),
        OwnerDies,
        NewOwner(0),
        Dies(0),
        At(60_000 + GRACE),
        Live,
        At(60_050 + GRACE),
        Loses(B, Forfeit),
    ]);
}

#[test]
fn after_a_drain_the_wait_is_two_seconds_at_most() {
    check(&[
        BothReady,
        Drains(1),
        At(5_000),
        Shows(A, CLOCK - 3_000),
        Credits(&[(A, 2_000, Drain)]),
    ]);
}

#[test]
fn the_wait_after_a_drain_runs_only_while_another_node_is_ready() {
    check(&[
        BothReady,
        Drains(1),
        OutageBegins,
        At(20_000),
        OutageEnds,
        At(21_000),
        Connects(A, 3),
        Shows(A, CLOCK),
    ]);
}

#[test]
fn a_node_that_is_silent_at_a_deadline_has_dropped_its_player() {
    check(&[
        BothReady,
        At(CLOCK - 500),
        FallsSilent(1),
        At(CLOCK + 3_050),
        Live,
        Shows(A, 500),
        Dies(1),
        At(CLOCK + 60_000),
        Live,
        At(CLOCK + 60_050),
        Loses(A, Timeout),
    ]);
}

#[test]
fn a_death_that_the_last_owner_had_not_noticed_is_dated_by_its_mark() {
    check(&[
        BothReady,
        At(1_000),
        Dies(1),
        At(2_200),
        OwnerDies,
        At(4_000),
        NewOwner(0),
        Shows(A, CLOCK - 1_000),
    ]);
}
