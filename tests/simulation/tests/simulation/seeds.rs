//! `SEED=n` replays one seed and prints all that happens. `SEEDS=a..b` runs another range.
//! `DENSE=1` finds rare bugs sooner, with more players and faults on three nodes of each role.

use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use picas_simulation::{Defect, Options, RunSummary, crowd, overload, run};
use picas_store::Slot;

fn run_all(seeds: Range<u64>, options: Options) -> Vec<(u64, RunSummary)> {
    let (seeds, summaries) = (Mutex::new(seeds), Mutex::new(Vec::new()));
    let next = || seeds.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    let summary = run(seed, options);
                    summaries.lock().unwrap().push((seed, summary));
                }
            });
        }
    });
    summaries.into_inner().unwrap()
}

#[test]
fn the_promises_hold() {
    let expected = "private public bot watched resumed reconnect drain takeover outage stall \
                    cracked timeout resigned forfeit";
    check_seeds("promises_hold", "0..500", Options::default(), expected);
}

#[test]
fn tournaments_keep_the_promises() {
    let options = Options { has_tournament: true, nodes: Some(3), ..Options::default() };
    check_seeds(
        "tournaments_keep",
        "0..150",
        options,
        "tournament pairing unplayed cancelled forfeit",
    );
}

/// `test` is a part of the test's name. Each word of `expected` must have happened often enough.
fn check_seeds(test: &str, range: &str, options: Options, expected: &str) {
    let replayed = std::env::var("SEED").ok().map(|seed| seed.parse::<u64>().unwrap());
    let range = std::env::var("SEEDS").unwrap_or(range.into());
    let (from, to) = range.split_once("..").expect("SEEDS is a range, such as 0..1000");
    let seeds = replayed.map_or(from.parse().unwrap()..to.parse().unwrap(), |seed| seed..seed + 1);
    let (trace, is_dense) = (replayed.is_some(), std::env::var("DENSE").is_ok());
    let nodes = is_dense.then_some(3).or(options.nodes);
    let summaries = run_all(seeds, Options { trace, nodes, is_dense, ..options });

    let failed: Vec<_> =
        summaries.iter().filter(|(_, summary)| !summary.violations.is_empty()).collect();
    for (seed, summary) in &failed {
        println!(
            "{}SEED={seed} cargo test --workspace --test simulation {test} -- --nocapture\n    {}",
            if is_dense { "DENSE=1 " } else { "" },
            summary.violations[0]
        );
    }
    let mut totals = std::collections::BTreeMap::<_, usize>::new();
    for (what, count) in summaries.iter().flat_map(|(_, summary)| &summary.counts) {
        *totals.entry(*what).or_default() += count;
    }
    let worst = |figure: fn(&RunSummary) -> Duration| {
        summaries.iter().map(|(_, summary)| figure(summary)).max().unwrap()
    };
    println!("{} seeds: {totals:?}", summaries.len());
    println!(
        "worst overcharge {:?}, over-credit {:?} and deadline delay {:?}",
        worst(|summary| summary.overcharge),
        worst(|summary| summary.over_credit),
        worst(|summary| summary.deadline_delay)
    );
    assert!(failed.is_empty(), "{} seeds failed; replay each with its command above", failed.len());
    for what in expected.split(' ').filter(|_| summaries.len() >= 100) {
        assert!(totals.get(what) >= Some(&(summaries.len() / 50)), "too few of {what}");
    }
}

#[test]
fn a_seed_replays_exactly() {
    for seed in 1..6 {
        for has_tournament in [false, true] {
            let options = Options { has_tournament, ..Options::default() };
            assert_eq!(run(seed, options), run(seed, options), "seed {seed}");
        }
    }
}

#[test]
fn each_check_catches_a_product_that_is_broken_on_purpose() {
    let cases = [
        (Defect::NoFence, "two_histories"),
        (Defect::LowReadings, "overcharge"),
        (Defect::HighReadings, "over_credit"),
        (Defect::EndlessOutage, "missed_deadline"),
        (Defect::UnderstatedCredit, "misreported_credit"),
    ];
    for (defect, violation) in cases {
        let options = Options { defect: Some(defect), ..Options::default() };
        let is_caught =
            |seed| run(seed, options).violations.iter().any(|found| found.starts_with(violation));
        assert!((0..300).any(is_caught), "{defect:?}");
    }
}

#[test]
fn a_takeover_that_overloads_the_cluster_does_not_feed_itself() {
    let overload = overload(3000, Duration::ZERO);
    println!("{overload:?}");
    assert_eq!(overload.unmoved, 0, "{overload:?}");
    assert!(overload.work < 25 * 3000, "{overload:?}");
}

#[test]
fn with_a_slow_store_a_death_is_noticed_and_nobody_is_sent_away() {
    let overload = overload(40, Duration::from_millis(400));
    assert_eq!(overload.unmoved, 0, "{overload:?}");
}

#[test]
fn in_a_cluster_of_many_nodes_a_heartbeat_costs_the_same_and_a_crash_stays_local() {
    let bytes_per_node = |seed, players| {
        let result = crowd(seed, players, 20);
        assert_eq!(result.violations, Vec::<String>::new());
        assert_eq!(result.checked[0], players / 20);
        let members = result.slots.iter().find(|(slot, _)| *slot == Slot::Members).unwrap();
        members.1.bytes as f64 / result.nodes.len() as f64
    };
    // A late heartbeat has everyone read the whole table for a few seconds. How many are late depends on
    // the seed, and moves one run's figure by a tenth.
    let [few, many] = [120, 480]
        .map(|players| (0..3).map(|seed| bytes_per_node(seed, players)).sum::<f64>() / 3.0);
    assert!(many < 1.3 * few, "{few} and {many} bytes for each node");
}
