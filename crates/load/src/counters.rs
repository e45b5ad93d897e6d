//! All that a run has counted. The counters of runs that were made at the same time can be added up.

use std::collections::{BTreeMap, BTreeSet};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::latency::Latency;

/// How many violations are listed with their match. Any further ones are only counted.
const EXAMPLES_KEPT: usize = 20;

/// What is timed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Until `welcome`.
    Connect,
    /// Until both players have their match's view.
    Pairing,
    /// Until a guess's `ok`.
    Ok,
    /// Until the rival has the guess's event.
    Move,
    /// Until one of the lobby's lists has come.
    List,
}

impl Step {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
    }
}

/// The raw figures of a run. They are `tally` in its JSON.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Counters {
    pub latency_us: BTreeMap<Step, Latency>,
    /// How late this process's own timers fired.
    pub lag_us: Latency,
    pub measured_ms: u64,
    /// Whether a signal ended the run before its time.
    pub cut_short: bool,
    pub matches_started: u64,
    pub matches_checked: u64,
    pub pairings_refused: u64,
    /// Steps that had no answer within `--patience`.
    pub unanswered: u64,
    /// Lost sockets and refusals, by kind.
    pub errors: BTreeMap<String, u64>,
    pub given_back_ms: BTreeMap<String, u64>,
    pub violations: BTreeMap<String, u64>,
    pub examples: Vec<String>,
    /// The reasons why the run says nothing about the server, each with what to change.
    pub invalid: BTreeSet<String>,
    /// By seconds since 1970, the ramp and the warm-up included.
    pub seconds: BTreeMap<u64, SecondStats>,
}

/// The figures of one second of a run, for the charts.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SecondStats {
    /// The latency of the moves that were due in this second.
    pub move_us: Latency,
    pub live_matches: u64,
    pub errors: u64,
    pub given_back_ms: u64,
}

impl Counters {
    pub fn samples(&self, step: Step) -> u64 {
        self.latency_us.get(&step).map_or(0, Latency::count)
    }

    pub fn note(&mut self, example: String) {
        if self.examples.len() < EXAMPLES_KEPT {
            self.examples.push(example);
        }
    }

    pub fn note_cut_short(&mut self) {
        self.cut_short = true;
        self.invalid.insert("it was interrupted, and so cut short".into());
    }

    pub fn add(&mut self, other: Self) {
        self.cut_short |= other.cut_short;
        for (step, latency) in &other.latency_us {
            self.latency_us.entry(*step).or_default().add(latency);
        }
        self.lag_us.add(&other.lag_us);
        self.measured_ms = self.measured_ms.max(other.measured_ms);
        add_to(&mut self.matches_started, other.matches_started);
        add_to(&mut self.matches_checked, other.matches_checked);
        add_to(&mut self.pairings_refused, other.pairings_refused);
        add_to(&mut self.unanswered, other.unanswered);
        for (ours, theirs) in [
            (&mut self.errors, other.errors),
            (&mut self.given_back_ms, other.given_back_ms),
            (&mut self.violations, other.violations),
        ] {
            theirs
                .into_iter()
                .for_each(|(kind, count)| add_to(ours.entry(kind).or_default(), count));
        }
        other.examples.into_iter().for_each(|example| self.note(example));
        self.invalid.extend(other.invalid);
        for (at, theirs) in other.seconds {
            let ours = self.seconds.entry(at).or_default();
            ours.move_us.add(&theirs.move_us);
            add_to(&mut ours.live_matches, theirs.live_matches);
            add_to(&mut ours.errors, theirs.errors);
            add_to(&mut ours.given_back_ms, theirs.given_back_ms);
        }
    }
}

pub fn total(counts: &BTreeMap<String, u64>) -> u64 {
    counts.values().copied().fold(0, u64::saturating_add)
}

/// Adds without overflow, because the amounts come from a server or a file and may be anything.
pub fn add_to(count: &mut u64, by: u64) {
    *count = count.saturating_add(by);
}
