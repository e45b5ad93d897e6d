//! What a place on the leaderboard takes, and the cheap ways up that are closed.

use picas_harness::deployment::{Deployment, DeploymentBuilder, OPERATOR_KEY, Shape};
use picas_harness::player::{
    Credentials, Duel, Socket, beat, command, guess_once_each, rated, start_match, terms,
};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::challenges::challenge;
use crate::ratings::enter;

on_both_shapes!(
    neither_leaving_early_nor_repeating_earns_much,
    a_place_takes_rivals_whom_the_player_did_not_choose,
    a_bot_account_plays_only_those_who_ask,
);

async fn leaders(picas: &Deployment) -> Vec<Value> {
    let board = picas.get("leaderboard?format=positional").await.json(200);
    board["leaders"]
        .as_array()
        .unwrap()
        .iter()
        .map(|leader| leader["player"]["name"].clone())
        .collect()
}

/// Both seek with these terms. Returns the match's id.
async fn meet(picas: &Deployment, one: &mut Socket, other: &mut Socket, terms: &Value) -> String {
    // Players whose ratings are far apart would wait to be paired.
    picas.database().execute("UPDATE ratings SET rating = 1500");
    let seen: Vec<_> = one.received().iter().map(|message| message["view"]["id"].clone()).collect();
    for player in [&mut *one, other] {
        player.ok(json!({"type": "seek", "terms": terms})).await;
    }
    let is_new =
        |message: &Value| message["type"] == "match" && !seen.contains(&message["view"]["id"]);
    one.expect_that("a new match", is_new).await["view"]["id"].as_str().unwrap().into()
}

async fn neither_leaving_early_nor_repeating_earns_much(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let ((ana, mut a), (bo, mut b)) = (enter(&picas, "Ana").await, enter(&picas, "Bo").await);
    let id = start_match(&mut a, &mut b, &rated()).await;
    for player in [&mut a, &mut b] {
        player.ok(command::ready(&id, Duel::SECRET_A)).await;
    }
    let first = if a.view(&id).await["first"] == 0 { &mut a } else { &mut b };
    first.ok(json!({"type": "guess", "match": id, "index": 0, "digits": Duel::MISS})).await;
    b.ok(json!({"type": "resign", "match": id})).await;
    assert_eq!(picas.record(&id).await["ratings"], Value::Null);

    let mut ratings = vec![1500.0];
    for _ in 0..12 {
        let record = picas.record(&beat(&mut a, &mut b, rated()).await).await;
        ratings.push(record["ratings"][0]["after"].as_f64().unwrap());
    }
    assert!(ratings.is_sorted() && ratings[12] - ratings[11] < 6.0, "{ratings:?}");
    let graph =
        picas.get(&format!("players/{}/ratings?format=positional", ana.id())).await.json(200);
    let points =
        graph["points"].as_array().unwrap().iter().map(|point| point["rating"].as_f64().unwrap());
    assert_eq!(points.collect::<Vec<_>>(), ratings[1..]);
    let missing =
        json!({"missing": ["settled", "recent", "rivals"], "rivals": 0, "rivals_needed": 10});
    assert_eq!(
        (&picas.profile(&ana).await["ladder"]["positional"], leaders(&picas).await),
        (&missing, vec![])
    );

    for _ in 0..3 {
        let id = meet(&picas, &mut a, &mut b, &rated()).await;
        b.ok(json!({"type": "resign", "match": id})).await;
        assert_eq!(picas.record(&id).await["ratings"], Value::Null);
    }
    b.refused(json!({"type": "seek", "terms": rated()}), "paused").await;
    assert_eq!(picas.profile(&bo).await["ratings"]["positional"]["games"], 12);
}

