//! A running deployment of any shape, with its Redis.

use std::collections::HashMap;
use std::path::PathBuf;

use picas_system_tests::{Answer, Guest, Launch, Peer, Process, eventually, get, post, request};
use picas_test_servers::{Database, Redis};
use serde_json::{Value, json};

/// Signs the tokens of every deployment on Redis. Embedded, `serve` makes its own.
pub const TOKEN_SECRET: &str = "a key for tests only and of more than 32 bytes";

pub const OPERATOR_KEY: &str = "the key of an operator in tests only";

/// That of every account that [`Deployment::account`] makes.
pub const PASSWORD: &str = "correct horse";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// `picas serve`
    Embedded,
    /// `picas serve --redis`
    ServeOnRedis,
    /// So many processes of each service.
    Cluster { lobbies: usize, presences: usize, matches: usize },
}

impl Shape {
    /// The smallest cluster in which two players share no presence node.
    pub const THREE_SERVICES: Self = Self::Cluster { lobbies: 1, presences: 2, matches: 1 };
}

/// What to deploy.
pub struct Plan {
    shape: Shape,
    env: Vec<(String, String)>,
    binaries: HashMap<&'static str, PathBuf>,
    redis: Option<Redis>,
    database: Option<Database>,
}

impl Plan {
    pub fn new(shape: Shape) -> Self {
        Self { shape, env: Vec::new(), binaries: HashMap::new(), redis: None, database: None }
    }

    /// With an operator's key and a database: PostgreSQL for a cluster, and otherwise SQLite.
    pub fn recorded(shape: Shape) -> Self {
        let is_cluster = matches!(shape, Shape::Cluster { .. });
        Self::new(shape).keeping(if is_cluster { Database::postgres() } else { Database::sqlite() })
    }

    pub fn keeping(self, database: Database) -> Self {
        let plan = self.with("database", &database.url()).with("operator-key", OPERATOR_KEY);
        Self { database: Some(database), ..plan }
    }

    /// With the limits that the public meets, from which only 192.0.2.9 is exempt.
    pub fn limited(shape: Shape) -> Self {
        Self::new(shape).with("unlimited-from", "192.0.2.9/32")
    }

    /// Sets a flag, such as `grace`, by its variable. Services that don't take it ignore it.
    pub fn with(self, flag: &str, value: &str) -> Self {
        self.env(&format!("PICAS_{}", flag.to_uppercase().replace('-', "_")), value)
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Runs a service from another binary, such as an earlier release.
    #[allow(dead_code, reason = "only the upgrade check mixes releases")]
    pub fn binary(mut self, service: &'static str, path: PathBuf) -> Self {
        self.binaries.insert(service, path);
        self
    }

    /// Uses this Redis in place of a new single one.
    pub fn on(self, redis: Redis) -> Self {
        Self { redis: Some(redis), ..self }
    }

    /// Starts every process, and waits until all are ready.
    pub async fn start(self) -> Deployment {
        let Self { shape, env, binaries, redis, database } = self;
        let redis = (shape != Shape::Embedded).then(|| redis.unwrap_or_else(Redis::single));
        let mut all = Deployment { nodes: Vec::new(), env, binaries, redis, database };
        let counts = match shape {
            Shape::Embedded | Shape::ServeOnRedis => vec![("serve", 1)],
            Shape::Cluster { lobbies, presences, matches } => {
                vec![("match", matches), ("lobby", lobbies), ("presence", presences)]
            }
        };
        for (command, count) in counts {
            for _ in 0..count {
                all.nodes.push((command, all.launch(command).spawn()));
            }
        }
        for (_, process) in &mut all.nodes {
            process.await_addresses().await;
        }
        for process in all.processes() {
            process.await_ready().await;
        }
        all
    }
}

/// Running processes and their store. Nodes of a service are numbered from 0, and wrap around,
/// so that one test runs on any shape.
pub struct Deployment {
    nodes: Vec<(&'static str, Process)>,
    env: Vec<(String, String)>,
    binaries: HashMap<&'static str, PathBuf>,
    redis: Option<Redis>,
    database: Option<Database>,
}

impl Deployment {
    pub async fn start(shape: Shape) -> Self {
        Plan::new(shape).start().await
    }

