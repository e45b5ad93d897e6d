//! PostgreSQL as operators really run it: behind a pooler, with rotating passwords, in another
//! encoding, or with a migration that takes long.

use futures_util::future::join_all;
use picas_harness::deployment::{DeploymentBuilder, PASSWORD, Shape};
use picas_harness::http::get;
use picas_harness::player::{beat, rated, terms};
use picas_harness::process::ProcessBuilder;
use picas_harness::servers::{Database, PgBouncer};
use serde_json::json;

use crate::database::{assert_recorded_once, two_accounts};
use crate::first_release::fill_postgres;
use crate::settings::{file_with, path_of};
use crate::startup::check_fails;

#[tokio::test]
async fn lobbies_work_through_pgbouncer_in_transaction_mode() {
    let database = Database::postgres();
    let pooler = PgBouncer::start(&database);
    let plan = DeploymentBuilder::new(Shape::Cluster { lobbies: 3, presences: 1, matches: 1 });
    let picas = plan.with_database(database).with("database", &pooler.url()).start().await;
    let (ana, mut a, mut b) = two_accounts(&picas).await;
    let guests = join_all(["Cy", "Di", "Eva", "Flor"].map(|name| picas.account(name))).await;

    // Each reader checks that it gets its own player, from every lobby, while results are written.
    let readers = join_all(guests.iter().enumerate().map(async |(number, guest)| {
        for round in 0..30 {
            let url =
                picas.node("lobby", number + round).url(&format!("/api/v1/players/{}", guest.id()));
            assert_eq!(get(&url).await.json(200)["player"], guest.player);
            assert_eq!(get(&format!("{url}/matches")).await.json(200)["matches"], json!([]));
        }
    }));
    let play = async {
        let mut played = Vec::new();
        for _ in 0..10 {
            played.push(beat(&mut a, &mut b, rated()).await);
        }
        played
    };
    assert_recorded_once(&picas, &ana, &tokio::join!(readers, play).1).await;
    for tool in ["doctor", "migrate"] {
        let launch = ProcessBuilder::new(&[tool]).env("PICAS_REDIS", &picas.redis().url());
        let (code, process) = launch.env("PICAS_DATABASE", &pooler.url()).finish().await;
        assert_eq!(code, Some(0), "{}{}", process.log(), process.stdout());
    }
    assert!(picas.nodes("lobby").all(|lobby| !lobby.log().contains("database")));
}

#[tokio::test]
async fn a_new_password_is_read_from_its_file() {
    let database = Database::postgres();
    database.execute("CREATE ROLE lobby LOGIN SUPERUSER PASSWORD 'first'");
    let url = |password| database.url().replace("picas@", &format!("lobby:{password}@"));
    let file = file_with(&url("first"));
    let picas =
        DeploymentBuilder::new(Shape::Embedded).with("database-file", path_of(&file)).start().await;
    let (serve, ana) = (picas.node("lobby", 0), picas.account("Ana").await);

    database.execute("ALTER ROLE lobby PASSWORD 'hunter2'");
    database
        .execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'lobby'");
    serve.await_metric("picas_database_down", |down| down == 1.0).await;
    std::fs::write(&file, url("a/b#c")).unwrap();
    serve.await_log("percent-encode the password").await;
    std::fs::write(&file, url("hunter2") + "\n").unwrap();
    serve.await_metric("picas_database_down", |down| down == 0.0).await;
    assert_eq!(picas.profile(&ana).await["player"], ana.player);
    assert!(!serve.log().contains("hunter2"));
}

