//! The store, a whole service or every process is down.

use std::time::Duration;

use picas_protocol::{Reason, View};
use picas_simulation::Fault;
use tokio::time::{Instant, sleep};

use crate::duel::{FOR_EVER, GRACE, assert_near, check, ms};

#[test]
fn after_a_crash_of_everything_the_mover_has_the_time_that_they_had() {
    check(ms(120_000), async |duel| {
        sleep(ms(53_000)).await;
        let crashed = Instant::now();
        duel.inject(Fault::KillAll, &duel.owner(), ms(300));
        duel.mover.until(|state| (!state.is_shown).then_some(())).await;
        let view = duel.mover.until(|state| state.view.clone().filter(|_| state.is_shown)).await;
        let left = ms(view.clocks_ms[usize::from(view.you.unwrap())]);
        assert!((ms(66_980)..ms(67_500)).contains(&left), "{left:?} after {:?}", crashed.elapsed());
        // They had no socket when most of it was given, so it is their view that tells them.
        let told = ms(view.seats[usize::from(view.you.unwrap())].credited_ms.values().sum());
        assert!(told.abs_diff(crashed.elapsed() + left - ms(67_000)) < ms(150), "{told:?}");
        duel.guess(&duel.mover, Duration::ZERO).await;
    });
}

#[test]
fn a_store_that_is_down_is_called_an_outage() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::StoreOutage, &duel.spare_node, ms(4000));
        assert_near(duel.guess(&duel.mover, ms(1000)).await, ms(1000));
        sleep(ms(100)).await;
        for player in [&duel.mover, &duel.rival] {
            let credits = player.state().credits;
            assert!(credits.iter().all(|(.., cause)| cause == "outage"), "{credits:?}");
        }
        assert!([&duel.mover, &duel.rival].iter().any(|player| !player.state().credits.is_empty()));
    });
}

#[test]
fn everything_crashes_while_a_turn_is_on_its_way_to_its_player() {
    for crash_after in [800, 1000] {
        check(ms(60_000), async |duel| {
            duel.inject(Fault::SlowReplicas(ms(900)), &duel.owner(), ms(500));
            let crash = async {
                sleep(ms(crash_after)).await;
                duel.inject(Fault::KillAll, &duel.owner(), ms(2000));
            };
            tokio::join!(biased; duel.guess(&duel.mover, Duration::ZERO), crash);
            duel.guess(&duel.rival, Duration::ZERO).await;
            let view = duel.rival.state().view.unwrap();
            assert!(view.clocks_ms[usize::from(view.you.unwrap())] > 59_800, "{view:?}");
        });
    }
}

#[test]
fn an_owner_that_lags_does_not_forfeit_a_player_who_has_no_node_to_come_back_to() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Lag(ms(600)), &duel.owner(), ms(6000));
        duel.rival.leave(ms(9000));
        sleep(ms(3000)).await;
        duel.inject(Fault::Lag(ms(600)), &duel.owner(), ms(8000));
        sleep(ms(5000)).await;
        duel.world.inject(Fault::KillRole, &duel.spare_node, ms(6000)).await;
        sleep(ms(1000)).await;
        duel.guess(&duel.mover, Duration::ZERO).await;
    });
}

#[test]
fn everything_crashes_as_a_turn_that_was_slow_to_store_reaches_a_node_that_lags() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Lag(ms(950)), &duel.rival_node, ms(4000));
        sleep(ms(2000)).await;
        duel.inject(Fault::SlowReplicas(ms(900)), &duel.owner(), ms(100));
        duel.guess(&duel.mover, Duration::ZERO).await;
        sleep(ms(940)).await;
        duel.inject(Fault::KillAll, &duel.owner(), ms(2000));
        duel.guess(&duel.rival, Duration::ZERO).await;
        let view = duel.rival.state().view.unwrap();
        assert!(view.clocks_ms[usize::from(view.you.unwrap())] > 59_800, "{view:?}");
    });
}

#[test]
fn an_owner_that_lags_notices_a_short_time_without_presence_nodes() {
    for (lag, is_replaced) in [(300, false), (430, false), (900, true)] {
        check(ms(60_000), async |duel| {
            let owner = duel.owner();
            duel.inject(Fault::Lag(ms(lag)), &owner, ms(8000));
            sleep(ms(3000)).await;
            duel.mover.leave(ms(5000));
            sleep(ms(1500)).await;
            duel.inject(Fault::KillRole, &duel.spare_node, ms(2800));
            sleep(ms(1700)).await;
            if is_replaced {
                duel.inject(Fault::Replace, &owner, Duration::ZERO);
            }
            duel.mover.await_view().await;
            duel.guess(&duel.mover, Duration::ZERO).await;
        });
    }
}

#[test]
fn a_player_who_left_two_nodes_during_an_outage_is_given_it_back_by_the_next_owner() {
    check(ms(60_000), async |duel| {
        duel.mover.prefer(&duel.spare_node);
        duel.mover.change_node();
        sleep(ms(30)).await;
        duel.inject(Fault::StoreOutage, &duel.spare_node, ms(4000));
        sleep(ms(1100)).await;
        duel.mover.prefer(&duel.rival_node);
        duel.mover.leave(ms(2900));
        duel.inject(Fault::Kill, &duel.owner(), FOR_EVER);
        sleep(ms(100)).await;
        duel.mover.await_view().await;
        duel.guess(&duel.mover, Duration::ZERO).await;
        let view = duel.mover.state().view.unwrap();
        assert!(view.clocks_ms[usize::from(view.you.unwrap())] > 58_500, "{view:?}");
    });
}

#[test]
fn a_node_that_died_while_its_report_was_held_up_by_an_outage_earns_its_player_no_wait() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::LoseSubscription, &duel.mover_node, ms(900));
        duel.mover.prefer(&duel.spare_node);
        duel.mover.leave(Duration::ZERO);
        sleep(ms(20)).await;
        duel.mover.until(|state| state.is_welcomed.then_some(())).await;
        sleep(ms(10)).await;
        duel.inject(Fault::StoreOutage, &duel.spare_node, ms(3000));
        duel.mover.prefer(&duel.mover_node);
        duel.inject(Fault::Kill, &duel.spare_node, FOR_EVER);
        sleep(ms(100)).await;
        duel.mover.await_view().await;
        duel.mover.leave(FOR_EVER);
        duel.wins(&duel.rival, Reason::Forfeit, Instant::now(), GRACE, ms(2000)).await;
    });
}

#[test]
fn an_owner_that_wakes_from_a_short_stall_does_not_take_old_heartbeats_for_new() {
    for phase in (0..200).step_by(25) {
        check(ms(60_000), async |duel| {
            sleep(ms(phase)).await;
            duel.mover.leave(FOR_EVER);
            sleep(GRACE - ms(750)).await;
            duel.inject(Fault::Pause, &duel.owner(), ms(500));
            sleep(ms(200)).await;
            duel.world.inject(Fault::KillRole, &duel.spare_node, ms(3000)).await;
            let ended = |view: &View| view.result.is_some();
            let view = duel.rival.until(|state| state.view.clone().filter(ended)).await;
            let mover = &view.seats[usize::from(1 - view.you.unwrap())];
            assert!(mover.credited_ms.values().sum::<u64>() > 2500, "{view:?}");
        });
    }
}
