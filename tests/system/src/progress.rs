//! A player's page of progress.

use picas_harness::deployment::{DeploymentBuilder, Shape};
use picas_harness::player::{Duel, beat, terms};
use serde_json::{Value, json};

on_both_shapes!(each_result_is_added_to_its_kind);

async fn each_result_is_added_to_its_kind(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let mut duel = Duel::playing(&picas, terms()).await;
    // The first guess rules out a 0, which the second has all the same.
    for (index, digits) in (0..).zip([Duel::MISS, "09876"]) {
        duel.a.ok(duel.guess(index, digits)).await;
        duel.b.ok(duel.guess(index, Duel::MISS)).await;
    }
    duel.a.ok(duel.guess(2, Duel::SECRET_B)).await;
    picas.record(&duel.id).await;
    let token = duel.a.guest().token;
    let kinds =
        async || picas.call(&token, "GET me/progress", Value::Null).await.json(200)["kinds"].take();
    let first = kinds().await[0].take();
    assert_eq!(first["terms"], json!({"length": 5, "repeats": false, "format": "positional"}));
    let expected = json!({
        "first": {"played": 1, "won": 1}, "second": {"played": 0, "won": 0}, "cracked": 1,
        "guesses_to_crack": 3, "guesses": 3, "time_ms": first["recent"]["time_ms"], "contradictions": 1,
    });
    assert_eq!(first["recent"], expected);

    let mut totals = terms();
    totals["format"] = "totals".into();
    for terms in [totals].into_iter().chain(vec![terms(); 10]) {
        picas.record(&beat(&mut duel.b, &mut duel.a, terms).await).await;
    }
    let later = kinds().await;
    assert_eq!((&later[0]["earlier"], &later[0]["recent"]["guesses"]), (&expected, &json!(0)));
    assert_eq!(later[1]["terms"]["format"], "totals");
}
