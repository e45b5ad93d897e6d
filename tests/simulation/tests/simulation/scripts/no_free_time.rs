//! A player earns no time by leaving or by changing nodes.

use std::time::Duration;

use picas_protocol::Reason;
use picas_simulation::Fault;
use tokio::time::{Instant, sleep};

use crate::duel::{FOR_EVER, GRACE, check, ms};

#[test]
fn coming_back_through_a_node_that_was_once_slow_earns_nothing() {
    check(ms(60_000), async |duel| {
        duel.inject(Fault::Pause, &duel.spare_node, ms(1400));
        duel.inject(Fault::Replace, &duel.owner(), Duration::ZERO);
        sleep(ms(6000)).await;
        duel.mover.prefer(&duel.spare_node);
        duel.mover.leave(ms(2000));
        sleep(ms(3000)).await;
        assert_eq!(
            duel.mover.state().view.unwrap().seats.map(|seat| seat.credited_ms.len()),
            [0, 0]
        );
    });
}

#[test]
fn changing_nodes_and_flapping_earn_nothing() {
    check(ms(8000), async |duel| {
        let cheat = async {
            loop {
                duel.mover.change_node();
                sleep(ms(150)).await;
                duel.mover.leave(Duration::ZERO);
                duel.mover.until(|state| (!state.is_shown).then_some(())).await;
                duel.mover.await_view().await;
            }
        };
        tokio::select! {
            biased;
            () = duel.wins(&duel.rival, Reason::Timeout, Instant::now(), ms(8000), ms(100)) => {}
            () = cheat => {}
        }
        assert_eq!(duel.rival.state().credits, []);
    });
}

#[test]
fn in_a_cluster_that_is_healthy_an_absent_player_is_given_nothing() {
    check(ms(60_000), async |duel| {
        sleep(ms(20_000)).await;
        duel.mover.leave(FOR_EVER);
        duel.wins(&duel.rival, Reason::Forfeit, Instant::now(), GRACE, ms(100)).await;
        assert_eq!(duel.rival.state().credits, []);
    });
}
