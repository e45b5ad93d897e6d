//! A running deployment of any shape, with its Redis.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use picas_client::Api;
use serde_json::{Value, json};

use crate::http::{Response, get, post, request};
use crate::player::{Credentials, Socket};
use crate::process::{Process, ProcessBuilder};
use crate::proxy::RedisProxy;
use crate::servers::{Database, Redis};
use crate::wait::eventually;

/// This key signs the tokens of every deployment on Redis. An embedded `serve` makes its own.
pub const TOKEN_SECRET: &str = "a key for tests only and of more than 32 bytes";

pub const OPERATOR_KEY: &str = "the key of an operator in tests only";

/// The password of every account that [`Deployment::account`] makes.
pub const PASSWORD: &str = "correct horse";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// `picas serve`
    Embedded,
    /// `picas serve --redis`
    ServeOnRedis,
    /// Separate processes for the three services, in these numbers.
    Cluster { lobbies: usize, presences: usize, matches: usize },
}

impl Shape {
    /// The smallest cluster in which two players share no presence node.
    pub const THREE_SERVICES: Self = Self::Cluster { lobbies: 1, presences: 2, matches: 1 };
}

/// Describes a deployment before it is started.
pub struct DeploymentBuilder {
    shape: Shape,
    env: Vec<(String, String)>,
    binaries: HashMap<&'static str, PathBuf>,
    proxied: &'static [&'static str],
    redis: Option<Arc<Redis>>,
    database: Option<Database>,
}

impl DeploymentBuilder {
    pub fn new(shape: Shape) -> Self {
        let (env, binaries, proxied, redis, database) = Default::default();
        Self { shape, env, binaries, proxied, redis, database }
    }

    /// Starts from a deployment with an operator's key and a database. That is PostgreSQL for a
    /// cluster, and otherwise SQLite.
    pub fn recorded(shape: Shape) -> Self {
        let is_cluster = matches!(shape, Shape::Cluster { .. });
        Self::new(shape).with_database(if is_cluster {
            Database::postgres()
        } else {
            Database::sqlite()
        })
    }

    pub fn with_database(self, database: Database) -> Self {
        let plan = self.with("database", &database.url()).with("operator-key", OPERATOR_KEY);
        Self { database: Some(database), ..plan }
    }

    /// Starts from a deployment that enforces its limits. See [`Self::with_limits`].
    pub fn limited(shape: Shape) -> Self {
        Self::new(shape).with_limits()
    }

    /// Holds the test's clients to the limits of a public server. Only 192.0.2.9 is exempt.
    pub fn with_limits(self) -> Self {
        self.with("unlimited-from", "192.0.2.9/32")
    }

    /// Sets a flag, such as `grace`, by its variable. Services that don't take it ignore it.
    pub fn with(self, flag: &str, value: &str) -> Self {
        self.env(&variable_of(flag), value)
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Runs a service from another binary, such as an earlier release.
    pub fn binary(mut self, service: &'static str, path: PathBuf) -> Self {
        self.binaries.insert(service, path);
        self
    }

    /// Uses this Redis in place of a new single one.
    pub fn on(self, redis: impl Into<Arc<Redis>>) -> Self {
        Self { redis: Some(redis.into()), ..self }
    }

    /// Makes the first node of each of these services reach Redis through a proxy of its own.
    pub fn proxied(self, services: &'static [&'static str]) -> Self {
        Self { proxied: services, ..self }
    }

    /// Starts every process, and waits until all are ready.
    pub async fn start(mut self) -> Deployment {
        if self.shape != Shape::Embedded {
            self.redis.get_or_insert_with(|| Redis::single().into());
        }
        let counts = match self.shape {
            Shape::Embedded | Shape::ServeOnRedis => vec![("serve", 1)],
            Shape::Cluster { lobbies, presences, matches } => {
                vec![("match", matches), ("presence", presences), ("lobby", lobbies)]
            }
        };
        let mut picas = Deployment { nodes: Vec::new(), proxies: HashMap::new(), settings: self };
        for service in picas.settings.proxied {
            picas.proxies.insert(service, RedisProxy::start(&picas.redis().ports()));
        }
        for (service, count) in counts {
            for _ in 0..count {
                picas.nodes.push((service, picas.launch(service).spawn()));
            }
        }
        join_all(picas.processes_mut().map(Process::await_addresses)).await;
        join_all(picas.processes().map(Process::await_ready)).await;
        picas
    }
}

/// Running `picas` processes and their servers.
///
/// A service is `lobby`, `presence` or `match`. Its nodes are numbered from 0, and the numbers wrap
/// around, so that one test runs on any [`Shape`]. A test may also add a `spare`, which is a presence
/// node that no player is sent to.
pub struct Deployment {
    nodes: Vec<(&'static str, Process)>,
    proxies: HashMap<&'static str, RedisProxy>,
    /// How to start more nodes. It also owns the Redis and database servers, and is the last field
    /// so that they stop after the nodes.
    settings: DeploymentBuilder,
}

impl Deployment {
    pub async fn start(shape: Shape) -> Self {
        DeploymentBuilder::new(shape).start().await
    }

    /// Starts one more node of a service, and waits until it is ready.
    pub async fn add(&mut self, service: &'static str) {
        let process = self.start_node(service).await;
        self.nodes.push((service, process));
    }

    /// Does the same as [`Self::add`], but gives the process to the caller.
    pub async fn start_node(&self, service: &str) -> Process {
        let process = self.launch(service).start().await;
        process.await_ready().await;
        process
    }

    /// Returns the value that [`DeploymentBuilder::with`] gave to a flag.
    pub fn setting(&self, flag: &str) -> &str {
        let found = self.settings.env.iter().rfind(|(name, _)| *name == variable_of(flag));
        &found.expect("a flag that was set").1
    }

