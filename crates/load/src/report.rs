//! A run's verdict and figures. This is what `--json` writes. Fields may be added to version 1,
//! but none is ever removed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::checks::{self, Check};
use crate::counters::{Counters, Step, total};
use crate::latency::Percentiles;
use crate::threshold::Threshold;

const VERSION: u64 = 1;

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
    pub moves: u64,
    pub moves_per_second: f64,
    pub violations: u64,
    pub errors: u64,
    pub given_back_ms: u64,
    pub latency_ms: BTreeMap<Step, Percentiles>,
    pub lag_ms: Percentiles,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<Search>,
    /// One for each run that went into it.
    pub scenarios: Vec<Value>,
    pub tally: Counters,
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

/// What a merge needs of a report.
#[derive(Deserialize)]
struct MergeInput {
    scenarios: Vec<Value>,
    tally: Counters,
}

impl LoadReport {
    pub fn new(tally: Counters, scenarios: Vec<Value>, thresholds: &[Threshold]) -> Self {
        let (moves, violations) = (tally.samples(Step::Move), total(&tally.violations));
        let checks = checks::run_all(&tally, thresholds);
        let findings: Vec<_> = checks.iter().flat_map(|check| check.failures.clone()).collect();
        // A slow tester can cause a missed threshold, but not a violation. So a violation fails the
        // run even if it was invalid.
        let verdict = match () {
            () if violations == 0 && !tally.invalid.is_empty() => Verdict::Invalid,
            () if findings.is_empty() => Verdict::Pass,
            () => Verdict::Breach,
        };
        let mut latency_ms: BTreeMap<_, _> =
            tally.latency_us.iter().map(|(step, latency)| (*step, latency.percentiles())).collect();
        latency_ms.entry(Step::Move).or_insert(crate::latency::Latency::default().percentiles());
        Self {
            version: VERSION,
            verdict,
            findings,
            checks,
            cut_short: tally.cut_short,
            moves,
            moves_per_second: moves as f64 * 1000.0 / tally.measured_ms.max(1) as f64,
            violations,
            errors: total(&tally.errors),
            given_back_ms: total(&tally.given_back_ms),
            latency_ms,
            lag_ms: tally.lag_us.percentiles(),
            search: None,
            scenarios,
            tally,
        }
    }

    /// Adds up the reports in these files. If no `thresholds` are given, those in the files apply.
    pub fn merge(files: &[PathBuf], thresholds: &[Threshold]) -> Result<Self, String> {
        let (mut tally, mut scenarios) = (Counters::default(), Vec::new());
        let (mut bounds, mut seen) = (thresholds.to_vec(), Vec::new());
        for file in files {
            let in_file = |cause: String| format!("{}: {cause}", file.display());
            let part = read(file).map_err(in_file)?;
            let figures = serde_json::json!(part.tally);
            if seen.contains(&figures) {
                return Err(in_file("this run is given twice".into()));
            }
            seen.push(figures);
            let plays = |scenario: &Value| scenario["matches"] != 0 || !scenario["rate"].is_null();
            if part.tally.samples(Step::Move) == 0 && part.scenarios.iter().any(plays) {
                tally.invalid.insert(in_file("no move was measured".into()));
            }
            let theirs =
                part.scenarios.iter().filter_map(|scenario| scenario["thresholds"].as_array());
            for text in theirs.flatten().filter_map(Value::as_str) {
                let bound = text.parse().map_err(in_file)?;
                if thresholds.is_empty() && !bounds.contains(&bound) {
                    bounds.push(bound);
                }
            }
            let span = |tally: &Counters| {
                tally.seconds.keys().next().copied().zip(tally.seconds.keys().next_back().copied())
            };
            if span(&tally).zip(span(&part.tally)).is_some_and(|(a, b)| a.1 < b.0 || b.1 < a.0) {
                tally
                    .invalid
                    .insert("the runs were not made at once: give them one --start-at".into());
            }
            tally.add(part.tally);
            scenarios.extend(part.scenarios);
        }
        Ok(Self::new(tally, scenarios, &bounds))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a report is plain data") + "\n"
    }
}

fn read(file: &Path) -> Result<MergeInput, String> {
    let text = std::fs::read_to_string(file).map_err(|cause| cause.to_string())?;
    let not_ours = |cause| format!("this is not the JSON of `picas load`: {cause}");
    let json: Value =
        serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(not_ours)?;
    match json["version"].as_u64() {
        Some(version) if version > VERSION => Err(format!("version {version} needs a newer Picas")),
        _ => serde_json::from_value(json).map_err(not_ours),
    }
}
