//! The benchmarks. Every server and generator is a process of its own, on loopback.

mod day;
mod floor;
mod generator;
mod history;
mod line_process;
mod peers;
mod protocol;
mod scale;
mod server;
mod starts;
mod trial;
mod usage;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// With no command, runs Picas beside Colyseus and a bare server. Exits 1 on a missed target.
#[derive(Parser)]
#[command(name = "tests/bench/run")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// How many runs each median is of
    #[arg(long, global = true, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
}

#[derive(Subcommand)]
enum Command {
    /// What AOF and --redis-replicas 1 cost
    Durability,
    /// How many matches can start in a second, and what each costs the lobby's slot
    Starts,
    /// Hold many sockets under `picas load`, while a match node is killed
    Scale(scale::Flags),
    /// Play the launch day of `picas load`, while a node of each service is killed
    Day(day::Flags),
    /// What history, profile and leaderboard cost at 100,000 and at 1,000,000 matches
    History,
    /// One server alone, to profile it
    One { kind: protocol::ServerKind },
    #[command(hide = true)]
    Floor,
    #[command(hide = true)]
    Generator,
}

fn main() -> ExitCode {
    let Cli { command, rounds } = Cli::parse();
    let has_passed = actix::System::new().block_on(async {
        match command {
            None => return peers::compare(rounds).await,
            Some(Command::Scale(flags)) => return scale::run(flags).await,
            Some(Command::Day(flags)) => return day::run(flags).await,
            Some(Command::History) => return history::run().await,
            Some(Command::Durability) => peers::durability(rounds).await,
            Some(Command::One { kind }) => peers::one(kind, rounds).await,
            Some(Command::Starts) => starts::run(rounds).await,
            Some(Command::Floor) => floor::serve().await,
            Some(Command::Generator) => generator::serve().await,
        }
        true
    });
    if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
