//! `picas maintenance`.

use picas_harness::deployment::{Deployment, Shape};
use picas_harness::player::{Duel, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

async fn switch(picas: &Deployment, args: &[&str], shown: Value) {
    assert_eq!(picas.tool(&[&["maintenance"], args].concat()).await.0, Some(0));
    let is_shown = async || picas.get("lobby").await.json(200)["maintenance"] == shown;
    eventually("the notice", async || is_shown().await.then_some(())).await;
}

#[tokio::test]
async fn maintenance_stops_new_matches_and_leaves_live_ones() {
    let picas = Deployment::start(Shape::THREE_SERVICES).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    let (mut cy, mut di) = (picas.player("Cy", 0).await, picas.player("Di", 1).await);
    let offer = cy.ok(json!({"type": "offer", "terms": terms()})).await;
    let accept = json!({"type": "accept", "offer": offer["offer"]});

    let notice = "Volvemos a las <b>10</b>";
    switch(&picas, &["on", "--notice", notice], json!({"notice": notice})).await;
    di.refused(accept.clone(), "maintenance").await;
    di.refused(json!({"type": "offer", "terms": terms()}), "maintenance").await;
    di.refused(json!({"type": "seek", "terms": terms()}), "maintenance").await;
    di.refused(json!({"type": "practice", "terms": terms(), "level": "easy"}), "maintenance").await;
    duel.a.ok(duel.guess(0, Duel::SECRET_B)).await;
    duel.both("ended").await;

    switch(&picas, &["off"], Value::Null).await;
    di.ok(accept).await;
}
