//! The benchmarks. Every server and generator is a process of its own, on loopback.

mod day;
mod floor;
mod followers;
mod generator;
mod history;
mod idle;
mod line_process;
mod neighbours;
mod overload;
mod peers;
mod pools;
mod protocol;
mod recording;
mod scale;
mod server;
mod slot_move;
mod starts;
mod tournament;
mod trial;
mod usage;
mod visitor;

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
    /// What an idle node costs Redis, among 10 nodes and among 50
    Idle,
    /// What a visitor who polls the lobby's lists is sent
    Visitor,
    /// How fast results are recorded in PostgreSQL, and how much room they take
    Recording,
    /// For how long no match starts while Redis Cluster moves the lobby's slot
    SlotMove,
    /// What a node does when it is offered twice the moves that it can make
    Overload,
    /// What a pair costs Redis, with up to 100,000 seeks waiting
    Pools,
    /// What a player's coming online costs, with no followers and with 100,000
    Followers,
    /// What floods, bots and spectators cost the other players of a node
    Neighbours { only: Vec<neighbours::Neighbour> },
    /// How many matches can start in a second, and what each costs the lobby's slot
    Starts,
    /// What a Swiss round and an arena of 10,000 players cost, and the kill of their owner
    Tournament { only: Vec<tournament::Part> },
    /// Hold many sockets under `picas load`, while a node of each service is killed
    Scale(scale::Flags),
    /// Play the launch day of `picas load`, while a node of each service is killed
    Day(day::Flags),
    /// What history, profile and leaderboard cost at 100,000 and at 1,000,000 matches
    History,
    /// One server alone, to profile it
    One {
        kind: protocol::ServerKind,
        #[arg(long, default_value = "0ms")]
        linger: String,
    },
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
            Some(Command::Followers) => return followers::run().await,
            Some(Command::Idle) => return idle::run().await,
            Some(Command::Visitor) => return visitor::run().await,
            Some(Command::Recording) => return recording::run().await,
            Some(Command::SlotMove) => return slot_move::run().await,
            Some(Command::Overload) => return overload::run(rounds).await,
            Some(Command::Pools) => return pools::run().await,
            Some(Command::Neighbours { only }) => return neighbours::run(only, rounds).await,
            Some(Command::Tournament { only }) => return tournament::run(only).await,
            Some(Command::History) => return history::run().await,
            Some(Command::Durability) => peers::durability(rounds).await,
            Some(Command::One { kind, linger }) => peers::one(kind, linger, rounds).await,
            Some(Command::Starts) => starts::run(rounds).await,
            Some(Command::Floor) => floor::serve().await,
            Some(Command::Generator) => generator::serve().await,
        }
        true
    });
    if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
