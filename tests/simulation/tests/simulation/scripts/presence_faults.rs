//! A player's presence node dies, pauses or loses messages.

use std::time::Duration;

use picas_protocol::Reason;
use picas_simulation::Fault;
use tokio::time::{Instant, sleep};

use crate::duel::{FOR_EVER, GRACE, assert_near, check, ms};

#[test]
fn no_later_fault_renews_the_wait_for_a_dropped_player() {
    // After an outage, a call that was lost in it may take another second to fail.
    let outages = (Fault::StoreOutage, ms(3 * 1700), ms(3 * 500 + 500));
    for (fault, added, within) in [outages, (Fault::Pause, Duration::ZERO, ms(500))] {
        check(ms(120_000), async |duel| {
            duel.rival.pause_after_loss(FOR_EVER);
            duel.inject(Fault::Kill, &duel.rival_node, ms(1000));
            let killed = Instant::now();
            for _ in 0..3 {
                sleep(ms(20_000)).await;
                duel.world.inject(fault, &duel.spare_node, ms(1200)).await;
            }
            duel.wins(&duel.mover, Reason::Forfeit, killed, ms(60_000) + GRACE + added, within)
                .await;
        });
    }
}

#[test]
fn a_turn_that_came_late_is_not_charged_even_if_the_node_then_dies() {
    for died_after in [100, 2000] {
        check(ms(60_000), async |duel| {
            duel.inject(Fault::SlowReplicas(ms(900)), &duel.owner(), ms(500));
            duel.guess(&duel.mover, ms(100)).await;
            let death = async {
                sleep(ms(died_after)).await;
                duel.inject(Fault::Kill, &duel.rival_node, ms(1000));
            };
            let (cost, ()) = tokio::join!(biased; duel.guess(&duel.rival, ms(died_after)), death);
            assert_near(cost, ms(died_after));
        });
    }
}

#[test]
fn both_presence_nodes_die_while_entries_are_slow_to_be_stored() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::SlowReplicas(ms(700)), &duel.owner(), ms(6000));
        duel.mover.pause_after_loss(ms(5000));
        let deaths = async {
            sleep(ms(1000)).await;
            duel.inject(Fault::Kill, &duel.rival_node, FOR_EVER);
            sleep(ms(250)).await;
            duel.inject(Fault::Kill, &duel.mover_node, FOR_EVER);
        };
        let (cost, ()) = tokio::join!(biased; duel.guess(&duel.mover, ms(1300)), deaths);
        assert_near(cost, ms(1250));
    });
}

#[test]
fn a_node_that_wakes_does_not_bring_back_a_player_who_has_since_left() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Pause, &duel.rival_node, ms(8000));
        sleep(ms(5000)).await;
        duel.rival.await_view().await;
        duel.rival.leave(FOR_EVER);
        duel.wins(&duel.mover, Reason::Forfeit, Instant::now(), GRACE, ms(100)).await;
    });
}

#[test]
fn a_node_that_dies_just_after_it_wakes_has_not_confirmed_a_turn_that_came_meanwhile() {
    for died_after in [10, 60, 110] {
        check(ms(60_000), async |duel| {
            duel.inject(Fault::Pause, &duel.rival_node, ms(950));
            duel.guess(&duel.mover, Duration::ZERO).await;
            let death = async {
                sleep(ms(950 + died_after)).await;
                duel.inject(Fault::Kill, &duel.rival_node, FOR_EVER);
            };
            let (cost, ()) = tokio::join!(biased; duel.guess(&duel.rival, ms(200)), death);
            assert!(cost < ms(200), "{cost:?}");
        });
    }
}

#[test]
fn a_move_from_a_node_that_the_player_left_costs_what_that_node_counted() {
    check(ms(60_000), async |duel| {
        duel.rival.prefer(&duel.mover_node);
        duel.rival.leave(Duration::ZERO);
        let faults = async {
            sleep(ms(1000)).await;
            duel.inject(Fault::LoseSubscription, &duel.mover_node, ms(1000));
            sleep(ms(450)).await;
            duel.rival.prefer(&duel.spare_node);
            duel.rival.change_node();
        };
        let (cost, ()) = tokio::join!(biased; duel.guess(&duel.mover, ms(1750)), faults);
        assert!(cost.abs_diff(ms(1750)) < ms(50), "{cost:?}");
    });
}

#[test]
fn the_wait_for_a_player_who_gave_up_a_stalled_node_includes_the_stall() {
    check(ms(120_000), async |duel| {
        sleep(ms(1000)).await;
        let began = Instant::now();
        duel.inject(Fault::Pause, &duel.mover_node, ms(1150));
        sleep(ms(100)).await;
        duel.mover.leave(FOR_EVER);
        duel.wins(&duel.rival, Reason::Forfeit, began, ms(60_000) + GRACE, ms(300)).await;
    });
}

#[test]
fn a_move_that_is_sent_again_through_the_players_other_node_costs_what_the_first_counted() {
    check(ms(60_000), async |duel| {
        duel.mover.prefer(&duel.spare_node);
        duel.mover.change_node();
        sleep(ms(30)).await;
        let faults = async {
            duel.inject(Fault::LoseSubscription, &duel.spare_node, ms(1300));
            duel.inject(Fault::StoreOutage, &duel.spare_node, ms(1100));
            sleep(ms(1100)).await;
            duel.mover.prefer(&duel.mover_node);
            duel.mover.change_node();
        };
        let (cost, ()) = tokio::join!(biased; duel.guess(&duel.mover, ms(10)), faults);
        assert!(cost < ms(300), "{cost:?}");
    });
}

#[test]
fn a_node_that_lost_a_probe_but_has_sent_more_since_keeps_its_players() {
    for lost_for in (300..900).step_by(50) {
        check(ms(60_000), async |duel| {
            duel.inject(Fault::LoseSubscription, &duel.mover_node, ms(lost_for));
            duel.mover.prefer(&duel.spare_node);
            duel.mover.leave(Duration::ZERO);
            sleep(ms(2000)).await;
            let credits = duel.rival.state().credits;
            assert!(credits.iter().all(|(_, credit_ms, _)| *credit_ms < 150), "{credits:?}");
        });
    }
}
