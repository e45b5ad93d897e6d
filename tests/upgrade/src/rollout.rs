//! A rollout and a rollback under load, with crashes while the releases are mixed, on a cluster and
//! on a data folder.

use std::time::{Duration, Instant};

use picas_harness::deployment::{Deployment, DeploymentBuilder, OPERATOR_KEY, Shape};
use picas_harness::process::{Process, ProcessBuilder};
use picas_harness::servers::Database;
use picas_harness::wait::eventually;
use serde_json::Value;
use tokio::time::{sleep, sleep_until};

use crate::population::Population;
use crate::release::{self, NODES, Release};

/// How long the load runs for each direction. It must outlast the steps.
const CLUSTER_LOAD: Duration = Duration::from_secs(50);
const SERVE_LOAD: Duration = Duration::from_secs(12);
/// How long the cluster is left to play after each step.
const BETWEEN_STEPS: Duration = Duration::from_millis(1_500);
/// This is longer than the other nodes take to see that one is dead.
const DOWNTIME: Duration = Duration::from_millis(2_500);

/// The population's players are away for long, and its oldest matches are only in SQL by the end.
fn for_population(plan: DeploymentBuilder) -> DeploymentBuilder {
    plan.with("grace", "10m").with("retention", "20s").with("operator-key", OPERATOR_KEY)
}

/// Upgrades a cluster on Redis and PostgreSQL, and rolls it back.
pub async fn check_cluster() {
    let plan = release::plan(Release::Old, Release::Old).with_database(Database::postgres());
    let mut picas = for_population(plan).start().await;
    let mut population = Population::create(&picas).await;
    roll(&mut picas, &mut population, Release::New).await;
    roll(&mut picas, &mut population, Release::Old).await;
    population.finish(&picas).await;
    release::assert_every_node_could_read(&picas).await;
}

/// Upgrades a `picas serve` on its data folder, rolls it back, and upgrades it again after a crash.
pub async fn check_data_folder() {
    let plan = DeploymentBuilder::new(Shape::Embedded).binary("serve", Release::Old.binary());
    let mut picas = for_population(plan).start().await;
    let mut population = Population::create(&picas).await;
    for (target, crashes) in [(Release::New, false), (Release::Old, false), (Release::New, true)] {
        let load = start_load(&picas, SERVE_LOAD).await;
        let serve = picas.node_mut("serve", 0);
        if crashes {
            release::kill(serve).await
        } else {
            release::drain(serve).await
        }
        serve.restart_as(&target.binary()).await;
        println!("serve runs the {target} release");
        population.check_and_grow(&picas).await;
        judge(load, target).await;
    }
    population.finish(&picas).await;
    release::assert_every_node_could_read(&picas).await;
}

/// Replaces every node by one of `target`, one at a time.
async fn roll(picas: &mut Deployment, population: &mut Population, target: Release) {
    let load = start_load(picas, CLUSTER_LOAD).await;
    for number in 0..NODES {
        for service in ["match", "presence", "lobby"] {
            release::replace(picas.node_mut(service, number), target).await;
            println!("{service} node {number} runs the {target} release");
            tokio::join!(sleep(BETWEEN_STEPS), population.check_and_grow(picas));
        }
        // Each service now has a node of each release. The rollout kills the old ones, and the
        // rollback the new ones, so that each release takes over from the other.
        if number == 0 {
            crash(picas.node_mut("match", 1), "picas_matches_live").await;
            crash(picas.node_mut("presence", 1), "picas_sockets").await;
        }
    }
    judge(load, target).await;
}

/// A running `picas load`, and when it stops starting matches.
struct Load {
    process: Process,
    ends: Instant,
}

async fn start_load(picas: &Deployment, duration: Duration) -> Load {
    // A late timer in the generator spoils only its latencies, which are not judged here.
    let args = format!(
        "load --url {} --socket-url {},{} --matches 30 --think 400ms --guesses 30 --spectators 1 \
         --viewers 2 --drops 0.05 --warm-up 0s --duration {}s --max-lag 1h --json report.json",
        picas.node("lobby", 0).url(""),
        picas.socket_url(0),
        picas.socket_url(1),
        duration.as_secs()
    );
    let guesses = async || picas.node("match", 0).metric("picas_guesses_total").await;
    let before = guesses().await;
    let (ends, process) = (Instant::now() + duration, ProcessBuilder::from_line(&args).spawn());
    eventually("the first moves", async || (guesses().await > before + 30.0).then_some(())).await;
    Load { process, ends }
}

/// Kills a node once `gauge` shows that it has work to lose, and later starts it again.
async fn crash(node: &mut Process, gauge: &str) {
    eventually(gauge, async || (node.metric(gauge).await > 0.0).then_some(())).await;
    release::kill(node).await;
    println!("{} node 1 was killed", node.command());
    sleep(DOWNTIME).await;
    node.restart().await;
    sleep(BETWEEN_STEPS).await;
}

async fn judge(Load { process: mut load, ends }: Load, target: Release) {
    assert!(Instant::now() < ends, "the load ended before the last step: free some CPU");
    sleep_until(ends.into()).await;
    let status = load.exit().await;
    assert!(status.success(), "picas load ended with {status}:\n{}", load.stdout());
    let report: Value = serde_json::from_str(&load.read("report.json")).unwrap();
    let (tally, moves) = (&report["tally"], &report["moves"]);
    assert_eq!(report["violations"], 0, "{}", load.stdout());
    assert_eq!(tally["matches_checked"], tally["matches_started"], "{}", load.stdout());
    println!(
        "The move to the {target} release had no violation in {} matches and {moves} moves. \
         Milliseconds given back: {}",
        tally["matches_checked"].as_u64().expect("a count of the matches checked"),
        tally["given_back_ms"]
    );
}
