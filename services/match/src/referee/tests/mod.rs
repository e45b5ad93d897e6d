//! The four rules of fair time. `A` moves first. A deadline falls 50 ms after it is due.

mod table;

use picas_rules::Cause::{Drain, Outage, Reconnect, Stall, Takeover};
use picas_rules::Reason::{Forfeit, Resigned, Timeout};

use self::table::Step::*;
use self::table::{A, B, CLOCK, GRACE, check};

#[test]
fn rule_1_a_move_costs_what_the_players_node_counted() {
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
fn rule_1_a_move_that_is_held_up_costs_no_more() {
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
fn rule_1_a_turn_counts_from_when_it_is_queued_for_the_player() {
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
fn rule_1_a_clock_runs_out_only_when_the_players_node_says_so() {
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
fn rule_1_a_player_who_can_think_through_a_takeover_is_given_nothing() {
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
fn rule_1_a_new_socket_goes_on_from_the_matchs_clock() {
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
fn rule_1_a_node_that_was_let_go_cannot_bring_back_its_old_count() {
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
fn rule_1_a_node_that_they_have_left_gives_nothing_back_if_they_had_another() {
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
fn rule_1_nor_if_the_two_were_taken_in_at_about_the_same_time() {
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
fn rule_1_time_that_one_of_their_nodes_gave_back_is_not_given_again_by_another() {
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
fn rule_1_nor_does_an_older_node_that_was_late_with_their_turn() {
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

#[test]
fn rule_2_an_absent_players_time_stands_still_during_an_outage() {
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
fn rule_2_but_their_connected_rivals_does_not() {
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
fn rule_2_and_while_the_match_has_no_owner() {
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
fn rule_2_a_link_that_only_seems_slow_does_not_make_a_takeover_seem_long() {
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
fn rule_2_an_outage_that_the_last_owner_never_gave_back_is_not_forgotten() {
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
fn rule_2_holds_from_when_they_left_though_an_older_node_has_yet_to_say_so() {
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
fn rule_2_draws_on_no_allowance_and_renews_none() {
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

#[test]
fn rule_3_the_wait_runs_from_the_nodes_last_answer_until_a_socket_works() {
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
fn rule_3_also_if_they_are_back_before_the_death_is_noticed() {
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
fn rule_3_not_if_they_have_another_socket() {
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
fn rule_3_not_if_they_then_close_that_one() {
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
fn rule_3_nor_is_their_wait_charged_if_they_then_come_back() {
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
fn rule_3_but_closing_the_socket_that_they_had_moved_from_is_no_choice_to_leave() {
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
fn rule_3_however_late_the_match_hears_of_that_older_socket() {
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
fn rule_3_the_wait_ends_if_the_silent_node_turns_out_to_have_been_left() {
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
fn rule_3_also_if_the_match_has_changed_owners_by_then() {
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
fn rule_3_but_it_goes_on_if_they_gave_that_node_up_after_we_had() {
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
fn rule_3_a_handover_stores_when_a_silent_node_last_answered() {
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
fn rule_3_a_node_that_answers_a_new_owner_and_then_dies_has_dropped_its_player() {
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
fn rule_3_not_if_they_were_already_away() {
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
fn rule_3_there_is_one_allowance_whatever_the_cause_and_whoever_owns_the_match() {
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
fn rule_3_after_a_drain_the_wait_is_two_seconds_at_most() {
    check(&[
        BothReady,
        Drains(1),
        At(5_000),
        Shows(A, CLOCK - 3_000),
        Credits(&[(A, 2_000, Drain)]),
    ]);
}

#[test]
fn rule_3_those_two_seconds_pass_only_while_another_node_is_ready() {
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
fn rule_3_a_node_that_is_silent_at_a_deadline_has_dropped_its_player() {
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
fn rule_3_a_death_that_the_last_owner_had_not_noticed_is_dated_by_its_mark() {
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

#[test]
fn rule_4_leaving_and_coming_back_is_charged() {
    check(&[
        BothReady,
        At(1_000),
        Leaves(A, 1),
        At(9_000),
        Connects(A, 3),
        Shows(A, CLOCK - 9_000),
        Credits(&[]),
    ]);
}

#[test]
fn rule_4_so_is_trying_a_sick_node_after_leaving() {
    check(&[
        BothReady,
        Leaves(A, 1),
        FallsSilent(3),
        At(1_000),
        Connects(A, 3),
        At(4_000),
        Connects(A, 1),
        Shows(A, CLOCK - 4_000),
        Credits(&[]),
    ]);
}

#[test]
fn a_deadline_asks_only_the_nodes_of_its_own_players() {
    check(&[
        BothReady,
        FallsSilent(3),
        Leaves(B, 2),
        At(GRACE + 50),
        Loses(B, Forfeit),
        Asked(&[1]),
    ]);
    check(&[BothReady, FallsSilent(3), At(CLOCK + 50), Loses(A, Timeout), Asked(&[1, 2])]);
}

#[test]
fn a_deadline_waits_three_seconds_at_most() {
    check(&[
        BothReady,
        Leaves(B, 2),
        FallsSilent(1),
        At(GRACE + 3_000),
        Live,
        At(GRACE + 3_050),
        Loses(B, Forfeit),
    ]);
    check(&[
        BothReady,
        Leaves(B, 2),
        FallsSilent(3),
        Connects(B, 3),
        At(GRACE + 3_050),
        Loses(B, Forfeit),
        Asked(&[1, 3]),
    ]);
}

#[test]
fn leaving_after_the_clock_has_run_out_does_not_start_those_seconds_again() {
    check(&[
        BothReady,
        At(CLOCK - 5_000),
        Leaves(B, 2),
        FallsSilent(3),
        Connects(B, 3),
        At(CLOCK + 2_000),
        Leaves(A, 1),
        At(CLOCK + 3_050),
        Loses(A, Timeout),
    ]);
}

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
fn a_resignation_asks_nobody() {
    check(&[BothReady, FallsSilent(2), FallsSilent(3), Resigns(A), Loses(A, Resigned), Asked(&[])]);
}

#[test]
fn what_happened_before_a_deadline_counts_however_late_it_is_heard() {
    check(&[
        BothReady,
        At(CLOCK - 100),
        FallsSilent(2),
        Resigns(B),
        At(CLOCK + 1_000),
        Answers(2),
        At(CLOCK + 1_500),
        Loses(B, Resigned),
    ]);
    check(&[
        BothReady,
        Leaves(B, 2),
        At(GRACE - 500),
        FallsSilent(3),
        Connects(B, 3),
        At(GRACE + 1_000),
        Answers(3),
        At(2 * GRACE),
        Live,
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
fn a_return_after_the_grace_is_late_even_if_the_forfeit_was_held_up() {
    check(&[
        BothReady,
        Leaves(B, 2),
        FallsSilent(1),
        At(GRACE + 1_000),
        Connects(B, 3),
        At(GRACE + 3_050),
        Loses(B, Forfeit),
    ]);
}

#[test]
fn while_nobody_is_ready_a_forfeit_needs_a_rival_who_is_there() {
    check(&[Leaves(A, 1), At(GRACE + 50), Loses(A, Forfeit)]);
    check(&[
        Leaves(A, 1),
        At(1_000),
        Leaves(B, 2),
        At(2 * GRACE),
        Live,
        Connects(B, 2),
        At(3 * GRACE),
        Live,
        At(3 * GRACE + 50),
        Loses(A, Forfeit),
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
