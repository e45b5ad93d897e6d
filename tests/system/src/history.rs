//! What is recorded of matches, and what is still there once the store has dropped them.

use picas_harness::deployment::{DeploymentBuilder, Shape};
use picas_harness::http::get;
use picas_harness::player::{Duel, beat, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::UNKNOWN_ID;

on_both_shapes!(history_comes_in_pages_newest_first, an_ended_match_outlives_the_store);

async fn history_comes_in_pages_newest_first(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (mut ana, mut bo) = (picas.player("Ana", 0).await, picas.player("Bo", 1).await);
    let (route, mut played) = (format!("players/{}/matches", ana.guest().id()), Vec::new());
    assert_eq!(picas.get(&route).await.json(200), json!({"matches": [], "next": null}));
    for round in 0..23 {
        let (winner, loser) = if round < 3 { (&mut bo, &mut ana) } else { (&mut ana, &mut bo) };
        played.insert(0, picas.record(&beat(winner, loser, terms()).await).await);
    }
    let first = picas.get(&route).await.json(200);
    picas.record(&beat(&mut ana, &mut bo, terms()).await).await;
    let second = picas.get(&format!("{route}?before={}", first["next"].as_str().unwrap())).await;
    assert_eq!(first["matches"], json!(played[..20]));
    assert_eq!(second.json(200), json!({"matches": played[20..], "next": null}));
    assert_eq!(played[0]["result"], json!({"winner": 0, "reason": "resigned"}));

    let profile = picas.profile(&ana.guest()).await;
    assert_eq!((&profile["wins"], &profile["losses"]), (&json!(21), &json!(3)));
    assert_eq!(picas.get(&format!("{route}?before=x")).await.problem(400), "bad_request");
    for route in [
        format!("players/{UNKNOWN_ID}"),
        format!("players/{UNKNOWN_ID}/matches"),
        "players/x".into(),
    ] {
        assert_eq!(picas.get(&route).await.problem(404), "no_such_player");
    }
}

async fn an_ended_match_outlives_the_store(shape: Shape) {
    let mut picas = DeploymentBuilder::recorded(shape).with("retention", "1ms").start().await;
    let mut duel = Duel::playing(&picas, terms()).await;
    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    duel.b.ok(duel.guess(0, Duel::SECRET_A)).await;
    let id = duel.id.clone();
    assert_eq!(picas.record(&id).await["guesses"], json!([1, 1]));
    let routes = ["", "/rows?seat=0", "/review", "/timeline"]
        .map(|part| picas.api_url(&format!("matches/{id}{part}")));
    let read_all = async || {
        futures_util::future::join_all(routes.iter().map(async |url| get(url).await.json(200)))
            .await
    };
    let (before, own_view): (Vec<Value>, _) = (read_all().await, duel.a.watch(&id).await);
    assert_eq!(before[0]["seats"][duel.seat_a]["secret"], Duel::SECRET_A);

    let is_dropped =
        async || (picas.get(&format!("matches/{id}/rematch")).await.status == 404).then_some(());
    eventually("the log to expire", is_dropped).await;
    // The restarts make sure that no actor and no cache has the match either.
    for service in ["match", "lobby"] {
        picas.node_mut(service, 0).kill().await;
        picas.node_mut(service, 0).restart().await;
    }
    assert_eq!(read_all().await, before);
    let mut back = picas.connect(&duel.a.guest(), 0).await;
    assert_eq!(back.watch(&id).await, own_view);
    back.refused(json!({"type": "watch", "match": UNKNOWN_ID}), "no_such_match").await;
    assert_eq!(
        picas.get(&format!("matches/{UNKNOWN_ID}/review")).await.problem(404),
        "no_such_match"
    );
}

#[tokio::test]
async fn old_logs_are_pruned_and_their_results_stay() {
    for shape in [Shape::Embedded, Shape::THREE_SERVICES] {
        let plan = DeploymentBuilder::recorded(shape).with("retention", "1ms");
        let picas = plan.with("prune-logs-after", "2d").start().await;
        let [old, recent] = [Duel::ended(&picas).await.id, Duel::ended(&picas).await.id];
        for (id, days) in [(&recent, 1), (&old, 3)] {
            picas.record(id).await;
            let age = days * 86_400_000;
            picas.database().execute(&format!(
                "UPDATE matches SET ended_at = ended_at - {age} WHERE id = '{id}'"
            ));
        }
        let timeline = async |id: &str| picas.get(&format!("matches/{id}/timeline")).await.status;
        eventually("the old log to go", async || (timeline(&old).await == 404).then_some(())).await;
        assert_eq!(timeline(&recent).await, 200);
        assert_eq!(picas.record(&old).await["id"], old);
    }
}
