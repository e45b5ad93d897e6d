//! Registering, logging in, and a player's own data. Embedded is SQLite, and the cluster PostgreSQL.

use futures_util::future::join_all;
use picas_harness::deployment::{Deployment, DeploymentBuilder, PASSWORD, Shape};
use picas_harness::player::{Credentials, Socket, beat, rated, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

on_both_shapes!(
    a_guest_who_registers_keeps_their_id_and_history,
    names_that_look_alike_are_one_name,
    a_new_password_revokes_older_tokens,
    a_player_can_take_their_data_and_delete_it,
    logins_are_limited,
);

fn login(name: &str, password: &str) -> Value {
    json!({"name": name, "password": password})
}

/// The code with which a `hello` is refused.
pub async fn refusal_of(picas: &Deployment, token: &str) -> Value {
    let mut socket = Socket::open(&picas.socket_url(0)).await;
    let reply = socket.call(json!({"type": "hello", "token": token})).await;
    if reply["type"] == "error" {
        assert_eq!(socket.close_code().await, Some(1008));
    }
    reply["code"].clone()
}

async fn a_guest_who_registers_keeps_their_id_and_history(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (mut ana, mut bo) = (picas.player("Ana", 0).await, picas.player("Bo", 1).await);
    let guest = ana.guest();
    picas.record(&beat(&mut ana, &mut bo, terms()).await).await;
    ana.refused(json!({"type": "offer", "terms": rated()}), "account_required").await;

    let register = async |body| picas.call(&guest.token, "POST accounts", body).await;
    assert_eq!(register(login("Ana", "short")).await.problem(400), "invalid_password");
    assert_eq!(register(login(" ", PASSWORD)).await.problem(400), "invalid_name");
    let account =
        Credentials::from_json(&register(login(" Mari\u{301}a ", PASSWORD)).await.json(201));
    assert_eq!(account.player, json!({"id": guest.id(), "name": "María", "account": true}));
    assert_eq!(register(login("María", PASSWORD)).await.json(201)["player"], account.player);
    assert_eq!(register(login("Eva", PASSWORD)).await.problem(409), "already_registered");
    let rename = picas.call(&guest.token, "POST guests", json!({"name": "Eva"})).await;
    assert_eq!(rename.problem(409), "already_registered");

    let profile = picas.profile(&account).await;
    assert_eq!((&profile["player"], &profile["wins"]), (&account.player, &json!(1)));
    assert_eq!(picas.connect(&guest, 1).await.welcome["player"], account.player);
    let offer = json!({"type": "offer", "terms": rated()});
    let is_account = async || (ana.call(offer.clone()).await["type"] == "ok").then_some(());
    eventually("the open socket to be the account's", is_account).await;

    assert_eq!(
        picas.post("tokens", login("MARÍA", PASSWORD)).await.json(201)["player"],
        account.player
    );
    for (name, password) in [("María", "Correct horse"), ("Nobody", PASSWORD), ("", "")] {
        assert_eq!(picas.post("tokens", login(name, password)).await.problem(401), "unauthorized");
    }
    assert!(picas.processes().all(|process| !process.log().contains(PASSWORD)));
}

async fn names_that_look_alike_are_one_name(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let alike = ["Ana", "ANA", "\u{430}n\u{430}", "ａｎａ"];
    let answers = join_all(alike.map(|name| picas.post("accounts", login(name, PASSWORD)))).await;
    let (made, refused): (Vec<_>, Vec<_>) =
        answers.iter().partition(|response| response.status == 201);
    assert_eq!(made.len(), 1);
    assert!(refused.iter().all(|response| response.problem(409) == "name_taken"));
    assert_eq!(
        picas.post("accounts", login("hard bot", PASSWORD)).await.problem(409),
        "name_taken"
    );
    let ipek = picas.account("İpek").await;
    for name in ["ipek", "IPEK", "İPEK"] {
        assert_eq!(picas.post("accounts", login(name, PASSWORD)).await.problem(409), "name_taken");
        assert_eq!(
            picas.post("tokens", login(name, PASSWORD)).await.json(201)["player"],
            ipek.player
        );
    }
    for name in ["Añá", "李明", "'; DROP TABLE players; --", "<b>$1</b>"] {
        assert_eq!(picas.profile(&picas.account(name).await).await["player"]["name"], name);
    }
    let guest = picas.post("guests", json!({"name": "Ana", "account": true})).await.json(201);
    let guest = Credentials::from_json(&guest);
    assert_eq!(picas.profile(&guest).await["player"], json!({"id": guest.id(), "name": "Ana"}));
}

async fn a_new_password_revokes_older_tokens(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let old = picas.account("Ana").await;
    let mut socket = picas.connect(&old, 1).await;
    let change = async |token: &str, password: &str| {
        let body = json!({"password": password, "new_password": "contraseña nueva"});
        picas.call(token, "PUT me/password", body).await
    };
    assert_eq!(change(&old.token, "wrong").await.problem(403), "wrong_password");
    let new = Credentials::from_json(&change(&old.token, PASSWORD).await.json(200));

    assert_eq!(socket.close_code().await, Some(1008));
    for token in [&old.token, &socket.guest().token] {
        assert_eq!(refusal_of(&picas, token).await, "unauthorized");
        assert_eq!(picas.call(token, "GET me", Value::Null).await.problem(401), "unauthorized");
    }
    let renewed = picas.connect(&new, 0).await.guest();
    assert_eq!(
        picas.call(&renewed.token, "GET me", Value::Null).await.json(200)["has_password"],
        true
    );
    assert_eq!(picas.post("tokens", login("Ana", PASSWORD)).await.status, 401);
    assert_eq!(picas.post("tokens", login("Ana", "contrasen\u{303}a nueva")).await.status, 201);

    if shape != Shape::Embedded {
        // This simulates a restart without data of the one primary that held the revocation.
        let keys = picas.redis().on_primaries::<Vec<String>>(&["KEYS", "*revised*"]).concat();
        assert_eq!(picas.redis().on_primaries::<u8>(&["DEL", &keys[0]]), [1]);
        let is_refused =
            async || (refusal_of(&picas, &old.token).await == "unauthorized").then_some(());
        eventually("the revocation to be in the store again", is_refused).await;
    }
}

async fn a_player_can_take_their_data_and_delete_it(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).with("retention", "1ms").start().await;
    let (ana, bo) = (picas.account("Anastasia").await, picas.account("Bo").await);
    let (mut winner, mut loser) = (picas.connect(&ana, 0).await, picas.connect(&bo, 1).await);
    let id = beat(&mut winner, &mut loser, rated()).await;
    let record = picas.record(&id).await;
    let export = picas.call(&ana.token, "GET me/export", Value::Null).await.json(200);
    assert_eq!(export["profile"], picas.profile(&ana).await);
    assert_eq!((&export["matches"], &export["next"]), (&json!([record]), &Value::Null));
    assert!(!export.to_string().contains("argon"));

    let delete = async |body| picas.call(&ana.token, "POST me/delete", body).await;
    assert_eq!(delete(json!({})).await.problem(403), "wrong_password");
    let before = picas.profile(&bo).await;
    let practice = json!({"type": "practice", "terms": terms(), "level": "easy"});
    let live = winner.ok(practice).await["match"].take();
    assert_eq!(delete(json!({"password": PASSWORD})).await.problem(409), "already_playing");
    winner.ok(json!({"type": "resign", "match": live})).await;
    assert_eq!(delete(json!({"password": PASSWORD})).await.status, 204);
    assert_eq!(winner.close_code().await, Some(1008));
    assert_eq!(refusal_of(&picas, &ana.token).await, "unauthorized");
    assert_eq!(picas.get(&format!("players/{}", ana.id())).await.problem(404), "no_such_player");
    assert_eq!(picas.profile(&bo).await, before);
    let gone = json!({"id": ana.id(), "name": "Deleted player", "deleted": true});
    assert_eq!(picas.record(&id).await["players"][0], gone);
    let shows_it = async || {
        (picas.get(&format!("matches/{id}")).await.json(200)["seats"][0]["player"] == gone)
            .then_some(())
    };
    eventually("the match to lose the name", shows_it).await;
    assert_ne!(picas.account("Anastasia").await.id(), ana.id());

    let guest = picas.guest("Cy").await;
    assert_eq!(picas.call(&guest.token, "POST me/delete", json!({})).await.status, 204);
    assert_eq!(refusal_of(&picas, &guest.token).await, "unauthorized");
}

