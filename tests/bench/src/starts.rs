//! Matches that are offered, accepted and resigned as fast as they can be.
//!
//! On a Redis Cluster of three primaries, the one with the lobby's slot works harder than the other
//! two by what that slot costs.

use std::cell::Cell;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use picas_harness::servers::Redis;
use serde_json::json;

use crate::protocol::{call, start_match};
use crate::server::{Persistence, services, start_picas, target};
use crate::usage::{cpu_micros, median};

const PAIRS: usize = 200;
const LASTING: Duration = Duration::from_secs(6);

pub async fn run(rounds: u8) {
    let mut runs = Vec::new();
    for _ in 0..rounds {
        runs.push(measure().await);
    }
    let [rate, lobby, all, slot] = [0, 1, 2, 3].map(|at| median(runs.iter().map(|run| run[at])));
    println!("| Matches started and ended a second | {rate:.0} |");
    println!("| CPU for each, in all services and primaries | {all:.0} µs |");
    println!("| Of that, in the lobby service | {lobby:.0} µs |");
    println!("| Of that, in the lobby's slot | {slot:.0} µs |");
    println!("| What one core for the slot would allow | {:.0} a second |", 1e6 / slot);
}

async fn measure() -> [f64; 4] {
    let picas = start_picas(Redis::cluster(), Persistence::Everysec, 1, 1).await;
    let process_id =
        |info: String| info.lines().find_map(|line| line.strip_prefix("process_id:")?.parse().ok());
    let primaries =
        picas.redis().on_primaries(&["INFO", "server"]).into_iter().filter_map(process_id);
    let processes: Vec<u32> =
        services(&picas).map(|process| process.id()).chain(primaries).collect();
    let target = target(&picas);
    let pairs =
        join_all((0..PAIRS).map(async |_| [target.guest(0).await, target.guest(1).await])).await;

    let cpu = || processes.iter().copied().map(cpu_micros).collect::<Vec<_>>();
    let (before, began, started) = (cpu(), Instant::now(), Cell::new(0.0));
    join_all(pairs.into_iter().map(async |mut pair| {
        while began.elapsed() < LASTING {
            let id = start_match(&mut pair).await;
            call(&mut pair[0], json!({"type": "resign", "match": id})).await;
            started.update(|count| count + 1.0);
        }
    }))
    .await;
    let each: Vec<_> =
        cpu().iter().zip(before).map(|(after, before)| (after - before) / started.get()).collect();
    let (lobby, mut primaries) = (each[2], each[3..].to_vec());
    primaries.sort_by(f64::total_cmp);
    let slot = primaries[2] - (primaries[0] + primaries[1]) / 2.0;
    [started.get() / began.elapsed().as_secs_f64(), lobby, each.iter().sum(), slot]
}
