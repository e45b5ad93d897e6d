//! The launch day of `picas load`, while a node of each service is killed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use picas_harness::deployment::{DeploymentBuilder, Shape};
use picas_harness::process::{Process, ProcessBuilder};
use picas_harness::proxy::Balancer;
use tokio::time::{Instant, sleep, sleep_until};

/// Each kill, and the part of the run after which it comes. The last two fall in the peak.
const KILLS: [(&str, f64); 3] = [("lobby", 0.33), ("match", 0.47), ("presence", 0.58)];

#[derive(Args)]
pub struct Flags {
    /// Matches at the peak
    #[arg(long, default_value_t = 2000)]
    matches: u32,
    #[arg(long, default_value = "5m", value_parser = humantime::parse_duration)]
    duration: Duration,
    /// Where to write the report
    #[arg(long, default_value = "target/launch-day.html")]
    html: PathBuf,
}

/// Returns whether the run passed.
pub async fn run(Flags { matches, duration, html }: Flags) -> bool {
    let shape = Shape::Cluster { lobbies: 2, presences: 3, matches: 3 };
    let mut picas = DeploymentBuilder::recorded(shape).start().await;
    let lobbies =
        Balancer::start(&Vec::from_iter(picas.nodes("lobby").map(Process::public_address)));
    let scenario = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../deploy/load/launch-day.toml");
    let args = format!(
        "load --url {} --socket-url {} --matches {matches} --duration {}s",
        lobbies.url(),
        picas.socket_urls().join(","),
        duration.as_secs()
    );
    let files = [("--scenario", scenario), ("--html", std::path::absolute(html).unwrap())];
    let files = files.map(|(flag, path)| format!("{flag}={}", path.display()));
    let (mut generator, began) =
        (ProcessBuilder::from_line(&args).args(&files).spawn(), Instant::now());
    for (service, part) in KILLS {
        sleep_until(began + duration.mul_f64(part)).await;
        picas.node_mut(service, 0).kill().await;
        println!("A {service} node is killed after {} s.", began.elapsed().as_secs());
        // As under Kubernetes, another takes its place.
        sleep(Duration::from_secs(5)).await;
        picas.node_mut(service, 0).restart().await;
    }
    while generator.is_running() {
        sleep(Duration::from_secs(1)).await;
    }
    let has_passed = generator.exit().await.success();
    print!("{}\n{}", if has_passed { String::new() } else { generator.log() }, generator.stdout());
    has_passed
}
