//! The daily code.

use std::time::SystemTime;

use picas_harness::deployment::{Deployment, DeploymentBuilder, PASSWORD, Shape, TOKEN_SECRET};
use picas_harness::player::Credentials;
use picas_protocol::{Date, Row};
use picas_rules::{Answer, Code, Millis, Terms};
use serde_json::{Value, json};

on_both_shapes!(everyone_cracks_the_same_code, a_streak_counts_only_codes_solved_on_their_day);

/// The earliest date on Earth that is not about to end, and the latest that has begun.
fn dates() -> (Date, Date) {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap();
    let soon = Date::current(now + std::time::Duration::from_secs(120));
    (*soon.start(), *Date::current(now).end())
}

async fn show(picas: &Deployment, who: &Credentials, date: Date) -> Value {
    picas.call(&who.token, &format!("GET daily/{date}"), Value::Null).await.json(200)
}

/// Guesses the first code that fits all the answers, until it is right. Returns the last answer.
async fn solve(picas: &Deployment, who: &Credentials, date: Date, query: &str) -> Value {
    let mut daily = show(picas, who, date).await;
    let given: picas_protocol::CodeTerms = serde_json::from_value(daily["terms"].clone()).unwrap();
    let terms =
        Terms::new(given.length, given.repeats, given.format.try_into().unwrap(), Millis(60_000))
            .unwrap();
    let mut codes = Code::all(&terms);
    while daily["solved"] == false {
        assert_eq!((&daily["secret"], &daily["solvers"]), (&Value::Null, &Value::Null));
        let rows: Vec<Row> = serde_json::from_value(daily["rows"].take()).unwrap();
        let fits = |secret: &Code| {
            rows.iter().all(|row| {
                let code = row.digits.parse().unwrap();
                let answer = Answer::new(*secret, code, terms.format());
                Row::from(&picas_rules::Row { index: row.index, code, answer }) == *row
            })
        };
        let guess = json!({"index": rows.len(), "digits": codes.find(fits).unwrap().to_string()});
        daily = picas
            .call(&who.token, &format!("POST daily/{date}/guesses{query}"), guess)
            .await
            .json(200);
    }
    daily
}

async fn everyone_cracks_the_same_code(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (ana, bo, friday) =
        (picas.guest("Ana").await, picas.guest("Bo").await, "2024-12-27".parse().unwrap());
    let guess = async |body| picas.call(&ana.token, "POST daily/2024-12-27/guesses", body).await;
    let first = guess(json!({"index": 0, "digits": "0123"})).await.json(200);
    assert_eq!(first["terms"], json!({"length": 4, "repeats": false, "format": "totals"}));
    assert_eq!(first["rows"][0].get("marks"), None);
    assert_eq!(guess(json!({"index": 0, "digits": " 01２3"})).await.json(200), first);
    for (body, status, code) in [
        (json!({"index": 0, "digits": "4567"}), 409, "wrong_index"),
        (json!({"index": 2, "digits": "4567"}), 409, "wrong_index"),
        (json!({"index": 1, "digits": "4467"}), 400, "invalid_code"),
        (json!({"index": 1, "digits": "4567", "hint": true}), 400, "bad_request"),
    ] {
        assert_eq!(guess(body).await.problem(status), code);
    }
    let read =
        async |route: &str| picas.call(&bo.token, &format!("GET daily/{route}"), Value::Null).await;
    assert_eq!(read(&Date(dates().1.0 + 2).to_string()).await.problem(404), "not_found");
    assert_eq!(read("2024-02-30").await.problem(400), "bad_request");
    assert_eq!(read("2024-12-27/review").await.problem(409), "match_live");
    assert_eq!(picas.get("daily/2024-12-27").await.problem(401), "unauthorized");

    let (hers, his) = (solve(&picas, &ana, friday, "").await, solve(&picas, &bo, friday, "").await);
    assert_eq!((&hers["secret"], &his["streak"]), (&his["secret"], &json!(0)));
    let made = his["rows"].as_array().unwrap().len();
    assert_eq!(his["solvers"][(made - 1).min(11)], 2);
    assert_eq!(read("2024-12-27/review").await.json(200)["rows"][made - 1]["possible_after"], 1);
    assert_eq!(guess(json!({"index": made, "digits": "4567"})).await.problem(409), "wrong_index");
}

async fn a_streak_counts_only_codes_solved_on_their_day(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let (guest, account, (today, _)) =
        (picas.guest("Ana").await, picas.account("Ana").await, dates());
    let stored = |who: &Credentials, days_ago: u32, streak| {
        let (id, day) = (who.id(), today.0 - days_ago);
        picas
            .database()
            .execute(&format!("INSERT INTO daily_plays VALUES ('{id}', {day}, '', 1, {streak})"));
    };
    stored(&account, 2, 1);
    assert_eq!(show(&picas, &account, today).await["streak"], 0);
    stored(&guest, 1, 1);
    assert_eq!(solve(&picas, &guest, Date(today.0 - 3), "").await["solved"], true);
    assert_eq!(solve(&picas, &guest, today, &format!("?today={today}")).await["streak"], 2);

    let login = json!({"name": "Ana", "password": PASSWORD, "guest_token": guest.token});
    picas.post("tokens", login).await.json(201);
    let merged = show(&picas, &account, today).await;
    assert_eq!((&merged["streak"], &merged["solved"]), (&json!(3), &json!(true)));
    let export = picas.call(&account.token, "GET me/export", Value::Null).await.json(200);
    let streaks: Vec<_> =
        export["daily"].as_array().unwrap().iter().map(|day| &day["streak"]).collect();
    assert_eq!(streaks, [3, 2, 1, 0]);
}

#[tokio::test]
async fn the_code_outlives_the_token_key_and_differs_between_servers() {
    let plan = || DeploymentBuilder::recorded(Shape::Embedded).with("token-secret", TOKEN_SECRET);
    let (mut picas, other, sunday) =
        (plan().start().await, plan().start().await, "2024-12-29".parse().unwrap());
    let secrets = async |picas: &Deployment| {
        let player = picas.guest("Ana").await;
        [
            solve(picas, &player, sunday, "").await["secret"].take(),
            solve(picas, &player, Date(2), "").await["secret"].take(),
        ]
    };
    let before = secrets(&picas).await;
    assert_ne!(secrets(&other).await, before);
    let server = picas.node_mut("lobby", 0);
    server.kill().await;
    server.restart_with("PICAS_TOKEN_SECRET", &"n".repeat(32)).await;
    assert_eq!(secrets(&picas).await, before);
}
