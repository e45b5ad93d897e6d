//! A tournament through one fault after another. `picas load` plays it, and has the checker judge each
//! match, the pairings and the standings.

use std::time::Duration;

use picas_harness::deployment::Deployment;
use picas_harness::process::{Process, ProcessBuilder, Signal};
use picas_harness::proxy::Balancer;
use picas_harness::servers::{Redis, Topology};
use picas_harness::wait::eventually;
use serde_json::Value;
use tokio::time::sleep;

use crate::deployment::{NODES, RedisServers};
use crate::trial::GRACE;

/// This is longer than the other nodes take to see that one is dead.
const DOWNTIME: Duration = Duration::from_secs(3);

/// The tournament can pair for this long in all, which outlasts the times between the faults.
const LENGTH: &str = "45s";

/// Returns the run's report, as an error if a promise was broken.
pub async fn run(servers: &RedisServers, kind: &str, matches: usize) -> Result<String, String> {
    let mut picas = servers.deployment(GRACE).proxied(&["lobby"]).start().await;
    let lobbies =
        Balancer::start(&picas.nodes("lobby").map(Process::public_address).collect::<Vec<_>>());
    let args = format!(
        "load --url {} --socket-url {} --tournament {kind} --matches {matches} --think 400ms \
         --guesses 5 --warm-up 0s --duration {LENGTH} --max-lag 1h --patience 60s --json out.json",
        lobbies.url(),
        picas.socket_urls().join(","),
    );
    let mut load = ProcessBuilder::from_line(&args).spawn();

    await_result(&picas).await;
    let first = owner(&picas).await;
    kill(picas.node_mut("lobby", first)).await;
    await_result(&picas).await;
    let second = owner(&picas).await;
    picas.node_mut("lobby", second).signal(Signal::SIGSTOP);
    sleep(DOWNTIME).await;
    picas.node_mut("lobby", second).signal(Signal::SIGCONT);
    await_result(&picas).await;
    // Only the first lobby's link to Redis can be cut, so it is made the owner.
    picas.node_mut("lobby", 1).kill().await;
    eventually("the first lobby to own it", async || {
        is_owner(picas.node("lobby", 0)).await.then_some(())
    })
    .await;
    picas.proxy("lobby").hold();
    picas.node_mut("lobby", 1).restart().await;
    sleep(DOWNTIME).await;
    picas.proxy("lobby").restore();
    for service in ["match", "presence"] {
        await_result(&picas).await;
        kill(picas.node_mut(service, 0)).await;
    }
    await_result(&picas).await;
    match servers.topology {
        Topology::Single => servers.with(|redis| (redis.kill(), redis.restart()).1).await,
        _ => servers.with(Redis::fail_over).await,
    }
    await_result(&picas).await;

    while load.is_running() {
        sleep(Duration::from_millis(250)).await;
    }
    let figures: Value = serde_json::from_str(&load.read("out.json")).map_err(|_| load.log())?;
    let is_whole = figures["tally"]["standings_checked"] == 2 * matches;
    if load.exit().await.success() && is_whole { Ok(load.stdout()) } else { Err(load.stdout()) }
}

async fn kill(node: &mut Process) {
    node.kill().await;
    sleep(DOWNTIME).await;
    node.restart().await;
}

async fn is_owner(lobby: &Process) -> bool {
    lobby.metric(r#"picas_tournaments{phase="running"}"#).await > 0.0
}

/// The number of the lobby that runs the tournament, once only one does.
async fn owner(picas: &Deployment) -> usize {
    eventually("one owner", async || {
        let mut owners = Vec::new();
        for number in 0..NODES {
            owners.extend(is_owner(picas.node("lobby", number)).await.then_some(number));
        }
        <[usize; 1]>::try_from(owners).ok().map(|[owner]| owner)
    })
    .await
}

/// Waits until the tournament has counted another result, which shows that it goes on.
async fn await_result(picas: &Deployment) {
    let counted = async || picas.metric("lobby", "picas_tournament_results_total").await;
    let before = counted().await;
    eventually("the tournament to go on", async || (counted().await != before).then_some(())).await;
}
