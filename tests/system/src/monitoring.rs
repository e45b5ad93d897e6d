//! The metrics, alerts and dashboards, against a real Prometheus that scrapes a cluster under load,
//! while a match node and the database fail.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use picas_harness::deployment::{DeploymentBuilder, Shape};
use picas_harness::http::get;
use picas_harness::process::{Process, ProcessBuilder};
use picas_harness::servers::Prometheus;
use picas_harness::wait::eventually;
use serde_json::{Value, json};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

async fn ask(prometheus: &Prometheus, route: &str) -> Value {
    get(&format!("{}/api/v1/{route}", prometheus.url())).await.json(200)["data"].take()
}

async fn query(prometheus: &Prometheus, expression: &str) -> Vec<Value> {
    let encoded: String = expression.bytes().map(|byte| format!("%{byte:02X}")).collect();
    serde_json::from_value(
        ask(prometheus, &format!("query?query={encoded}")).await["result"].take(),
    )
    .unwrap()
}

fn metrics_in(text: &str) -> BTreeSet<&str> {
    let words = text.split(|symbol: char| !symbol.is_ascii_alphanumeric() && symbol != '_');
    words.filter(|word| word.starts_with("picas_") || word.starts_with("process_")).collect()
}

fn panel_queries() -> Vec<String> {
    let mut queries = Vec::new();
    for file in in_repository("deploy/grafana/dashboards").read_dir().unwrap() {
        let dashboard: Value =
            serde_json::from_slice(&std::fs::read(file.unwrap().path()).unwrap()).unwrap();
        let panels =
            dashboard["panels"].as_array().unwrap().iter().filter(|panel| panel["type"] != "row");
        let targets = panels.flat_map(|panel| panel["targets"].as_array().unwrap());
        queries.extend(targets.map(|target| {
            target["expr"]
                .as_str()
                .unwrap()
                .replace("$__rate_interval", "1m")
                .replace("$namespace", "picas")
        }));
    }
    queries
}

#[tokio::test]
async fn every_panel_and_alert_reads_metrics_that_exist() {
    let shape = Shape::Cluster { lobbies: 1, presences: 1, matches: 2 };
    let mut picas = DeploymentBuilder::recorded(shape).start().await;
    let args = format!(
        "load --url {} --socket-url {} --matches 4 --think 100ms --pairing seek --duration 5m \
         --metrics-listen 127.0.0.1:0",
        picas.node("lobby", 0).url(""),
        picas.socket_url(0)
    );
    let load = ProcessBuilder::from_line(&args).spawn();
    let announced = load.await_log("Metrics are at").await;
    let generator = announced.split('/').nth(2).unwrap();
    let target = |process: &Process| json!({"targets": [process.admin_address()], "labels": {"component": process.command(), "namespace": "picas"}});
    let prometheus = Prometheus::start(&json!({
        "global": {"scrape_interval": "1s"},
        "rule_files": [in_repository("deploy/prometheus/alerts.yaml")],
        "scrape_configs": [{"job_name": "picas", "static_configs": picas.processes().map(target).collect::<Vec<_>>()},
            {"job_name": "picas-load", "static_configs": [{"targets": [generator], "labels": {"namespace": "picas"}}]}],
    }).to_string());
    let has_all = async || {
        (query(&prometheus, r#"count(rate(picas_ready[1m])) == 4 and count(rate(picas_http_request_duration_seconds_count[1m]))"#).await.len() == 1).then_some(())
    };
    eventually("two scrapes of each process", has_all).await;

    picas.node("match", 0).await_metric("picas_matches_live", |count| count > 0.0).await;
    picas.database().stop();
    picas.node_mut("match", 0).kill().await;
    let faults = r#"max(picas_database_down) == 1 and count(up == 0) == 1 and sum(rate(picas_guess_delivery_seconds_count[1m])) > 0"#;
    eventually("the faults to show", async || query(&prometheus, faults).await.pop()).await;
    picas.node_mut("match", 0).restart().await;

    let names: BTreeSet<String> =
        serde_json::from_value(ask(&prometheus, "label/__name__/values").await).unwrap();
    let check_names = |expression: &str| {
        let used = metrics_in(expression);
        assert!(!used.is_empty() && used.iter().all(|name| names.contains(*name)), "{expression}");
    };
    let queries = panel_queries();
    assert!(queries.len() > 40);
    for expression in queries {
        check_names(&expression);
        assert!(!query(&prometheus, &expression).await.is_empty(), "no series: {expression}");
    }
    let page = std::fs::read_to_string(in_repository("docs/monitoring.md")).unwrap();
    let cases =
        std::fs::read_to_string(in_repository("deploy/prometheus/alerts.test.yaml")).unwrap();
    for alert in ask(&prometheus, "rules").await["groups"][0]["rules"].as_array().unwrap() {
        let (name, expression) =
            (alert["name"].as_str().unwrap(), alert["query"].as_str().unwrap());
        check_names(expression);
        query(&prometheus, expression).await;
        assert!(page.contains(&format!("### {name}\n")), "{name} has no runbook entry");
        assert!(cases.contains(&format!("alertname: {name}\n")), "{name} has no test");
    }

    let mut exposed = String::new();
    let mut pages = vec![get(&format!("http://{generator}/metrics")).await.text];
    for process in picas.processes() {
        pages.push(process.metrics().await);
    }
    for metrics in pages {
        let mut lint = Command::new("promtool")
            .args(["check", "metrics"])
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        lint.stdin.take().unwrap().write_all(metrics.as_bytes()).unwrap();
        assert!(lint.wait().unwrap().success());
        exposed.extend(
            metrics
                .lines()
                .filter(|line| line.starts_with("# TYPE picas_"))
                .map(|line| format!("{line}\n")),
        );
    }
    let documented =
        metrics_in(&page).into_iter().filter(|name| name.starts_with("picas_")).collect();
    assert_eq!(
        metrics_in(&exposed).symmetric_difference(&documented).collect::<Vec<_>>(),
        [&""; 0]
    );
}
