//! What a run reports when the server stalls, drains or dies, or when the run itself is stopped.

use std::time::Duration;

use picas_harness::deployment::{Deployment, Shape};
use picas_harness::process::Signal;
use serde_json::json;

use super::{number, pause, report, under_way};

#[tokio::test]
async fn a_stall_counts_for_every_move_that_was_due_in_it() {
    // The stall falls inside one match in the first case, and across several in the second.
    for guesses in [400, 6] {
        let mut picas = Deployment::start(Shape::Embedded).await;
        let args =
            format!("--guesses {guesses} --duration 6s --threshold move.p99=1s,given_back=500ms");
        let mut process = under_way(&picas, &args).await;
        pause(picas.node_mut("match", 0), Duration::from_secs(2)).await;
        let figures = report(&(process.exit().await.code(), process), 1);
        // A third of the moves were due in it. Only four were on their way, which is under one in a hundred.
        let moves = &figures["latency_ms"]["move"];
        assert!(number(&moves["max"]) > 1900.0 && number(&moves["p90"]) > 1000.0, "{moves}");
        let findings = figures["findings"].to_string();
        assert!(
            findings.contains("move.p99 was") && findings.contains("given_back was"),
            "{findings}"
        );
    }
}

#[tokio::test]
async fn a_signal_ends_the_matches_and_writes_the_reports_as_cut_short() {
    let crowd = "--idle 2 --viewers 1 --storm-at 50m --duration 1h --guesses 400 --html out.html";
    for (signal, pace) in [(Signal::SIGTERM, ""), (Signal::SIGINT, "--rate 0.01")] {
        let picas = Deployment::start(Shape::Embedded).await;
        let mut process = under_way(&picas, &format!("{crowd} {pace}")).await;
        process.signal(signal);
        let run = (process.exit().await.code(), process);
        let figures = report(&run, 3);
        assert_eq!(figures["findings"], json!(["it was interrupted, and so cut short"]));
        assert!(figures["cut_short"] == true && run.1.read("out.html").contains("cut short"));
        let (tally, serve) = (&figures["tally"], picas.node("match", 0));
        assert_eq!(tally["matches_checked"], tally["matches_started"]);
        assert_eq!(
            serve.metric("picas_matches_ended_total").await,
            number(&tally["matches_started"])
        );
    }
}

#[tokio::test]
async fn the_time_given_back_after_a_pause_is_what_the_server_counts() {
    let mut picas = Deployment::start(Shape::THREE_SERVICES).await;
    let args =
        format!("--socket-url {} --guesses 400 --duration 10s", picas.socket_urls().join(","));
    let mut process = under_way(&picas, &args).await;
    pause(picas.node_mut("match", 0), Duration::from_secs(5)).await;
    let ours =
        number(&report(&(process.exit().await.code(), process), 0)["given_back_ms"]) / 1000.0;
    let theirs = picas.node("match", 0).metric("picas_time_given_back_seconds_total").await;
    assert!(theirs > 10.0 && (ours - theirs).abs() < 0.05, "{ours} and {theirs}");
}

#[tokio::test]
async fn a_drain_is_no_error_and_a_crash_is() {
    for (signal, exit_code, planned) in [(Signal::SIGTERM, 0, 4), (Signal::SIGKILL, 1, 0)] {
        let mut picas = Deployment::start(Shape::THREE_SERVICES).await;
        let sockets = picas.socket_urls().join(",");
        let args =
            format!("--socket-url {sockets} --guesses 400 --duration 6s --threshold errors=0");
        let mut process = under_way(&picas, &args).await;
        picas.node("match", 0).await_metric("picas_matches_live", |live| live == 4.0).await;
        picas.node_mut("presence", 0).signal(signal);
        let figures = report(&(process.exit().await.code(), process), exit_code);
        assert_eq!(figures["planned_reconnections"], planned);
        assert_eq!(figures["latency_ms"]["reconnect"]["count"].as_u64().unwrap_or(0), planned);
        assert_eq!(figures["violations"], 0);
    }
}

#[tokio::test]
async fn a_run_ends_by_itself_when_the_server_stops_for_good() {
    let mut picas = Deployment::start(Shape::Embedded).await;
    let mut process = under_way(&picas, "--guesses 2 --patience 2s").await;
    picas.node_mut("match", 0).signal(Signal::SIGSTOP);
    let findings = report(&(process.exit().await.code(), process), 1)["findings"].to_string();
    assert!(findings.contains("never answered"), "{findings}");
}
