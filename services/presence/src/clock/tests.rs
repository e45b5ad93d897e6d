//! Rule 1 of fair time, as tables. Instants are real time, and the node ticks unless it is stalled.

use std::time::Duration;

use picas_rules::{Cause, Millis};
use picas_schema::message::{ClockReading, SeatPresence};
use tokio::time::Instant;

use self::Step::*;
use super::{FairClock, SeatClock, TICK};

const CLOCK: i64 = 60_000;

#[derive(Clone, Copy, Debug)]
enum Step {
    RunsUntil(u64),
    StallsUntil(u64),
    Connects,
    Leaves(Option<Cause>),
    /// The match answers the latest report with a view. It took the player in at the first number,
    /// and their clock in turn 1 is the second.
    View(i64, i64),
    /// The match answers an older report with a view, in which they are away and it is not their turn.
    StaleView,
    /// An event, after which this turn is running with this clock.
    Event(u64, i64),
    /// An event, after which the player's clock is stopped.
    Stopped,
    Reads(Option<i64>),
    Reports(SeatPresence),
    HasJustWoken(bool),
}

fn check(steps: &[Step]) {
    let origin = Instant::now();
    let (mut instant, mut fair, mut seat) = (origin, FairClock::new(origin), SeatClock::default());
    for &step in steps {
        println!("{step:?}");
        let now = fair.read(instant);
        match step {
            RunsUntil(ms) => {
                let until = origin + Duration::from_millis(ms);
                while instant < until {
                    instant = until.min(instant + TICK);
                    fair.read(instant);
                }
            }
            StallsUntil(ms) => instant = origin + Duration::from_millis(ms),
            Connects => seat.connect(now),
            Leaves(cause) => seat.leave(cause, now),
            View(admitted, left) => {
                seat.acknowledge(true, Some(Millis(admitted)), now);
                if seat.is_connected() {
                    seat.show(true, now);
                }
                seat.relay(Some(ClockReading { move_number: 1, left: Millis(left) }), now);
            }
            StaleView => {
                seat.acknowledge(false, None, now);
                seat.show(false, now);
                seat.relay(None, now);
            }
            Event(move_number, left) => {
                seat.relay(Some(ClockReading { move_number, left: Millis(left) }), now)
            }
            Stopped => seat.relay(None, now),
            Reads(left) => assert_eq!(seat.reading(now).map(|reading| reading.left.0), left),
            Reports(presence) => assert_eq!(seat.presence(now), presence),
            HasJustWoken(is_so) => assert_eq!(fair.has_just_woken(instant), is_so),
        }
    }
}

#[test]
fn a_clock_counts_from_when_the_turn_is_queued() {
    check(&[
        Connects,
        View(0, CLOCK),
        Stopped,
        RunsUntil(3_000),
        Reads(None),
        Event(2, CLOCK),
        RunsUntil(4_000),
        Reads(Some(CLOCK - 1_000)),
    ]);
}

#[test]
fn less_the_nodes_own_stalls() {
    check(&[
        Connects,
        View(0, CLOCK),
        RunsUntil(1_000),
        StallsUntil(6_000),
        RunsUntil(7_000),
        Reads(Some(CLOCK - 2_000)),
    ]);
}

#[test]
fn a_short_delay_is_no_stall() {
    check(&[Connects, View(0, CLOCK), StallsUntil(200), Reads(Some(CLOCK - 200))]);
}

#[test]
fn a_late_or_repeated_message_earns_nothing() {
    check(&[
        Connects,
        View(0, CLOCK),
        RunsUntil(5_000),
        Event(1, CLOCK - 1_000),
        View(0, CLOCK),
        Reads(Some(CLOCK - 5_000)),
    ]);
}

#[test]
fn a_new_socket_goes_on_from_the_matchs_clock() {
    check(&[
        Connects,
        RunsUntil(400),
        Reports(SeatPresence::Waiting(Millis(400))),
        View(0, 20_000),
        RunsUntil(1_400),
        Reads(Some(19_000)),
    ]);
}

#[test]
fn so_does_one_that_the_match_had_let_go() {
    check(&[
        Connects,
        View(0, CLOCK),
        StallsUntil(9_000),
        View(9_000, CLOCK - 7_000),
        Reads(Some(CLOCK - 7_000)),
    ]);
}

#[test]
fn closing_and_opening_sockets_earns_nothing() {
    check(&[
        Connects,
        View(0, CLOCK),
        RunsUntil(1_000),
        Leaves(None),
        RunsUntil(1_050),
        Connects,
        RunsUntil(1_100),
        View(0, CLOCK - 1_100),
        Reads(Some(CLOCK - 1_100)),
    ]);
}

#[test]
fn the_wait_for_a_slow_view_is_not_charged() {
    check(&[
        Connects,
        View(0, CLOCK),
        RunsUntil(1_000),
        Leaves(None),
        Connects,
        RunsUntil(3_000),
        View(0, CLOCK - 3_000),
        Reads(Some(CLOCK - 1_000)),
    ]);
}

#[test]
fn a_view_from_before_the_match_knew_of_their_return_does_not_end_that_wait() {
    check(&[
        Connects,
        RunsUntil(200),
        StaleView,
        RunsUntil(1_500),
        Reports(SeatPresence::Here { reading: None, without_view: Millis(1_500) }),
    ]);
}

#[test]
fn nor_does_an_event_that_came_for_another_viewer() {
    check(&[
        Connects,
        RunsUntil(800),
        Event(1, CLOCK),
        RunsUntil(900),
        Reports(SeatPresence::Waiting(Millis(900))),
    ]);
}

#[test]
fn the_wait_begins_again_if_the_match_then_acts_on_their_earlier_departure() {
    check(&[
        Connects,
        View(0, CLOCK),
        RunsUntil(200),
        StaleView,
        RunsUntil(1_500),
        Reports(SeatPresence::Here { reading: None, without_view: Millis(1_300) }),
    ]);
}

#[test]
fn a_departure_is_reported_with_its_cause_until_the_match_has_heard() {
    let (reading, cause) =
        (Some(ClockReading { move_number: 1, left: Millis(CLOCK - 1_000) }), Some(Cause::Drain));
    check(&[
        Connects,
        View(0, CLOCK),
        RunsUntil(1_000),
        Leaves(cause),
        RunsUntil(3_000),
        Reports(SeatPresence::Left { reading, without_view: Millis(2_000), cause }),
        View(0, CLOCK - 1_000),
        Reports(SeatPresence::Absent),
        Reads(None),
    ]);
}

#[test]
fn a_socket_that_closed_during_a_long_stall_can_be_told_apart() {
    check(&[
        StallsUntil(900),
        HasJustWoken(false),
        StallsUntil(4_000),
        HasJustWoken(true),
        RunsUntil(4_150),
        HasJustWoken(false),
    ]);
}
