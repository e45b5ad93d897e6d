//! The checks of time. Seat 0's turn begins at instant 0.

use picas_history::Fault::*;
use picas_history::SocketEvent::{Left, Lost};
use picas_history::Violation::*;

use crate::duel::{CLOCK, Duel, GRACE, MISS};

#[test]
fn a_turn_may_not_cost_more_than_it_lasted() {
    Duel::playing().at(2_000).guess(0, MISS, 2_500).assert_finds(&[]);
    Duel::playing().at(2_000).guess(0, MISS, 2_501).assert_finds(&[Overcharge, MisreportedCredit]);
}

#[test]
fn a_stall_of_the_players_own_node_must_be_given_back() {
    let mut duel = Duel::playing();
    duel.fault(Stopped(0), 1_000, 4_000).at(5_000).credit(0, 3_000).guess(0, MISS, 2_000);
    duel.assert_finds(&[]);
    let mut duel = Duel::playing();
    duel.fault(Stopped(0), 1_000, 4_000)
        .at(5_000)
        .guess(0, MISS, 5_000)
        .assert_finds(&[Overcharge]);
}

#[test]
fn a_stall_of_any_other_node_gives_nothing_back() {
    for (node, expected) in [(0, &[][..]), (1, &[OverCredit]), (2, &[OverCredit])] {
        let mut duel = Duel::playing();
        duel.fault(Stopped(node), 1_000, 4_000).at(5_000).credit(0, 3_000).guess(0, MISS, 2_000);
        duel.assert_finds(expected);
    }
}

#[test]
fn from_outside_a_credit_is_accepted_if_it_is_announced() {
    let mut duel = Duel::playing();
    duel.at(5_000).credit(0, 3_000).guess(0, MISS, 2_000).assert_finds_from_outside(&[]);
    let mut duel = Duel::playing();
    duel.at(5_000)
        .guess(0, MISS, 2_000)
        .assert_finds_from_outside(&[OverCredit, MisreportedCredit]);
}

#[test]
fn the_credit_that_is_announced_must_be_the_one_that_was_given() {
    for (announced, expected) in
        [(3_000, &[][..]), (100, &[MisreportedCredit]), (4_000, &[MisreportedCredit])]
    {
        let mut duel = Duel::playing();
        duel.fault(Stopped(0), 1_000, 4_000).at(5_000).credit(0, announced).guess(0, MISS, 2_000);
        duel.assert_finds(expected);
    }
}

#[test]
fn a_clock_must_run_out_when_it_is_due() {
    for (end, expected) in [
        (CLOCK - 501, &[UnearnedTimeout][..]),
        (CLOCK - 500, &[]),
        (CLOCK + 500, &[]),
        (CLOCK + 501, &[MissedDeadline]),
    ] {
        Duel::playing().at(end).end(Some(1), "timeout").assert_finds(expected);
    }
}

#[test]
fn a_match_that_never_ends_has_missed_its_deadline() {
    Duel::playing().at(CLOCK).assert_finds(&[]);
    Duel::playing().at(CLOCK + 1_000).assert_finds(&[MissedDeadline]);
}

#[test]
fn a_leaver_forfeits_after_the_grace_whatever_a_spare_node_does() {
    for (end, expected) in
        [(GRACE - 501, &[UnearnedTimeout][..]), (GRACE, &[]), (GRACE + 501, &[MissedDeadline])]
    {
        let mut duel = Duel::playing();
        duel.fault(Stopped(2), 0, 10_000).disconnect(0, Left).at(end).end(Some(1), "forfeit");
        duel.assert_finds(expected);
    }
}

#[test]
fn only_the_rivals_unhealthy_node_may_put_off_the_start_of_a_grace_period() {
    for (unhealthy_node, expected) in [(1, &[][..]), (2, &[MissedDeadline])] {
        let mut duel = Duel::playing();
        duel.fault(Stopped(unhealthy_node), 0, 1_000).close(0, Left).at(1_000).announce_away(0);
        duel.at(1_000 + GRACE).end(Some(1), "forfeit").assert_finds(expected);
    }
}

#[test]
fn an_outage_must_be_added_to_the_grace() {
    for (end, expected) in [(GRACE + 2_000, &[][..]), (GRACE, &[UnearnedTimeout])] {
        let mut duel = Duel::playing();
        duel.fault(Outage, 1_000, 3_000).disconnect(0, Left).at(end).end(Some(1), "forfeit");
        duel.assert_finds(expected);
    }
}

#[test]
fn a_dropped_player_is_waited_for_for_one_minute() {
    for (waited, expected) in
        [(50_000, &[UnearnedTimeout][..]), (60_000, &[]), (70_000, &[MissedDeadline])]
    {
        let mut duel = Duel::playing();
        duel.fault(Stopped(0), 1_000, 100_000).at(1_000).disconnect(0, Lost);
        duel.at(1_000 + waited + GRACE).end(Some(1), "forfeit").assert_finds(expected);
    }
}

#[test]
fn leaving_a_silent_node_may_draw_on_the_allowance_and_leaving_a_healthy_one_may_not() {
    for (silent_node, expected) in [(0, &[][..]), (3, &[UnearnedTimeout])] {
        let mut duel = Duel::playing();
        duel.fault(Stopped(silent_node), 900, 10_000).at(1_000).disconnect(0, Left);
        duel.at(4_000).connect(0, 2).announce_back(0);
        duel.fault(Stopped(2), 5_000, 100_000).at(5_000).disconnect(0, Lost);
        duel.at(5_000 + 57_000 + GRACE).end(Some(1), "forfeit").assert_finds(expected);
    }
}

#[test]
fn a_return_earns_a_wait_only_once_the_match_has_heard_of_it() {
    for (is_heard, expected) in [(false, &[][..]), (true, &[UnearnedTimeout])] {
        let mut duel = Duel::playing();
        duel.at(1_000).disconnect(0, Left).at(2_000).connect(0, 2);
        if is_heard {
            duel.announce_back(0);
        }
        duel.fault(Stopped(2), 3_000, 100_000).at(3_000).close(0, Lost);
        duel.at(1_000 + GRACE).end(Some(1), "forfeit").assert_finds(expected);
    }
}

#[test]
fn a_drained_player_is_waited_for_for_two_seconds() {
    for (waited, expected) in
        [(0, &[UnearnedTimeout][..]), (2_000, &[]), (10_000, &[MissedDeadline])]
    {
        let mut duel = Duel::playing();
        duel.fault(Draining(0), 1_000, 1_100).at(1_000).disconnect(0, Lost);
        duel.at(1_000 + waited + GRACE).end(Some(1), "forfeit").assert_finds(expected);
    }
}

#[test]
fn a_stall_of_the_recorder_is_the_players_own_time() {
    // The move waited in the recorder for a second after it was noted as sent.
    let mut duel = Duel::playing();
    duel.at(2_000).send_guess(0, MISS, Ok(())).at(3_000).guess(0, MISS, 3_000);
    duel.assert_finds(&[Overcharge]);
    duel.fault(RecorderStalled, 2_000, 3_000).assert_finds(&[]);
}
