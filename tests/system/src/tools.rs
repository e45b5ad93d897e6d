//! `picas doctor`, `status` and `inspect`.

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::player::{Duel, terms};
use picas_harness::process::{ProcessBuilder, Signal};
use picas_harness::servers::{Database, Redis};
use picas_harness::wait::eventually;
use tempfile::TempDir;

use crate::UNKNOWN_ID;

#[track_caller]
fn line<'a>(text: &'a str, part: &str) -> &'a str {
    text.lines()
        .find(|line| line.contains(part))
        .unwrap_or_else(|| panic!("no {part:?} in:\n{text}"))
}

#[tokio::test]
async fn doctor_says_what_to_change() {
    let (redis, database) = (Redis::single(), Database::postgres());
    let doctor = async |more: &[&str]| {
        let launch = ProcessBuilder::new(&[
            "doctor",
            "--redis",
            &redis.url(),
            "--database",
            &database.url(),
        ]);
        let (code, process) = launch.args(more).finish().await;
        (code, process.stdout())
    };
    let (code, report) = doctor(&[]).await;
    assert_eq!(code, Some(0), "{report}");
    for check in ["pub/sub", "eviction", "replicas", "schema"] {
        assert!(line(&report, check).starts_with("  ok"), "{report}");
    }

    redis.on_primaries::<String>(&[
        "CONFIG",
        "SET",
        "appendonly",
        "no",
        "maxmemory-policy",
        "allkeys-lru",
    ]);
    database.execute("ALTER DATABASE postgres SET default_transaction_read_only = on");
    let (code, report) = doctor(&["--redis-replicas", "1"]).await;
    assert_eq!(code, Some(1), "{report}");
    for cure in [
        "set appendonly yes",
        "set maxmemory-policy noeviction",
        "add a replica",
        "name the primary",
    ] {
        assert!(line(&report, cure).starts_with("  FAIL"), "{report}");
    }

    redis.kill();
    database.stop();
    let (code, report) = doctor(&[]).await;
    assert_eq!((code, report.matches("FAIL  connection").count()), (Some(1), 2), "{report}");
}

#[tokio::test]
async fn doctor_asks_that_every_primary_waits_for_all_of_its_replicas() {
    for (redis, primaries) in [(Redis::sentinel(), 1), (Redis::cluster(), 3)] {
        let doctor = async |replicas: u32| {
            let launch = ProcessBuilder::new(&["doctor", "--redis", &redis.url()]);
            let (code, process) =
                launch.args(&["--redis-replicas", &replicas.to_string()]).finish().await;
            (code, process.stdout())
        };
        let advised = redis.advised_replicas();
        for too_few in 0..advised {
            let (code, report) = doctor(too_few).await;
            let cures = report.matches(&format!("--redis-replicas {advised}")).count();
            assert_eq!((code, cures), (Some(1), primaries), "{report}");
        }
        let (code, report) = doctor(advised).await;
        let approvals = report.matches("a failover loses nothing").count();
        assert_eq!((code, approvals), (Some(0), primaries), "{report}");
    }
}

#[tokio::test]
async fn status_shows_nodes_versions_and_shards() {
    let mut picas =
        Deployment::start(Shape::Cluster { lobbies: 1, presences: 1, matches: 2 }).await;
    let _duel = Duel::playing(&picas, terms()).await;
    let report = eventually("the match to be counted", async || {
        let (code, process) = picas.tool(&["status"]).await;
        assert_eq!(code, Some(0), "{}", process.log());
        Some(process.stdout())
            .filter(|text| text.contains("1024 of 1024. Live matches: 1. Players: 2."))
    })
    .await;
    let rows: Vec<Vec<_>> =
        report.lines().skip(1).take(4).map(|row| row.split_whitespace().collect()).collect();
    assert!(rows.iter().all(|row| row[2..4] == [env!("CARGO_PKG_VERSION"), "serving"]), "{report}");
    assert_eq!(rows.iter().filter_map(|row| row[4].parse::<u32>().ok()).sum::<u32>(), 1024);

    picas.node_mut("lobby", 0).signal(Signal::SIGSTOP);
    let (code, process) = picas.tool(&["status"]).await;
    assert_eq!(code, Some(1));
    line(&process.stdout(), "No lobby node is serving");
    let (code, process) = picas.tool(&["status", "--key-prefix", "typo"]).await;
    assert!(code == Some(1) && process.log().contains("check the URL and --key-prefix"));
}

#[tokio::test]
async fn inspect_shows_charges_and_credits_and_no_live_secret() {
    let folder = TempDir::new().unwrap();
    for shape in [Shape::Embedded, Shape::ServeOnRedis] {
        let mut picas = DeploymentBuilder::new(shape)
            .with("data-dir", folder.path().to_str().unwrap())
            .start()
            .await;
        let mut duel = Duel::playing(&picas, terms()).await;
        duel.a.ok(duel.guess(0, Duel::MISS)).await;
        picas.node_mut("match", 0).signal(Signal::SIGSTOP);
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        picas.node_mut("match", 0).signal(Signal::SIGCONT);
        duel.b.expect("clocks").await;
        duel.b.ok(duel.guess(0, Duel::MISS)).await;
        let inspect = async |id: &str| picas.tool(&["inspect", id]).await;

        let live = inspect(&format!("https://play.example/m/{}", duel.id)).await.1.stdout();
        assert!(!live.contains(Duel::SECRET_A) && !live.contains(Duel::SECRET_B), "{live}");
        assert_eq!((live.matches("hidden").count(), live.matches("guess 01234").count()), (2, 2));
        line(&live, "given back: ");
        duel.b.ok(duel.command("resign")).await;
        let ended = inspect(&duel.id).await.1.stdout();
        line(&ended, Duel::SECRET_A);
        line(&ended, &format!("Ended: resigned, seat {} won", duel.seat_a));
        let (code, process) = inspect(UNKNOWN_ID).await;
        assert!(code == Some(1) && process.log().contains("has no match"));
    }
}

#[tokio::test]
async fn inspect_reads_a_match_from_the_database_once_the_store_has_dropped_it() {
    let picas =
        DeploymentBuilder::recorded(Shape::THREE_SERVICES).with("retention", "1ms").start().await;
    let mut duel = Duel::playing(&picas, terms()).await;
    duel.a.ok(duel.guess(0, Duel::SECRET_B)).await;
    let link = format!("https://play.example/games/m/{}?lang=es", duel.id);
    let from_sql = async || {
        Some(picas.tool(&["inspect", &link]).await.1.stdout())
            .filter(|text| text.contains("in PostgreSQL"))
    };
    let report = eventually("the log to expire", from_sql).await;
    for part in [&format!("Ended: cracked, seat {} won", duel.seat_a), "guess 86352", "Ana"] {
        line(&report, part);
    }

    // A match pod has no database setting.
    let in_match_pod =
        |args: &[&str]| ProcessBuilder::new(args).args(&["--redis", &picas.redis().url()]).finish();
    line(&in_match_pod(&["inspect", &duel.id]).await.1.log(), "run this in a lobby pod");
    let (code, doctor) = in_match_pod(&["doctor"]).await;
    assert!(
        code == Some(0)
            && line(&doctor.stdout(), "was given none").contains("run it in a lobby pod")
    );
}
