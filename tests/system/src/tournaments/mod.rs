//! Arenas and Swisses.

mod hosting;
mod playing;
mod records;

use picas_harness::deployment::Deployment;
use picas_harness::http::Response;
use picas_harness::player::{Credentials, Socket, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

fn swiss(rounds: u8, legs: u8) -> Value {
    json!({"name": "4º B", "kind": "swiss", "terms": terms(), "rounds": rounds, "legs": legs, "pause_ms": 0})
}

fn arena() -> Value {
    json!({"name": "Friday", "kind": "arena", "terms": terms(), "duration_ms": 600_000})
}

fn with(mut plan: Value, field: &str, value: impl Into<Value>) -> Value {
    plan[field] = value.into();
    plan
}

/// A tournament, with its host.
struct Hosted {
    id: String,
    host: Credentials,
    created: Value,
}

impl Hosted {
    async fn create(picas: &Deployment, plan: Value) -> Self {
        Self::by(picas, picas.guest("Host").await, plan).await
    }

    async fn by(picas: &Deployment, host: Credentials, plan: Value) -> Self {
        let created = picas.call(&host.token, "POST tournaments", plan).await.json(201);
        Self { id: created["id"].as_str().unwrap().into(), host, created }
    }

    fn command(&self, kind: &str) -> Value {
        json!({"type": kind, "tournament": self.id})
    }

    /// Has new guests with these names join.
    async fn fill<const N: usize>(&self, picas: &Deployment, names: [&str; N]) -> [Socket; N] {
        let mut players = Vec::new();
        for (node, name) in names.into_iter().enumerate() {
            players.push(picas.player(name, node).await);
            players[node].ok(self.command("join")).await;
        }
        players.try_into().ok().unwrap()
    }

    async fn manage(&self, picas: &Deployment, action: &str, body: Value) -> Response {
        picas.call(&self.host.token, &format!("POST tournaments/{}/{action}", self.id), body).await
    }

    async fn start(&self, picas: &Deployment) {
        assert_eq!(self.manage(picas, "start", json!({})).await.json(200)["phase"], "running");
    }

    /// Waits until the answer of a route under the tournament's passes the test.
    async fn until(&self, picas: &Deployment, route: &str, test: impl Fn(&Value) -> bool) -> Value {
        let route = format!("tournaments/{}{route}", self.id);
        eventually(&route, async || Some(picas.get(&route).await.json(200)).filter(&test)).await
    }

    async fn await_end(&self, picas: &Deployment) {
        self.until(picas, "", |tournament| tournament["phase"] == "ended").await;
    }

    /// Waits until the player has this status, and returns their entry.
    async fn entry(&self, picas: &Deployment, player: &Credentials, status: &str) -> Value {
        let line = format!("GET tournaments/{}/me", self.id);
        let read = async || picas.call(&player.token, &line, Value::Null).await.json(200);
        eventually(status, async || Some(read().await).filter(|entry| entry["status"] == status))
            .await
    }

    /// Waits for the view of the player's next match in this tournament.
    async fn next_match(&self, player: &mut Socket) -> Value {
        let is_new = |message: &Value| {
            message["view"]["tournament"] == self.id && message["view"]["result"].is_null()
        };
        player.expect_that("a pairing", is_new).await["view"].take()
    }

    /// Has the loser resign their next match, and returns its id.
    async fn lose_next(&self, loser: &mut Socket) -> String {
        let id = self.next_match(loser).await["id"].as_str().unwrap().to_owned();
        loser.ok(json!({"type": "resign", "match": id})).await;
        id
    }
}

/// The name and the points of each row.
fn points(page: &Value) -> Vec<(&str, u64)> {
    let rows = page["standings"].as_array().unwrap().iter();
    rows.map(|row| (row["player"]["name"].as_str().unwrap(), row["points"].as_u64().unwrap()))
        .collect()
}