async fn a_place_takes_rivals_whom_the_player_did_not_choose(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).with("ladder-deviation", "350").start().await;
    let (ana, mut a) = enter(&picas, "Ana").await;
    let progress =
        async |who: &Credentials| picas.profile(who).await["ladder"]["positional"].take();
    let mut win = async |rival: &mut Socket, clock_ms: u64| {
        let mut terms = rated();
        (terms["clock_ms"], terms["repeats"]) = (clock_ms.into(), true.into());
        let id = meet(&picas, &mut a, rival, &terms).await;
        guess_once_each([&mut a, rival], &id).await;
        rival.ok(json!({"type": "resign", "match": id})).await;
        picas.record(&id).await;
    };
    for number in 0..10 {
        let (_, mut rival) = enter(&picas, &format!("Rival {number}")).await;
        if number == 5 {
            win(&mut rival, 61_234).await;
        }
        assert_eq!(
            (progress(&ana).await["rivals"].take(), leaders(&picas).await),
            (number.into(), vec![])
        );
        for _ in 0..1 + usize::from(number == 0) {
            win(&mut rival, 300_000).await;
        }
    }
    assert_eq!(
        (progress(&ana).await["missing"].take(), leaders(&picas).await),
        (json!([]), vec!["Ana".into()])
    );

    let set_ranked = async |ranked: bool| {
        picas
            .call(
                OPERATOR_KEY,
                &format!("PATCH operator/players/{}", ana.id()),
                json!({"ranked": ranked}),
            )
            .await
            .json(200)
    };
    set_ranked(false).await;
    assert_eq!(
        (progress(&ana).await["missing"].take(), leaders(&picas).await),
        (json!(["admitted"]), vec![])
    );
    set_ranked(true).await;
    assert_eq!(leaders(&picas).await, ["Ana"]);
    picas.database().execute("UPDATE ratings SET unchosen_at = unchosen_at - 2678400000");
    picas.record(&beat(&mut a, &mut enter(&picas, "Friend").await.1, rated()).await).await;
    assert_eq!(
        (progress(&ana).await["missing"].take(), leaders(&picas).await),
        (json!(["recent"]), vec![])
    );
    for query in ["", "?format=blitz", "?format=totals&page=0", "?format=totals&page=21"] {
        assert_eq!(picas.get(&format!("leaderboard{query}")).await.problem(400), "bad_request");
    }
}

async fn a_bot_account_plays_only_those_who_ask(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let ((ana, mut a), (_, mut b)) = (enter(&picas, "Ana").await, enter(&picas, "Bo").await);
    picas.record(&beat(&mut a, &mut b, rated()).await).await;
    let (bot, mut socket) = enter(&picas, "Deep Cow").await;
    let mark = async |who: &Credentials| picas.call(&who.token, "POST me/bot", json!({})).await;
    assert_eq!(mark(&ana).await.problem(403), "forbidden");
    assert_eq!(mark(&picas.guest("Cy").await).await.problem(400), "account_required");
    assert_eq!(mark(&bot).await.json(200)["player"]["bot_account"], true);

    // A socket that was open before the change follows it.
    let seek = json!({"type": "seek", "terms": terms()});
    eventually("the refusal", async || {
        (socket.call(seek.clone()).await["code"] == "people_only").then_some(())
    })
    .await;
    socket.ok(json!({"type": "unseek"})).await;
    let plan = json!({"name": "Open", "kind": "arena", "terms": terms(), "duration_ms": 60_000});
    let tournament = picas.call(&ana.token, "POST tournaments", plan).await.json(201)["id"].take();
    let public = b.make_offer(command::offer(&terms())).await;
    for command in [
        command::offer(&terms()),
        command::accept(&public),
        command::private_offer(&rated()),
        json!({"type": "join", "tournament": tournament}),
    ] {
        socket.refused(command, "people_only").await;
    }
    a.refused(json!({"type": "challenge", "player": bot.id(), "terms": rated()}), "people_only")
        .await;
    let offer = a.make_offer(challenge(bot.id())).await;
    let id = socket.ok(command::accept(&offer)).await["match"].take();
    assert_eq!(a.view(id.as_str().unwrap()).await["seats"][1]["player"]["bot_account"], true);
    a.ok(json!({"type": "resign", "match": id})).await;
    assert_eq!(picas.record(id.as_str().unwrap()).await["players"][1]["bot_account"], true);
}
