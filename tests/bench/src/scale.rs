//! Many sockets in a mixed day under several `picas load`, while a node of each service is killed.

use std::process::Command;
use std::time::{Duration, SystemTime};

use clap::Args;
use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::process::{Process, ProcessBuilder};
use picas_harness::proxy::Balancer;
use tokio::time::{Instant, sleep, sleep_until};

use crate::usage::{cpu_micros, memory_kib};

/// A generator or a presence node has room for this many if it may open 20,000 files.
const SOCKETS_PER_PROCESS: u32 = 17_000;

/// Of every 50 matches, one is against a bot. Passwords are slow to hash, so few matches are rated.
const MIXED_DAY: &str = "--mix invite=22,offer=2,seek=20,rated=1,bot=1,rematch=4 --guesses 14 --clock 30m \
    --resigns 0.08 --leaves 0.02 --drops 0.002 --histories 0.1 --reviews 0.01 --viewers 5 --watchers 5 \
    --leaderboard-readers 2";

/// Each kill, and the part of the run after which it comes.
const KILLS: [(&str, f64); 3] = [("lobby", 0.3), ("match", 0.45), ("presence", 0.65)];

#[derive(Args)]
pub struct Flags {
    /// A seventh of them are idle, and the rest are in matches
    #[arg(long, default_value_t = 102_000)]
    sockets: u32,
    /// The mean time between a match's guesses
    #[arg(long, default_value = "60s")]
    think: String,
    /// New sockets a second during the ramp
    #[arg(long, default_value_t = 350, value_parser = clap::value_parser!(u32).range(1..))]
    ramp_rate: u32,
    #[arg(long, default_value = "5m", value_parser = humantime::parse_duration)]
    duration: Duration,
}

/// Returns whether the merged run passed.
pub async fn run(Flags { sockets, think, ramp_rate, duration }: Flags) -> bool {
    let processes = sockets.div_ceil(SOCKETS_PER_PROCESS);
    let shape = Shape::Cluster { lobbies: 2, presences: processes as usize + 1, matches: 3 };
    let mut picas = DeploymentBuilder::recorded(shape).start().await;
    let lobbies =
        Balancer::start(&Vec::from_iter(picas.nodes("lobby").map(Process::public_address)));
    let (lead, ramp) =
        (Duration::from_secs(3), Duration::from_secs((sockets / ramp_rate + 1).into()));
    let seventh = sockets.div_ceil(7 * processes);
    let args = format!(
        "load --url {} --socket-url {} {MIXED_DAY} --matches {} --idle {seventh} --think {think} --ramp {}s \
         --warm-up 0s --duration {}s --start-at {} --max-lag 3s --json out.json",
        lobbies.url(),
        picas.socket_urls().join(","),
        3 * seventh,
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

    // Redis serves all the other processes, so it needs more than an equal share of a small machine.
    let others = picas.processes().chain(&generators).map(|process| process.id().to_string());
    let renice = Command::new("renice").args(["-n", "5", "-p"]).args(others).output();
    assert!(renice.expect("renice, from util-linux").status.success());

    sleep(lead + ramp).await;
    let began = Instant::now();
    print_usage(&picas, &generators, duration.mul_f64(KILLS[0].1)).await;
    for (service, part) in KILLS {
        sleep_until(began + duration.mul_f64(part)).await;
        picas.node_mut(service, 0).kill().await;
        println!("A {service} node is killed after {} s.", began.elapsed().as_secs());
    }

    let mut merge = ProcessBuilder::new(&["load", "--merge"]);
    for generator in &mut generators {
        while generator.is_running() {
            sleep(Duration::from_secs(1)).await;
        }
        merge = merge.args(&[generator.file("out.json").display().to_string()]);
    }
    let (code, merged) = merge.finish().await;
    print!("{}{}", merged.log(), merged.stdout());
    // The first presence node is the one that was killed.
    for node in picas.nodes("presence").skip(1) {
        let metrics = node.metrics().await;
        let closed = metrics.lines().filter(|line| line.starts_with("picas_sockets_closed_total"));
        closed.filter(|line| !line.ends_with(" 0")).for_each(|line| println!("{line}"));
    }
    code == Some(0)
}

/// Prints what each process uses during the time that follows.
async fn print_usage(picas: &Deployment, generators: &[Process], lasting: Duration) {
    let processes = || picas.processes().chain(generators);
    let ids: Vec<_> = processes().map(Process::id).chain(picas.redis().process_ids()).collect();
    let before: Vec<_> = ids.iter().copied().map(cpu_micros).collect();
    sleep(lasting).await;
    println!("| Process | Sockets | Live matches | Cores | MiB |\n|---|--:|--:|--:|--:|");
    let mut processes = processes();
    for (&id, before) in ids.iter().zip(before) {
        let cores = (cpu_micros(id) - before) / lasting.as_micros() as f64;
        let (name, [sockets, matches]) = match processes.next() {
            Some(process) if process.command() == "load" => ("load", [0.0; 2]),
            Some(process) => (
                process.command(),
                [process.metric("picas_sockets").await, process.metric("picas_matches_live").await],
            ),
            None => ("Redis", [0.0; 2]),
        };
        println!(
            "| {name} | {} | {} | {cores:.2} | {:.0} |",
            sockets.abs(),
            matches.abs(),
            memory_kib(id) / 1024.0
        );
    }
}
