//! Reports, moderators' logins, bans for a time, and the filter for names.

use picas_harness::deployment::{Deployment, DeploymentBuilder, OPERATOR_KEY, Shape};
use picas_harness::player::{Credentials, beat, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::UNKNOWN_ID;
use crate::accounts::refusal_of;

on_both_shapes!(
    reports_are_grouped_limited_and_closed,
    a_moderator_acts_under_their_own_name,
    a_ban_for_a_time_ends_by_itself,
    the_filter_refuses_only_offensive_names,
);

pub async fn moderator(picas: &Deployment) -> Credentials {
    let account = picas.account("Mod").await;
    picas
        .call(
            OPERATOR_KEY,
            &format!("PATCH operator/players/{}", account.id()),
            json!({"moderator": true}),
        )
        .await
        .json(200);
    account
}

pub async fn read(picas: &Deployment, route: &str) -> Value {
    picas.call(OPERATOR_KEY, &format!("GET operator/{route}"), Value::Null).await.json(200)
}

/// One field of each item of a list.
pub fn column(list: &Value, pointer: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item.pointer(pointer).cloned().unwrap_or_default())
        .collect()
}

async fn reports_are_grouped_limited_and_closed(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (mut a, mut b) = (picas.player("Ana", 0).await, picas.player("Ángel Muñoz", 1).await);
    let (id, ana, bo, cy) =
        (beat(&mut a, &mut b, terms()).await, a.guest(), b.guest(), picas.account("Cy").await);
    let report = async |by: &Credentials, body| picas.call(&by.token, "POST reports", body).await;
    for (body, status) in [
        (json!({"player": ana.id(), "reason": "name"}), 400),
        (json!({"player": bo.id(), "reason": "rude"}), 400),
        (json!({"player": bo.id(), "reason": "name", "text": "x"}), 400),
        (json!({"player": cy.id(), "reason": "solver", "match": id}), 400),
        (json!({"player": UNKNOWN_ID, "reason": "name"}), 404),
        (json!({"player": bo.id(), "reason": "solver", "match": UNKNOWN_ID}), 404),
        (json!({"player": cy.id(), "reason": "name"}), 201),
        (json!({"player": bo.id(), "reason": "solver", "match": id}), 201),
        (json!({"player": bo.id(), "reason": "stalling"}), 201),
    ] {
        report(&ana, body).await.json(status);
    }
    for sent in 0..11 {
        report(&cy, json!({"player": bo.id(), "reason": "solver"})).await.json(if sent < 10 {
            201
        } else {
            429
        });
    }
    report(&ana, json!({"player": bo.id(), "reason": "solver"})).await.json(201);
    let cases = read(&picas, "queue").await["cases"].take();
    assert_eq!(column(&cases, "/player"), json!([bo.player, cy.player]));
    assert_eq!(
        (&cases[0]["reporters"], &cases[0]["reasons"]),
        (&json!(2), &json!(["solver", "stalling"]))
    );
    // A report that is sent again is the newest, and keeps its match.
    let mut reports = read(&picas, &format!("players/{}", bo.id())).await["reports"].take();
    reports.as_array_mut().unwrap().retain(|report| report["reporter"] == ana.player);
    assert_eq!(
        [column(&reports, "/reason"), column(&reports, "/match")],
        [json!(["solver", "stalling"]), json!([id, null])]
    );
    for name in ["ÁNGEL MUÑOZ", "ángel muñoz"] {
        assert_eq!(
            column(&read(&picas, &format!("players?name={name}")).await["players"], "/player"),
            json!([bo.player])
        );
    }
    assert_eq!(
        column(&read(&picas, "players?name=cY").await["players"], "/player"),
        json!([cy.player])
    );

    let line = format!("POST operator/players/{}/close-reports", bo.id());
    for _ in 0..2 {
        assert_eq!(
            picas.call(OPERATOR_KEY, &line, json!({"reason": "Fair play"})).await.status,
            204
        );
    }
    assert_eq!(column(&read(&picas, "audit").await["actions"], "/detail"), json!(["3"]));
    let export = picas.call(&ana.token, "GET me/export", Value::Null).await.json(200);
    assert_eq!(export["reports"], json!([{"player": cy.id(), "reason": "name", "match": null}]));
    assert_eq!(picas.call(&ana.token, "POST me/delete", json!({})).await.status, 204);
    assert_eq!(read(&picas, "queue").await, json!({"cases": [], "total": 0}));
}

