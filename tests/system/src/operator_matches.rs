//! The options of a match that the operator starts.

use picas_harness::deployment::{DeploymentBuilder, OPERATOR_KEY, Shape};
use picas_harness::player::{Duel, command, rated};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::moderation::{column, read};
use crate::operator::arrange;
use crate::ratings::enter;

on_both_shapes!(a_match_waits_is_listed_and_is_cancelled);

async fn a_match_waits_is_listed_and_is_cancelled(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).with("grace", "300ms").start().await;
    let ((ana, mut a), bo) = (enter(&picas, "Ana").await, picas.account("Bo").await);
    let order = async |key: &str, mut body: Value| {
        (body["players"], body["terms"]) = (json!([{"id": ana.id()}, {"id": bo.id()}]), rated());
        arrange(&picas, key, &body).await
    };
    let cancel = async |id: &str| {
        picas.call(OPERATOR_KEY, &format!("POST operator/matches/{id}/cancel"), json!({})).await
    };
    for body in [
        json!({"first": 2}),
        json!({"wait_ms": 0}),
        json!({"tag": "x".repeat(201)}),
        json!({"tag": "\0"}),
    ] {
        assert_eq!(order("bad", body).await.problem(400), "bad_request");
    }

    let made =
        order("one", json!({"wait_ms": 2_500, "tag": "mesa «7»", "public": true})).await.json(201);
    let no_show = made["id"].as_str().unwrap();
    a.ok(command::ready(no_show, Duel::SECRET_A)).await;
    let record = picas.record(no_show).await;
    assert_eq!(
        (&record["result"], &record["ratings"]),
        (&json!({"winner": 0, "reason": "forfeit"}), &Value::Null)
    );
    assert!(
        record["ended_at_ms"].as_u64().unwrap() - record["started_at_ms"].as_u64().unwrap()
            >= 2_400,
        "{record}"
    );
    assert_eq!(cancel(no_show).await.problem(409), "match_over");

    let made =
        order("two", json!({"wait_ms": 600_000, "public": true, "first": 1})).await.json(201);
    let id = made["id"].as_str().unwrap();
    assert_eq!(a.view(id).await["first"], 1);
    eventually("its listing", async || {
        (picas.get("matches").await.json(200)["matches"][0]["id"] == id).then_some(())
    })
    .await;
    let view = picas.get(&format!("matches/{id}")).await.json(200);
    assert_eq!(view["clocks_ms"][1], rated()["clock_ms"]);
    for _ in 0..2 {
        assert_eq!(
            cancel(id).await.json(200)["result"],
            json!({"winner": null, "reason": "cancelled"})
        );
    }
    assert_eq!(picas.record(id).await.get("tag"), None);
    assert_eq!(
        column(&read(&picas, "results").await["results"], "/tag"),
        json!(["mesa «7»", null])
    );
}
