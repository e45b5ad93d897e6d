//! Leaving, coming back, and having several sockets.

use futures_util::{SinkExt, StreamExt};
use picas_harness::deployment::{Deployment, Shape};
use picas_harness::player::{Duel, raw_socket, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message as Frame;

on_both_shapes!(
    a_player_who_comes_back_is_shown_the_match_and_plays_on,
    a_players_own_absence_is_charged,
    a_player_is_here_while_any_of_their_sockets_is,
    a_match_that_ended_meanwhile_is_named_in_the_welcome,
    a_silent_player_is_noticed_and_an_idle_one_is_kept,
);

async fn a_player_who_comes_back_is_shown_the_match_and_plays_on(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    duel.b.close().await;
    let away = duel.a.expect("away").await;
    assert_eq!(away["seat"], duel.seat_b);
    assert!((25_000..=30_000).contains(&away["grace_left_ms"].as_u64().unwrap()), "{away}");
    assert!(duel.a.watch(&duel.id).await["seats"][duel.seat_b]["grace_left_ms"].is_u64());
    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    duel.a.expect("guessed").await;

    duel.b = picas.connect(&duel.b.guest(), duel.node_a).await;
    assert_eq!(duel.b.welcome["match"], duel.id);
    let view = duel.b.view(&duel.id).await;
    assert_eq!(duel.b.received()[0]["type"], "welcome");
    assert_eq!((&view["you"], &view["turn"]), (&json!(duel.seat_b), &json!(duel.seat_b)));
    assert_eq!(view["seats"][duel.seat_b]["secret"], Duel::SECRET_B);
    assert_eq!(view["seats"][duel.seat_a]["rows"][0]["digits"], Duel::MISS);
    assert_eq!(duel.a.expect("back").await["seat"], duel.seat_b);
    assert_eq!(duel.a.watch(&duel.id).await["seats"][duel.seat_b]["grace_left_ms"], Value::Null);

    duel.b.ok(duel.guess(0, Duel::SECRET_A)).await;
    assert_eq!(duel.both("ended").await["result"]["winner"], duel.seat_b);
}

async fn a_players_own_absence_is_charged(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let Duel { id, a, mut b, seat_a, node_a, .. } = Duel::playing(&picas, terms()).await;
    let guest = a.guest();
    drop(a);
    let away = b.expect("away").await;
    assert_eq!(away["running"][seat_a], true);
    let clock = |message: &Value| message["clocks_ms"][seat_a].as_u64().unwrap();
    eventually("the clock to lose two seconds", async || {
        (clock(&b.watch(&id).await) + 2_000 < clock(&away)).then_some(())
    })
    .await;

    let _a = picas.connect(&guest, node_a).await;
    let back = b.expect("back").await;
    assert!(clock(&back) + 1_500 < clock(&away), "{away} then {back}");
}

async fn a_player_is_here_while_any_of_their_sockets_is(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    let guest = duel.a.guest();
    // A new socket on another node, then on the same one. Each time the old one closes late.
    for (index, node) in [(0, duel.node_b), (1, duel.node_b), (2, duel.node_a)] {
        let mut newer = picas.connect(&guest, node).await;
        newer.view(&duel.id).await;
        newer.ok(duel.guess(index, Duel::MISS)).await;
        assert_eq!(newer.expect("guessed").await["index"], index);
        assert_eq!(duel.both("guessed").await["index"], index);

        std::mem::replace(&mut duel.a, newer).close().await;
        duel.b.ok(duel.guess(index, Duel::MISS)).await;
        duel.both("guessed").await;
    }

    // The rival's absence shows that the closes before it have been noticed.
    duel.b.close().await;
    assert_eq!(duel.a.expect("away").await["seat"], duel.seat_b);
    assert_eq!((duel.a.count("away"), duel.b.count("away")), (1, 0));
}

async fn a_match_that_ended_meanwhile_is_named_in_the_welcome(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    duel.b.close().await;
    duel.a.ok(duel.command("resign")).await;

    let mut back = picas.connect(&duel.b.guest(), duel.node_b).await;
    assert_eq!(
        (&back.welcome["match"], &back.welcome["last_match"]),
        (&Value::Null, &json!(duel.id))
    );
    let result = json!({"winner": duel.seat_b, "reason": "resigned"});
    assert_eq!(back.watch(&duel.id).await["result"], result);
}

async fn a_silent_player_is_noticed_and_an_idle_one_is_kept(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut idle = picas.player("Cy", 0).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    let mut silent = raw_socket(&picas.socket_url(duel.node_b)).await;
    let hello = json!({"type": "hello", "token": duel.b.guest().token});
    silent.send(Frame::text(hello.to_string())).await.unwrap();
    while !silent.next().await.unwrap().unwrap().to_string().contains("\"view\"") {}
    duel.b.close().await;

    assert_eq!(duel.a.expect("away").await["seat"], duel.seat_b);
    idle.settle().await;
    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    assert_eq!(duel.a.count("away"), 1);
}