#[tokio::test]
async fn a_database_that_is_not_in_utf8_is_refused_if_new_and_otherwise_records_every_result() {
    let database = Database::postgres_in("LATIN1");
    for command in ["serve", "migrate"] {
        check_fails(ProcessBuilder::new(&[command, "--database", &database.url()]), 1, "LATIN1")
            .await;
    }
    database.execute(include_str!("../../../crates/records/migrations/postgres/0001_records.sql"));
    database
        .execute("CREATE TABLE schema_version AS SELECT 1::bigint AS version, 1::bigint AS needs");
    let picas = DeploymentBuilder::new(Shape::Embedded).with_database(database).start().await;
    picas.node("lobby", 0).await_log("its encoding is LATIN1").await;

    let (mut a, mut b) = tokio::join!(picas.player("José", 0), picas.player("花子", 0));
    let record = picas.record(&beat(&mut a, &mut b, terms()).await).await;
    assert_eq!([0, 1].map(|seat| &record["players"][seat]["name"]), ["José", "Guest"]);
    let account = picas.post("accounts", json!({"name": "花子", "password": PASSWORD})).await;
    assert_eq!(account.problem(400), "invalid_name");
}

#[tokio::test]
async fn a_result_that_cannot_be_recorded_holds_up_no_other() {
    let picas = DeploymentBuilder::recorded(Shape::THREE_SERVICES).start().await;
    let (lobby, (_, mut a, mut b)) = (picas.node("lobby", 0), two_accounts(&picas).await);
    picas.database().execute("ALTER TABLE logs RENAME TO out_of_reach");
    let mut played = Vec::new();
    for _ in 0..7 {
        played.push(beat(&mut a, &mut b, rated()).await);
    }
    lobby.await_metric("picas_results_backlog", |count| count == 7.0).await;

    // The database refuses the first result, and the fourth's log can't be read.
    let (unreadable, refused) = (played.remove(3), played.remove(0));
    let log = picas
        .redis()
        .on_primaries::<Vec<String>>(&["KEYS", &format!("*:log:{unreadable}")])
        .concat();
    picas.redis().on_primaries::<()>(&["LSET", &log[0], "-1", "damaged"]);
    picas.database().execute(&format!(
        "ALTER TABLE matches ADD CONSTRAINT picky CHECK (id <> '{refused}'); ALTER TABLE out_of_reach RENAME TO logs"
    ));
    played.push(beat(&mut a, &mut b, rated()).await);
    join_all(played.iter().map(|id| picas.record(id))).await;
    lobby.await_metric("picas_results_refused", |count| count == 2.0).await;
    assert!(lobby.await_log("picky").await.contains(&refused));

    picas.database().execute("ALTER TABLE matches DROP CONSTRAINT picky");
    picas.record(&refused).await;
    lobby.await_metric("picas_results_refused", |count| count == 1.0).await;
}

#[tokio::test]
async fn a_lobby_is_alive_and_unready_during_a_migration() {
    let database = Database::postgres();
    fill_postgres(&database);
    database.execute("BEGIN; LOCK TABLE players; PREPARE TRANSACTION 'slow'");
    let launch = |command| ProcessBuilder::new(&[command, "--database", &database.url()]);
    let serve = launch("serve").start().await;
    serve.await_log("migrating").await;
    let mut migrate = launch("migrate").spawn();
    for (url, status) in [
        (serve.admin_url("/livez"), 200),
        (serve.admin_url("/readyz"), 503),
        (serve.url("/healthz"), 503),
    ] {
        assert_eq!(get(&url).await.status, status, "{url}");
    }

    database.execute("COMMIT PREPARED 'slow'");
    serve.await_ready().await;
    assert!(migrate.exit().await.success(), "{}", migrate.log());
}

#[tokio::test]
async fn migrate_brings_the_schema_up_to_date_or_says_why_not() {
    let database = Database::postgres();
    fill_postgres(&database);
    let migrate = ProcessBuilder::new(&["migrate", "--database", &database.url()]);
    for _ in 0..2 {
        assert_eq!(migrate.clone().finish().await.0, Some(0));
        database.execute("SELECT recovery_code FROM players");
    }
    database.stop();
    check_fails(migrate, 1, "does not answer").await;
    check_fails(ProcessBuilder::new(&["migrate"]), 1, "--database").await;
}
