//! Redis, and two nodes of each service on it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use picas_client::Api;
use picas_cluster::NodeId;
use picas_system_tests::{Launch, Process, eventually};
use picas_test_servers::{Options, PREFIX, Redis, Topology};

use crate::probe::Probe;
use crate::proxy::Proxy;

const TOKEN_SECRET: &str = "a key for tests only and of more than 32 bytes";
const SERVICES: [&str; 3] = ["match", "presence", "lobby"];
const NODES_EACH: usize = 2;

/// The presence nodes that players are sent to.
pub const SOCKET_NODES: usize = NODES_EACH;

/// How many a new cluster has.
pub const SHARDS: u16 = 1024;

/// Every player comes from this network, as one address never would.
const LOOPBACK: &str = "127.0.0.0/8";
/// No player comes from here, as they all use IPv4.
const NOBODY: &str = "::1/128";

#[derive(Clone)]
pub struct Servers {
    pub topology: Topology,
    pub redis: Arc<Redis>,
    /// How many replicas must hold a write.
    pub replicas: u32,
}

impl Servers {
    /// A `guarded` Redis speaks TLS with a private CA, and only to a user with the fewest rights.
    pub async fn start(topology: Topology, guarded: bool) -> Self {
        let options = Options { topology, tls: guarded, acl: guarded, sentinel_acl: guarded };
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
            let infos = self.with(|it| it.on_primaries::<String>(&["INFO", "replication"])).await;
            let online = |info: &String| info.matches("state=online").count() as u32;
            infos.iter().all(|info| online(info) >= self.replicas).then_some(())
        })
        .await;
    }

    /// Leaves them well and empty.
    pub async fn reset(&self) {
        self.with(|redis| {
            redis.recover();
            redis.on_primaries::<()>(&["FLUSHALL"]);
        })
        .await;
    }

    /// Those in the URL, and those that a client may be sent on to.
    async fn ports(&self) -> Vec<u16> {
        let infos = self.with(|it| it.on_primaries::<String>(&["INFO", "server", "replication"]));
        let text = infos.await.concat() + &self.redis.url();
        let after = |mark| text.split(mark).skip(1);
        let mut ports: Vec<u16> =
            (after("tcp_port:").chain(after(",port=")).chain(after("127.0.0.1:")))
                .filter_map(|rest| rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok())
                .collect();
        ports.sort_unstable();
        ports.dedup();
        ports
    }
}

pub struct Plan {
    pub grace: Duration,
    pub retention: Duration,
    /// The services whose first node reaches Redis through a proxy.
    pub proxied: &'static [&'static str],
    /// Whether the players are held to the limits of a public server.
    pub is_limited: bool,
}

impl Plan {
    pub fn with_grace(grace: Duration) -> Self {
        Self { grace, retention: Duration::from_secs(3600), proxied: &[], is_limited: false }
    }
}

