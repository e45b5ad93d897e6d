//! A match begins while a player's presence node has a fault.

use std::time::Duration;

use picas_cluster::Role;
use picas_protocol::{Command, Digits, Level, Reason};
use picas_simulation::Fault;
use tokio::time::{Instant, sleep, timeout};

use crate::duel::{Duel, FOR_EVER, GRACE, check, ms};

/// Ends the duel, and has the mover make a private offer. Returns the command that accepts it.
async fn offer_another_match(duel: &Duel) -> Command {
    duel.resign().await;
    let terms = duel.mover.state().view.unwrap().terms;
    let offered = duel.mover.call(Command::Offer { terms, private: true }).await.unwrap();
    Command::Accept { offer: offered.offer.unwrap().to_string() }
}

#[test]
fn a_match_that_begins_while_a_node_is_wrongly_taken_for_dead_is_shown_to_its_player() {
    for after in (0..1500).step_by(100) {
        check(ms(60_000), async |duel| {
            duel.resign().await;
            duel.world.inject(Fault::CutOff, &duel.mover_node, ms(1900)).await;
            sleep(ms(after)).await;
            duel.practise(ms(1000)).await;
        });
    }
}

#[test]
fn a_removal_from_the_directory_that_arrives_late_does_not_hide_a_player_who_came_back() {
    check(ms(60_000), async |duel| {
        duel.resign().await;
        sleep(ms(110)).await;
        duel.inject(Fault::LateCalls(ms(1500)), &duel.mover_node, ms(5));
        duel.mover.leave(Duration::ZERO);
        sleep(ms(4000)).await;
        duel.practise(ms(100)).await;
    });
}

#[test]
fn a_drain_that_is_not_yet_in_the_store_is_waited_for_as_a_match_begins() {
    check(ms(60_000), async |duel| {
        let accept = offer_another_match(&duel).await;
        duel.mover.pause_after_loss(ms(1200));
        duel.inject(Fault::LateCalls(ms(3000)), &duel.mover_node, ms(1400));
        duel.inject(Fault::Restart, &duel.mover_node, FOR_EVER);
        sleep(ms(1100)).await;
        duel.rival.call(accept).await.unwrap();
        let view = duel.mover.until(|state| state.live().cloned()).await;
        assert!(view.clocks_ms[usize::from(view.you.unwrap())] > 59_800, "{view:?}");
    });
}

#[test]
fn the_wait_for_a_player_whose_node_is_silent_as_the_match_begins_runs_from_then() {
    check(ms(60_000), async |duel| {
        let accept = offer_another_match(&duel).await;
        duel.mover.pause_after_loss(FOR_EVER);
        duel.inject(Fault::CutOff, &duel.mover_node, ms(12_000));
        duel.rival.call(accept).await.unwrap();
        let id = duel.rival.until(|state| state.live().map(|view| view.id)).await;
        let began = Instant::now();
        let ready = Command::Ready { r#match: id.to_string(), secret: Digits("0042".into()) };
        duel.rival.call(ready).await.unwrap();
        duel.wins(&duel.rival, Reason::Forfeit, began, ms(60_000) + GRACE, ms(100)).await;
    });
}

#[test]
fn a_match_that_begins_after_its_players_node_has_shut_down_waits_two_seconds() {
    check(ms(60_000), async |duel| {
        duel.resign().await;
        let terms = duel.mover.state().view.unwrap().terms;
        for lobby in duel.world.alive(Role::Lobby) {
            duel.inject(Fault::Pause, &lobby, ms(500));
        }
        let practice =
            duel.mover.call(Command::Practice { terms, level: Level::Easy, keep_seek: false });
        timeout(ms(50), practice).await.unwrap_err();
        duel.mover.pause_after_loss(ms(5000));
        duel.inject(Fault::Restart, &duel.mover_node, FOR_EVER);
        let view = duel.mover.until(|state| state.live().cloned()).await;
        let credits = &view.seats[usize::from(view.you.unwrap())].credited_ms;
        assert_eq!(credits.iter().collect::<Vec<_>>(), [(&"drain".to_owned(), &2000)]);
    });
}
