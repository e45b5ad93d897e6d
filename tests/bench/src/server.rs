//! A server under test, with all of its processes.

use std::process::Command;

use picas_system_tests::{Launch, Process, eventually};
use picas_test_servers::{Redis, Topology};

use crate::child::Child;
use crate::protocol::{Kind, Target};

/// How Picas's Redis keeps its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    NoAof,
    Everysec,
    Always,
    /// `everysec`, with two replicas, of which one must have each write.
    Replicated,
}

pub struct Picas {
    pub lobby: Process,
    pub presences: Vec<Process>,
    pub matches: Vec<Process>,
    pub redis: Redis,
}

impl Picas {
    pub async fn start(redis: Redis, storage: Storage, presences: usize, matches: usize) -> Self {
        let (aof, sync) = match storage {
            Storage::NoAof => ("no", "no"),
            Storage::Always => ("yes", "always"),
            Storage::Everysec | Storage::Replicated => ("yes", "everysec"),
        };
        redis.on_primaries::<String>(&["CONFIG", "SET", "appendonly", aof, "appendfsync", sync]);
        let replicas = u8::from(storage == Storage::Replicated).to_string();
        let start = async |service, count| {
            let launch =
                Launch::new(&[service, "--redis", &redis.url(), "--redis-replicas", &replicas])
                    .env("PICAS_TOKEN_SECRET", "a key for benchmarks and of 32 bytes");
            let mut nodes = Vec::new();
            for _ in 0..count {
                nodes.push(launch.clone().start().await);
            }
            nodes
        };
        let (matches, presences) =
            (start("match", matches).await, start("presence", presences).await);
        let lobby = start("lobby", 1).await.remove(0);
        let nodes = (1 + presences.len() + matches.len()) as f64;
        eventually("the nodes to meet", async || {
            (lobby.metric("picas_cluster_nodes").await == nodes).then_some(())
        })
        .await;
        Self { lobby, presences, matches, redis }
    }

    pub fn services(&self) -> impl Iterator<Item = &Process> {
        self.presences.iter().chain(&self.matches).chain([&self.lobby])
    }

    pub fn target(&self) -> Target {
        let sockets =
            [0, 1].map(|it| self.presences[it % self.presences.len()].public_address().to_string());
        Target { kind: Kind::Picas, http: self.lobby.public_address().to_string(), sockets }
    }
}

#[derive(Clone, Copy)]
pub struct Setup {
    pub kind: Kind,
    pub storage: Storage,
    pub presences: usize,
    pub matches: u32,
}

pub struct Server {
    pub target: Target,
    /// Those whose memory counts.
    pub services: Vec<u32>,
    pub stores: Vec<u32>,
    _processes: Box<dyn std::any::Any>,
}

impl Server {
    pub async fn start(Setup { kind, storage, presences, .. }: Setup) -> Self {
        let mut child = match kind {
            Kind::Picas => {
                let topology = if storage == Storage::Replicated {
                    Topology::Sentinel
                } else {
                    Topology::Single
                };
                let redis =
                    Redis::with(picas_test_servers::Options { topology, ..Default::default() });
                let picas = Picas::start(redis, storage, presences, 1).await;
                let (services, stores) =
                    (picas.services().map(Process::id).collect(), picas.redis.process_ids());
                return Self {
                    target: picas.target(),
                    services,
                    stores,
                    _processes: Box::new(picas),
                };
            }
            Kind::Colyseus => {
                let script = concat!(env!("CARGO_MANIFEST_DIR"), "/colyseus/server.js");
                Child::spawn(Command::new("node").arg(script).env("NODE_ENV", "production"))
            }
            Kind::Floor => Child::own("floor"),
        };
        let http = child.line();
        let target = Target { kind, sockets: [http.clone(), http.clone()], http };
        Self { target, services: vec![child.id()], stores: Vec::new(), _processes: Box::new(child) }
    }
}
