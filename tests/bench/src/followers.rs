//! What a player's coming online costs, by the number of their followers.

use std::time::Duration;

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::player::Credentials;
use serde_json::{Value, json};
use tokio::time::{Instant, interval};

use crate::usage::{print_row, redis_stat};

const MOST_GROWTH: f64 = 1.3;

/// Every follower has a row in the database, and this many of them have a socket throughout.
const FOLLOWERS: usize = 100_000;
const CONNECTED: usize = 2_000;

const ARRIVALS: u32 = 1_000;
const ARRIVAL_EVERY: Duration = Duration::from_millis(10);

/// Returns whether the cost is flat.
pub async fn run() -> bool {
    picas_harness::process::raise_file_limit();
    let picas = DeploymentBuilder::recorded(Shape::THREE_SERVICES).start().await;
    let (unknown, famous) = (picas.guest("Ana").await, picas.guest("Bo").await);
    let mut sockets = Vec::new();
    for _ in 0..CONNECTED {
        let follower = picas.player("Fan", 0).await;
        let followed = picas
            .call(&follower.guest().token, "POST me/follows", json!({"player": famous.id()}))
            .await;
        assert_eq!(followed.status, 204);
        sockets.push(follower);
    }
    picas.database().execute(&format!(
        "INSERT INTO follows SELECT lpad(n::text, 22, '0'), '{}' FROM generate_series(1, {}) n",
        famous.id(),
        FOLLOWERS - CONNECTED
    ));
    let [few, many] = [measure(&picas, &unknown).await, measure(&picas, &famous).await];
    let _online = picas.connect(&famous, 1).await;
    let seen = picas.call(&sockets[0].guest().token, "GET me/follows", Value::Null).await.json(200);
    assert_eq!(seen["players"][0]["status"], "online");

    println!(
        "| Coming online and leaving | {FOLLOWERS} followers | None | Ratio | Target |\n|---|--:|--:|--:|---|"
    );
    let row = |(name, (many, few)): (&str, (f64, f64))| {
        let cells = format!("{name} | {many:.1} | {few:.1} | {:.2}×", many / few);
        print_row(&cells, &format!("≤ {MOST_GROWTH}×"), many / few <= MOST_GROWTH)
    };
    let names = ["Redis commands", "Bytes to and from Redis", "Median time to the welcome, in µs"];
    names.into_iter().zip(many.into_iter().zip(few)).map(row).fold(true, |all, one| all & one)
}

/// The counts include all that the cluster does meanwhile.
async fn measure(picas: &Deployment, player: &Credentials) -> [f64; 3] {
    let stat = |name| redis_stat(picas.redis(), name);
    let read = || {
        [
            stat("total_commands_processed"),
            stat("total_net_input_bytes") + stat("total_net_output_bytes"),
        ]
    };
    let (before, mut ticks, mut times) = (read(), interval(ARRIVAL_EVERY), Vec::new());
    for _ in 0..ARRIVALS {
        ticks.tick().await;
        let began = Instant::now();
        let mut socket = picas.connect(player, 1).await;
        times.push(began.elapsed());
        socket.close().await;
    }
    let after = read();
    let [commands, bytes] = [0, 1].map(|at| (after[at] - before[at]) / f64::from(ARRIVALS));
    times.sort_unstable();
    [commands, bytes, times[times.len() / 2].as_secs_f64() * 1e6]
}
