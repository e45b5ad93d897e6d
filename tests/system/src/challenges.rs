//! Challenges, phrases, and a seek that stays open during a match against a bot. None needs a database.

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::player::{Duel, Socket, command, terms};
use serde_json::{Value, json};

on_both_shapes!(
    only_the_challenged_player_can_accept,
    a_challenge_is_declined_or_withdrawn,
    a_phrase_reaches_only_the_rival,
    a_found_rival_ends_a_match_against_a_bot,
);

pub fn challenge(to: &str) -> Value {
    json!({"type": "challenge", "player": to, "terms": terms()})
}

async fn make(from: &mut Socket, to: &mut Socket) -> String {
    let id = from.make_offer(challenge(to.guest().id())).await;
    assert_eq!(to.expect("challenged").await["offer"]["id"], id);
    id
}

async fn only_the_challenged_player_can_accept(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let (mut duel, mut cy) = (Duel::playing(&picas, terms()).await, picas.player("Cy", 0).await);
    cy.refused(challenge(cy.guest().id()), "own_offer").await;
    cy.refused(challenge("nobody"), "no_such_player").await;
    let id = make(&mut cy, &mut duel.a).await;
    assert_eq!(cy.make_offer(challenge(duel.a.guest().id())).await, id);
    assert_eq!(picas.get("offers").await.json(200)["total"], 0);
    duel.a.refused(command::accept(&id), "already_playing").await;
    duel.a.ok(duel.guess(0, Duel::SECRET_B)).await;
    duel.b.refused(command::accept(&id), "offer_gone").await;

    let mut later = picas.connect(&duel.a.guest(), duel.node_b).await;
    let offer = later.expect("challenged").await["offer"].take();
    assert_eq!((&offer["player"], &offer["terms"]), (&cy.guest().player, &terms()));
    assert!((1..=300_000).contains(&offer["expires_in_ms"].as_u64().unwrap()));
    let started = later.ok(command::accept(&id)).await["match"].take();
    cy.view(started.as_str().unwrap()).await;
    assert_eq!(duel.a.expect("challenge_closed").await["offer"], id);
    assert_eq!(duel.a.count("challenged"), 1);
}

async fn a_challenge_is_declined_or_withdrawn(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let (mut ana, mut bo) = (picas.player("Ana", 0).await, picas.player("Bo", 1).await);
    let id = make(&mut ana, &mut bo).await;
    picas.player("Cy", 0).await.ok(json!({"type": "decline_challenge", "offer": id})).await;
    picas.get(&format!("offers/{id}")).await.json(200);
    bo.ok(json!({"type": "decline_challenge", "offer": id})).await;
    assert_eq!(
        ana.expect("challenge_closed").await,
        json!({"type": "challenge_closed", "offer": id, "declined": true})
    );
    bo.expect("challenge_closed").await;
    for is_cancelled in [true, false] {
        let id = make(&mut ana, &mut bo).await;
        ana.ok(match is_cancelled {
            true => json!({"type": "cancel", "offer": id}),
            false => json!({"type": "practice", "terms": terms(), "level": "easy"}),
        })
        .await;
        assert_eq!(
            bo.expect("challenge_closed").await,
            json!({"type": "challenge_closed", "offer": id})
        );
        bo.refused(command::accept(&id), "offer_gone").await;
    }
}

#[tokio::test]
async fn a_challenge_expires() {
    let picas = Deployment::start(Shape::THREE_SERVICES).await;
    let (mut ana, mut bo) = (picas.player("Ana", 0).await, picas.player("Bo", 1).await);
    let id = make(&mut ana, &mut bo).await;
    let backdate = r#"local row = redis.call('HGET', KEYS[1], ARGV[1])
        return redis.call('HSET', KEYS[1], ARGV[1], (row:gsub('"until":%d+', '"until":1')))"#;
    picas.redis().on_primaries::<i64>(&["EVAL", backdate, "1", "picas:{lobby}:table:invites", &id]);
    bo.refused(command::accept(&id), "offer_gone").await;
    for player in [&mut ana, &mut bo] {
        assert_eq!(player.expect("challenge_closed").await["offer"], id);
    }
}

#[tokio::test]
async fn challenges_are_limited_in_rate() {
    let picas = DeploymentBuilder::new(Shape::Embedded).with_limits().start().await;
    let (mut ana, bo) = (picas.player("Ana", 0).await, picas.guest("Bo").await);
    let mut codes = Vec::new();
    for _ in 0..20 {
        codes.push(ana.call(challenge(bo.id())).await["code"].take());
    }
    assert!(
        codes[..10].iter().all(Value::is_null) && codes.contains(&json!("rate_limited")),
        "{codes:?}"
    );
}

async fn a_phrase_reaches_only_the_rival(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let (mut duel, mut cy) = (Duel::playing(&picas, terms()).await, picas.player("Cy", 0).await);
    let id = duel.id.clone();
    let say = |phrase| json!({"type": "say", "match": id, "phrase": phrase});
    cy.ok(duel.command("watch")).await;
    cy.refused(say("hello"), "not_a_player").await;
    duel.a.refused(say("You are slow"), "bad_message").await;
    duel.a.ok(say("good_luck")).await;
    assert_eq!(
        duel.b.expect("said").await,
        json!({"type": "said", "match": id, "seat": duel.seat_a, "phrase": "good_luck"})
    );
    duel.a.ok(duel.command("resign")).await;
    duel.b.ok(say("good_game")).await;
    assert_eq!(duel.a.expect("said").await["phrase"], "good_game");
    let mut refused = 0;
    for _ in 0..10 {
        refused += usize::from(duel.b.call(say("thanks")).await["code"] == "rate_limited");
    }
    cy.settle().await;
    assert!(refused >= 4 && cy.count("said") == 0, "{refused}");
}

async fn a_found_rival_ends_a_match_against_a_bot(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let (mut ana, mut bo) = (picas.player("Ana", 0).await, picas.player("Bo", 1).await);
    let seek = json!({"type": "seek", "terms": terms()});
    let mut practice = Value::Null;
    for keep_seek in [false, true] {
        ana.ok(seek.clone()).await;
        let started = ana.ok(json!({"type": "practice", "terms": terms(), "level": "easy", "keep_seek": keep_seek})).await;
        assert_eq!(started["kept_seek"] == true, keep_seek);
        ana.ok(json!({"type": "resign", "match": started["match"]})).await;
        ana.ok(json!({"type": "rematch", "match": started["match"]})).await;
        let mut welcome = picas.connect(&ana.guest(), 1).await.welcome.clone();
        assert_eq!(welcome["seek"] == terms(), keep_seek);
        practice = welcome["match"].take();
        if !keep_seek {
            ana.ok(json!({"type": "resign", "match": practice})).await;
        }
    }
    bo.ok(seek).await;
    let found = bo.expect("match").await["view"]["id"].take();
    assert_eq!(ana.view(found.as_str().unwrap()).await["seats"][0]["player"]["name"], "Ana");
    let ended = ana
        .expect_that("the end", |message| {
            message["type"] == "ended" && message["match"] == practice
        })
        .await;
    assert_eq!(ended["result"], json!({"winner": null, "reason": "cancelled"}));
}
