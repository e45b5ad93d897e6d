//! Playing again.

use picas_harness::deployment::{Deployment, Shape};
use picas_harness::player::command::{accept, offer};
use picas_harness::player::{Duel, Socket, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

on_both_shapes!(
    a_rematch_keeps_the_terms_and_the_other_player_moves_first,
    a_seated_player_cannot_ask_for_a_rematch,
    a_rematch_can_be_declined_and_shows_where_each_player_stands,
    taking_back_a_request_is_no_refusal,
    a_rematch_waits_for_a_player_who_has_left,
);

/// The first view of any match but this one.
pub async fn next_match(socket: &mut Socket, old: &str) -> Value {
    let is_new = |message: &Value| message["type"] == "match" && message["view"]["id"] != old;
    socket.expect_that("a new match", is_new).await["view"].take()
}

async fn a_rematch_keeps_the_terms_and_the_other_player_moves_first(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::ended(&picas).await;
    let rematch = duel.command("rematch");
    for _ in 0..2 {
        assert_eq!(duel.a.ok(rematch.clone()).await, json!({"type": "ok"}));
    }
    let offered = duel.b.expect("rematch_offered").await;
    assert_eq!(offered, json!({"type": "rematch_offered", "match": duel.id}));
    assert_eq!(picas.connect(&duel.a.guest(), 0).await.welcome["match"], Value::Null);

    duel.b.ok(rematch.clone()).await;
    let (of_a, of_b) =
        (next_match(&mut duel.a, &duel.id).await, next_match(&mut duel.b, &duel.id).await);
    assert_eq!(of_a["id"], of_b["id"]);
    assert_eq!((&of_b["terms"], &of_b["phase"]), (&terms(), &json!("choosing")));
    assert_eq!(of_b["first"], of_b["you"]);
    assert_ne!(of_a["first"], of_a["you"]);

    duel.a.ok(rematch.clone()).await;
    duel.b.ok(rematch).await;
    assert_eq!(picas.connect(&duel.a.guest(), 0).await.welcome["match"], of_a["id"]);

    // The rematch of a rematch swaps back.
    let second = of_a["id"].as_str().unwrap();
    duel.a.ok(json!({"type": "resign", "match": second})).await;
    for player in [&mut duel.a, &mut duel.b] {
        player.ok(json!({"type": "rematch", "match": second})).await;
    }
    let is_third = |message: &Value| {
        message["type"] == "match"
            && message["view"]["id"] != second
            && message["view"]["id"] != duel.id
    };
    let third = duel.a.expect_that("a third match", is_third).await;
    assert_eq!(third["view"]["first"], third["view"]["you"]);
    let earlier = picas.get(&format!("matches/{}", duel.id)).await.json(200);
    let won = |seat: usize| u8::from(earlier["result"]["winner"] == seat);
    let wins = duel.by_seat(won(duel.seat_a), won(duel.seat_b) + 1);
    assert_eq!(third["view"]["series"], json!({"played": 2, "wins": wins}));
}

async fn a_rematch_can_be_declined_and_shows_where_each_player_stands(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::ended(&picas).await;
    let route = format!("matches/{}/rematch", duel.id);
    let stances = async || picas.get(&route).await.json(200);
    duel.a.ok(duel.command("rematch")).await;
    assert_eq!(stances().await, json!({"seats": duel.by_seat("asked", "here"), "next": null}));

    picas.player("Cy", 0).await.refused(duel.command("decline"), "not_a_player").await;
    duel.b.ok(duel.command("decline")).await;
    let declined = duel.a.expect("rematch_declined").await;
    assert_eq!(declined, json!({"type": "rematch_declined", "match": duel.id}));
    assert_eq!(stances().await["seats"], duel.by_seat("here", "declined"));

    duel.b.ok(duel.command("rematch")).await;
    duel.a.close().await;
    let left = duel.by_seat("away", "asked");
    eventually("the absence", async || (stances().await["seats"] == left).then_some(())).await;

    let mut back = picas.connect(&duel.a.guest(), 0).await;
    back.ok(duel.command("rematch")).await;
    let next = next_match(&mut back, &duel.id).await;
    assert_eq!(stances().await, json!({"seats": ["playing", "playing"], "next": next["id"]}));
}

async fn taking_back_a_request_is_no_refusal(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::ended(&picas).await;
    duel.a.ok(duel.command("rematch")).await;
    // A client that got no reply sends the command again.
    for _ in 0..2 {
        duel.a.ok(duel.command("decline")).await;
        assert_eq!(duel.b.expect("rematch_declined").await["withdrawn"], true);
        let stances = picas.get(&format!("matches/{}/rematch", duel.id)).await.json(200);
        assert_eq!(stances["seats"], json!(["here", "here"]));
    }
}

async fn a_seated_player_cannot_ask_for_a_rematch(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::ended(&picas).await;
    duel.b.ok(duel.command("rematch")).await;
    let mut cy = picas.player("Cy", 0).await;
    duel.a.ok(accept(&cy.make_offer(offer(&terms())).await)).await;
    duel.a.refused(duel.command("rematch"), "already_playing").await;
    duel.b.ok(duel.command("rematch")).await;
    assert_eq!(picas.connect(&duel.b.guest(), 0).await.welcome["match"], Value::Null);
}

async fn a_rematch_waits_for_a_player_who_has_left(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::ended(&picas).await;
    duel.a.ok(duel.command("rematch")).await;
    // The offer leaving the list shows that the lobby knows of the absence.
    duel.a.make_offer(offer(&terms())).await;
    let total = async || picas.get("offers").await.json(200)["total"].take();
    eventually("the offer", async || (total().await == 1).then_some(())).await;
    duel.a.close().await;
    eventually("no offer", async || (total().await == 0).then_some(())).await;

    duel.b.ok(duel.command("rematch")).await;
    let mut back = picas.connect(&duel.a.guest(), duel.node_b).await;
    assert_eq!(back.welcome["match"], Value::Null);
    assert_eq!(back.expect("rematch_offered").await["match"], duel.id);
    let view = next_match(&mut back, &duel.id).await;
    assert_eq!(next_match(&mut duel.b, &duel.id).await["id"], view["id"]);
}
