//! A deleted player's name goes from every answer, however recent their last match is.

use picas_harness::deployment::{Deployment, DeploymentBuilder, OPERATOR_KEY, PASSWORD, Shape};
use picas_harness::http::get;
use picas_harness::player::command::{accept, offer};
use picas_harness::player::{Credentials, beat, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::sessions::{assert_revoked, assert_valid};

on_both_shapes!(
    the_name_goes_from_recent_matches_and_from_former_guests,
    the_name_goes_from_a_live_match_when_the_operator_deletes_it,
);

const NAME: &str = "Anastasia";

/// All that the public can read about a match, which may be live.
async fn pages_about(picas: &Deployment, id: &str) -> String {
    let mut text = picas.get("matches").await.text;
    for route in ["", "/record", "/review", "/timeline", "/rematch"] {
        text += &picas.get(&format!("matches/{id}{route}")).await.text;
    }
    for path in [format!("/m/{id}"), format!("/m/{id}/review")] {
        text += &get(&picas.node("lobby", 0).url(&path)).await.text;
    }
    let watched = picas.player("Eve", 0).await.watch(id).await;
    text + &watched.to_string()
}

async fn the_name_goes_from_recent_matches_and_from_former_guests(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    picas.account(NAME).await;
    let (mut guest, mut bo) = (picas.player(NAME, 0).await, picas.player("Bo", 1).await);
    let as_guest = beat(&mut guest, &mut bo, terms()).await;
    let log_in = async |former: &Credentials| {
        let login = json!({"name": NAME, "password": PASSWORD, "guest_token": former.token});
        Credentials::from_json(&picas.post("tokens", login).await.json(201))
    };
    let account = log_in(&guest.guest()).await;
    // Only a guest's data goes with the account, whatever token is sent.
    let other = picas.account("Cy").await;
    log_in(&other).await;
    let as_account = beat(&mut picas.connect(&account, 0).await, &mut bo, terms()).await;
    for id in [&as_guest, &as_account] {
        picas.record(id).await;
        assert!(pages_about(&picas, id).await.contains(NAME));
    }

    let deletion =
        picas.call(&account.token, "POST me/delete", json!({"password": PASSWORD})).await;
    assert_eq!(deletion.status, 204);
    for id in [&as_guest, &as_account] {
        let is_gone = async || (!pages_about(&picas, id).await.contains(NAME)).then_some(());
        eventually("the name to go", is_gone).await;
    }
    let history = picas.get(&format!("players/{}/matches", bo.guest().id())).await.json(200);
    assert_eq!(history["matches"].as_array().unwrap().len(), 2);
    assert!(!history.to_string().contains(NAME), "{history}");
    let profile = picas.get(&format!("players/{}", guest.guest().id())).await;
    assert_eq!(profile.problem(404), "no_such_player");
    assert_revoked(&picas, &guest.guest().token).await;
    assert_valid(&picas, &other.token).await;
}

async fn the_name_goes_from_a_live_match_when_the_operator_deletes_it(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).with("grace", "5m").start().await;
    let account = picas.account(NAME).await;
    let (mut ana, mut bo) = (picas.connect(&account, 0).await, picas.player("Bo", 1).await);
    let id = bo.ok(accept(&ana.make_offer(offer(&terms())).await)).await["match"].take();
    let id = id.as_str().unwrap();
    let is_listed = async || picas.get("matches").await.text.contains(NAME).then_some(());
    eventually("the match to be listed", is_listed).await;

    let line = format!("POST operator/players/{}/delete", account.id());
    assert_eq!(picas.call(OPERATOR_KEY, &line, Value::Null).await.status, 204);
    let is_gone = async || (!pages_about(&picas, id).await.contains(NAME)).then_some(());
    eventually("the name to go", is_gone).await;
    assert_eq!(bo.watch(id).await["phase"], "choosing");
}
