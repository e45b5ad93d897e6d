//! One node of each service is offered twice the moves that it can make, and then few again.
//!
//! The generator stops with an error if a socket is closed or a move is refused.

use std::time::Duration;

use picas_harness::deployment::Deployment;
use picas_harness::player::terms;
use picas_harness::servers::Redis;
use serde_json::json;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};

use crate::generator::{GeneratorResult, Instruction};
use crate::line_process::LineProcess;
use crate::server::{Persistence, start_picas, target};
use crate::usage::{median, print_row};

/// A match has one move in flight at most, so it takes many to keep a long queue.
const MATCHES: u32 = 8_500;

/// The peak is measured with this many of them, each moving as fast as it can.
const AT_PEAK: u32 = 1_000;
const USUAL_MOVES_PER_SECOND: f64 = 3_000.0;

/// Returns whether every target is met.
pub async fn run(rounds: u8) -> bool {
    let picas = start_picas(Redis::single(), Persistence::Everysec, 1, 1).await;
    let mut generator = LineProcess::subcommand("generator");
    generator.send(&Instruction::Seat(target(&picas), MATCHES));
    generator.line();
    let mut generator = Some(generator);
    // Returns the moves a second, their p99, and the share of new matches that were refused meanwhile.
    let mut play = async |matches: u32, rate: Option<f64>, seconds| {
        let (every, lasting) = (
            rate.map(|rate| Duration::from_secs_f64(f64::from(matches) / rate)),
            Duration::from_secs(seconds),
        );
        let (mut process, began) = (generator.take().unwrap(), Instant::now());
        let playing = spawn_blocking(move || {
            process.send(&Instruction::Play { every, lasting, matches });
            (
                serde_json::from_str::<GeneratorResult>(&process.line()).unwrap(),
                began.elapsed(),
                process,
            )
        });
        let refused = refused_share(&picas, began + lasting).await;
        let (GeneratorResult { moves, p99_ms }, took, process) = playing.await.unwrap();
        generator = Some(process);
        [moves as f64 / took.as_secs_f64(), p99_ms, refused]
    };
    let mut runs = Vec::new();
    for _ in 0..rounds {
        let [_, usual_p99, _] = play(MATCHES, Some(USUAL_MOVES_PER_SECOND), 5).await;
        let [peak, ..] = play(AT_PEAK, None, 4).await;
        let [kept, _, refused] = play(MATCHES, Some(2.0 * peak), 12).await;
        play(MATCHES, Some(USUAL_MOVES_PER_SECOND), 4).await;
        let [_, later_p99, later_refused] = play(MATCHES, Some(USUAL_MOVES_PER_SECOND), 4).await;
        runs.push([peak, kept, refused, usual_p99, later_p99, later_refused]);
        eprintln!("{:.2?}", runs.last().unwrap());
    }
    let [peak, kept, refused, usual_p99, later_p99, later_refused] =
        std::array::from_fn(|at| median(runs.iter().map(|run| run[at])));
    println!("| | Measured | Target |\n|---|---|---|");
    [
        print_row(
            &format!(
                "Moves a second | {kept:.0} of a peak of {peak:.0}: {:.0}%",
                100.0 * kept / peak
            ),
            "≥ 90%",
            kept >= 0.9 * peak,
        ),
        print_row(&format!("New matches refused | {:.0}%", 100.0 * refused), "some", refused > 0.0),
        print_row(
            &format!(
                "p99 from 4 s after its end | {later_p99:.1} ms, against {usual_p99:.1} ms before"
            ),
            "≤ 2×",
            later_p99 <= 2.0 * usual_p99,
        ),
        print_row(
            &format!("New matches refused by then | {:.0}%", 100.0 * later_refused),
            "none",
            later_refused == 0.0,
        ),
    ]
    .iter()
    .all(|&is_met| is_met)
}

/// Asks for a match against a bot twice a second, and returns the share of them that were refused.
async fn refused_share(picas: &Deployment, until: Instant) -> f64 {
    let (mut player, mut asked, mut refused) = (picas.player("Ana", 0).await, 0.0, 0.0);
    while Instant::now() < until {
        let answer =
            player.call(json!({"type": "practice", "terms": terms(), "level": "easy"})).await;
        asked += 1.0;
        match answer["match"].as_str() {
            Some(id) => _ = player.ok(json!({"type": "resign", "match": id})).await,
            None => refused += f64::from(answer["code"] == "server_full"),
        }
        sleep(Duration::from_millis(500).min(until - Instant::now())).await;
    }
    refused / asked
}
