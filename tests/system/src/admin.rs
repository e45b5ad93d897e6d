//! What an operator sees: the admin port, the logs, and SIGTERM.

use picas_harness::deployment::{Deployment, Shape};
use picas_harness::http::get;
use picas_harness::player::{Duel, terms};
use picas_harness::process::{ProcessBuilder, Signal};
use picas_harness::wait::eventually;
use serde_json::Value;

on_both_shapes!(
    every_process_has_an_admin_port_apart_from_its_public_one,
    metrics_follow_a_match,
    logs_are_json_lines_on_standard_error,
    sigterm_closes_sockets_with_1012_and_exits_0,
);

async fn every_process_has_an_admin_port_apart_from_its_public_one(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let _duel = Duel::playing(&picas, terms()).await;
    for process in picas.processes() {
        for (path, status) in [("/livez", 200), ("/readyz", 200), ("/api/v1/offers", 404)] {
            assert_eq!(get(&process.admin_url(path)).await.status, status, "{path}");
        }
        let metrics = process.metrics().await;
        assert!(metrics.contains("# TYPE picas_"), "{metrics}");
        for sample in metrics.lines().filter(|line| !line.starts_with('#')) {
            assert!(sample.rsplit_once(' ').unwrap().1.parse::<f64>().is_ok(), "{sample}");
        }
    }
    for service in ["lobby", "presence"] {
        assert_eq!(get(&picas.node(service, 0).url("/metrics")).await.status, 404);
    }
}

async fn metrics_follow_a_match(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let reaches = async |series: &str, expected: f64| {
        eventually(&format!("{series} to be {expected}"), async || {
            let mut sum = 0.0;
            for process in picas.processes() {
                sum += process.metric(series).await;
            }
            (sum == expected).then_some(())
        })
        .await;
    };
    let mut duel = Duel::playing(&picas, terms()).await;
    reaches("picas_guests_total", 2.0).await;
    reaches("picas_sockets", 2.0).await;
    reaches("picas_matches_live", 1.0).await;
    duel.a.ok(duel.guess(0, Duel::SECRET_B)).await;
    reaches("picas_guesses_total", 1.0).await;
    reaches(r#"picas_matches_ended_total{reason="cracked""#, 1.0).await;
    drop(duel);
    for gauge in ["picas_matches_live", "picas_sockets", "picas_players", "picas_matches_followed"]
    {
        reaches(gauge, 0.0).await;
    }
}

async fn logs_are_json_lines_on_standard_error(shape: Shape) {
    let picas = Deployment::start(shape).await;
    Duel::ended(&picas).await;
    for process in picas.processes() {
        let log = process.log();
        assert_ne!(log, "");
        for line in log.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
            let entry: Value = serde_json::from_str(line).expect(line);
            assert!(entry["timestamp"].is_string() && entry["level"].is_string(), "{line}");
            assert_ne!(entry["level"], "ERROR", "{line}");
        }
        let is_address =
            |line: &str| line.starts_with("Picas is at ") || line.starts_with("Admin is at ");
        assert!(process.stdout().lines().all(is_address), "{}", process.stdout());
    }
}

async fn sigterm_closes_sockets_with_1012_and_exits_0(shape: Shape) {
    let mut picas = Deployment::start(shape).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    let mut idle = picas.player("Cy", duel.node_a).await;
    let presence = picas.node_mut("presence", duel.node_a);
    presence.signal(Signal::SIGTERM);
    assert_eq!(duel.a.close_code().await, Some(1012));
    assert_eq!(idle.close_code().await, Some(1012));
    assert_eq!(presence.exit().await.code(), Some(0));

    if shape != Shape::Embedded {
        duel.a = picas.connect(&duel.a.guest(), duel.node_b).await;
        duel.a.ok(duel.guess(0, Duel::MISS)).await;
        duel.b.expect("guessed").await;
        for service in ["lobby", "match"] {
            picas.node_mut(service, 0).signal(Signal::SIGTERM);
            assert_eq!(picas.node_mut(service, 0).exit().await.code(), Some(0), "{service}");
        }
        duel.b.settle().await;
    }
}

#[tokio::test]
async fn logs_can_be_text() {
    let mut serve = ProcessBuilder::new(&["serve", "--log-format", "text"]).start().await;
    serve.await_ready().await;
    serve.signal(Signal::SIGINT);
    assert_eq!(serve.exit().await.code(), Some(0));
    let log = serve.log();
    assert!(log.contains("INFO") && !log.starts_with('{') && !log.contains('\u{1B}'), "{log}");
}
