//! A tournament beside nodes of the last release, which know no tournaments.

use std::time::Duration;

use picas_harness::deployment::{Deployment, OPERATOR_KEY};
use picas_harness::player::terms;
use picas_harness::servers::Database;
use picas_harness::wait::eventually;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::release::{self, NODES, Release};

/// The match nodes are rolled back in the middle of a match, and so is a lobby. The result still counts,
/// and the arena waits with its time until they are upgraded again.
pub async fn check() {
    let plan = release::plan(Release::New, Release::New).with_database(Database::postgres());
    let mut picas = plan.start().await;
    let arena = json!({"name": "A", "kind": "arena", "terms": terms(), "duration_ms": 60_000, "starts_in_ms": 0});
    let id = picas.call(OPERATOR_KEY, "POST tournaments", arena).await.json(201)["id"].take();
    let (mut ana, mut bo) = (picas.player("Ana", 0).await, picas.player("Bo", 1).await);
    for player in [&mut ana, &mut bo] {
        player.ok(json!({"type": "join", "tournament": id})).await;
    }
    let first = ana.expect("match").await["view"]["id"].take();

    roll(&mut picas, Release::Old).await;
    ana.ok(json!({"type": "resign", "match": first})).await;
    let route = format!("tournaments/{}/overview", id.as_str().unwrap());
    let read = async |picas: &Deployment| picas.get(&route).await.json(200);
    let is_counted = |overview: &Value| overview["standings"][0]["points"] == 1;
    let held = eventually("the result", async || Some(read(&picas).await).filter(is_counted)).await;
    sleep(Duration::from_secs(3)).await;
    assert_eq!(read(&picas).await, held, "nothing is paired, and no time passes");
    assert_eq!(held["tournament"]["on_hold"], true);

    roll(&mut picas, Release::New).await;
    let is_next =
        |message: &Value| message["view"]["tournament"] == id && message["view"]["id"] != first;
    ana.expect_that("the next match", is_next).await;
    release::assert_every_node_could_read(&picas).await;
    println!("A tournament waits for a rollout, and counts a result that an old node decided");
}

async fn roll(picas: &mut Deployment, target: Release) {
    for number in 0..NODES {
        release::replace(picas.node_mut("match", number), target).await;
    }
    release::replace(picas.node_mut("lobby", 1), target).await;
}
