//! Creating, finding and managing tournaments.

use std::collections::BTreeSet;
use std::time::Duration;

use picas_harness::deployment::{Deployment, DeploymentBuilder, OPERATOR_KEY, Shape};
use picas_harness::player::{rated, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use super::{Hosted, arena, points, swiss, with};

on_both_shapes!(only_the_host_manages_it_and_its_matches_end_with_it);

async fn only_the_host_manages_it_and_its_matches_end_with_it(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let arena = Hosted::create(&picas, arena()).await;
    let [mut ana, mut bo] = arena.fill(&picas, ["Ana", "Bo"]).await;
    let remove_bo = json!({"player": bo.guest().id()});
    for (action, body) in
        [("start", json!({})), ("cancel", json!({})), ("remove", remove_bo.clone())]
    {
        let line = format!("POST tournaments/{}/{action}", arena.id);
        assert_eq!(
            picas.call(&ana.guest().token, &line, body.clone()).await.problem(403),
            "not_host"
        );
        assert_eq!(picas.call("wrong", &line, body).await.problem(401), "unauthorized");
    }
    arena.start(&picas).await;
    arena.start(&picas).await;
    arena.next_match(&mut ana).await;
    arena.manage(&picas, "remove", remove_bo).await.json(200);
    assert_eq!(ana.expect("ended").await["result"]["reason"], "cancelled");
    bo.refused(arena.command("join"), "removed").await;
    arena.until(&picas, "/standings", |page| points(page) == [("Ana", 0)]).await;

    let [mut cy] = arena.fill(&picas, ["Cy"]).await;
    arena.next_match(&mut cy).await;
    for _ in 0..2 {
        assert_eq!(arena.manage(&picas, "cancel", json!({})).await.json(200)["phase"], "cancelled");
    }
    assert_eq!(cy.expect("ended").await["result"], json!({"winner": null, "reason": "cancelled"}));
    assert_eq!(arena.manage(&picas, "start", json!({})).await.problem(409), "tournament_over");
}

#[tokio::test]
async fn a_plan_is_shown_back_and_a_bad_one_is_refused_with_its_cause() {
    let picas = Deployment::start(Shape::Embedded).await;
    let plan = json!({"name": " 4º B ", "kind": "swiss", "terms": terms(), "rounds": 5});
    let Hosted { created, host, .. } = Hosted::create(&picas, plan).await;
    let expected = json!({"name": "4º B", "kind": "swiss", "terms": terms(), "rounds": 5, "legs": 2,
        "pause_ms": 20_000, "private": false, "host": host.player, "players": 0, "phase": "waiting"});
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(&created[field], value));

    for (plan, code, cause) in [
        (with(arena(), "round", 3), "bad_request", "`round`"),
        (with(arena(), "terms", with(terms(), "clock", 5)), "bad_request", "`clock`"),
        (with(arena(), "rounds", 3), "bad_request", "no rounds"),
        (with(arena(), "duration_ms", 9_999), "bad_request", "duration_ms"),
        (with(arena(), "kind", "swiss"), "bad_request", "needs rounds"),
        (with(arena(), "starts_in_ms", -1), "bad_request", "starts_in_ms"),
        (with(arena(), "name", "x".repeat(81)), "invalid_name", "80"),
        (with(arena(), "name", "\u{202E}"), "invalid_name", "text-direction"),
        (with(arena(), "terms", with(terms(), "length", 6)), "invalid_terms", "4"),
        (with(arena(), "terms", rated()), "account_required", "account"),
        (swiss(31, 1), "bad_request", "rounds"),
        (swiss(3, 3), "bad_request", "legs"),
    ] {
        let problem = picas.call(&host.token, "POST tournaments", plan).await.json(400);
        assert!(
            problem["code"] == code && problem["detail"].as_str().unwrap().contains(cause),
            "{problem}"
        );
    }
}

#[tokio::test]
async fn any_lobby_lists_the_public_ones_and_finds_a_private_one_by_its_code() {
    let picas = Deployment::start(Shape::Cluster { lobbies: 3, presences: 1, matches: 1 }).await;
    let private = Hosted::create(&picas, with(arena(), "private", true)).await;
    let mut public = BTreeSet::new();
    for _ in 0..8 {
        public.insert(Hosted::create(&picas, arena()).await.id);
    }
    let listed = async || {
        let list = picas.get("tournaments").await.json(200)["tournaments"].take();
        list.as_array()
            .unwrap()
            .iter()
            .map(|one| one["id"].as_str().unwrap().to_owned())
            .collect::<BTreeSet<_>>()
    };
    eventually("the list", async || (listed().await == public).then_some(())).await;
    for id in &public {
        assert_eq!(picas.get(&format!("tournaments/{id}")).await.json(200)["id"], *id);
    }
    let code = private.created["code"].as_str().unwrap().to_lowercase();
    let typed = format!("tournament-codes/%20{}-{}", &code[..3], &code[3..]);
    assert_eq!(picas.get(&typed).await.json(200)["id"], private.id);
    assert_eq!(picas.get("tournament-codes/AAAAAA").await.problem(404), "no_such_tournament");
    let qr = |origin: &str| format!("tournaments/{}/qr.svg?origin={origin}", private.id);
    assert_eq!(picas.get(&qr("https://example.com")).await.header("content-type"), "image/svg+xml");
    assert_eq!(picas.get(&qr("javascript:1")).await.problem(400), "bad_request");
}

