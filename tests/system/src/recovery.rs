//! Replacing a forgotten password with a recovery code.

use futures_util::future::join_all;
use picas_harness::deployment::{Deployment, DeploymentBuilder, PASSWORD, Shape};
use picas_harness::http::Response;
use picas_harness::player::Credentials;
use serde_json::{Value, json};

use crate::sessions::{assert_revoked, assert_valid};

on_both_shapes!(a_code_replaces_the_password_once, a_new_code_replaces_the_old_one);

const NEW_PASSWORD: &str = "a new password";

fn code_in(answer: &Value) -> String {
    answer["recovery_code"].as_str().expect("a recovery code").to_owned()
}

async fn recover(picas: &Deployment, name: &str, code: &str) -> Response {
    let body = json!({"name": name, "recovery_code": code, "new_password": NEW_PASSWORD});
    picas.post("recoveries", body).await
}

async fn a_code_replaces_the_password_once(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let made = picas.post("accounts", json!({"name": "Ana", "password": PASSWORD})).await.json(201);
    let (ana, code) = (Credentials::from_json(&made), code_in(&made));
    let mut socket = picas.connect(&ana, 1).await;
    picas.account("Bo").await;

    for (name, code) in [("Bo", &*code), ("Nobody", &code), ("", &code), ("Ana", ""), ("Ana", "A")]
    {
        assert_eq!(recover(&picas, name, code).await.problem(401), "unauthorized");
    }
    let short = json!({"name": "Ana", "recovery_code": code, "new_password": "short"});
    assert_eq!(picas.post("recoveries", short).await.problem(400), "invalid_password");
    let misnamed = json!({"name": "Ana", "recovery_code": code, "password": NEW_PASSWORD});
    let refusal = picas.post("recoveries", misnamed).await.json(400);
    assert!(refusal["detail"].as_str().unwrap().contains("`password`"), "{refusal}");
    assert_valid(&picas, &ana.token).await;

    let as_typed = format!(" {}\r\n", code.to_lowercase().replace('-', " "));
    let answers = join_all((0..4).map(|_| recover(&picas, "ANA", &as_typed))).await;
    let mut statuses: Vec<_> = answers.iter().map(|answer| answer.status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [201, 401, 401, 401]);
    let recovered = answers.iter().find(|answer| answer.status == 201).unwrap().json(201);
    assert_eq!(recovered["player"], ana.player);

    assert_eq!(socket.close_code().await, Some(1008));
    assert_revoked(&picas, &ana.token).await;
    assert_valid(&picas, recovered["token"].as_str().unwrap()).await;
    for (password, status) in [(PASSWORD, 401), (NEW_PASSWORD, 201)] {
        let login = json!({"name": "Ana", "password": password});
        assert_eq!(picas.post("tokens", login).await.status, status);
    }
    assert_eq!(recover(&picas, "Ana", &code_in(&recovered)).await.status, 201);
    assert!(picas.processes().all(|process| !process.log().contains(&code)));
}

async fn a_new_code_replaces_the_old_one(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let made = picas.post("accounts", json!({"name": "Ana", "password": PASSWORD})).await.json(201);
    let token = made["token"].as_str().unwrap();
    let renew = async |password| {
        picas.call(token, "POST me/recovery-code", json!({"password": password})).await
    };
    assert_eq!(renew("not the password").await.problem(403), "wrong_password");
    let code = code_in(&renew(PASSWORD).await.json(201));

    let export = picas.call(token, "GET me/export", Value::Null).await.json(200);
    assert_eq!(export["membership"]["has_recovery_code"], true);
    assert!(!export.to_string().contains(&code));
    assert_eq!(recover(&picas, "Ana", &code_in(&made)).await.status, 401);
    assert_eq!(recover(&picas, "Ana", &code).await.status, 201);
}