async fn a_moderator_acts_under_their_own_name(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (judge, ana) = (moderator(&picas).await, picas.account("Ana").await);
    let change = async |token: &str, who: &Credentials, body| {
        picas.call(token, &format!("PATCH operator/players/{}", who.id()), body).await
    };
    assert_eq!(
        picas.call(&ana.token, "GET operator/queue", Value::Null).await.problem(401),
        "unauthorized"
    );
    for line in
        ["GET operator/results".into(), format!("POST operator/players/{}/delete", ana.id())]
    {
        assert_eq!(picas.call(&judge.token, &line, Value::Null).await.problem(401), "unauthorized");
    }
    for (who, body, status) in [
        (&ana, json!({"name": "Eva"}), 400),
        (&ana, json!({"moderator": true, "note": "Friend"}), 403),
        (&judge, json!({"name": "Boss", "note": "Mine"}), 403),
        (&ana, json!({"ban_ms": 0, "reason": "Zero"}), 400),
        (&ana, json!({"ban_ms": 1, "banned": false, "reason": "Both"}), 400),
    ] {
        change(&judge.token, who, body).await.json(status);
    }
    let body = json!({"name": "Eva", "ban_ms": 600_000, "reason": "Be kind", "note": "Third time"});
    let first = change(&judge.token, &ana, body.clone()).await.json(200);
    assert_eq!(
        (&first["ban_reason"], first["banned_until_ms"].is_u64()),
        (&json!("Be kind"), true)
    );
    assert_eq!(change(&judge.token, &ana, body).await.json(200), first);

    let actions = read(&picas, "audit").await["actions"].take();
    assert_eq!(column(&actions, "/action"), json!(["ban", "rename", "appoint"]));
    assert_eq!(column(&actions, "/moderator/name"), json!(["Mod", "Mod", null]));
    assert_eq!(column(&actions, "/detail"), json!(["600000", "Ana → Eva", ""]));
    assert_eq!(column(&actions, "/reason"), json!(["Third time", "Third time", ""]));

    change(OPERATOR_KEY, &judge, json!({"moderator": false})).await.json(200);
    assert_eq!(
        picas.call(&judge.token, "GET operator/audit", Value::Null).await.problem(401),
        "unauthorized"
    );
    picas
        .call(OPERATOR_KEY, &format!("POST operator/players/{}/delete", ana.id()), Value::Null)
        .await;
    let log = read(&picas, "audit").await.to_string();
    assert!(log.contains(r#""delete""#) && !log.contains("Eva"), "{log}");
}

async fn a_ban_for_a_time_ends_by_itself(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (ana, bo) = (picas.account("Ana").await, picas.guest("Bo").await);
    let ban = async |who: &Credentials, body| {
        picas
            .call(OPERATOR_KEY, &format!("PATCH operator/players/{}", who.id()), body)
            .await
            .json(200)
    };
    ban(&bo, json!({"ban_ms": 1_500})).await;
    assert_eq!(ban(&bo, json!({"banned": true})).await["banned_until_ms"], Value::Null);
    ban(&ana, json!({"ban_ms": 3_000, "reason": "Cool down"})).await;
    assert_eq!(refusal_of(&picas, &ana.token).await, "banned");
    eventually("the ban's end", async || {
        (picas.call(&ana.token, "GET me/follows", Value::Null).await.status == 200).then_some(())
    })
    .await;
    picas.connect(&ana, 0).await;
    assert_eq!(refusal_of(&picas, &bo.token).await, "banned");
}

async fn the_filter_refuses_only_offensive_names(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).env("PICAS_NAME_FILTER", "true").start().await;
    let concha = picas.account("Concha Vergara").await;
    for (line, token, body) in [
        ("POST guests", &picas.guest("Kike").await.token, json!({"name": "sh1t"})),
        (
            "POST accounts",
            &picas.guest("Bo").await.token,
            json!({"name": "ElPutoAmo", "password": "long enough"}),
        ),
        (
            "POST tournaments",
            &concha.token,
            json!({"name": "Copa mierda", "kind": "arena", "terms": terms(), "duration_ms": 60_000}),
        ),
    ] {
        assert_eq!(picas.call(token, line, body).await.problem(400), "offensive_name");
    }
}
