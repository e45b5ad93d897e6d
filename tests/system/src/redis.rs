//! A Redis that is full or slow, that changes its password, or that is a managed service.

use std::time::Duration;

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape, TOKEN_SECRET};
use picas_harness::player::{Duel, beat, command, rated, terms};
use picas_harness::process::ProcessBuilder;
use picas_harness::servers::{Options, Redis, Topology, Value};
use picas_harness::wait::eventually;
use serde_json::json;

use crate::database::{assert_recorded_once, two_accounts};
use crate::settings::{file_with, path_of};

fn configure(picas: &Deployment, name: &str, value: &str) {
    picas.redis().on_primaries::<()>(&["CONFIG", "SET", name, value]);
}

#[tokio::test]
async fn a_full_redis_lets_live_matches_end_and_the_backlog_drain_before_any_match_starts() {
    let picas = DeploymentBuilder::recorded(Shape::THREE_SERVICES).start().await;
    let (lobby, (ana, mut a, mut b)) = (picas.node("lobby", 0), two_accounts(&picas).await);
    let mut played = vec![beat(&mut a, &mut b, rated()).await];
    assert_recorded_once(&picas, &ana, &played).await;
    picas.database().stop();
    for _ in 0..5 {
        played.push(beat(&mut a, &mut b, rated()).await);
    }
    let mut duel = Duel::between(a, b, rated()).await;
    duel.choose(Duel::SECRET_A, Duel::SECRET_B).await;
    let (mut cy, mut di) = (picas.player("Cy", 0).await, picas.player("Di", 1).await);
    let offer = cy.make_offer(command::offer(&terms())).await;

    configure(&picas, "maxmemory", "1");
    lobby.await_metric("picas_store_full", |full| full == 1.0).await;
    di.refused(command::accept(&offer), "server_full").await;
    di.refused(json!({"type": "seek", "terms": terms()}), "server_full").await;
    duel.a = picas.connect(&duel.a.guest(), duel.node_b).await;
    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    duel.b.ok(duel.guess(0, Duel::MISS)).await;
    let resign = duel.command("resign");
    if duel.seat_a == 0 { &mut duel.b } else { &mut duel.a }.ok(resign).await;
    played.push(duel.id);

    // Every recorded log is dropped, also the one from before, although the retention is an hour.
    picas.database().start();
    assert_recorded_once(&picas, &ana, &played).await;
    let logs = || picas.redis().on_primaries::<Vec<String>>(&["KEYS", "*:log:*"]).concat();
    eventually("the logs to expire", async || logs().is_empty().then_some(())).await;
    for node in picas.processes() {
        node.await_ready().await;
    }

    configure(&picas, "maxmemory", "0");
    lobby.await_metric("picas_store_full", |full| full == 0.0).await;
    di.ok(command::accept(&offer)).await;
}

#[tokio::test]
async fn a_redis_that_grows_slower_than_the_time_out_is_waited_for() {
    let picas = DeploymentBuilder::new(Shape::THREE_SERVICES).proxied(&["lobby"]).start().await;
    let (lobby, batches) = (picas.node("lobby", 0), "picas_store_batch_size_count");
    for delay in [500, 1_300] {
        picas.proxy("lobby").delay(Duration::from_millis(delay), Duration::ZERO);
        let before = lobby.metric(batches).await;
        lobby.await_metric(batches, |sent| sent >= before + 3.0).await;
    }
    assert!(!lobby.log().contains("lost the connection to Redis"), "{}", lobby.log());
}

#[tokio::test]
async fn a_new_password_is_read_from_its_file() {
    let redis = Redis::with(Options { acl: true, ..Options::default() });
    let (file, host) =
        (file_with(&redis.url()), redis.url().rsplit_once('@').unwrap().1.to_owned());
    let plan = DeploymentBuilder::new(Shape::Embedded).with("token-secret", TOKEN_SECRET);
    let picas = plan.with("redis-file", path_of(&file)).start().await;
    let mut duel = Duel::playing(&picas, terms()).await;

    // The file changes last, as when a mounted Secret lags behind.
    redis.on_primaries::<()>(&["ACL", "SETUSER", "picas", "resetpass", ">hunter2"]);
    assert!(redis.on_primaries::<u32>(&["CLIENT", "KILL", "USER", "picas"])[0] > 0);
    let serve = picas.node("lobby", 0);
    serve
        .await_metric(r#"picas_store_errors_total{kind="misconfigured""#, |count| count > 0.0)
        .await;
    serve.await_log("refused the user name or password").await;
    std::fs::write(&file, format!("redis://picas:hunter2@{host}\n")).unwrap();
    serve.await_log("Redis is back").await;
    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    duel.both("guessed").await;
    assert!(!serve.log().contains("hunter2"));
}

/// The certificates name only the host, CONFIG is denied, there is no AOF, and the test checks that
/// no script was called without a key.
#[tokio::test]
async fn it_runs_on_a_cluster_that_is_like_a_managed_one() {
    let redis = Redis::with(Options {
        topology: Topology::Cluster,
        tls: true,
        acl: true,
        by_name: true,
        ..Options::default()
    });
    redis.on_primaries::<()>(&["ACL", "SETUSER", "picas", "+info"]);
    let settings = "CONFIG SET appendonly no slowlog-log-slower-than 0 slowlog-max-len 1000000";
    redis.on_primaries::<()>(&settings.split(' ').collect::<Vec<_>>());
    let plan = DeploymentBuilder::recorded(Shape::THREE_SERVICES).with("redis-replicas", "1");
    let picas = plan.on(redis).start().await;
    picas.record(&Duel::ended(&picas).await.id).await;

    let (code, doctor) = picas.tool(&["doctor"]).await;
    let report = doctor.stdout();
    assert_eq!((code, report.matches("as on a managed Redis").count()), (Some(0), 3), "{report}");
    type SlowLog = Vec<(Value, Value, Value, Vec<String>, Value, Value)>;
    for log in picas.redis().on_primaries::<SlowLog>(&["SLOWLOG", "GET", "-1"]) {
        let scripts: Vec<_> =
            log.into_iter().map(|entry| entry.3).filter(|call| call[0] == "EVALSHA").collect();
        assert!(!scripts.is_empty() && scripts.iter().all(|call| call[2] != "0"));
    }
}

#[tokio::test]
async fn it_shows_a_client_certificate() {
    let redis = Redis::with(Options { tls: true, ..Options::default() });
    redis.on_primaries::<()>(&["CONFIG", "SET", "tls-auth-clients", "yes"]);
    let file = |name| redis.ca_file().unwrap().with_file_name(name).display().to_string();
    let serve =
        ProcessBuilder::new(&["serve", "--redis", &redis.url(), "--redis-ca", &file("ca.pem")]);
    crate::startup::check_fails(serve.clone(), 1, "--redis-cert").await;
    let serve =
        serve.args(&["--redis-cert", &file("server.pem"), "--redis-key", &file("server.key")]);
    serve.start().await.await_ready().await;
}
