//! One run of one server: at a steady rate, and then as fast as it goes.

use std::time::{Duration, Instant};

use crate::generator::{GeneratorResult, Instruction};
use crate::line_process::LineProcess;
use crate::server::{Server, ServerSetup};
use crate::usage::{cpu_micros, memory_kib};

const MOVES_PER_SECOND: u32 = 4000;

/// Memory is read when each match has this many guesses, so that runs of any size can be compared.
const GUESSES_HELD: u32 = 4;

/// This is long enough for a JIT compiler to finish its work.
const WARM_UP: Duration = Duration::from_secs(3);
const STEADY_FOR: Duration = Duration::from_secs(6);
const SATURATED_FOR: Duration = Duration::from_secs(4);

#[derive(Clone, Debug)]
pub struct PeriodFigures {
    /// The CPU time of all the server's processes for one move.
    pub cpu_micros: f64,
    /// The same time, split by service and then by Redis server.
    pub shares: Vec<f64>,
    pub p99_ms: f64,
    pub moves_per_second: f64,
}

#[derive(Clone, Debug)]
pub struct Figures {
    pub steady: PeriodFigures,
    pub saturated: PeriodFigures,
    /// This counts only what the server holds beyond its memory before the first socket.
    pub kib_per_socket: f64,
}

pub async fn run(setup: ServerSetup) -> Figures {
    let server = Server::start(setup).await;
    let memory = || server.services.iter().copied().map(memory_kib).sum::<f64>();
    let idle = memory();
    let mut generators: Vec<_> =
        (0..setup.presences).map(|_| LineProcess::subcommand("generator")).collect();
    let mut instruct = |instruction: Instruction| -> Vec<GeneratorResult> {
        generators.iter_mut().for_each(|generator| generator.send(&instruction));
        generators
            .iter_mut()
            .map(|generator| serde_json::from_str(&generator.line()).unwrap())
            .collect()
    };
    instruct(Instruction::Seat(server.target.clone(), setup.matches / setup.presences as u32));

    let cpu = || {
        server.services.iter().chain(&server.stores).copied().map(cpu_micros).collect::<Vec<_>>()
    };
    let mut play = |every, lasting| {
        let (before, began) = (cpu(), Instant::now());
        let outcomes = instruct(Instruction::Play { every, lasting, matches: setup.matches });
        let moves = outcomes.iter().map(|outcome| outcome.moves as f64).sum::<f64>();
        let shares: Vec<_> =
            cpu().iter().zip(before).map(|(after, before)| (after - before) / moves).collect();
        let p99_ms = outcomes.iter().map(|outcome| outcome.p99_ms).fold(0.0, f64::max);
        PeriodFigures {
            cpu_micros: shares.iter().sum(),
            shares,
            p99_ms,
            moves_per_second: moves / began.elapsed().as_secs_f64(),
        }
    };
    let every = Duration::from_secs(1) * setup.matches / MOVES_PER_SECOND;
    play(Some(every), every * GUESSES_HELD);
    let kib_per_socket = (memory() - idle) / f64::from(2 * setup.matches);
    play(Some(every), WARM_UP.saturating_sub(every * GUESSES_HELD).max(every));
    let steady = play(Some(every), STEADY_FOR);
    Figures { steady, kib_per_socket, saturated: play(None, SATURATED_FOR) }
}
