//! Two players of whom one has blocked the other never meet, and neither is told why.

use picas_harness::deployment::{DeploymentBuilder, Shape};
use picas_harness::player::{beat, command, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::challenges::challenge;
use crate::friends::add;

on_both_shapes!(nothing_gets_through_a_block, quick_play_and_arenas_keep_them_apart);

async fn nothing_gets_through_a_block(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (mut ana, mut bo) = (picas.player("Ana", 0).await, picas.player("Bo", 1).await);
    let id = beat(&mut ana, &mut bo, terms()).await;
    let earlier = bo.make_offer(challenge(ana.guest().id())).await;
    ana.expect("challenged").await;
    add(&picas, "blocks", &ana.guest(), &bo.guest()).await;
    assert_eq!(ana.expect("challenge_closed").await["offer"], earlier);

    for _ in 0..2 {
        let seen = ana.count("challenged");
        let offers = [
            bo.make_offer(challenge(ana.guest().id())).await,
            bo.make_offer(command::offer(&terms())).await,
        ];
        bo.ok(json!({"type": "rematch", "match": id})).await;
        bo.ok(json!({"type": "say", "match": id, "phrase": "oops"})).await;
        for offer in offers {
            ana.refused(command::accept(&offer), "offer_gone").await;
        }
        assert_eq!(
            [ana.count("challenged"), ana.count("rematch_offered"), ana.count("said")],
            [seen, 0, 0]
        );
        (ana, bo) = (bo, ana);
    }
    assert_eq!(
        picas.get(&format!("matches/{id}/rematch")).await.json(200),
        json!({"seats": ["away", "here"], "next": null})
    );

    let line = format!("DELETE me/blocks/{}", bo.guest().id());
    assert_eq!(picas.call(&ana.guest().token, &line, Value::Null).await.status, 204);
    ana.ok(command::accept(&earlier)).await;
}

async fn quick_play_and_arenas_keep_them_apart(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let mut players = Vec::new();
    for (node, name) in ["Ana", "Bo", "Cy", "Dan"].into_iter().enumerate() {
        players.push(picas.player(name, node).await);
    }
    let host = players[0].guest();
    add(&picas, "blocks", &players[1].guest(), &host).await;
    for player in &mut players {
        player.ok(json!({"type": "seek", "terms": terms()})).await;
    }
    let mut matches = Vec::new();
    for player in &mut players[..2] {
        let id = player.expect("match").await["view"]["id"].take();
        player.ok(json!({"type": "resign", "match": id})).await;
        matches.push(id);
    }
    assert_ne!(matches[0], matches[1]);

    let plan = json!({"name": "Friday", "kind": "arena", "terms": terms(), "duration_ms": 600_000});
    let id = picas.call(&host.token, "POST tournaments", plan).await.json(201)["id"].take();
    let (join, route) = (
        json!({"type": "join", "tournament": id}),
        format!("tournaments/{}", id.as_str().unwrap()),
    );
    for player in &mut players[..2] {
        player.ok(join.clone()).await;
    }
    picas.call(&host.token, &format!("POST {route}/start"), json!({})).await.json(200);
    picas
        .node("lobby", 0)
        .await_metric("picas_tournament_draw_seconds_count", |draws| draws >= 3.0)
        .await;
    players[2].ok(join).await;
    let paired = async || {
        Some(picas.get(&format!("{route}/matches")).await.json(200)["matches"][0].clone())
            .filter(Value::is_object)
    };
    let first = eventually("a pairing", paired).await;
    assert!(first["players"].as_array().unwrap().contains(&players[2].guest().player), "{first}");
}
