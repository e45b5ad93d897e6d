//! When timeouts and forfeits take effect, and which presence nodes are probed first.

use picas_rules::Reason::{Forfeit, Resigned, Timeout};

use super::script::Step::*;
use super::script::{A, B, CLOCK, GRACE, check};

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
fn leaving_after_the_clock_has_run_out_does_not_restart_the_probe_timeout() {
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