/// It has a key prefix of its own, so several can share one Redis.
pub struct Deployment {
    /// Each with its service. A `spare` is a presence node that no player is sent to.
    pub nodes: Vec<(&'static str, Process)>,
    /// Each with its service, or `redis`, and its number in that.
    pub probes: Vec<(&'static str, usize, Probe)>,
    pub prefix: String,
    pub servers: Servers,
    proxies: HashMap<&'static str, Proxy>,
    plan: Plan,
}

impl Deployment {
    pub async fn start(servers: &Servers, plan: Plan) -> Self {
        let prefix = format!("{PREFIX}:{:08x}", rand::random::<u32>());
        let (mut proxies, ports) = (HashMap::new(), servers.ports().await);
        for &service in plan.proxied {
            proxies.insert(service, Proxy::start(&ports));
        }
        let probe = |(number, &port)| ("redis", number, Probe::of_redis(port));
        // A probe speaks no TLS. There, only the nodes' probes show that the machine is busy.
        let plain = ports.iter().filter(|_| servers.redis.ca_file().is_none());
        let (nodes, probes) = (Vec::new(), plain.enumerate().map(probe).collect());
        let mut all = Self { nodes, probes, prefix, servers: servers.clone(), proxies, plan };
        for service in SERVICES {
            for number in 0..NODES_EACH {
                let proxy = all.proxies.get(service).filter(|_| number == 0);
                all.nodes.push((service, all.launch(service, proxy).spawn()));
            }
        }
        join_all(all.nodes.iter_mut().map(|(_, process)| process.await_addresses())).await;
        join_all(all.nodes.iter().map(|(_, process)| process.await_ready())).await;
        for service in ["match", "presence"] {
            (0..NODES_EACH).for_each(|number| all.probe(service, number));
        }
        all
    }

    pub async fn add(&mut self, service: &'static str) {
        let number = self.all(service).count();
        let proxy = self.proxies.get(service).filter(|_| number == 0);
        let process = self.launch(service, proxy).start().await;
        process.await_ready().await;
        self.nodes.push((service, process));
        if service == "match" {
            self.probe(service, number);
        }
    }

    fn probe(&mut self, service: &'static str, number: usize) {
        let probe = Probe::of_node(self.node(service, number).admin_address());
        self.probes.push((service, number, probe));
    }

    pub fn proxied(&self) -> &'static [&'static str] {
        self.plan.proxied
    }

    pub fn all(&self, service: &str) -> impl Iterator<Item = &Process> {
        self.nodes.iter().filter(move |(it, _)| *it == service).map(|(_, process)| process)
    }

    pub fn node(&mut self, service: &str, number: usize) -> &mut Process {
        let mut nodes = self.nodes.iter_mut().filter(|(it, _)| *it == service);
        &mut nodes.nth(number).expect("such a node").1
    }

    pub fn proxy(&self, service: &str) -> &Proxy {
        &self.proxies[service]
    }

    /// One metric, from each node of a service.
    pub async fn metric(&self, service: &str, name: &str) -> Vec<f64> {
        join_all(self.all(service).map(|process| process.metric(name))).await
    }

    pub fn api(&self) -> Api {
        Api::new(&self.all("lobby").next().unwrap().url("")).unwrap()
    }

    pub fn socket_urls(&self) -> Vec<String> {
        self.all("presence").map(Process::socket_url).collect()
    }

    fn launch(&self, service: &str, proxy: Option<&Proxy>) -> Launch {
        let (redis, time) = (&self.servers.redis, |it| humantime::format_duration(it).to_string());
        let url = proxy.map_or_else(|| redis.url(), |proxy| proxy.divert(&redis.url()));
        let command = if service == "spare" { "presence" } else { service };
        let launch = Launch::new(&[command, "--redis", &url, "--key-prefix", &self.prefix])
            .args(&["--redis-replicas", &self.servers.replicas.to_string()])
            .env("PICAS_TOKEN_SECRET", TOKEN_SECRET)
            .env("PICAS_UNLIMITED_FROM", if self.plan.is_limited { NOBODY } else { LOOPBACK })
            .env("PICAS_GRACE", &time(self.plan.grace))
            .env("PICAS_RETENTION", &time(self.plan.retention));
        match redis.ca_file() {
            Some(file) => launch.args(&["--redis-ca", file.to_str().unwrap()]),
            None => launch,
        }
    }
}

/// The id under which a process last logged. Each start draws a new one.
pub fn node_id(process: &Process) -> NodeId {
    let id = |line: &str| {
        serde_json::from_str::<serde_json::Value>(line).ok()?["node"].as_str()?.parse().ok()
    };
    process.log().lines().rev().find_map(id).expect("a node logs its id as it joins")
}

/// The sum of the series that begin so, in the text of `/metrics`.
pub fn sum_of_series(metrics: &str, start: &str) -> f64 {
    let value = |line: &str| line.strip_prefix(start)?.rsplit(' ').next()?.parse::<f64>().ok();
    metrics.lines().filter_map(value).sum()
}
