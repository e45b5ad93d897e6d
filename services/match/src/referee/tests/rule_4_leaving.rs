//! Rule 4 of fair time: a player who leaves by choice is charged for the time.

use super::script::Step::*;
use super::script::{A, CLOCK, check};

#[test]
fn leaving_and_coming_back_is_charged() {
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
fn trying_an_unhealthy_node_after_leaving_is_charged() {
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
