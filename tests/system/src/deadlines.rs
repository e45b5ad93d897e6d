//! Matches that the server ends by itself. Those of one test run side by side, to wait only once.

use std::time::{Duration, Instant};

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::player::{Duel, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

on_both_shapes!(a_clock_at_zero_ends_the_match_unprompted, an_absence_ends_the_match_unprompted);

const GRACE: Duration = Duration::from_secs(3);

fn with_clock(ms: u64) -> Value {
    let mut terms = terms();
    terms["clock_ms"] = ms.into();
    terms
}

async fn a_clock_at_zero_ends_the_match_unprompted(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let began = Instant::now();
    let on_turn = async {
        let mut duel = Duel::playing(&picas, with_clock(5_000)).await;
        let ended = duel.both("ended").await;
        assert!(began.elapsed() >= Duration::from_millis(4_990));
        assert_eq!(ended["result"], json!({"winner": duel.seat_b, "reason": "timeout"}));
        assert_eq!(ended["clocks_ms"][duel.seat_a], 0);
        assert_eq!(ended["secrets"], duel.by_seat(Duel::SECRET_A, Duel::SECRET_B));
        duel.a.refused(duel.guess(0, Duel::SECRET_B), "match_over").await;
    };
    let choosing = async {
        let mut duel = Duel::choosing(&picas, with_clock(5_000)).await;
        duel.a.ok(duel.ready(Duel::SECRET_A)).await;
        let ended = duel.both("ended").await;
        assert_eq!(ended["result"], json!({"winner": duel.seat_a, "reason": "timeout"}));
        assert_eq!(ended["secrets"], duel.by_seat(Duel::SECRET_A, Value::Null));
    };
    let nobody_chooses = async {
        let mut duel = Duel::choosing(&picas, with_clock(5_000)).await;
        let ended = duel.both("ended").await;
        assert_eq!(ended["result"], json!({"winner": null, "reason": "void"}));
        assert_eq!(ended["secrets"], json!([null, null]));
        duel.a.ok(json!({"type": "offer", "terms": terms()})).await;
    };
    tokio::join!(on_turn, choosing, nobody_chooses);
}

async fn an_absence_ends_the_match_unprompted(shape: Shape) {
    let picas = DeploymentBuilder::new(shape).with("grace", "3s").start().await;
    tokio::join!(
        a_forfeit_falls_after_the_grace(&picas),
        a_second_absence_gets_a_whole_grace(&picas),
        a_match_that_both_left_unstarted_is_void(&picas),
        a_match_that_both_left_in_play_is_forfeited_by_the_first_to_go(&picas),
    );
}

async fn a_forfeit_falls_after_the_grace(picas: &Deployment) {
    let mut duel = Duel::choosing(picas, terms()).await;
    assert_eq!(duel.opening["grace_ms"], 3_000);
    let left = Instant::now();
    duel.b.close().await;
    let ended = duel.a.expect("ended").await;
    assert!(left.elapsed() + Duration::from_millis(10) >= GRACE);
    assert_eq!(ended["result"], json!({"winner": duel.seat_a, "reason": "forfeit"}));
}

async fn a_second_absence_gets_a_whole_grace(picas: &Deployment) {
    let mut duel = Duel::playing(picas, terms()).await;
    duel.b.close().await;
    duel.a.expect("away").await;
    eventually("some of the grace to pass", async || {
        let view = duel.a.watch(&duel.id).await;
        view["seats"][duel.seat_b]["grace_left_ms"].as_u64().filter(|left| *left < 2_500)
    })
    .await;
    let mut back = picas.connect(&duel.b.guest(), duel.node_a).await;
    duel.a.expect("back").await;

    let left = Instant::now();
    back.close().await;
    let ended = duel.a.expect("ended").await;
    assert!(left.elapsed() + Duration::from_millis(10) >= GRACE);
    assert_eq!(ended["result"], json!({"winner": duel.seat_a, "reason": "forfeit"}));
}

/// Asks the lobby, which reads the store, so that nothing prompts the match itself.
async fn result_of(picas: &Deployment, duel: &Duel) -> Value {
    let route = format!("matches/{}", duel.id);
    eventually("a result", async || {
        Some(picas.get(&route).await.json(200)["result"].take()).filter(Value::is_object)
    })
    .await
}

async fn a_match_that_both_left_unstarted_is_void(picas: &Deployment) {
    let mut duel = Duel::choosing(picas, with_clock(6_000)).await;
    tokio::join!(duel.a.close(), duel.b.close());
    assert_eq!(result_of(picas, &duel).await, json!({"winner": null, "reason": "void"}));
}

async fn a_match_that_both_left_in_play_is_forfeited_by_the_first_to_go(picas: &Deployment) {
    let mut duel = Duel::playing(picas, terms()).await;
    duel.a.close().await;
    duel.b.expect("away").await;
    duel.b.close().await;
    assert_eq!(result_of(picas, &duel).await, json!({"winner": duel.seat_b, "reason": "forfeit"}));
}
