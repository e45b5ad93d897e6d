//! A run's verdict and figures. This is what `--json` writes.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use super::baseline::{Baseline, Comparison};
use super::checks::{self, Check};
use super::stored::VERSION;
use crate::figures::counters::{Counters, Target, total};
use crate::figures::latency::{Latency, Percentiles};
use crate::figures::step::Step;
use crate::figures::threshold::Threshold;

/// Whether the server passed. `Invalid` means that the tester itself fell short, so we can't tell.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Breach,
    Invalid,
}

impl Verdict {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Breach => 1,
            Self::Invalid => 3,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "Passed",
            Self::Breach => "Failed",
            Self::Invalid => "Invalid",
        }
    }
}

/// The result of a run, or of several that were merged.
#[derive(Serialize)]
pub struct LoadReport {
    pub version: u64,
    pub verdict: Verdict,
    /// Why it did not pass, gravest first.
    pub findings: Vec<String>,
    #[serde(skip)]
    pub checks: Vec<Check>,
    pub cut_short: bool,
    pub targets: BTreeSet<Target>,
    #[serde(flatten)]
    pub figures: Figures,
    pub stages: Vec<StageReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Comparison>,
    pub lag_ms: Percentiles,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<Search>,
    /// One for each run that went into it.
    pub scenarios: Vec<Value>,
    pub tally: Counters,
}

/// The main figures of a run, or of one stage.
#[derive(Serialize)]
pub struct Figures {
    pub moves: u64,
    pub moves_per_second: f64,
    pub matches_by_kind: BTreeMap<String, u64>,
    pub violations: u64,
    pub errors: u64,
    pub planned_reconnections: u64,
    pub given_back_ms: u64,
    pub latency_ms: BTreeMap<Step, Percentiles>,
}

#[derive(Serialize)]
pub struct StageReport {
    pub name: String,
    /// How many matches were to be live at its end.
    pub matches: u64,
    pub duration_ms: u64,
    #[serde(flatten)]
    pub figures: Figures,
}

/// The result of a capacity search.
#[derive(Serialize)]
pub struct Search {
    /// The most matches with which a run passed.
    pub capacity: Option<u32>,
    /// The findings of the first run that didn't.
    pub broke: Vec<String>,
    pub steps: Vec<SearchStep>,
}

/// One run of a capacity search.
#[derive(Serialize)]
pub struct SearchStep {
    pub matches: u32,
    pub verdict: Verdict,
    pub moves_per_second: f64,
    pub move_p99_ms: Option<f64>,
}

impl Figures {
    fn of(tally: &Counters) -> Self {
        let mut latency_ms: BTreeMap<_, _> =
            tally.latency_us.iter().map(|(step, latency)| (*step, latency.percentiles())).collect();
        latency_ms.entry(Step::Move).or_insert(Latency::default().percentiles());
        Self {
            moves: tally.samples(Step::Move),
            moves_per_second: tally.moves_per_second(),
            matches_by_kind: tally.matches_by_kind.clone(),
            violations: total(&tally.violations),
            errors: total(&tally.errors),
            planned_reconnections: tally.planned_reconnections,
            given_back_ms: total(&tally.given_back_ms),
            latency_ms,
        }
    }
}

impl LoadReport {
    pub fn new(
        tally: Counters,
        scenarios: Vec<Value>,
        thresholds: &[Threshold],
        baseline: Option<&Baseline>,
    ) -> Self {
        let (figures, baseline) =
            (Figures::of(&tally), baseline.map(|earlier| earlier.compare(&tally, &scenarios)));
        let checks = checks::run_all(&tally, thresholds, baseline.as_ref());
        let findings: Vec<_> = checks.iter().flat_map(|check| check.failures.clone()).collect();
        // A slow tester can cause a missed threshold, but not a violation. So a violation fails the
        // run even if it was invalid.
        let verdict = match () {
            () if figures.violations == 0 && !tally.invalid.is_empty() => Verdict::Invalid,
            () if findings.is_empty() => Verdict::Pass,
            () => Verdict::Breach,
        };
        let stages = tally.stages.iter().map(|stage| StageReport {
            name: stage.name.clone(),
            matches: stage.matches,
            duration_ms: stage.tally.measured_ms,
            figures: Figures::of(&stage.tally),
        });
        Self {
            version: VERSION,
            verdict,
            findings,
            checks,
            cut_short: tally.cut_short,
            targets: tally.targets.clone(),
            figures,
            stages: stages.collect(),
            baseline,
            lag_ms: tally.lag_us.percentiles(),
            search: None,
            scenarios,
            tally,
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a report is plain data") + "\n"
    }
}
