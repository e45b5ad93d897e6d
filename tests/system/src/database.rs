//! Lobbies and their database, through outages, races and upgrades.

use std::path::Path;
use std::time::Duration;

use picas_harness::deployment::{Deployment, DeploymentBuilder, PASSWORD, Shape};
use picas_harness::player::{Credentials, Socket, beat, guess_once_each, rated};
use picas_harness::process::ProcessBuilder;
use picas_harness::servers::Database;
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::operator::read_feed;

const TWO_LOBBIES: Shape = Shape::Cluster { lobbies: 2, presences: 1, matches: 1 };

pub async fn two_accounts(picas: &Deployment) -> (Credentials, Socket, Socket) {
    let (ana, bo) = (picas.account("Ana").await, picas.account("Bo").await);
    let (a, b) = (picas.connect(&ana, 0).await, picas.connect(&bo, 1).await);
    (ana, a, b)
}

async fn await_metric(picas: &Deployment, lobby: usize, series: &str, holds: impl Fn(f64) -> bool) {
    picas.node("lobby", lobby).await_metric(series, holds).await;
}

/// The winner of these rated matches has each of them once: in the feed, their totals and their rating.
pub async fn assert_recorded_once(picas: &Deployment, winner: &Credentials, played: &[String]) {
    picas.record(played.last().unwrap()).await;
    await_metric(picas, 0, "picas_results_backlog", |count| count == 0.0).await;
    let mut feed = read_feed(picas, &mut "0".into()).await;
    let mut rating = json!(1500.0);
    for id in &feed {
        let mut change = picas.record(id).await["ratings"][0].take();
        assert_eq!(change["before"], rating);
        rating = change["after"].take();
    }
    let profile = picas.profile(winner).await;
    let totals = [&profile["wins"], &profile["ratings"]["positional"]["games"]];
    assert_eq!(
        (totals, &profile["ratings"]["positional"]["rating"]),
        ([&json!(played.len()); 2], &rating)
    );
    let mut played = played.to_vec();
    played.sort();
    feed.sort();
    assert_eq!(feed, played);
}

#[tokio::test]
async fn a_lobby_killed_before_it_acknowledges_records_nothing_twice_in_postgres() {
    kill_a_lobby_before_it_acknowledges(Database::postgres()).await;
}

#[tokio::test]
async fn a_lobby_killed_before_it_acknowledges_records_nothing_twice_in_sqlite() {
    kill_a_lobby_before_it_acknowledges(Database::sqlite()).await;
}

async fn kill_a_lobby_before_it_acknowledges(database: Database) {
    let mut picas = DeploymentBuilder::new(TWO_LOBBIES).with_database(database).start().await;
    let (ana, mut a, mut b) = two_accounts(&picas).await;
    picas.database().execute("ALTER TABLE logs RENAME TO out_of_reach");
    let mut played = Vec::new();
    for _ in 0..10 {
        played.push(beat(&mut a, &mut b, rated()).await);
    }
    await_metric(&picas, 0, "picas_results_backlog", |count| count == 10.0).await;
    // Once the results are too old to be left to one lobby, both lobbies take all of them. Neither
    // can acknowledge any.
    await_metric(&picas, 0, "picas_results_backlog_age_seconds", |age| age > 4.0).await;
    let set_acl = |picas: &Deployment, rule| {
        picas.redis().on_primaries::<String>(&["ACL", "SETUSER", "default", rule])
    };
    set_acl(&picas, "-hdel");
    picas.database().execute("ALTER TABLE out_of_reach RENAME TO logs");
    for lobby in 0..2 {
        await_metric(&picas, lobby, r#"picas_results_recorded_total{kind="repeat""#, |count| {
            count >= 10.0
        })
        .await;
    }
    assert_eq!(picas.node("lobby", 0).metric("picas_results_backlog").await, 10.0);
    picas.node_mut("lobby", 1).kill().await;
    set_acl(&picas, "+hdel");
    picas.node_mut("lobby", 1).restart().await;
    assert_recorded_once(&picas, &ana, &played).await;
}

#[tokio::test]
async fn play_goes_on_while_postgres_is_down_for_a_minute() {
    // The logs would expire long before the database is back, if they did not wait for it.
    let mut picas = DeploymentBuilder::recorded(TWO_LOBBIES).with("retention", "1s").start().await;
    let (ana, mut a, mut b) = two_accounts(&picas).await;
    let mut played = vec![beat(&mut a, &mut b, rated()).await];
    picas.database().stop();
    let stopped = Instant::now();

    let log_in = json!({"name": "Ana", "password": PASSWORD});
    let profile = format!("players/{}", ana.id());
    let answers = tokio::join!(picas.post("tokens", log_in.clone()), picas.get(&profile));
    assert_eq!([answers.0.problem(503), answers.1.problem(503)], ["unavailable"; 2]);
    let guest = picas.player("Cy", 0).await.guest();
    picas.node_mut("lobby", 1).kill().await;
    picas.node_mut("lobby", 1).restart().await;
    await_metric(&picas, 1, "picas_database_down", |down| down == 1.0).await;
    while stopped.elapsed() < Duration::from_secs(60) {
        a = picas.connect(&a.guest(), 0).await;
        for player in [&mut a, &mut b] {
            player.ok(json!({"type": "seek", "terms": rated()})).await;
        }
        let id = a.expect("match").await["view"]["id"].take();
        guess_once_each([&mut a, &mut b], id.as_str().unwrap()).await;
        b.ok(json!({"type": "resign", "match": id})).await;
        played.push(id.as_str().unwrap().to_owned());
        sleep(Duration::from_secs(2)).await;
    }

    picas.database().start();
    assert_recorded_once(&picas, &ana, &played).await;
    assert_eq!(picas.post("tokens", log_in).await.status, 201);
    assert_eq!(
        picas.call(&guest.token, "GET me", json!(null)).await.json(200)["player"],
        guest.player
    );
    await_metric(&picas, 1, "picas_database_down", |down| down == 0.0).await;
}

#[tokio::test]
async fn lobbies_migrate_together_and_refuse_a_later_releases_schema() {
    for database in [Database::sqlite(), Database::postgres()] {
        let launch = ProcessBuilder::new(&["serve", "--database", &database.url()]);
        let six = Shape::Cluster { lobbies: 6, presences: 1, matches: 1 };
        let picas = DeploymentBuilder::new(six).with_database(database).start().await;
        picas.account("Ana").await;
        for lobby in 0..6 {
            assert!(!picas.node("lobby", lobby).log().contains("database"));
        }

        // A later release that only added to the schema can be rolled back.
        picas.database().execute("UPDATE schema_version SET version = 99");
        launch.clone().start().await.await_ready().await;
        picas.database().execute("UPDATE schema_version SET needs = 99");
        let (code, process) = launch.finish().await;
        let log = process.log();
        assert!(
            code == Some(1) && log.lines().count() == 1 && log.contains("newer release of Picas"),
            "{log}"
        );
        let late = picas.post("accounts", json!({"name": "Bo", "password": PASSWORD})).await;
        assert_eq!(late.problem(503), "unavailable");
    }
}

#[tokio::test]
async fn the_published_openapi_document_is_the_one_that_is_served() {
    let served = Deployment::start(Shape::Embedded).await.get("openapi.json").await;
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/openapi.json");
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(&path, &served.text).unwrap();
    }
    let published: serde_json::Value =
        serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(
        published == served.json(200),
        "docs/openapi.json is out of date: run this test with UPDATE_SCHEMA=1"
    );
}
