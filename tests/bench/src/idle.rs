//! What one idle node costs Redis, in a small cluster and in a large one.

use std::time::Duration;

use picas_harness::deployment::{Deployment, Shape};
use tokio::time::sleep;

use crate::usage::{print_row, redis_stat};

const MOST_GROWTH: f64 = 1.3;
const SETTLING: Duration = Duration::from_secs(6);
const LASTING: Duration = Duration::from_secs(20);

/// Returns whether the cost is flat.
pub async fn run() -> bool {
    let [few, many] = [measure(1).await, measure(5).await];
    println!(
        "| An idle node, each second | Among 50 | Among 10 | Ratio | Target |\n|---|--:|--:|--:|---|"
    );
    let row = |(name, (many, few)): (&str, (f64, f64))| {
        let cells = format!("{name} | {many:.0} | {few:.0} | {:.2}×", many / few);
        print_row(&cells, &format!("≤ {MOST_GROWTH}×"), many / few <= MOST_GROWTH)
    };
    ["Redis commands", "Bytes"]
        .into_iter()
        .zip(many.into_iter().zip(few))
        .map(row)
        .fold(true, |all, one| all & one)
}

/// The commands include those inside scripts, and the bytes go both ways.
async fn measure(tens: usize) -> [f64; 2] {
    let picas =
        Deployment::start(Shape::Cluster { lobbies: tens, presences: 6 * tens, matches: 3 * tens })
            .await;
    let stat = |name| redis_stat(picas.redis(), name);
    let read = || {
        [
            stat("total_commands_processed"),
            stat("total_net_input_bytes") + stat("total_net_output_bytes"),
        ]
    };
    sleep(SETTLING).await;
    let before = read();
    sleep(LASTING).await;
    let after = read();
    [0, 1].map(|at| (after[at] - before[at]) / LASTING.as_secs_f64() / (10 * tens) as f64)
}
