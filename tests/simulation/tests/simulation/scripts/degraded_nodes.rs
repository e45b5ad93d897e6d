//! A node or the store is slow, but has not failed.

use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Role;
use picas_protocol::{Command, ErrorCode, Level, Reason};
use picas_simulation::{Client, Fault};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep, sleep_until};

use crate::duel::{FOR_EVER, GRACE, assert_near, check, ms};

const DEGRADATIONS: [Fault; 2] =
    [Fault::Stall(Duration::from_secs(1)), Fault::Lag(Duration::from_millis(1500))];

#[test]
fn a_degraded_node_that_holds_neither_player_holds_up_no_forfeit_time_out_or_resignation() {
    for fault in DEGRADATIONS {
        check(ms(60_000), async |duel| {
            duel.inject(fault, &duel.spare_node, ms(24_000));
            sleep(ms(4000)).await;
            duel.rival.leave(FOR_EVER);
            duel.wins(&duel.mover, Reason::Forfeit, Instant::now(), GRACE, ms(100)).await;
        });
        check(ms(14_000), async |duel| {
            duel.inject(fault, &duel.spare_node, ms(24_000));
            duel.wins(&duel.rival, Reason::Timeout, Instant::now(), ms(14_000), ms(100)).await;
        });
        check(ms(60_000), async |duel| {
            duel.inject(fault, &duel.spare_node, ms(24_000));
            duel.rival.leave(FOR_EVER);
            sleep(ms(8000)).await;
            let sent = Instant::now();
            duel.resign().await;
            assert!(sent.elapsed() < ms(20));
        });
    }
}

#[test]
fn a_node_that_stays_degraded_hands_over_its_work_and_takes_it_back_once_it_is_healthy() {
    for fault in [Fault::Stall(ms(1000)), Fault::Lag(ms(800))] {
        check(ms(120_000), async |duel| {
            let (owner, node) = (duel.owner(), duel.mover_node.clone());
            duel.inject(fault, &owner, ms(20_000));
            duel.inject(fault, &node, ms(20_000));
            sleep(ms(15_000)).await;
            assert!(!owner.is_ready() && !node.is_ready());
            let sent = Instant::now();
            duel.guess(&duel.mover, Duration::ZERO).await;
            assert!(sent.elapsed() < ms(20) && !Rc::ptr_eq(&duel.owner(), &owner));
            sleep(ms(22_000)).await;
            assert!(owner.is_ready() && node.is_ready() && Rc::ptr_eq(&duel.owner(), &owner));
        });
    }
}

#[test]
fn an_owner_that_has_said_it_lags_is_waited_for_longer_but_play_resumes_within_three_seconds() {
    check(ms(60_000), async |duel| {
        let owner = duel.owner();
        duel.inject(Fault::Lag(ms(400)), &owner, ms(5000));
        sleep(ms(5000)).await;
        duel.inject(Fault::Pause, &owner, ms(20_000));
        sleep(ms(10)).await;
        let sent = Instant::now();
        duel.guess(&duel.mover, Duration::ZERO).await;
        // Its last heartbeat was some time before the pause. The usual time-out would end within 1.7 s.
        assert!((ms(1700)..ms(3000)).contains(&sent.elapsed()), "{:?}", sent.elapsed());
    });
}

#[test]
fn a_store_that_is_slow_for_all_makes_nobody_unready_and_stops_no_deadline() {
    check(ms(60_000), async |duel| {
        let all = Role::ALL.map(|role| duel.world.alive(role)).concat();
        all.iter().for_each(|process| duel.inject(Fault::Lag(ms(350)), process, ms(40_000)));
        sleep(ms(27_000)).await;
        duel.rival.leave(FOR_EVER);
        duel.wins(&duel.mover, Reason::Forfeit, Instant::now(), GRACE, ms(4000)).await;
        assert!(all.iter().all(|process| process.is_ready()));
    });
}