#[tokio::test]
async fn a_class_behind_one_address_meets_no_limit_and_one_host_does() {
    let picas = DeploymentBuilder::limited(Shape::Embedded).start().await;
    let swiss = Hosted::create(&picas, swiss(3, 1)).await;
    let mut pupils = Vec::new();
    for number in 0..60 {
        picas
            .get(&format!("tournament-codes/{}", swiss.created["code"].as_str().unwrap()))
            .await
            .json(200);
        let [pupil] = swiss.fill(&picas, [&format!("Pupil {number}")]).await;
        Hosted::by(&picas, pupil.guest(), arena()).await;
        pupils.push(pupil);
    }
    let first = swiss.until(&picas, "/standings", |page| page["next"] == 2).await;
    let second = swiss.until(&picas, "/standings?page=2", |page| points(page).len() == 10).await;
    assert_eq!((points(&first).len(), points(&second)[0].0), (50, "Pupil 50"));
    assert!(second["next"].is_null() && second["standings"][0]["rank"] == 51);

    let create = async || picas.call(&swiss.host.token, "POST tournaments", arena()).await;
    for _ in 1..20 {
        create().await.json(201);
    }
    assert_eq!(create().await.problem(409), "too_many_tournaments");
    swiss.manage(&picas, "cancel", json!({})).await.json(200);
    eventually("room for another", async || (create().await.status == 201).then_some(())).await;
}

#[tokio::test]
async fn a_recurring_tournament_is_made_once_each_time_by_three_lobbies() {
    let shape = Shape::Cluster { lobbies: 3, presences: 1, matches: 1 };
    let picas = DeploymentBuilder::new(shape).with("operator-key", OPERATOR_KEY).start().await;
    let operator = async |line: &str, body: Value| picas.call(OPERATOR_KEY, line, body).await;
    let recurrence = json!({"plan": arena(), "every_ms": 10_000});
    let guest = picas.guest("Ana").await;
    assert_eq!(
        picas.call(&guest.token, "PUT operator/schedules/often", recurrence.clone()).await.status,
        401
    );
    assert_eq!(
        operator("PUT operator/schedules/often", with(recurrence.clone(), "every_ms", 9))
            .await
            .status,
        400
    );

    let mut list = Vec::new();
    while list.len() < 3 {
        // Putting the same schedule again must not make an occurrence again.
        operator("PUT operator/schedules/often", recurrence.clone()).await.json(200);
        tokio::time::sleep(Duration::from_millis(700)).await;
        list = picas.get("tournaments").await.json(200)["tournaments"].as_array().unwrap().clone();
    }
    assert_eq!(
        operator("GET operator/schedules", Value::Null).await.json(200)["schedules"][0]["id"],
        "often"
    );
    assert_eq!(operator("DELETE operator/schedules/often", Value::Null).await.status, 204);
    assert_eq!(
        operator("GET operator/schedules", Value::Null).await.json(200),
        json!({"schedules": []})
    );
    let turns: BTreeSet<_> =
        list.iter().map(|one| one["starts_at_ms"].as_u64().unwrap() / 10_000).collect();
    assert_eq!(turns.len(), list.len(), "{list:?}");
    assert!(
        list.iter().all(|one| one["official"] == true)
            && list.iter().any(|one| one["phase"] == "running")
    );
    let cancel = format!("POST tournaments/{}/cancel", list[0]["id"].as_str().unwrap());
    assert_eq!(picas.call(&guest.token, &cancel, json!({})).await.problem(403), "not_host");
    assert_eq!(operator(&cancel, json!({})).await.json(200)["phase"], "cancelled");
}

#[tokio::test]
async fn deleting_a_schedule_cancels_the_occurrence_that_it_has_announced() {
    let picas = DeploymentBuilder::recorded(Shape::Embedded).start().await;
    let operator = async |line: &str, body: Value| picas.call(OPERATOR_KEY, line, body).await;
    operator("PUT operator/schedules/daily", json!({"plan": arena(), "every_ms": 86_400_000}))
        .await
        .json(200);
    let latest = async || {
        let schedules = operator("GET operator/schedules", Value::Null).await.json(200);
        schedules["schedules"][0]["latest"].as_str().map(String::from)
    };
    let id = picas_harness::wait::eventually("an occurrence", latest).await;
    assert_eq!(operator("DELETE operator/schedules/daily", Value::Null).await.status, 204);
    assert_eq!(picas.get(&format!("tournaments/{id}")).await.json(200)["phase"], "cancelled");
}