    /// Starts one more node of a service, and waits until it is ready.
    pub async fn add(&mut self, service: &'static str) {
        let process = self.launch(service).start().await;
        process.await_ready().await;
        self.nodes.push((service, process));
    }

    pub fn redis(&self) -> &Redis {
        self.redis.as_ref().expect("this shape has no Redis")
    }

    pub fn database(&self) -> &Database {
        self.database.as_ref().expect("this plan has no database")
    }

    pub fn processes(&self) -> impl Iterator<Item = &Process> {
        self.nodes.iter().map(|(_, process)| process)
    }

    /// A process that runs `lobby`, `presence` or `match`.
    pub fn node(&self, service: &str, number: usize) -> &Process {
        &self.nodes[self.place(service, number)].1
    }

    pub fn node_mut(&mut self, service: &str, number: usize) -> &mut Process {
        let place = self.place(service, number);
        &mut self.nodes[place].1
    }

    /// A route under `/api/v1`, on the first lobby.
    pub fn api_url(&self, route: &str) -> String {
        self.node("lobby", 0).url(&format!("/api/v1/{route}"))
    }

    pub fn socket_url(&self, node: usize) -> String {
        self.node("presence", node).socket_url()
    }

    pub async fn get(&self, route: &str) -> Answer {
        get(&self.api_url(route)).await
    }

    pub async fn guest(&self, name: &str) -> Guest {
        Guest::of(&self.post("guests", json!({"name": name})).await.json(201))
    }

    pub async fn account(&self, name: &str) -> Guest {
        Guest::of(
            &self.post("accounts", json!({"name": name, "password": PASSWORD})).await.json(201),
        )
    }

    pub async fn post(&self, route: &str, body: Value) -> Answer {
        post(&self.api_url(route), &body).await
    }

    /// A request with a bearer token, such as `"PUT me/password"`.
    pub async fn call(&self, token: &str, line: &str, body: Value) -> Answer {
        let (method, route) = line.split_once(' ').unwrap();
        let request = request(method, &self.api_url(route)).bearer_auth(token);
        Answer::of(if body.is_null() { request } else { request.json(&body) }).await
    }

    /// Waits until a match is recorded.
    pub async fn record(&self, id: &str) -> Value {
        let look = async || {
            Some(self.get(&format!("matches/{id}/record")).await).filter(|it| it.status == 200)
        };
        eventually("the record", look).await.json(200)
    }

    pub async fn profile(&self, who: &Guest) -> Value {
        self.get(&format!("players/{}", who.id())).await.json(200)
    }

    /// Runs a tool, such as `status`, with the deployment's settings.
    pub async fn tool(&self, args: &[&str]) -> (Option<i32>, Process) {
        self.launch(args[0]).args(&args[1..]).finish().await
    }

    /// One more socket of a guest's, welcomed by this presence node.
    pub async fn connect(&self, guest: &Guest, node: usize) -> Peer {
        let mut peer = Peer::open(&self.socket_url(node)).await;
        peer.hello(&guest.token).await;
        peer
    }

    /// A new guest, welcomed by this presence node.
    pub async fn player(&self, name: &str, node: usize) -> Peer {
        self.connect(&self.guest(name).await, node).await
    }

    fn launch(&self, command: &str) -> Launch {
        let mut launch = Launch::new(&[command]);
        if let Some(path) = self.binaries.get(command) {
            launch = launch.binary(path);
        }
        if let Some(redis) = &self.redis {
            launch =
                launch.args(&["--redis", &redis.url()]).env("PICAS_TOKEN_SECRET", TOKEN_SECRET);
        }
        self.env.iter().fold(launch, |launch, (name, value)| launch.env(name, value))
    }

    fn place(&self, service: &str, number: usize) -> usize {
        let runs_it = |place: &usize| [service, "serve"].contains(&self.nodes[*place].0);
        let mut places = (0..self.nodes.len()).filter(runs_it).cycle();
        places.nth(number).unwrap_or_else(|| panic!("no node runs {service}"))
    }
}
