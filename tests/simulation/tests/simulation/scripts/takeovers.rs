//! A match's owner dies, pauses or hands the match over.

use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Role;
use picas_protocol::Reason;
use picas_rules::BySeat;
use picas_schema::message::ToPresence;
use picas_simulation::Fault;
use tokio::time::{Instant, sleep};

use crate::duel::{FOR_EVER, GRACE, assert_near, check, ms};

#[test]
fn a_presence_node_and_then_the_owner_die_before_either_is_noticed() {
    check(ms(60_000), async |duel| {
        duel.mover.pause_after_loss(ms(6000));
        let deaths = async {
            sleep(ms(2000)).await;
            duel.inject(Fault::Kill, &duel.mover_node, ms(1000));
            sleep(ms(1300)).await;
            duel.inject(Fault::Kill, &duel.owner(), ms(1000));
        };
        let (cost, ()) = tokio::join!(biased; duel.guess(&duel.mover, ms(2100)), deaths);
        assert_near(cost, ms(2000));
    });
}

#[test]
fn an_owner_that_could_not_hear_a_move_hands_over_and_the_players_node_dies() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::LoseSubscription, &duel.owner(), ms(5000));
        let stop = async {
            sleep(ms(1900)).await;
            duel.inject(Fault::StopAll, &duel.owner(), ms(1000));
            duel.inject(Fault::Kill, &duel.mover_node, ms(1000));
        };
        let (cost, ()) = tokio::join!(biased; duel.guess(&duel.mover, ms(300)), stop);
        assert_near(cost, ms(300));
    });
}

#[test]
fn a_node_that_dies_just_after_a_takeover_gives_back_only_what_followed() {
    check(ms(60_000), async |duel| {
        let deaths = async {
            sleep(ms(5000)).await;
            let owner = duel.owner();
            duel.inject(Fault::Kill, &owner, FOR_EVER);
            while Rc::ptr_eq(&duel.owner(), &owner) {
                sleep(ms(10)).await;
            }
            duel.inject(Fault::Kill, &duel.mover_node, FOR_EVER);
            let dropped = Instant::now();
            sleep(ms(1)).await;
            duel.mover.await_view().await;
            dropped.elapsed()
        };
        let (cost, waited) = tokio::join!(biased; duel.guess(&duel.mover, ms(9000)), deaths);
        assert_near(cost, ms(9000) - waited);
    });
}

#[test]
fn an_owner_that_wakes_does_not_act_on_a_report_from_before_its_pause() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Pause, &duel.owner(), ms(4000));
        duel.rival.prefer(&duel.spare_node);
        duel.rival.leave(Duration::ZERO);
        sleep(ms(3000)).await;
        duel.rival.await_view().await;
        duel.rival.leave(FOR_EVER);
        duel.wins(&duel.mover, Reason::Forfeit, Instant::now(), GRACE, ms(500)).await;
    });
}

#[test]
fn a_late_probe_from_an_old_owner_does_not_show_a_match_again_after_its_end() {
    check(ms(60_000), async |duel| {
        duel.resign().await;
        sleep(ms(100)).await;
        let before = duel.mover.state();
        let players = BySeat(before.view.unwrap().seats.map(|seat| seat.player.id));
        duel.owner().send(&duel.mover_node, &ToPresence::Probe { id: duel.id, token: 1, players });
        sleep(ms(1000)).await;
        assert_eq!(duel.mover.state().views, before.views);
    });
}

#[test]
fn a_player_who_waits_for_a_next_owner_that_never_takes_the_match_pays_nothing() {
    check(ms(60_000), async |duel| {
        duel.mover.leave(ms(500));
        sleep(ms(100)).await;
        let nodes = duel.world.alive(Role::Match);
        duel.inject(Fault::Kill, &duel.owner(), ms(6000));
        let others = nodes.iter().filter(|node| node.is_alive());
        others.for_each(|node| duel.inject(Fault::CutOff, node, ms(9000)));
        sleep(ms(200)).await;
        duel.mover.await_view().await;
        assert!(duel.guess(&duel.mover, Duration::ZERO).await < ms(20));
        let view = duel.mover.state().view.unwrap();
        assert!(view.clocks_ms[usize::from(view.you.unwrap())] > 59_500, "{view:?}");
    });
}

#[test]
fn a_node_that_wakes_to_its_first_message_about_a_match_does_not_inflate_the_credit_of_a_takeover()
{
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Pause, &duel.rival_node, ms(1300));
        duel.world.inject(Fault::Replace, &duel.owner(), Duration::ZERO).await;
        duel.inject(Fault::Restart, &duel.owner(), FOR_EVER);
        sleep(ms(1500)).await;
        duel.inject(Fault::Kill, &duel.owner(), FOR_EVER);
        duel.mover.leave(ms(500));
        sleep(ms(100)).await;
        duel.mover.await_view().await;
        duel.guess(&duel.mover, Duration::ZERO).await;
    });
}

#[test]
fn a_crash_is_taken_over_within_a_second_and_a_pause_within_three() {
    for (fault, within) in [(Fault::Kill, ms(1000)), (Fault::Pause, ms(3000))] {
        check(ms(60_000), async |duel| {
            // By now the nodes read only samples of the membership table.
            sleep(ms(5000)).await;
            let began = Instant::now();
            duel.inject(fault, &duel.owner(), FOR_EVER);
            duel.guess(&duel.mover, ms(1)).await;
            assert!(began.elapsed() < within, "{fault:?} took {:?}", began.elapsed());
        });
    }
}

#[test]
fn a_node_that_dies_together_with_its_watchers_is_noticed_too() {
    check(ms(60_000), async |duel| {
        sleep(ms(5000)).await;
        let began = Instant::now();
        let spared =
            duel.world.alive(Role::Match).into_iter().find(|node| !Rc::ptr_eq(node, &duel.owner()));
        for node in [Role::Lobby, Role::Match].into_iter().flat_map(|role| duel.world.alive(role)) {
            if !spared.as_ref().is_some_and(|spared| Rc::ptr_eq(spared, &node)) {
                duel.inject(Fault::Pause, &node, FOR_EVER);
            }
        }
        duel.guess(&duel.mover, ms(1)).await;
        assert!(began.elapsed() < ms(3000), "it took {:?}", began.elapsed());
    });
}