    /// Returns the services whose first node reaches Redis through a proxy.
    pub fn proxied(&self) -> &'static [&'static str] {
        self.settings.proxied
    }

    pub fn proxy(&self, service: &str) -> &RedisProxy {
        &self.proxies[service]
    }

    pub fn redis(&self) -> &Redis {
        self.settings.redis.as_ref().expect("this shape has no Redis")
    }

    pub fn database(&self) -> &Database {
        self.settings.database.as_ref().expect("this deployment has no database")
    }

    pub fn processes(&self) -> impl Iterator<Item = &Process> {
        self.nodes.iter().map(|(_, process)| process)
    }

    pub fn processes_mut(&mut self) -> impl Iterator<Item = &mut Process> {
        self.nodes.iter_mut().map(|(_, process)| process)
    }

    /// Returns the processes that run a service.
    pub fn nodes(&self, service: &str) -> impl Iterator<Item = &Process> {
        self.indexes(service).map(|index| &self.nodes[index].1)
    }

    /// Reads one metric from each node of a service.
    pub async fn metric(&self, service: &str, series: &str) -> Vec<f64> {
        join_all(self.nodes(service).map(|process| process.metric(series))).await
    }

    pub fn node(&self, service: &str, number: usize) -> &Process {
        &self.nodes[self.index(service, number)].1
    }

    pub fn node_mut(&mut self, service: &str, number: usize) -> &mut Process {
        let index = self.index(service, number);
        &mut self.nodes[index].1
    }

    /// Returns the URL of a route under `/api/v1` on the first lobby.
    pub fn api_url(&self, route: &str) -> String {
        self.node("lobby", 0).url(&format!("/api/v1/{route}"))
    }

    pub fn socket_url(&self, node: usize) -> String {
        self.node("presence", node).socket_url()
    }

    pub fn socket_urls(&self) -> Vec<String> {
        self.nodes("presence").map(Process::socket_url).collect()
    }

    /// Returns the product's own HTTP client, aimed at the first lobby.
    pub fn api(&self) -> Api {
        Api::new(&self.node("lobby", 0).url("")).unwrap()
    }

    pub async fn get(&self, route: &str) -> Response {
        get(&self.api_url(route)).await
    }

    pub async fn guest(&self, name: &str) -> Credentials {
        Credentials::from_json(&self.post("guests", json!({"name": name})).await.json(201))
    }

    pub async fn account(&self, name: &str) -> Credentials {
        Credentials::from_json(
            &self.post("accounts", json!({"name": name, "password": PASSWORD})).await.json(201),
        )
    }

    pub async fn post(&self, route: &str, body: Value) -> Response {
        post(&self.api_url(route), &body).await
    }

    /// Sends a request with a bearer token. The `line` is a method and a route, such as `"PUT
    /// me/password"`.
    pub async fn call(&self, token: &str, line: &str, body: Value) -> Response {
        let (method, route) = line.split_once(' ').unwrap();
        let request = request(method, &self.api_url(route)).bearer_auth(token);
        Response::fetch(if body.is_null() { request } else { request.json(&body) }).await
    }

    /// Waits until a match is recorded.
    pub async fn record(&self, id: &str) -> Value {
        let find = async || {
            Some(self.get(&format!("matches/{id}/record")).await)
                .filter(|response| response.status == 200)
        };
        eventually("the record", find).await.json(200)
    }

    pub async fn profile(&self, who: &Credentials) -> Value {
        self.get(&format!("players/{}", who.id())).await.json(200)
    }

    /// Runs a tool, such as `status`, with the deployment's settings.
    pub async fn tool(&self, args: &[&str]) -> (Option<i32>, Process) {
        self.launch(args[0]).args(&args[1..]).finish().await
    }

    /// Opens another socket for a player on this presence node, and waits for the welcome.
    pub async fn connect(&self, guest: &Credentials, node: usize) -> Socket {
        Socket::connect(&self.socket_url(node), &guest.token).await
    }

    /// Makes a new guest, and connects them to this presence node.
    pub async fn player(&self, name: &str, node: usize) -> Socket {
        self.connect(&self.guest(name).await, node).await
    }

    fn launch(&self, service: &str) -> ProcessBuilder {
        let DeploymentBuilder { env, binaries, redis, .. } = &self.settings;
        let mut launch =
            ProcessBuilder::new(&[if service == "spare" { "presence" } else { service }]);
        if let Some(path) = binaries.get(service) {
            launch = launch.binary(path);
        }
        if let Some(redis) = redis {
            let proxy = self.proxies.get(service).filter(|_| self.nodes(service).next().is_none());
            let url = proxy.map_or_else(|| redis.url(), |proxy| proxy.divert(&redis.url()));
            launch = launch.args(&["--redis", &url]).env("PICAS_TOKEN_SECRET", TOKEN_SECRET);
            if let Some(file) = redis.ca_file() {
                launch = launch.args(&["--redis-ca", file.to_str().unwrap()]);
            }
        }
        env.iter().fold(launch, |launch, (name, value)| launch.env(name, value))
    }

    /// Returns the indexes in `nodes` of the processes that run a service.
    fn indexes(&self, service: &str) -> impl Iterator<Item = usize> + Clone {
        (0..self.nodes.len())
            .filter(move |&index| [service, "serve"].contains(&self.nodes[index].0))
    }

    fn index(&self, service: &str, number: usize) -> usize {
        self.indexes(service)
            .cycle()
            .nth(number)
            .unwrap_or_else(|| panic!("no node runs {service}"))
    }
}

fn variable_of(flag: &str) -> String {
    format!("PICAS_{}", flag.to_uppercase().replace('-', "_"))
}
