//! Practice against a bot.

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::player::Socket;
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::rematch::next_match;

/// The bot's pause is a share of its clock, so a short one makes it quick.
fn practice(level: &str) -> Value {
    let terms = json!({"length": 4, "repeats": false, "format": "totals", "clock_ms": 12_000});
    json!({"type": "practice", "terms": terms, "level": level})
}

/// Starts a match and chooses a secret. Returns the match's id.
async fn begin(ana: &mut Socket, level: &str) -> String {
    let id = ana.ok(practice(level)).await["match"].as_str().unwrap().to_owned();
    ana.ok(json!({"type": "ready", "match": id, "secret": "0427"})).await;
    id
}

/// Waits for her turn, and makes a guess that seldom wins. False if the match has ended.
async fn take_turn(ana: &mut Socket, id: &str, index: usize) -> bool {
    let is_due = |message: &Value| {
        let now = if message["type"] == "match" { &message["view"] } else { message };
        now["turn"] == 0 || now["phase"] == "ended"
    };
    loop {
        ana.expect_that("her turn", is_due).await;
        let reply =
            ana.call(json!({"type": "guess", "match": id, "index": index, "digits": "9876"})).await;
        if reply["code"] != "not_your_turn" {
            return reply["type"] == "ok";
        }
    }
}

#[tokio::test]
async fn a_bot_is_labelled_cracks_a_secret_and_always_takes_a_rematch() {
    let picas = Deployment::start(Shape::Embedded).await;
    let mut ana = picas.player("Ana", 0).await;
    ana.refused(practice("grandmaster"), "bad_message").await;
    let id = begin(&mut ana, "hard").await;
    assert_eq!(ana.ok(practice("hard")).await["match"], id);
    ana.refused(practice("easy"), "already_playing").await;
    let bot = ana.view(&id).await["seats"][1].take();
    assert_eq!((&bot["player"]["bot"], &bot["grace_left_ms"]), (&json!("hard"), &Value::Null));
    assert_eq!(picas.get("matches").await.json(200)["total"], 0);

    let mut index = 0;
    while take_turn(&mut ana, &id, index).await {
        index += 1;
    }
    let view = picas.get(&format!("matches/{id}")).await.json(200);
    // She wins only if its secret is 9876.
    let winner = usize::from(view["seats"][1]["secret"] != "9876");
    assert_eq!(view["result"], json!({"winner": winner, "reason": "cracked"}));
    assert!(view["seats"][1]["row_count"].as_u64().unwrap() <= 8);

    ana.ok(json!({"type": "rematch", "match": id})).await;
    let next = next_match(&mut ana, &id).await;
    assert_eq!(
        (&next["seats"][1]["player"], &next["series"]["wins"][winner]),
        (&bot["player"], &json!(1))
    );
}

#[tokio::test]
async fn rule_23_nobody_forfeits_to_a_bot() {
    let picas = DeploymentBuilder::new(Shape::Embedded).with("grace", "1s").start().await;
    let mut ana = picas.player("Ana", 0).await;
    let mut command = practice("easy");
    command["terms"]["clock_ms"] = 5_000.into();
    let id = ana.ok(command).await["match"].as_str().unwrap().to_owned();
    ana.expect_that("the bot's secret", |message| {
        message["type"] == "readied" || message["view"]["seats"][1]["ready"] == true
    })
    .await;
    ana.close().await;
    let result = eventually("the result", async || {
        let result = picas.get(&format!("matches/{id}")).await.json(200)["result"].take();
        (!result.is_null()).then_some(result)
    });
    assert_eq!(result.await, json!({"winner": 1, "reason": "timeout"}));
}

#[tokio::test]
async fn a_bot_plays_on_after_its_node_is_killed() {
    let mut picas = Deployment::start(Shape::THREE_SERVICES).await;
    let mut ana = picas.player("Ana", 0).await;
    let id = begin(&mut ana, "easy").await;
    take_turn(&mut ana, &id, 0).await;
    picas.node_mut("match", 0).kill().await;
    picas.add("match").await;

    let played_on = take_turn(&mut ana, &id, 1).await && take_turn(&mut ana, &id, 2).await;
    let view = picas.get(&format!("matches/{id}")).await.json(200);
    assert!(played_on || view["result"]["reason"] == "cracked", "{view}");
    assert_eq!(ana.count("away"), 0);
}
