//! The review and the timeline.

use picas_harness::deployment::{Deployment, Shape};
use picas_harness::player::Duel;
use serde_json::{Value, json};

use crate::UNKNOWN_ID;

on_both_shapes!(
    a_review_counts_codes_and_finds_contradictions,
    a_timeline_accounts_for_a_loss_on_time
);

fn terms(clock_ms: u64) -> Value {
    json!({"length": 4, "repeats": false, "format": "totals", "clock_ms": clock_ms})
}

async fn a_review_counts_codes_and_finds_contradictions(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::choosing(&picas, terms(300_000)).await;
    duel.choose("0145", "4567").await;
    for (index, of_a, of_b) in [(0, "0123", "0123"), (1, "0189", "0167")] {
        duel.a.ok(duel.guess(index, of_a)).await;
        duel.b.ok(duel.guess(index, of_b)).await;
    }
    for part in ["review", "timeline", "rematch"] {
        assert_eq!(
            picas.get(&format!("matches/{}/{part}", duel.id)).await.problem(409),
            "match_live"
        );
        assert_eq!(
            picas.get(&format!("matches/{UNKNOWN_ID}/{part}")).await.problem(404),
            "no_such_match"
        );
    }
    duel.a.ok(duel.guess(2, "4567")).await;

    let review = picas.get(&format!("matches/{}/review", duel.id)).await.json(200);
    let rows = |seat: usize| review["seats"][seat]["rows"].as_array().unwrap();
    let column =
        |seat, name: &str| Value::from_iter(rows(seat).iter().map(|row| row[name].clone()));
    assert_eq!(column(duel.seat_a, "possible_before"), json!([5040, 360, 24]));
    assert_eq!(column(duel.seat_a, "possible_after"), json!([360, 24, 1]));
    assert_eq!(column(duel.seat_a, "contradicts"), json!([null, 0, null]));
    assert_eq!(rows(duel.seat_b)[0]["possible_after"], 180);
    let wasted = &rows(duel.seat_a)[1];
    assert!(
        wasted["better"]["expected_left"].as_f64().unwrap()
            < wasted["expected_left"].as_f64().unwrap()
    );

    let timeline = picas.get(&format!("matches/{}/timeline", duel.id)).await.json(200);
    let guesses = timeline["entries"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|entry| entry["type"] == "guessed" && entry["seat"] == duel.seat_a);
    assert_eq!(
        column(duel.seat_a, "took_ms"),
        Value::from_iter(guesses.map(|entry| entry["charged_ms"].clone()))
    );
}

async fn a_timeline_accounts_for_a_loss_on_time(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::choosing(&picas, terms(5000)).await;
    duel.choose("0145", "4567").await;
    duel.a.ok(duel.guess(0, "0123")).await;
    duel.a.expect("ended").await;

    let route = format!("matches/{}/timeline", duel.id);
    let timeline = picas.get(&route).await.json(200);
    let entries = timeline["entries"].as_array().unwrap();
    let last = entries.last().unwrap();
    assert_eq!(last["result"], json!({"winner": duel.seat_a, "reason": "timeout"}));
    assert_eq!((&last["clocks_ms"][duel.seat_b], &timeline["next"]), (&json!(0), &Value::Null));
    let charges = entries
        .iter()
        .filter(|entry| entry["seat"] == duel.seat_b)
        .filter_map(|entry| entry["charged_ms"].as_u64());
    assert_eq!(charges.sum::<u64>(), 5000);

    let rest = picas.get(&format!("{route}?from={}", entries.len() - 1)).await.json(200);
    assert_eq!(rest["entries"], json!([last]));
}
