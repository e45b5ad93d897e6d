//! All that a run has counted. The counters of runs that were made at the same time can be added up.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::latency::Latency;
use super::step::Step;
use super::threshold::{Figure, Threshold};

/// How many violations are listed with their match. Any further ones are only counted.
const EXAMPLES_KEPT: usize = 20;

/// The raw figures of a run, or of one of its stages. They are `tally` in its JSON.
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
    pub matches_by_kind: BTreeMap<String, u64>,
    /// The matches in which the rival was a person, or a player of another generator.
    pub matches_with_strangers: u64,
    pub matches_checked: u64,
    /// The rows of tournaments' final standings that were checked.
    pub standings_checked: u64,
    /// Whether the target has a database, in which results can be looked up.
    pub has_records: bool,
    pub results_recorded: u64,
    /// Results that were still not in the database when we stopped waiting.
    pub results_unrecorded: u64,
    /// Players whose profile and history were compared with their results.
    pub players_audited: u64,
    pub pairings_refused: u64,
    /// Steps that had no answer within `--patience`.
    pub unanswered: u64,
    /// Lost sockets and refusals, by kind.
    pub errors: BTreeMap<String, u64>,
    /// Refusals that a healthy server gives when two players act at the same time, by code.
    pub expected_refusals: BTreeMap<String, u64>,
    /// Sockets that a draining node closed.
    pub planned_reconnections: u64,
    pub given_back_ms: BTreeMap<String, u64>,
    pub violations: BTreeMap<String, u64>,
    pub examples: Vec<String>,
    /// The reasons why the run says nothing about the server, each with what to change.
    pub invalid: BTreeSet<String>,
    /// By seconds since 1970, the ramp and the warm-up included.
    pub seconds: BTreeMap<u64, SecondStats>,
    /// How many seconds each entry of `seconds` covers, if that is more than one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds_per_entry: Option<u64>,
    /// When each stage and the storm began, in milliseconds since 1970.
    pub marks: BTreeMap<String, u64>,
    pub targets: BTreeSet<Target>,
    pub stages: Vec<StageCounters>,
}

/// A server that was tested.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Target {
    pub url: String,
    /// `None` if the server did not say.
    pub version: Option<String>,
}

/// One stage of a run, and the figures of all that was due in it.
#[derive(Clone, Serialize, Deserialize)]
pub struct StageCounters {
    pub name: String,
    /// How many matches were to be live at its end.
    pub matches: u64,
    pub thresholds: Vec<Threshold>,
    pub tally: Counters,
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

    pub fn moves_per_second(&self) -> f64 {
        self.samples(Step::Move) as f64 * 1000.0 / self.measured_ms.max(1) as f64
    }

    /// Returns a figure in its unit, or `None` if it has no samples.
    pub fn read(&self, figure: Figure) -> Option<f64> {
        match figure {
            Figure::Latency(step, quantile) => self.latency_us.get(&step)?.ms_at(quantile),
            Figure::GivenBack => Some(total(&self.given_back_ms) as f64),
            Figure::Errors => Some(total(&self.errors) as f64),
        }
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
        add_to(&mut self.standings_checked, other.standings_checked);
        add_to(&mut self.pairings_refused, other.pairings_refused);
        add_to(&mut self.unanswered, other.unanswered);
        add_to(&mut self.matches_with_strangers, other.matches_with_strangers);
        add_to(&mut self.results_recorded, other.results_recorded);
        add_to(&mut self.results_unrecorded, other.results_unrecorded);
        add_to(&mut self.players_audited, other.players_audited);
        add_to(&mut self.planned_reconnections, other.planned_reconnections);
        self.has_records |= other.has_records;
        self.seconds_per_entry = self.seconds_per_entry.max(other.seconds_per_entry);
        self.targets.extend(other.targets);
        for (label, at) in other.marks {
            self.marks.entry(label).or_insert(at);
        }
        for (number, theirs) in other.stages.into_iter().enumerate() {
            match self.stages.get_mut(number) {
                Some(ours) => ours.add(theirs),
                None => self.stages.push(theirs),
            }
        }
        for (ours, theirs) in [
            (&mut self.errors, other.errors),
            (&mut self.expected_refusals, other.expected_refusals),
            (&mut self.matches_by_kind, other.matches_by_kind),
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

impl StageCounters {
    fn add(&mut self, other: Self) {
        add_to(&mut self.matches, other.matches);
        self.tally.add(other.tally);
        for bound in other.thresholds {
            if !self.thresholds.contains(&bound) {
                self.thresholds.push(bound);
            }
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
