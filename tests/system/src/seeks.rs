//! Quick play, and the lobby's counts and lists.

use futures_util::future::join_all;
use picas_harness::deployment::{Deployment, Shape};
use picas_harness::player::command::{accept, offer, private_offer};
use picas_harness::player::{Socket, all_terms, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

on_both_shapes!(
    the_same_terms_are_paired_and_nobody_meets_themself,
    a_seek_can_be_replaced_or_withdrawn,
    an_absent_seeker_is_passed_over_and_keeps_their_place,
    counts_and_the_list_follow_public_matches,
    offers_can_be_filtered_and_show_an_absent_owner,
);

fn seek(terms: &Value) -> Value {
    json!({"type": "seek", "terms": terms})
}

async fn matched(socket: &mut Socket) -> Value {
    socket.expect("match").await["view"].take()
}

async fn await_field(picas: &Deployment, route: &str, field: &str, value: Value) {
    let is_so = async || (picas.get(route).await.json(200)[field] == value).then_some(());
    eventually(&format!("{field} of {route} to be {value}"), is_so).await;
}

async fn the_same_terms_are_paired_and_nobody_meets_themself(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut ana = picas.player("Ana", 0).await;
    let mut anas_phone = picas.connect(&ana.guest(), 1).await;
    assert_eq!(ana.ok(seek(&terms())).await, json!({"type": "ok"}));
    anas_phone.ok(seek(&terms())).await;
    await_field(&picas, "lobby", "seeks", json!([{"terms": terms(), "count": 1}])).await;
    let welcome = picas.connect(&ana.guest(), 0).await.welcome.take();
    assert_eq!((&welcome["seek"], &welcome["match"]), (&terms(), &Value::Null));

    let open = ana.make_offer(offer(&terms())).await;
    let mut bo = picas.player("Bo", 1).await;
    bo.ok(seek(&terms())).await;
    let view = matched(&mut bo).await;
    assert_eq!((&view["terms"], &view["seats"][0]["player"]), (&terms(), &ana.guest().player));
    assert_eq!(matched(&mut anas_phone).await["id"], view["id"]);
    ana.refused(seek(&terms()), "already_playing").await;
    assert_eq!(picas.get(&format!("offers/{open}")).await.problem(404), "offer_gone");
    assert_eq!(picas.connect(&ana.guest(), 0).await.welcome["seek"], Value::Null);
}

async fn a_seek_can_be_replaced_or_withdrawn(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let (one, other) = (&all_terms()[0], &all_terms()[1]);
    let [mut ana, mut bo, mut cy] =
        [picas.player("Ana", 0).await, picas.player("Bo", 1).await, picas.player("Cy", 0).await];
    ana.refused(
        seek(&json!({"length": 6, "repeats": true, "format": "totals", "clock_ms": 9000})),
        "invalid_terms",
    )
    .await;
    ana.ok(seek(one)).await;
    ana.ok(seek(other)).await;
    bo.ok(seek(one)).await;
    for _ in 0..2 {
        ana.ok(json!({"type": "unseek"})).await;
    }
    cy.ok(seek(other)).await;
    cy.ok(seek(one)).await;
    assert_eq!(matched(&mut cy).await["id"], matched(&mut bo).await["id"]);
    assert_eq!(picas.connect(&ana.guest(), 0).await.welcome["match"], Value::Null);
}

async fn an_absent_seeker_is_passed_over_and_keeps_their_place(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut ana = picas.player("Ana", 0).await;
    let waiting = json!([{"terms": terms(), "count": 1}]);
    ana.ok(seek(&terms())).await;
    await_field(&picas, "lobby", "seeks", waiting.clone()).await;
    ana.close().await;
    await_field(&picas, "lobby", "seeks", json!([])).await;

    let mut bo = picas.player("Bo", 1).await;
    bo.ok(seek(&terms())).await;
    await_field(&picas, "lobby", "seeks", waiting).await;
    let mut back = picas.connect(&ana.guest(), 1).await;
    let view = matched(&mut back).await;
    // The earlier seeker sits first.
    assert_eq!((&view["id"], &view["you"]), (&matched(&mut bo).await["id"], &json!(0)));
}

#[tokio::test]
async fn seeks_are_paired_in_order_and_once_across_lobbies() {
    let picas = Deployment::start(Shape::Cluster { lobbies: 3, presences: 2, matches: 2 }).await;
    let mut players = join_all((0..40).map(|n| picas.player("Ana", n))).await;
    let (in_turn, at_once) = players.split_at_mut(10);
    for player in in_turn.iter_mut() {
        player.ok(seek(&terms())).await;
    }
    for [first, second] in in_turn.as_chunks_mut().0 {
        assert_eq!(matched(first).await["id"], matched(second).await["id"]);
    }

    let views = join_all(at_once.iter_mut().map(async |player| {
        player.ok(seek(&terms())).await;
        matched(player).await
    }))
    .await;
    for view in &views {
        assert_eq!(views.iter().filter(|other| other["id"] == view["id"]).count(), 2);
    }
}

async fn counts_and_the_list_follow_public_matches(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut players = join_all((0..5).map(|n| picas.player("Ana", n))).await;
    let invite = players[0].make_offer(private_offer(&terms())).await;
    players[1].ok(accept(&invite)).await;
    let open = players[2].make_offer(offer(&terms())).await;
    let id = players[3].ok(accept(&open)).await["match"].take();
    await_field(&picas, "lobby", "online", json!(5)).await;
    await_field(&picas, "lobby", "playing", json!(4)).await;
    let listed = json!({"id": id, "players": [players[2].guest().player, players[3].guest().player], "terms": terms()});
    assert_eq!(picas.get("matches").await.json(200), json!({"matches": [listed], "total": 1}));

    players[2].ok(json!({"type": "resign", "match": id})).await;
    await_field(&picas, "matches", "matches", json!([])).await;
    await_field(&picas, "lobby", "playing", json!(2)).await;
}

async fn offers_can_be_filtered_and_show_an_absent_owner(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut ana = picas.player("Ana", 0).await;
    let mut ids = Vec::new();
    for (length, repeats, format, clock_ms) in
        [(4, true, "totals", 5000), (5, false, "positional", 60_000)]
    {
        let terms =
            json!({"length": length, "repeats": repeats, "format": format, "clock_ms": clock_ms});
        ids.push(ana.make_offer(offer(&terms)).await);
    }
    await_field(&picas, "offers", "total", json!(2)).await;
    for (query, index) in [
        ("length=4", 0),
        ("repeats=false", 1),
        ("format=totals", 0),
        ("min_clock_ms=60000", 1),
        ("max_clock_ms=5000&rated=false", 0),
    ] {
        let page = picas.get(&format!("offers?{query}")).await.json(200);
        assert_eq!(
            (&page["total"], &page["offers"][0]["id"]),
            (&json!(1), &json!(ids[index])),
            "{query}"
        );
    }
    for query in ["length=four", "format=both", "repeats=1"] {
        assert_eq!(picas.get(&format!("offers?{query}")).await.problem(400), "bad_request");
    }

    let route = format!("offers/{}", ids[0]);
    await_field(&picas, &route, "away", Value::Null).await;
    ana.close().await;
    await_field(&picas, &route, "away", json!(true)).await;
}

#[tokio::test]
async fn waiting_seeks_are_paired_after_their_lobby_dies_and_under_their_new_names() {
    let mut picas =
        Deployment::start(Shape::Cluster { lobbies: 2, presences: 1, matches: 1 }).await;
    let mut waiting = Vec::new();
    for terms in all_terms() {
        let mut player = picas.player("Ana", 0).await;
        player.ok(seek(&terms)).await;
        picas.call(&player.guest().token, "POST guests", json!({"name": "Eva"})).await.json(201);
        waiting.push((player, terms));
    }
    picas.node_mut("lobby", 1).kill().await;
    for (mut player, terms) in waiting {
        let mut rival = picas.player("Bo", 0).await;
        rival.ok(seek(&terms)).await;
        assert_eq!(matched(&mut player).await["seats"][0]["player"]["name"], "Eva");
    }
}

#[tokio::test]
async fn a_seek_whose_player_the_store_has_lost_does_not_block_its_queue() {
    let picas = Deployment::start(Shape::THREE_SERVICES).await;
    let mut players =
        [picas.player("Ana", 0).await, picas.player("Bo", 0).await, picas.player("Cy", 0).await];
    players[0].ok(seek(&terms())).await;
    let record = format!("picas:{{lobby}}:key:player:{}", players[0].guest().id());
    assert_eq!(picas.redis().on_owner::<u64>(&["DEL", &record]), 1);
    for player in &mut players[1..] {
        player.ok(seek(&terms())).await;
    }
    assert_eq!(matched(&mut players[2]).await["seats"][0]["player"]["name"], "Bo");
}
