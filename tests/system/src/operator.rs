//! The routes under the operator's key.

use futures_util::future::join_all;
use picas_harness::deployment::{Deployment, DeploymentBuilder, OPERATOR_KEY, PASSWORD, Shape};
use picas_harness::http::{Response, request};
use picas_harness::player::{Credentials, beat, rated, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::UNKNOWN_ID;
use crate::accounts::refusal_of;

on_both_shapes!(
    a_key_makes_one_match,
    the_feed_has_each_result_once,
    a_player_is_renamed_and_banned,
    a_banned_player_can_read_why_and_take_their_data,
    an_old_name_goes_from_offers_and_rematches,
    a_match_with_a_deleted_player_moves_no_rating,
);

pub async fn arrange(picas: &Deployment, key: &str, body: &Value) -> Response {
    let request = request("POST", &picas.api_url("operator/matches")).bearer_auth(OPERATOR_KEY);
    Response::fetch(request.header("Idempotency-Key", key).json(body)).await
}

/// Reads on from a cursor, in small pages, and returns the matches' ids.
pub async fn read_feed(picas: &Deployment, cursor: &mut String) -> Vec<String> {
    let mut ids = Vec::new();
    loop {
        let line = format!("GET operator/results?limit=7&after={cursor}");
        let page = picas.call(OPERATOR_KEY, &line, Value::Null).await.json(200);
        ids.extend(
            page["results"]
                .as_array()
                .unwrap()
                .iter()
                .map(|result| result["id"].as_str().unwrap().to_owned()),
        );
        *cursor = page["cursor"].as_str().unwrap().to_owned();
        if page["has_more"] == false {
            return ids;
        }
    }
}

async fn a_key_makes_one_match(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (mut ana, bo) = (picas.player("Ana", 0).await, picas.guest("Bo").await);
    let order = |rival: &str, terms| json!({"players": [{"id": ana.guest().id()}, {"id": rival}], "terms": terms});
    let good = order(bo.id(), terms());
    for (key, body, status, code) in [
        ("", good.clone(), 400, "bad_request"),
        ("k", order(ana.guest().id(), terms()), 400, "bad_request"),
        ("k", order(UNKNOWN_ID, terms()), 404, "no_such_player"),
        ("k", order(bo.id(), rated()), 400, "account_required"),
    ] {
        assert_eq!(arrange(&picas, key, &body).await.problem(status), code);
    }
    for token in [&bo.token, &OPERATOR_KEY[1..]] {
        assert_eq!(
            picas.call(token, "POST operator/matches", good.clone()).await.problem(401),
            "unauthorized"
        );
    }
    assert_eq!(picas.get("operator/results").await.problem(401), "unauthorized");

    let answers = join_all((0..8).map(|_| arrange(&picas, "k", &good))).await;
    let made = answers[0].json(201);
    assert!(answers.iter().all(|answer| answer.json(201) == made));
    assert_eq!(arrange(&picas, "k", &order(bo.id(), rated())).await.problem(409), "key_reused");
    assert_eq!(arrange(&picas, "another", &good).await.problem(409), "already_playing");
    assert_eq!(ana.view(made["id"].as_str().unwrap()).await["you"], 0);
    let mut late = picas.connect(&bo, 1).await;
    assert_eq!(late.welcome["match"], made["id"]);
    late.ok(json!({"type": "resign", "match": made["id"]})).await;
    assert_eq!(arrange(&picas, "k", &good).await.json(201), made);
    assert_ne!(arrange(&picas, "another", &good).await.json(201)["id"], made["id"]);
}

async fn the_feed_has_each_result_once(shape: Shape) {
    let mut picas = DeploymentBuilder::recorded(shape).start().await;
    if shape != Shape::Embedded {
        picas.add("lobby").await;
    }
    let series = async |_| {
        let (mut ana, mut bo) = (picas.player("Ana", 0).await, picas.player("Bo", 1).await);
        let mut ids = Vec::new();
        for _ in 0..10 {
            ids.push(beat(&mut ana, &mut bo, terms()).await);
        }
        ids
    };
    let (mut cursor, mut read) = ("0".to_owned(), Vec::new());
    let follow = eventually("every result", async || {
        read.extend(read_feed(&picas, &mut cursor).await);
        (read.len() >= 60).then_some(())
    });
    let mut played = tokio::join!(join_all((0..6).map(series)), follow).0.concat();
    assert_eq!(read_feed(&picas, &mut cursor).await, [""; 0]);
    assert_eq!(read_feed(&picas, &mut "0".into()).await, read);
    assert_eq!(
        picas.call(OPERATOR_KEY, "GET operator/results?after=61", Value::Null).await.problem(400),
        "bad_request"
    );
    read.sort();
    played.sort();
    assert_eq!(read, played);
}

async fn a_player_is_renamed_and_banned(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (ana, guest) = (picas.account("Ana").await, picas.guest("Rude").await);
    picas.account("Bo").await;
    let moderate = async |who: &Credentials, body| {
        picas.call(OPERATOR_KEY, &format!("PATCH operator/players/{}", who.id()), body).await
    };
    let log_in =
        async |name| picas.post("tokens", json!({"name": name, "password": PASSWORD})).await;

    assert_eq!(
        moderate(&ana, json!({"name": "BO", "banned": true})).await.problem(409),
        "name_taken"
    );
    for who in [&ana, &guest] {
        let renamed = moderate(who, json!({"name": "Eva"})).await.json(200);
        assert_eq!(
            (&renamed["player"]["name"], &renamed["banned"]),
            (&json!("Eva"), &json!(false))
        );
        let mut socket = picas.connect(who, 1).await;
        assert_eq!(socket.welcome["player"], renamed["player"]);

        assert_eq!(moderate(who, json!({"banned": true})).await.json(200)["banned"], true);
        assert_eq!(socket.expect("error").await["code"], "banned");
        assert_eq!(socket.close_code().await, Some(1008));
        assert_eq!(refusal_of(&picas, &who.token).await, "banned");
        assert_eq!(picas.call(&who.token, "POST guests", json!({})).await.problem(403), "banned");
        let export = picas.call(&who.token, "GET me/export", Value::Null).await.json(200);
        assert_eq!(export["membership"]["banned"], true);
    }
    assert_eq!(
        (log_in("Ana").await.status, log_in("Eva").await.problem(403)),
        (401, "banned".into())
    );
    for who in [&ana, &guest] {
        moderate(who, json!({"banned": false})).await.json(200);
        picas.connect(who, 0).await;
    }
    let rename = picas.call(&guest.token, "POST guests", json!({"name": "Rude"})).await;
    let register = picas
        .call(&guest.token, "POST accounts", json!({"name": "Rude", "password": PASSWORD}))
        .await;
    assert_eq!([rename.problem(403), register.problem(403)], ["name_fixed"; 2]);
}

async fn a_banned_player_can_read_why_and_take_their_data(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let line = format!("PATCH operator/players/{}", picas.account("Ana").await.id());
    let moderate = async |body| picas.call(OPERATOR_KEY, &line, body).await;
    for reason in ["a".repeat(501), "a\0b".into()] {
        let refusal = moderate(json!({"banned": true, "reason": reason})).await;
        assert_eq!(refusal.problem(400), "bad_request");
    }
    moderate(json!({"banned": true, "reason": " Usó un solver.\n"})).await.json(200);
    moderate(json!({"name": "Eva"})).await.json(200);

    let login = json!({"name": "Eva", "password": PASSWORD, "even_if_banned": true});
    let Credentials { token, .. } =
        Credentials::from_json(&picas.post("tokens", login).await.json(201));
    let reason =
        async || picas.call(&token, "GET me", Value::Null).await.json(200)["ban_reason"].take();
    assert_eq!(reason().await, "Usó un solver.");
    picas.call(&token, "GET me/export", Value::Null).await.json(200);
    assert_eq!(refusal_of(&picas, &token).await, "banned");
    let deletion = picas.call(&token, "POST me/delete", json!({"password": PASSWORD})).await;
    assert_eq!(deletion.problem(403), "banned");

    // A later ban does not inherit the reason.
    for banned in [false, true] {
        moderate(json!({"banned": banned})).await.json(200);
        assert_eq!(reason().await, Value::Null);
    }
    assert_eq!(picas.call(&token, "POST me/logout", json!({})).await.status, 204);
}

async fn an_old_name_goes_from_offers_and_rematches(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (mut rude, mut bo) = (picas.player("Rude", 0).await, picas.player("Bo", 1).await);
    let id = beat(&mut rude, &mut bo, terms()).await;
    let offer = rude.ok(json!({"type": "offer", "terms": terms()})).await["offer"].take();
    rude.ok(json!({"type": "rematch", "match": id})).await;
    let line = format!("PATCH operator/players/{}", rude.guest().id());
    picas.call(OPERATOR_KEY, &line, json!({"name": "Nice"})).await.json(200);
    bo.refused(json!({"type": "accept", "offer": offer}), "offer_gone").await;
    bo.ok(json!({"type": "rematch", "match": id})).await;
    let next =
        bo.expect_that("the rematch", |message| message["view"]["series"]["played"] == 1).await;
    assert_eq!(next["view"]["seats"][0]["player"]["name"], "Nice");
}

async fn a_match_with_a_deleted_player_moves_no_rating(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (ana, bo) = (picas.account("Ana").await, picas.account("Bo").await);
    let order = json!({"players": [{"id": ana.id()}, {"id": bo.id()}], "terms": rated()});
    let id = arrange(&picas, "k", &order).await.json(201)["id"].take();
    let line = format!("POST operator/players/{}/delete", ana.id());
    assert_eq!(picas.call(OPERATOR_KEY, &line, Value::Null).await.status, 204);
    assert_eq!(refusal_of(&picas, &ana.token).await, "unauthorized");
    picas.connect(&bo, 0).await.ok(json!({"type": "resign", "match": id})).await;
    assert_eq!(picas.record(id.as_str().unwrap()).await["ratings"], Value::Null);
    assert_eq!(picas.profile(&bo).await["ratings"]["positional"]["games"], 0);
}
