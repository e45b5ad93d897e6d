//! A server under test, with all of its processes.

use std::process::Command;

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::process::Process;
use picas_harness::servers::{Options, Redis, Topology};
use picas_harness::wait::eventually;

use crate::line_process::LineProcess;
use crate::protocol::{ServerKind, Target};

/// How Picas's Redis keeps its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Persistence {
    NoAof,
    Everysec,
    Always,
    /// `everysec`, with two replicas, of which one must have each write.
    Replicated,
}

/// Starts one lobby and the given numbers of other nodes, and waits until all know each other.
pub async fn start_picas(
    redis: Redis,
    persistence: Persistence,
    presences: usize,
    matches: usize,
) -> Deployment {
    start_with(
        DeploymentBuilder::new(Shape::Cluster { lobbies: 1, presences, matches }),
        redis,
        persistence,
    )
    .await
}

async fn start_with(plan: DeploymentBuilder, redis: Redis, persistence: Persistence) -> Deployment {
    let (aof, sync) = match persistence {
        Persistence::NoAof => ("no", "no"),
        Persistence::Always => ("yes", "always"),
        Persistence::Everysec | Persistence::Replicated => ("yes", "everysec"),
    };
    redis.on_primaries::<String>(&["CONFIG", "SET", "appendonly", aof, "appendfsync", sync]);
    let replicas = u8::from(persistence == Persistence::Replicated).to_string();
    let picas = plan.on(redis).with("redis-replicas", &replicas).start().await;
    let (lobby, nodes) = (picas.node("lobby", 0), picas.processes().count() as f64);
    eventually("the nodes to meet", async || {
        (lobby.metric("picas_cluster_nodes").await == nodes).then_some(())
    })
    .await;
    picas
}

/// Returns the processes in the order in which the benchmarks list them.
pub fn services(picas: &Deployment) -> impl Iterator<Item = &Process> {
    ["presence", "match", "lobby"].into_iter().flat_map(|service| picas.nodes(service))
}

pub fn target(picas: &Deployment) -> Target {
    let address = |service, number| picas.node(service, number).public_address().to_string();
    let sockets = [0, 1].map(|number| address("presence", number));
    Target { kind: ServerKind::Picas, http: address("lobby", 0), sockets }
}

#[derive(Clone, Copy)]
pub struct ServerSetup {
    pub kind: ServerKind,
    pub persistence: Persistence,
    pub presences: usize,
    pub matches: u32,
    /// The value of `--linger`, if the server is Picas.
    pub linger: &'static str,
    /// The flags for Node.js, if the server is Colyseus.
    pub node_flags: &'static [&'static str],
}

pub struct Server {
    pub target: Target,
    /// The ids of the processes whose memory is counted.
    pub services: Vec<u32>,
    pub stores: Vec<u32>,
    _processes: Box<dyn std::any::Any>,
}

impl Server {
    pub async fn start(
        ServerSetup { kind, persistence, presences, linger, node_flags, .. }: ServerSetup,
    ) -> Self {
        let mut child = match kind {
            ServerKind::Picas => {
                let topology = if persistence == Persistence::Replicated {
                    Topology::Sentinel
                } else {
                    Topology::Single
                };
                let redis = Redis::with(Options { topology, ..Default::default() });
                let plan =
                    DeploymentBuilder::new(Shape::Cluster { lobbies: 1, presences, matches: 1 });
                let picas = start_with(plan.with("linger", linger), redis, persistence).await;
                let (services, stores) =
                    (services(&picas).map(Process::id).collect(), picas.redis().process_ids());
                return Self {
                    target: target(&picas),
                    services,
                    stores,
                    _processes: Box::new(picas),
                };
            }
            ServerKind::Colyseus => {
                let script = concat!(env!("CARGO_MANIFEST_DIR"), "/colyseus/server.js");
                LineProcess::spawn(
                    Command::new("node").args(node_flags).arg(script).env("NODE_ENV", "production"),
                )
            }
            ServerKind::Floor => LineProcess::subcommand("floor"),
        };
        let http = child.line();
        let target = Target { kind, sockets: [http.clone(), http.clone()], http };
        Self { target, services: vec![child.id()], stores: Vec::new(), _processes: Box::new(child) }
    }
}
