//! Processes stopped in the middle of a match, and started again.

use std::time::Duration;

use picas_system_tests::{Peer, Signal, eventually};
use serde_json::{Value, json};

use crate::deployment::{Deployment, Plan, Shape};
use crate::duel::{Duel, terms};

/// Longer than the grace, and than the whole clock, of the match that must survive it.
const DOWNTIME: Duration = Duration::from_secs(9);

#[tokio::test]
async fn embedded_a_match_outlives_sigkill_and_the_downtime_is_not_charged() {
    a_match_outlives(Signal::SIGKILL, Shape::Embedded).await;
}

#[tokio::test]
async fn embedded_a_match_outlives_sigterm_and_the_downtime_is_not_charged() {
    a_match_outlives(Signal::SIGTERM, Shape::Embedded).await;
}

#[tokio::test]
async fn on_redis_a_match_outlives_sigkill_and_the_downtime_is_not_charged() {
    a_match_outlives(Signal::SIGKILL, Shape::ServeOnRedis).await;
}

async fn a_match_outlives(signal: Signal, shape: Shape) {
    let mut picas = Plan::new(shape).with("grace", "8s").start().await;
    let mut short = terms();
    short["clock_ms"] = 8_000.into();
    let mut duel = Duel::playing(&picas, short).await;
    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    let before = duel.both("guessed").await;

    let serve = picas.node_mut("match", 0);
    serve.signal(signal);
    serve.exit().await;
    tokio::time::sleep(DOWNTIME).await;
    serve.restart().await;

    duel.a = picas.connect(&duel.a.guest(), 0).await;
    duel.b = picas.connect(&duel.b.guest(), 0).await;
    assert_eq!(duel.b.welcome["match"], duel.id);
    let view = duel.b.view(&duel.id).await;
    assert_eq!((&view["phase"], &view["turn"]), (&json!("playing"), &json!(duel.seat_b)));
    assert!(view["seq"].as_u64() >= before["seq"].as_u64());
    assert_eq!(view["seats"][duel.seat_b]["secret"], Duel::SECRET_B);
    assert_eq!(view["seats"][duel.seat_a]["rows"][0]["marks"], before["marks"]);
    assert_eq!(view["clocks_ms"][duel.seat_a], before["clocks_ms"][duel.seat_a]);

    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    duel.b.ok(duel.guess(0, Duel::SECRET_A)).await;
    let ended = duel.both("ended").await;
    assert_eq!(ended["result"], json!({"winner": duel.seat_b, "reason": "cracked"}));
    assert_eq!(ended["secrets"], duel.by_seat(Duel::SECRET_A, Duel::SECRET_B));
}

#[tokio::test]
async fn after_sigkill_a_players_clock_stands_still_until_they_are_back() {
    let mut picas = Deployment::start(Shape::Embedded).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    picas.node_mut("match", 0).kill().await;
    picas.node_mut("match", 0).restart().await;

    let mut b = picas.connect(&duel.b.guest(), 0).await;
    let excused = eventually("the absence", async || {
        Some(b.watch(&duel.id).await)
            .filter(|it| it["seats"][duel.seat_a]["grace_left_ms"].is_u64())
    })
    .await;
    assert_eq!(excused["running"], json!([false, false]));
    assert!(excused["seats"][duel.seat_a]["grace_left_ms"].as_u64() > Some(30_000), "{excused}");
    tokio::time::sleep(Duration::from_secs(2)).await;
    assert_eq!(b.watch(&duel.id).await["clocks_ms"], excused["clocks_ms"]);

    duel.a = picas.connect(&duel.a.guest(), 0).await;
    let is_a =
        |kind: &'static str| move |it: &Value| it["type"] == kind && it["seat"] == duel.seat_a;
    let back = b.expect_that("back", is_a("back")).await;
    b.expect_that("clocks", is_a("clocks")).await;
    let clock = |message: &Value| message["clocks_ms"][duel.seat_a].as_u64().unwrap();
    assert!(clock(&back) + 500 >= clock(&excused), "{excused} then {back}");
    assert_eq!(back["running"][duel.seat_a], true);
}

#[tokio::test]
async fn a_result_and_an_offer_outlive_sigkill() {
    let mut picas = Deployment::start(Shape::Embedded).await;
    let mut duel = Duel::ended(&picas).await;
    let offer = duel.a.ok(json!({"type": "offer", "terms": terms()})).await;
    picas.node_mut("match", 0).kill().await;
    picas.node_mut("match", 0).restart().await;

    let (a, mut b) =
        (picas.connect(&duel.a.guest(), 0).await, picas.connect(&duel.b.guest(), 0).await);
    assert_eq!((&a.welcome["match"], &a.welcome["last_match"]), (&Value::Null, &json!(duel.id)));
    b.ok(duel.command("resign")).await;
    assert_eq!(b.watch(&duel.id).await["result"]["reason"], "resigned");
    b.ok(json!({"type": "accept", "offer": offer["offer"]})).await;
}

#[tokio::test]
async fn a_match_goes_on_when_its_node_is_replaced_and_redis_is_restarted() {
    let mut picas = Deployment::start(Shape::THREE_SERVICES).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    picas.node_mut("match", 0).kill().await;
    picas.redis().restart();
    picas.add("match").await;

    eventually("the guess to be taken", async || {
        let mut b = Peer::open(&picas.socket_url(duel.node_b)).await;
        b.send(json!({"type": "hello", "token": duel.b.guest().token}));
        let id = b.ask(duel.guess(0, Duel::SECRET_A));
        b.reply_or_close(id).await.filter(|reply| reply["code"] != "unavailable")
    })
    .await;
    let view = picas.get(&format!("matches/{}", duel.id)).await.json(200);
    assert_eq!(view["result"], json!({"winner": duel.seat_b, "reason": "cracked"}));
    assert_eq!(view["seats"][duel.seat_a]["rows"][0]["digits"], Duel::MISS);
}
