//! `picas load`.

mod checks;
mod faults;
mod players;
mod reports;
mod scenarios;

use std::time::Duration;

use picas_harness::deployment::Deployment;
use picas_harness::process::{Process, ProcessBuilder, Signal};
use picas_harness::proxy::{Tamper, TamperingProxy};
use picas_harness::wait::eventually;
use serde_json::Value;

use crate::settings::{file_with, path_of};

/// Describes a small, short run for a machine that may be busy. Flags in `args` override these
/// settings.
fn load(picas: &Deployment, args: &str) -> ProcessBuilder {
    let defaults = [
        ("MATCHES", "4"),
        ("THINK", "50ms"),
        ("GUESSES", "6"),
        ("RAMP", "0s"),
        ("WARM_UP", "0s"),
        ("DURATION", "3s"),
        ("MAX_LAG", "1h"),
    ];
    let launch = defaults
        .iter()
        .fold(bare(args), |launch, (name, value)| launch.env(&format!("PICAS_{name}"), value));
    launch.env("PICAS_URL", &picas.node("lobby", 0).url(""))
}

fn bare(args: &str) -> ProcessBuilder {
    ProcessBuilder::from_line(&format!("load --json out.json {args}"))
}

#[track_caller]
fn report((code, process): &(Option<i32>, Process), expected: i32) -> Value {
    assert_eq!(*code, Some(expected), "{}", process.stdout());
    serde_json::from_str(&process.read("out.json")).unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// Starts a run, and lets it play for a while.
async fn under_way(picas: &Deployment, args: &str) -> Process {
    let process = load(picas, args).spawn();
    let has_moved =
        async || (picas.node("match", 0).metric("picas_guesses_total").await > 8.0).then_some(());
    eventually("the first moves", has_moved).await;
    process
}

fn proxy_to(picas: &Deployment, tamper: Tamper, delay: Duration) -> TamperingProxy {
    TamperingProxy::start(picas.node("presence", 0).public_address(), tamper, delay)
}

async fn pause(process: &mut Process, time: Duration) {
    process.signal(Signal::SIGSTOP);
    tokio::time::sleep(time).await;
    process.signal(Signal::SIGCONT);
}

/// Plays a scenario file, and nothing but its settings and these flags.
async fn play_file(picas: &Deployment, text: &str, args: &str) -> (Option<i32>, Process) {
    let (file, url) = (file_with(text), picas.node("lobby", 0).url(""));
    let sockets = picas.socket_urls().join(",");
    let target = format!("--url {url} --socket-url {sockets} --max-lag 1h");
    bare(&format!("--scenario {} {target} {args}", path_of(&file))).finish().await
}

/// The keys of a JSON object, joined by spaces.
fn keys(object: &Value) -> String {
    object.as_object().unwrap().keys().map(String::as_str).collect::<Vec<_>>().join(" ")
}
