//! Many sockets under several `picas load`, with a match node killed halfway.

use std::time::{Duration, SystemTime};

use clap::Args;
use picas_harness::process::{Process, ProcessBuilder};
use picas_harness::servers::Redis;
use tokio::time::sleep;

use crate::server::{Persistence, services, start_picas};
use crate::usage::{cpu_micros, memory_kib};

/// A generator or a presence node has room for this many matches if it may open 20,000 files.
const MATCHES_PER_PROCESS: u32 = 8500;

/// New matches a second during the ramp.
const RAMP_RATE: u32 = 400;

const MATCH_NODES: usize = 3;

#[derive(Args)]
pub struct Flags {
    #[arg(long, default_value_t = 25_000)]
    matches: u32,
    #[arg(long, default_value = "5m", value_parser = humantime::parse_duration)]
    duration: Duration,
}

/// Returns whether the merged run passed.
pub async fn run(Flags { matches, duration }: Flags) -> bool {
    let processes = matches.div_ceil(MATCHES_PER_PROCESS);
    let mut picas =
        start_picas(Redis::single(), Persistence::Everysec, processes as usize, MATCH_NODES).await;
    let (lead, ramp) =
        (Duration::from_secs(3), Duration::from_secs((matches / RAMP_RATE + 1).into()));
    let sockets = picas.socket_urls();
    let args = format!(
        "load --url {} --socket-url {} --matches {} --think 10s --guesses 100 --ramp {}s --warm-up 0s \
         --duration {}s --start-at {} --max-lag 1s --json out.json",
        picas.node("lobby", 0).url(""),
        sockets.join(","),
        matches.div_ceil(processes),
        ramp.as_secs(),
        duration.as_secs(),
        humantime::format_rfc3339_seconds(SystemTime::now() + lead),
    );
    let launch = ProcessBuilder::from_line(&args);
    let start = |number: u32| {
        // Past 14,000 sockets on one address, Linux's search for a free port takes all the CPU.
        let from = [1, 2, 3, 4].map(|host| format!("127.0.{number}.{host}")).join(",");
        launch.clone().args(&["--seed", &number.to_string(), "--from", &from]).spawn()
    };
    let mut generators: Vec<_> = (1..=processes).map(start).collect();

    sleep(lead + ramp).await;
    let ids: Vec<_> = services(&picas)
        .chain(&generators)
        .map(Process::id)
        .chain(picas.redis().process_ids())
        .collect();
    let before: Vec<_> = ids.iter().copied().map(cpu_micros).collect();
    sleep(duration / 2).await;
    println!("| Process | Sockets | Live matches | Cores | MiB |\n|---|--:|--:|--:|--:|");
    let mut services = services(&picas).chain(&generators);
    for (&id, before) in ids.iter().zip(before) {
        let cores = (cpu_micros(id) - before) / (duration / 2).as_micros() as f64;
        let (name, held) = match services.next() {
            Some(process) if process.command() == "load" => {
                ("load", [2.0, 1.0].map(|each| each * f64::from(matches.div_ceil(processes))))
            }
            Some(process) => (
                process.command(),
                [process.metric("picas_sockets").await, process.metric("picas_matches_live").await],
            ),
            None => ("Redis", [0.0; 2]),
        };
        println!(
            "| {name} | {} | {} | {cores:.2} | {:.0} |",
            held[0].abs(),
            held[1].abs(),
            memory_kib(id) / 1024.0
        );
    }
    drop(services);
    picas.node_mut("match", 0).kill().await;
    println!("\nA match node is killed.\n");

    sleep(duration / 2).await;
    let mut merge = ProcessBuilder::new(&["load", "--merge"]);
    for generator in &mut generators {
        while generator.is_running() {
            sleep(Duration::from_secs(1)).await;
        }
        merge = merge.args(&[generator.file("out.json").display().to_string()]);
    }
    let (code, merged) = merge.finish().await;
    print!("{}{}", merged.log(), merged.stdout());
    code == Some(0)
}
