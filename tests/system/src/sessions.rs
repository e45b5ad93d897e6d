//! Logging out, of one login or of all.

use picas_harness::deployment::{Deployment, DeploymentBuilder, PASSWORD, Shape};
use picas_harness::player::Credentials;
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::accounts::refusal_of;

on_both_shapes!(
    logging_out_ends_that_login_and_no_other,
    logging_out_everywhere_ends_every_login,
    a_guests_token_ends_with_the_login_that_registered_them,
);

pub async fn log_in(picas: &Deployment, name: &str) -> Credentials {
    let login = json!({"name": name, "password": PASSWORD});
    Credentials::from_json(&picas.post("tokens", login).await.json(201))
}

pub async fn assert_revoked(picas: &Deployment, token: &str) {
    assert_eq!(refusal_of(picas, token).await, "unauthorized");
    assert_eq!(picas.call(token, "POST guests", json!({})).await.problem(401), "unauthorized");
}

pub async fn assert_valid(picas: &Deployment, token: &str) {
    picas.call(token, "GET me", Value::Null).await.json(200);
    assert_eq!(refusal_of(picas, token).await, Value::Null);
}

async fn logging_out_ends_that_login_and_no_other(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (phone, laptop) = (picas.account("Ana").await, log_in(&picas, "Ana").await);
    let mut first_tab = picas.connect(&phone, 0).await;
    // Each `welcome` renews the token, and the renewals belong to the same login.
    let mut second_tab = picas.connect(&first_tab.guest(), 1).await;
    let mut elsewhere = picas.connect(&laptop, 1).await;

    let misspelt = picas.call(&phone.token, "POST me/logout", json!({"everywere": true})).await;
    assert!(misspelt.json(400)["detail"].as_str().unwrap().contains("everywere"));
    assert_valid(&picas, &phone.token).await;

    let renewed = second_tab.guest().token;
    assert_eq!(picas.call(&renewed, "POST me/logout", json!({})).await.status, 204);
    for tab in [&mut first_tab, &mut second_tab] {
        assert_eq!(tab.expect("error").await["code"], "unauthorized");
        assert_eq!(tab.close_code().await, Some(1008));
    }
    for token in [&phone.token, &first_tab.guest().token, &renewed] {
        assert_revoked(&picas, token).await;
    }
    elsewhere.settle().await;
    assert_valid(&picas, &laptop.token).await;
    assert_valid(&picas, &log_in(&picas, "Ana").await.token).await;
}

async fn logging_out_everywhere_ends_every_login(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (phone, laptop) = (picas.account("Ana").await, log_in(&picas, "Ana").await);
    let (bo, mut elsewhere) = (picas.account("Bo").await, picas.connect(&laptop, 1).await);
    let logout = picas.call(&phone.token, "POST me/logout", json!({"everywhere": true})).await;
    assert_eq!(logout.status, 204);
    assert_eq!(elsewhere.close_code().await, Some(1008));
    for token in [&phone.token, &laptop.token, &elsewhere.guest().token] {
        assert_revoked(&picas, token).await;
    }
    assert_valid(&picas, &bo.token).await;
    assert_valid(&picas, &log_in(&picas, "Ana").await.token).await;
}

async fn a_guests_token_ends_with_the_login_that_registered_them(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let guest = picas.guest("Ana").await;
    let login = json!({"name": "Ana", "password": PASSWORD});
    let account = picas.call(&guest.token, "POST accounts", login).await.json(201);
    let token = account["token"].as_str().unwrap();
    assert_eq!(picas.call(token, "POST me/logout", json!({})).await.status, 204);
    assert_revoked(&picas, &guest.token).await;
}

#[tokio::test]
async fn a_guest_can_log_out_where_there_is_no_database() {
    let picas = Deployment::start(Shape::THREE_SERVICES).await;
    let mut ana = picas.player("Ana", 0).await;
    let token = ana.guest().token;
    assert_eq!(picas.call(&token, "POST me/logout", json!({})).await.status, 204);
    assert_eq!(ana.close_code().await, Some(1008));
    assert_revoked(&picas, &token).await;
}

#[tokio::test]
async fn a_logout_outlives_the_loss_of_the_store() {
    let picas = DeploymentBuilder::recorded(Shape::THREE_SERVICES).start().await;
    let (phone, laptop) = (picas.account("Ana").await, log_in(&picas, "Ana").await);
    assert_eq!(picas.call(&phone.token, "POST me/logout", json!({})).await.status, 204);
    picas.redis().on_primaries::<String>(&["FLUSHALL"]);
    let is_refused =
        async || (refusal_of(&picas, &phone.token).await == "unauthorized").then_some(());
    eventually("the logout to be in the store again", is_refused).await;
    assert_valid(&picas, &laptop.token).await;
}
