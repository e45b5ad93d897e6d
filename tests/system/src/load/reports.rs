//! The reports, and what is worked out from several of them.

use std::time::{Duration, SystemTime};

use futures_util::future::join_all;
use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use serde_json::json;
use tempfile::TempDir;

use super::{bare, load, number, proxy_to, report};
use crate::settings::{file_with, path_of};

#[tokio::test]
async fn runs_that_start_together_are_merged() {
    let (picas, folder) = (Deployment::start(Shape::Embedded).await, TempDir::new().unwrap());
    let start = SystemTime::now() + Duration::from_secs(6);
    let args =
        format!("--threshold move.max=1m --start-at {}", humantime::format_rfc3339_millis(start));
    let parts =
        join_all([0, 1].map(async |_| report(&load(&picas, &args).finish().await, 0))).await;
    let mut files = Vec::new();
    for part in &parts {
        let first: u64 =
            part["tally"]["seconds"].as_object().unwrap().keys().next().unwrap().parse().unwrap();
        assert!(first >= start.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs());
        files.push(folder.path().join(files.len().to_string()).display().to_string());
        std::fs::write(files.last().unwrap(), part.to_string()).unwrap();
    }
    let merged = report(
        &bare(&format!("--merge {} --threshold move.max=1us", files.join(" "))).finish().await,
        1,
    );
    let (code, twice) = bare(&format!("--merge {0} {0}", files[0])).finish().await;
    assert!(code == Some(2) && twice.log().contains("given twice"), "{}", twice.log());
    assert_eq!(parts[0]["scenarios"][0]["thresholds"], json!(["move.max=60000000us"]));
    std::fs::write(&files[0], parts[0].to_string().replace("=60000000us", "=1us")).unwrap();
    let inherited = report(&bare(&format!("--merge {}", files.join(" "))).finish().await, 1);
    assert_eq!(inherited["findings"], merged["findings"]);
    let of_parts = |pointer| parts.iter().map(move |part| number(part.pointer(pointer).unwrap()));
    assert_eq!(number(&merged["moves"]), of_parts("/moves").sum::<f64>());
    assert_eq!(
        number(&merged["latency_ms"]["move"]["max"]),
        of_parts("/latency_ms/move/max").fold(0.0, f64::max)
    );
}

#[tokio::test]
async fn the_search_finds_the_most_that_passes_and_what_broke() {
    // This leaves room for the sockets of 18 new players.
    let picas = DeploymentBuilder::new(Shape::Embedded).with("max-sockets", "20").start().await;
    let args = "--matches 4 --search 40 --duration 2s --patience 5s --threshold errors=0";
    let search = report(&load(&picas, args).finish().await, 0)["search"].take();
    assert_eq!(
        (&search["capacity"], search["steps"].as_array().unwrap().len()),
        (&json!(8), 3),
        "{search}"
    );
    assert!(search["broke"].to_string().contains("errors was"), "{search}");
}

#[tokio::test]
async fn junit_has_a_case_for_each_threshold_and_check() {
    let picas = Deployment::start(Shape::Embedded).await;
    let args = "--duration 1s --threshold move.p95=1us,errors=0 --junit out.xml";
    let run = load(&picas, args).finish().await;
    let p95 = number(&report(&run, 1)["latency_ms"]["move"]["p95"]);
    let xml = run.1.read("out.xml");
    for part in [
        r#"tests="27" failures="1""#,
        &format!(r#"name="move.p95"><failure message="move.p95 was {p95} ms"#),
        r#"classname="thresholds" name="errors"></testcase>"#,
        r#"classname="violations" name="leaked_secret"></testcase>"#,
    ] {
        assert!(xml.contains(part), "{part} is not in {xml}");
    }
}

#[tokio::test]
async fn a_run_fails_only_if_it_is_worse_than_its_baseline_by_more_than_the_tolerance() {
    let picas = Deployment::start(Shape::Embedded).await;
    let proxy = proxy_to(&picas, |_, _| {}, Duration::from_millis(400));
    let args = "--matches 12 --think 1s --guesses 400 --duration 6s";
    let slowly = format!("{args} --socket-url {}", proxy.socket_url());
    let quick = file_with(&report(&load(&picas, args).finish().await, 0).to_string());
    let slow = report(
        &load(&picas, &format!("{slowly} --baseline {}", path_of(&quick))).finish().await,
        1,
    );
    assert!(slow["findings"].to_string().contains("move.p50 went from"), "{}", slow["findings"]);
    assert_eq!(slow["baseline"]["differences"], json!([]));

    let now = file_with(&slow.to_string());
    for (factor, tolerance, exit_code) in
        [(1.0, "20%", 0), (1.15, "20%", 0), (1.3, "20%", 1), (1.3, "40%", 0)]
    {
        let mut earlier = slow.clone();
        earlier["latency_ms"]["move"]["p50"] =
            (number(&slow["latency_ms"]["move"]["p50"]) / factor).into();
        let earlier = file_with(&earlier.to_string());
        let args = format!(
            "--merge {} --baseline {} --tolerance {tolerance}",
            path_of(&now),
            path_of(&earlier)
        );
        let findings = report(&bare(&args).finish().await, exit_code)["findings"].take();
        assert_eq!(findings.as_array().unwrap().len(), exit_code as usize);
    }
}

#[tokio::test]
async fn runs_that_never_began_merge_into_an_invalid_one() {
    let picas = Deployment::start(Shape::Embedded).await;
    let never_began =
        file_with(&report(&load(&picas, "--matches 1000000000").finish().await, 3).to_string());
    let merged =
        report(&bare(&format!("--merge {0} {0}", path_of(&never_began))).finish().await, 3);
    assert!(merged["findings"][0].as_str().unwrap().contains("ulimit -n"));
}