#[test]
fn an_owner_that_is_frozen_is_called_a_stall() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Pause, &duel.owner(), ms(1000));
        duel.guess(&duel.mover, ms(100)).await;
        let causes: Vec<_> =
            duel.mover.state().credits.into_iter().map(|(.., cause)| cause).collect();
        assert_eq!(causes, ["stall"]);
    });
}

#[test]
fn a_slow_node_that_holds_only_a_spectator_holds_up_no_handover() {
    check(ms(60_000), async |duel| {
        let spectator = Client::start(&duel.world, Some(&duel.spare_node));
        spectator.call(Command::Watch { r#match: duel.id.to_string() }).await.unwrap();
        duel.inject(Fault::Lag(ms(900)), &duel.spare_node, ms(4000));
        sleep(ms(2000)).await;
        duel.inject(Fault::Restart, &duel.owner(), FOR_EVER);
        for player in [&duel.mover, &duel.rival].repeat(8) {
            let began = Instant::now();
            duel.guess(player, ms(100)).await;
            assert!(began.elapsed() < ms(300), "{:?}", began.elapsed());
        }
    });
}

#[test]
fn a_move_that_is_slow_to_be_stored_costs_the_rival_nothing() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::SlowReplicas(ms(670)), &duel.owner(), ms(5000));
        duel.guess(&duel.mover, ms(100)).await;
        assert!(duel.guess(&duel.rival, ms(370)).await.abs_diff(ms(370)) < ms(20));
    });
}

#[test]
fn a_turn_whose_event_was_lost_starts_in_full_from_a_slow_view() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Lag(ms(800)), &duel.owner(), ms(5000));
        sleep(ms(2500)).await;
        duel.inject(Fault::LoseSubscription, &duel.rival_node, ms(1700));
        duel.guess(&duel.mover, Duration::ZERO).await;
        duel.guess(&duel.rival, ms(400)).await;
        let view = duel.rival.state().view.unwrap();
        assert_near(ms(60_000 - view.clocks_ms[usize::from(view.you.unwrap())]), ms(400));
    });
}

#[test]
fn a_match_that_waits_for_a_degraded_owner_earns_the_players_of_other_matches_nothing() {
    check(ms(60_000), async |duel| {
        let nodes = duel.world.alive(Role::Match);
        let others = nodes.iter().filter(|node| !Rc::ptr_eq(node, &duel.owner()));
        others.for_each(|node| duel.inject(Fault::Lag(ms(950)), node, ms(3000)));
        let faults = async {
            sleep(ms(1500)).await;
            let terms = duel.mover.state().view.unwrap().terms;
            let players = [(); 6].map(|()| Client::start(&duel.world, Some(&duel.mover_node)));
            for player in players.clone() {
                let practice = Command::Practice { terms, level: Level::Easy, keep_seek: false };
                spawn_local(async move { player.call(practice).await });
            }
            sleep(ms(1400)).await;
            duel.inject(Fault::Kill, &duel.mover_node, FOR_EVER);
            sleep(ms(5000)).await;
        };
        let (cost, ()) = tokio::join!(biased; duel.guess(&duel.mover, ms(3000)), faults);
        assert_near(cost, ms(2900));
    });
}

#[test]
fn while_all_nodes_of_a_role_lag_new_matches_are_refused_and_nobody_is_dropped() {
    for role in [Role::Presence, Role::Match] {
        check(ms(60_000), async |duel| {
            for node in duel.world.alive(role) {
                duel.inject(Fault::Lag(ms(450)), &node, ms(16_000));
            }
            let over = Instant::now() + ms(16_000);
            sleep(ms(10_000)).await;
            duel.guess(&duel.mover, ms(100)).await;
            duel.resign().await;
            let (view, views) = (duel.mover.state().view, duel.mover.state().views);
            let practice = Command::Practice {
                terms: view.unwrap().terms,
                level: Level::Easy,
                keep_seek: false,
            };
            assert_eq!(duel.mover.call(practice).await.err(), Some(ErrorCode::ServerFull));
            sleep_until(over + ms(5000)).await;
            assert_eq!(duel.mover.state().views, views, "they were sent to another node");
            duel.practise(ms(500)).await;
        });
    }
}
