//! The accounts and tokens that the first release made.

use picas_harness::deployment::{Deployment, DeploymentBuilder, PASSWORD, Shape, TOKEN_SECRET};
use picas_harness::servers::Database;
use serde_json::{Value, json};

use crate::sessions::{assert_revoked, assert_valid, log_in};

on_both_shapes!(accounts_keep_their_names_and_logins, a_players_old_tokens_are_one_login);

/// Two tokens of İpek's, in the first release's format. They expire in the year 2200.
const TOKENS: [&str; 2] = [
    "1.eyJpZCI6Ik9WS0lMZkJER1F3OHRjMXh6V2FUME0iLCJuYW1lIjoixLBwZWsiLCJhY2NvdW50Ijp0cnVlLCJlcG9jaCI6MCwiZXhwIjo3MjU4MTE4NDAxfQ.opaGlXKahzelqbndbte52OQy8qIYI5O4DYRFheL1HJo",
    "1.eyJpZCI6Ik9WS0lMZkJER1F3OHRjMXh6V2FUME0iLCJuYW1lIjoixLBwZWsiLCJhY2NvdW50Ijp0cnVlLCJlcG9jaCI6MCwiZXhwIjo3MjU4MTE4NDAyfQ.2DLDd042DgpVxhLQa2dORP-EEG80R00FOCCBXuoPFCY",
];

fn fill(database: &Database, schema: &str) {
    database.execute(schema);
    database.execute(include_str!("first_release.sql"));
}

/// Makes an empty PostgreSQL like one that the first release has used.
pub fn fill_postgres(database: &Database) {
    fill(database, include_str!("../../../crates/records/migrations/postgres/0001_records.sql"));
}

/// Starts on a database as the first release left it.
async fn upgraded(shape: Shape) -> Deployment {
    let database = if shape == Shape::Embedded { Database::sqlite() } else { Database::postgres() };
    match shape {
        Shape::Embedded => fill(
            &database,
            include_str!("../../../crates/records/migrations/sqlite/0001_records.sql"),
        ),
        _ => fill_postgres(&database),
    }
    let plan = DeploymentBuilder::new(shape).with("token-secret", TOKEN_SECRET);
    plan.with_database(database).start().await
}

async fn accounts_keep_their_names_and_logins(shape: Shape) {
    let picas = upgraded(shape).await;
    for (typed, name) in [
        ("İpek", "İpek"),
        ("İPEK", "İpek"),
        ("ipek", "ipek"),
        ("IPEK", "ipek"),
        ("İnci", "İnci"),
        ("inci", "İnci"),
        ("\u{17B4}", "\u{17B4}"),
    ] {
        let account = log_in(&picas, typed).await;
        assert_eq!(picas.connect(&account, 0).await.welcome["player"]["name"], name, "{typed}");
    }
    let namesake = picas.post("accounts", json!({"name": "inci", "password": PASSWORD})).await;
    assert_eq!(namesake.problem(409), "name_taken");

    let me = picas.call(TOKENS[0], "GET me", Value::Null).await.json(200);
    assert_eq!(me["has_recovery_code"], false);
    let recovery = json!({"name": "İpek", "recovery_code": "", "new_password": PASSWORD});
    assert_eq!(picas.post("recoveries", recovery).await.problem(401), "unauthorized");
    picas.call(TOKENS[0], "POST me/recovery-code", json!({"password": PASSWORD})).await.json(201);
}

async fn a_players_old_tokens_are_one_login(shape: Shape) {
    let picas = upgraded(shape).await;
    let new = log_in(&picas, "İpek").await;
    assert_valid(&picas, TOKENS[1]).await;
    assert_eq!(picas.call(TOKENS[0], "POST me/logout", json!({})).await.status, 204);
    for token in TOKENS {
        assert_revoked(&picas, token).await;
    }
    assert_valid(&picas, &new.token).await;
}