async fn logins_are_limited(shape: Shape) {
    let picas =
        DeploymentBuilder::recorded(shape).with("unlimited-from", "192.0.2.9/32").start().await;
    let limit_met = async |name: &str| {
        let find = async || {
            Some(picas.post("tokens", login(name, "a guess")).await)
                .filter(|response| response.status != 401)
        };
        let answer = eventually("a limit", find).await;
        assert_eq!(answer.problem(429), "rate_limited");
        assert_ne!(answer.header("retry-after"), "");
    };
    let hits = async |limit| {
        picas.node("lobby", 0).metric(&format!("picas_limit_hits_total{{limit=\"{limit}\"")).await
    };
    let ana = picas.account("Ana").await;
    limit_met("Ana").await;
    let change = json!({"password": PASSWORD, "new_password": PASSWORD});
    let ana =
        Credentials::from_json(&picas.call(&ana.token, "PUT me/password", change).await.json(200));
    assert_eq!(picas.post("tokens", login("ANA", "a guess")).await.status, 429);
    assert_eq!(picas.post("tokens", login("Bo", "a guess")).await.status, 401);
    assert_eq!((hits("logins_per_account").await, hits("logins_per_address").await), (2.0, 0.0));
    let guess = async || {
        Some(picas.call(&ana.token, "POST accounts", login("Ana", "just a guess")).await.status)
            .filter(|&status| status != 409)
    };
    assert_eq!((eventually("a limit", guess).await, hits("logins_per_account").await), (429, 3.0));
    // No name is valid, so that only the address counts.
    limit_met("").await;
    assert_eq!(hits("logins_per_address").await, 1.0);
}
