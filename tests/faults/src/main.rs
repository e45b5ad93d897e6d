//! Injects faults into real processes and real Redis while matches are played, and checks the
//! promises from the players' side. It needs Linux, which answers on all of 127/8.
//!
//! A [`trial`] starts a [`deployment`] and a [`workload`], and causes one [`fault`] through
//! [`injection`]. The checker of `picas_history` then judges what the players recorded, given the
//! fault's [`windows`]. `cargo test` does this with few matches, and ignores speeds.
//! `tests/faults/run` does it at full size, and checks the speeds against their targets.

mod cheat;
mod check;
mod deployment;
mod expected;
mod fault;
mod injection;
mod pair;
mod panic_injector;
mod probe;
mod result;
mod soak;
#[cfg(test)]
mod tests;
mod tournament;
mod trial;
mod waits;
mod windows;
mod workload;

use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, Subcommand, ValueEnum};
use picas_harness::servers::Topology;

use crate::deployment::RedisServers;
use crate::fault::Fault;
use crate::trial::TrialSize;

/// Strikes faults at a cluster on loopback. Exits 1 on a broken promise or a missed target.
#[derive(Parser)]
#[command(name = "tests/faults/run")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Which kinds of Redis, comma-separated [default: all; for the others, single]
    #[arg(long, global = true, value_delimiter = ',')]
    topology: Vec<TopologyArg>,
    /// Which faults, comma-separated [default: all]
    #[arg(long, value_delimiter = ',')]
    fault: Vec<Fault>,
    /// How many matches are live
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u16).range(2..))]
    matches: u16,
    /// How many replicas must hold a write [default: as advised, all that a primary has]
    #[arg(long)]
    redis_replicas: Option<u32>,
    /// How long a player thinks
    #[arg(long, default_value = "1s", value_parser = humantime::parse_duration)]
    think: Duration,
    /// How long every service stays dead in `outage`
    #[arg(long, default_value = "60s", value_parser = humantime::parse_duration)]
    outage: Duration,
}

#[derive(Subcommand)]
enum Command {
    /// Let matches come and go, and show that memory, keys and subscriptions level off
    Soak {
        /// How many in all
        #[arg(long, default_value_t = 50_000)]
        matches: usize,
    },
    /// Have clients try to earn time
    Cheats,
    /// Play an arena and a Swiss while their owner, other nodes and Redis fail in turn
    Tournaments,
}

#[derive(Clone, Copy, ValueEnum)]
enum TopologyArg {
    Single,
    Sentinel,
    Cluster,
}

fn main() -> ExitCode {
    if on_one_thread(run(Cli::parse())) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn run(cli: Cli) -> bool {
    let kinds = match (&cli.topology[..], &cli.command) {
        ([], None) => TopologyArg::value_variants(),
        ([], Some(_)) => &[TopologyArg::Single],
        (chosen, _) => chosen,
    };
    let mut has_passed = true;
    for kind in kinds {
        let topology = match kind {
            TopologyArg::Single => Topology::Single,
            TopologyArg::Sentinel => Topology::Sentinel,
            TopologyArg::Cluster => Topology::Cluster,
        };
        let mut servers = RedisServers::start(topology, false).await;
        servers.replicas = cli.redis_replicas.unwrap_or(servers.replicas);
        has_passed &= match cli.command {
            None => inject_each(&cli, &servers).await,
            Some(Command::Soak { matches }) => {
                let soak = soak::run(&servers, matches).await;
                println!("{soak}");
                soak.violations.is_empty() && soak.growth().is_empty()
            }
            Some(Command::Tournaments) => {
                let mut have_passed = true;
                for kind in ["arena", "swiss"] {
                    let outcome = tournament::run(&servers, kind, cli.matches.into()).await;
                    println!("{}", outcome.as_ref().unwrap_or_else(|failure| failure));
                    have_passed &= outcome.is_ok();
                    servers.reset().await;
                }
                have_passed
            }
            Some(Command::Cheats) => {
                let results = cheat::try_each(&servers).await;
                println!(
                    "| cheat | time earned beyond its allowance | less stalls |\n|---|--:|--:|"
                );
                for earned in &results {
                    let [total, net] =
                        [earned.total, earned.beyond_stalls].map(|time| time.as_millis());
                    println!("| {:?} | {total} ms | {net} ms |", earned.cheat);
                }
                results.iter().all(|earned| earned.total <= picas_history::TOLERANCE)
            }
        };
    }
    has_passed
}

async fn inject_each(cli: &Cli, servers: &RedisServers) -> bool {
    let size = TrialSize { matches: cli.matches.into(), think: cli.think, outage: cli.outage };
    let faults = if cli.fault.is_empty() { Fault::value_variants() } else { &cli.fault };
    println!(
        "\n{:?} Redis, {} live matches\n\n{}",
        servers.topology,
        size.matches,
        result::HEADING
    );
    let mut has_passed = true;
    for &fault in faults.iter().filter(|fault| fault.applies_to(servers.topology)) {
        let result = trial::run(servers, fault, size).await;
        println!("{result}");
        eprint!("{}", result.evidence());
        if result.missed_targets().contains(&"wait") {
            eprint!("{}: the longest wait\n{}", fault.name(), result.checks.slowest_story);
        }
        has_passed &= result.violations.is_empty() && result.missed_targets().is_empty();
        servers.reset().await;
    }
    has_passed
}

/// The players share one thread, so that they all stall together and the stalls can be measured.
fn on_one_thread<T>(work: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    tokio::task::LocalSet::new().block_on(&runtime, work)
}
