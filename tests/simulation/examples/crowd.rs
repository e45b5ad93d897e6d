//! Plays a crowd of players on virtual time, and then ten times as many, and compares their costs.
//! The one argument is the larger number, by default a million. `tests/bench/run crowd` runs this.

use std::process::ExitCode;

use picas_cluster::Role;
use picas_simulation::{CrowdResult, Usage, crowd};
use picas_store::Slot;

const PLAYERS_PER_PRESENCE: usize = 15_000;
const MOST_GROWTH: f64 = 1.3;

type Figure = (&'static str, fn(&Usage) -> u64);

const FIGURES: [Figure; 4] = [
    ("Store calls", |usage| usage.calls),
    ("Batches", |usage| usage.batches),
    ("Messages", |usage| usage.messages),
    ("Bytes", |usage| usage.bytes),
];

fn main() -> ExitCode {
    let most = std::env::args()
        .nth(1)
        .map_or(1_000_000, |players| players.parse().expect("a number of players"));
    let runs = [most / 10, most].map(|players| {
        let result = crowd(0, players, PLAYERS_PER_PRESENCE);
        describe(players, &result);
        (players, result)
    });
    let mut has_passed =
        runs.iter().all(|(_, result)| result.violations.is_empty() && result.checked[1] > 0);
    println!("| For each player | {} | {most} | Ratio |\n|---|--:|--:|--:|", most / 10);
    for (name, figure) in FIGURES {
        let [few, many] = runs.each_ref().map(|(players, result)| {
            result.nodes.iter().map(|(_, usage)| figure(usage)).sum::<u64>() as f64
                / *players as f64
        });
        println!("| {name} | {few:.1} | {many:.1} | {:.2}× |", many / few);
        has_passed &= many / few <= MOST_GROWTH;
    }
    if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn describe(
    players: usize,
    CrowdResult { violations, checked: [checked, moved], nodes, slots }: &CrowdResult,
) {
    println!(
        "{players} players: {checked} matches checked, {moved} of them taken over, {} violations",
        violations.len()
    );
    violations.iter().take(10).for_each(|violation| println!("    {violation}"));
    println!(
        "\n| In all, and in the busiest one | Count | Store calls | Batches | Messages | Bytes |\n|---|--:|--:|--:|--:|--:|"
    );
    let row = |name: &str, usages: Vec<Usage>| {
        let cells = FIGURES.map(|(_, figure)| {
            let counts = || usages.iter().map(figure);
            format!("{}, {}", counts().sum::<u64>(), counts().max().unwrap_or(0))
        });
        println!("| {name} | {} | {} |", usages.len(), cells.join(" | "));
    };
    for role in Role::ALL {
        row(
            role.name(),
            nodes.iter().filter(|(of, _)| *of == role).map(|(_, usage)| *usage).collect(),
        );
    }
    let slot_name = |slot: &Slot| match slot {
        Slot::Members => "members' slot",
        Slot::Lobby => "lobby's slot",
        Slot::Shard(_) => "shards",
    };
    for name in ["members' slot", "lobby's slot", "shards"] {
        row(
            name,
            slots
                .iter()
                .filter(|(slot, _)| slot_name(slot) == name)
                .map(|(_, usage)| *usage)
                .collect(),
        );
    }
    println!();
}
