//! Following a match, over the socket and over HTTP.

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::player::{Duel, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::UNKNOWN_ID;

on_both_shapes!(
    a_spectator_follows_a_match_to_its_end_and_may_look_afterwards,
    unwatch_stops_a_spectators_events_but_not_a_players,
    a_socket_watches_at_most_32_matches,
);

async fn a_spectator_follows_a_match_to_its_end_and_may_look_afterwards(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    let route = format!("matches/{}", duel.id);
    let mut cy = picas.player("Cy", 0).await;
    for id in [UNKNOWN_ID, "no id"] {
        cy.refused(json!({"type": "watch", "match": id}), "no_such_match").await;
    }
    let view = cy.watch(&duel.id).await;
    assert_eq!((view.get("you"), &view["phase"]), (Some(&Value::Null), &json!("playing")));
    let mut over_http = picas.get(&route).await.json(200);
    over_http["clocks_ms"] = view["clocks_ms"].clone();
    assert_eq!(over_http, view);
    cy.watch(&duel.id).await;

    duel.a.ok(duel.guess(0, Duel::SECRET_B)).await;
    assert_eq!(cy.expect("guessed").await["marks"], json!(vec!["exact"; 5]));
    let ended = cy.expect("ended").await;
    assert_eq!(ended, duel.both("ended").await);

    let view = picas.player("Di", 1).await.watch(&duel.id).await;
    assert_eq!((&view["result"], &view["clocks_ms"]), (&ended["result"], &ended["clocks_ms"]));
    assert_eq!(json!([view["seats"][0]["secret"], view["seats"][1]["secret"]]), ended["secrets"]);
    eventually("the end over HTTP", async || {
        (picas.get(&route).await.json(200) == view).then_some(())
    })
    .await;
    assert_eq!(duel.b.watch(&duel.id).await["you"], duel.seat_b);
}

async fn unwatch_stops_a_spectators_events_but_not_a_players(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    let (mut cy, mut di) = (picas.player("Cy", 0).await, picas.player("Di", 0).await);
    cy.watch(&duel.id).await;
    di.watch(&duel.id).await;
    let own = duel.b.watch(&duel.id).await;
    assert_eq!(own["seats"][duel.seat_b]["secret"], Duel::SECRET_B);
    let unwatch = duel.command("unwatch");
    for _ in 0..2 {
        cy.ok(unwatch.clone()).await;
        duel.b.ok(unwatch.clone()).await;
    }

    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    duel.both("guessed").await;
    di.expect("guessed").await;
    cy.settle().await;
    assert_eq!(cy.count("guessed"), 0);

    // When a spectator leaves, the players are not told of any absence.
    di.close().await;
    duel.b.ok(duel.command("resign")).await;
    duel.both("ended").await;
    assert_eq!(duel.a.count("away"), 0);
}

#[tokio::test]
async fn without_a_database_an_ended_match_is_forgotten_after_its_retention() {
    let picas = DeploymentBuilder::new(Shape::THREE_SERVICES).with("retention", "1s").start().await;
    let live = Duel::choosing(&picas, terms()).await;
    let mut ended = Duel::ended(&picas).await;
    let route = format!("matches/{}", ended.id);
    eventually("the match to go", async || (picas.get(&route).await.status == 404).then_some(()))
        .await;
    picas.get(&format!("matches/{}", live.id)).await.json(200);
    ended.a.ok(json!({"type": "offer", "terms": terms()})).await;
}

async fn a_socket_watches_at_most_32_matches(shape: Shape) {
    let picas = DeploymentBuilder::limited(shape).start().await;
    let mut cy = picas.player("Cy", 0).await;
    let mut watched = Vec::new();
    for _ in 0..32 {
        let duel = Duel::choosing(&picas, terms()).await;
        cy.watch(&duel.id).await;
        watched.push(duel);
    }
    let one_more = Duel::choosing(&picas, terms()).await;
    cy.refused(one_more.command("watch"), "too_many_watches").await;
    cy.ok(watched[0].command("watch")).await;
    cy.ok(watched[0].command("unwatch")).await;
    cy.watch(&one_more.id).await;
}

#[tokio::test]
async fn each_of_a_crowd_of_spectators_gets_every_event_in_order() {
    let picas = Deployment::start(Shape::Embedded).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    let (eve, mut crowd) = (picas.guest("Eve").await, Vec::new());
    for _ in 0..100 {
        crowd.push(picas.connect(&eve, 0).await);
        crowd.last_mut().unwrap().watch(&duel.id).await;
    }
    // Half of them ask for views meanwhile. A socket fails the test if `seq` goes back or skips.
    for index in 0..10 {
        crowd[..50].iter_mut().for_each(|spectator| _ = spectator.ask(duel.command("watch")));
        duel.a.ok(duel.guess(index, Duel::MISS)).await;
        duel.b.ok(duel.guess(index, Duel::MISS)).await;
    }
    for spectator in &mut crowd[..50] {
        spectator.watch(&duel.id).await;
    }
    duel.a.ok(duel.guess(10, Duel::SECRET_B)).await;
    for spectator in &mut crowd[50..] {
        spectator.expect("ended").await;
        assert_eq!(spectator.count("guessed"), 21);
    }
}
