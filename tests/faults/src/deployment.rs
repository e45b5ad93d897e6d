//! The deployment of a trial: two nodes of each service, on a Redis that can be reused.

use std::sync::Arc;
use std::time::Duration;

use picas_cluster::NodeId;
use picas_harness::deployment::{DeploymentBuilder, Shape};
use picas_harness::process::Process;
use picas_harness::servers::{Options, PREFIX, Redis, Topology};
use picas_harness::wait::eventually;

/// The number of nodes of each service.
pub const NODES: usize = 2;

/// The number of shards in a new cluster.
pub const SHARDS: u16 = 1024;

/// A Redis for async code. Its blocking methods run on another thread, so that the players play on.
#[derive(Clone)]
pub struct RedisServers {
    pub topology: Topology,
    pub redis: Arc<Redis>,
    /// How many replicas must hold a write.
    pub replicas: u32,
}

impl RedisServers {
    /// A `secured` Redis speaks TLS with a private CA, and only to a user with the fewest rights.
    pub async fn start(topology: Topology, secured: bool) -> Self {
        let options =
            Options { topology, tls: secured, acl: secured, sentinel_acl: secured, by_name: false };
        let redis = tokio::task::spawn_blocking(move || Redis::with(options)).await.unwrap();
        Self { topology, replicas: redis.advised_replicas(), redis: Arc::new(redis) }
    }

    /// Does blocking work while the players play on.
    pub async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Redis) -> T + Send + 'static,
    ) -> T {
        let redis = self.redis.clone();
        tokio::task::spawn_blocking(move || work(&redis)).await.unwrap()
    }

    /// Waits until every key has a primary, with as many replicas as a write needs.
    pub async fn await_service(&self) {
        self.with(Redis::await_service).await;
        eventually("replicas", async || {
            let infos =
                self.with(|redis| redis.on_primaries::<String>(&["INFO", "replication"])).await;
            let online = |info: &String| info.matches("state=online").count() as u32;
            infos.iter().all(|info| online(info) >= self.replicas).then_some(())
        })
        .await;
    }

    /// Restarts any server that is down, and deletes all keys.
    pub async fn reset(&self) {
        self.with(|redis| {
            redis.recover();
            redis.on_primaries::<()>(&["FLUSHALL"]);
        })
        .await;
    }

    /// Describes a deployment with a key prefix of its own, so that several can share this Redis.
    pub fn deployment(&self, grace: Duration) -> DeploymentBuilder {
        DeploymentBuilder::new(Shape::Cluster { lobbies: NODES, presences: NODES, matches: NODES })
            .on(self.redis.clone())
            .with("key-prefix", &format!("{PREFIX}:{:08x}", rand::random::<u32>()))
            .with("redis-replicas", &self.replicas.to_string())
            .with("grace", &humantime::format_duration(grace).to_string())
            .with("retention", "1h")
    }
}

/// Returns the id under which a process last logged. A node gets a new id each time that it starts.
pub fn node_id(process: &Process) -> NodeId {
    let id = |line: &str| {
        serde_json::from_str::<serde_json::Value>(line).ok()?["node"].as_str()?.parse().ok()
    };
    process.log().lines().rev().find_map(id).expect("a node logs its id as it joins")
}
