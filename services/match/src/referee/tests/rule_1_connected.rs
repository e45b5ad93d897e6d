//! Rule 1 of fair time: while a player is connected, their presence node keeps their clock.

use picas_rules::Cause::{Outage, Stall};
use picas_rules::Reason::Timeout;

use super::script::Step::*;
use super::script::{A, B, CLOCK, check};

#[test]
fn a_move_costs_what_the_players_node_counted() {
    check(&[
        BothReady,
        At(5_000),
        HasStalled(1, 2_000),
        Guesses(A),
        Shows(A, CLOCK - 3_000),
        Credits(&[(A, 2_000, Stall)]),
    ]);
}

#[test]
fn a_move_that_is_held_up_costs_no_more() {
    check(&[
        BothReady,
        At(1_000),
        OutageBegins,
        At(2_000),
        Guesses(A),
        At(6_000),
        OutageEnds,
        Shows(A, CLOCK - 2_000),
        Credits(&[(A, 4_000, Outage)]),
    ]);
}

#[test]
fn a_turn_counts_from_when_it_is_queued_for_the_player() {
    check(&[
        BothReady,
        FallsSilent(2),
        Guesses(A),
        At(1_000),
        Answers(2),
        At(1_400),
        Guesses(B),
        Shows(B, CLOCK - 400),
    ]);
}

#[test]
fn a_clock_runs_out_only_when_the_players_node_says_so() {
    check(&[
        BothReady,
        HasStalled(1, 1_000),
        At(CLOCK + 1_000),
        Live,
        At(CLOCK + 1_050),
        Loses(A, Timeout),
    ]);
}

#[test]
fn a_player_who_can_think_through_a_takeover_is_given_nothing() {
    check(&[
        BothReady,
        At(1_000),
        OwnerDies,
        At(3_000),
        NewOwner(0),
        Shows(A, CLOCK - 3_000),
        Credits(&[]),
    ]);
}

#[test]
fn a_new_socket_goes_on_from_the_matchs_clock() {
    check(&[
        BothReady,
        At(4_000),
        Connects(A, 3),
        Leaves(A, 1),
        At(5_000),
        Guesses(A),
        Shows(A, CLOCK - 5_000),
        Credits(&[]),
    ]);
}

#[test]
fn a_dropped_node_cannot_bring_back_its_old_count() {
    check(&[
        BothReady,
        FallsSilent(1),
        Connects(A, 3),
        At(10_000),
        HasStalled(1, 10_000),
        Answers(1),
        Leaves(A, 1),
        Shows(A, CLOCK - 9_500),
    ]);
}

#[test]
fn a_node_that_they_have_left_gives_nothing_back_if_they_had_another() {
    check(&[
        BothReady,
        Connects(A, 3),
        At(4_000),
        HasStalled(1, 3_000),
        Leaves(A, 1),
        Shows(A, CLOCK - 4_000),
        Credits(&[]),
    ]);
}

#[test]
fn leaving_one_of_two_nodes_joined_at_about_the_same_time_gives_nothing_back() {
    check(&[
        At(50),
        Connects(A, 3),
        At(300),
        OutageBegins,
        Leaves(A, 3),
        At(1_300),
        OutageEnds,
        Shows(A, CLOCK - 1_300),
    ]);
}

#[test]
fn time_that_one_of_their_nodes_gave_back_is_not_given_again_by_another() {
    check(&[
        BothReady,
        At(5_000),
        Connects(A, 0),
        OutageBegins,
        Leaves(A, 1),
        Leaves(A, 0),
        At(6_000),
        Connects(A, 1),
        At(9_000),
        OutageEnds,
        Shows(A, CLOCK - 5_000),
    ]);
}

#[test]
fn an_older_node_that_was_late_with_the_turn_gives_nothing_back() {
    check(&[
        BothReady,
        At(100),
        Connects(B, 3),
        FallsSilent(2),
        Guesses(A),
        At(1_100),
        Answers(2),
        Shows(B, CLOCK - 1_000),
        Credits(&[]),
    ]);
}
