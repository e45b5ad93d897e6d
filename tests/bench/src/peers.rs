//! Compares servers. Their runs take turns, and each figure is a median.

use crate::protocol::ServerKind;
use crate::server::{Persistence, ServerSetup};
use crate::trial::{self, Figures};
use crate::usage::median;

const PICAS: ServerSetup = ServerSetup {
    kind: ServerKind::Picas,
    persistence: Persistence::Everysec,
    presences: 1,
    matches: 1000,
    linger: "",
    node_flags: &[],
};

/// This end of the setting saves CPU, as the default saves time.
const LINGERING: &str = "5ms";

type Figure = (&'static str, fn(&Figures) -> f64);

const SATURATED_CPU: Figure = ("CPU per move at saturation, µs", |run| run.saturated.cpu_micros);
const STEADY_CPU: Figure = ("CPU per move at 4,000 moves/s, µs", |run| run.steady.cpu_micros);
const P99: Figure = ("p99 of a move at 4,000 moves/s, ms", |run| run.steady.p99_ms);
const MEMORY: Figure = ("Memory per socket in a match, KiB", |run| run.kib_per_socket);
const THROUGHPUT: Figure = ("Moves/s at saturation", |run| run.saturated.moves_per_second);

/// Returns whether every target is met.
pub async fn compare(rounds: u8) -> bool {
    // One process can't hold 20,000 sockets, so both sizes get two presence nodes.
    let few = ServerSetup { presences: 2, ..PICAS };
    let (colyseus, floor) = (
        ServerSetup { kind: ServerKind::Colyseus, ..PICAS },
        ServerSetup { kind: ServerKind::Floor, ..PICAS },
    );
    // A small young generation saves memory and a large one saves collections. Each row shows the best.
    let tuned = [&["--max-semi-space-size=2"], &["--min-semi-space-size=64"]];
    let [small, large] = tuned.map(|node_flags| ServerSetup { node_flags, ..colyseus });
    let [picas, lingering, colyseus, small, large, floor, few, many] = interleave(
        [
            PICAS,
            ServerSetup { linger: LINGERING, ..PICAS },
            colyseus,
            small,
            large,
            floor,
            few,
            ServerSetup { matches: 10_000, ..few },
        ],
        rounds,
    )
    .await;

    let from_lowest = |(_, figure): Figure| {
        let mut peers = [&colyseus, &small, &large];
        let of = |runs: &Vec<Figures>| median(runs.iter().map(figure));
        peers.sort_by(|one, other| of(one).total_cmp(&of(other)));
        peers
    };
    let mut has_passed = true;
    let mut print = |(name, figure): Figure, columns: &[&Vec<Figures>], most: Option<f64>| {
        let medians: Vec<_> = columns.iter().map(|runs| median(runs.iter().map(figure))).collect();
        let ratio = medians[0] / medians[1];
        let is_met = most.is_none_or(|most| ratio <= most);
        has_passed &= is_met;
        let target =
            most.map(|most| format!("≤ {most:.2}×, {}", if is_met { "met" } else { "MISSED" }));
        println!("| {name} |{} {ratio:.2}× | {} |", cells(medians), target.unwrap_or_default());
    };
    println!(
        "| 1,000 matches | Picas | Colyseus | Floor | Picas / Colyseus | Target |\n|---|--:|--:|--:|--:|---|"
    );
    for (figure, most) in [(SATURATED_CPU, 0.75), (STEADY_CPU, 1.0), (P99, 1.0), (MEMORY, 0.25)] {
        print(figure, &[&picas, from_lowest(figure)[0], &floor], Some(most));
    }
    print(THROUGHPUT, &[&picas, from_lowest(THROUGHPUT)[2], &floor], None);
    println!(
        "\n| 1,000 matches | Picas, `--linger {LINGERING}` | Colyseus | Ratio | |\n|---|--:|--:|--:|---|"
    );
    for figure in [SATURATED_CPU, STEADY_CPU, P99] {
        print(figure, &[&lingering, from_lowest(figure)[0]], None);
    }
    println!(
        "\n| Picas, two presence nodes | 10,000 matches | 1,000 matches | Ratio | Target |\n|---|--:|--:|--:|---|"
    );
    for (figure, most) in [(SATURATED_CPU, 1.15), (STEADY_CPU, 1.2), (MEMORY, 1.2)] {
        print(figure, &[&many, &few], Some(most));
    }
    has_passed
}

pub async fn durability(rounds: u8) {
    let modes =
        [Persistence::NoAof, Persistence::Everysec, Persistence::Always, Persistence::Replicated];
    let columns =
        interleave(modes.map(|persistence| ServerSetup { persistence, ..PICAS }), rounds).await;
    println!(
        "| 1,000 matches | No AOF | `everysec` | `always` | `everysec`, `--redis-replicas 1` |\n|---|--:|--:|--:|--:|"
    );
    for (name, figure) in [SATURATED_CPU, STEADY_CPU, P99, THROUGHPUT] {
        println!("| {name} |{}", cells(columns.iter().map(|runs| median(runs.iter().map(figure)))));
    }
}

pub async fn one(kind: ServerKind, linger: String, rounds: u8) {
    interleave([ServerSetup { kind, linger: linger.leak(), ..PICAS }], rounds).await;
}

async fn interleave<const N: usize>(setups: [ServerSetup; N], rounds: u8) -> [Vec<Figures>; N] {
    let mut runs = [const { Vec::new() }; N];
    for round in 1..=rounds {
        for (setup, runs) in setups.iter().zip(&mut runs) {
            let figures = trial::run(*setup).await;
            let [steady, saturated] = [&figures.steady, &figures.saturated].map(|period| {
                format!(
                    "{:.0}/s {:.0} µs {:.0?} p99 {:.1} ms",
                    period.moves_per_second, period.cpu_micros, period.shares, period.p99_ms
                )
            });
            eprintln!(
                "{round}: {:?}{}{:?} × {}: {steady}; {saturated}; {:.1} KiB",
                setup.kind, setup.linger, setup.node_flags, setup.matches, figures.kib_per_socket
            );
            runs.push(figures);
        }
    }
    runs
}

fn cells(values: impl IntoIterator<Item = f64>) -> String {
    values.into_iter().map(|value| format!(" {value:.*} |", usize::from(value < 20.0))).collect()
}
