//! A run's verdict and figures. This is the JSON, whose version 1 only grows.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::latency::Percentiles;
use crate::tally::{Step, Tally, total};
use crate::threshold::Threshold;

const VERSION: u64 = 1;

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

#[derive(Serialize)]
pub struct Report {
    pub version: u64,
    pub verdict: Verdict,
    /// Why it did not pass, gravest first.
    pub findings: Vec<String>,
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
    pub tally: Tally,
}

#[derive(Serialize)]
pub struct Search {
    /// The most matches with which a run passed.
    pub capacity: Option<u32>,
    /// The findings of the first run that didn't.
    pub broke: Vec<String>,
    pub steps: Vec<Trial>,
}

#[derive(Serialize)]
pub struct Trial {
    pub matches: u32,
    pub verdict: Verdict,
    pub moves_per_second: f64,
    pub move_p99_ms: Option<f64>,
}

/// What a merge needs of a report.
#[derive(Deserialize)]
struct Part {
    scenarios: Vec<Value>,
    tally: Tally,
}

impl Report {
    pub fn new(tally: Tally, scenarios: Vec<Value>, thresholds: &[Threshold]) -> Self {
        let (moves, violations) = (tally.samples(Step::Move), total(&tally.violations));
        let violated = tally.violations.iter().map(|(kind, count)| format!("{count} × {kind}"));
        let breaches = [
            (moves == 0).then(|| "no move was measured".into()),
            (tally.pairings_refused > 0)
                .then(|| format!("{} matches were refused", tally.pairings_refused)),
            (tally.unanswered > 0)
                .then(|| format!("{} steps were never answered", tally.unanswered)),
        ];
        let breaches = breaches
            .into_iter()
            .flatten()
            .chain(thresholds.iter().filter_map(|it| it.breach(&tally)));
        let findings: Vec<_> =
            violated.chain(tally.invalid.iter().cloned()).chain(breaches).collect();
        // A slow generator explains a breach, but no wrong answer.
        let verdict = match () {
            () if violations == 0 && !tally.invalid.is_empty() => Verdict::Invalid,
            () if findings.is_empty() => Verdict::Pass,
            () => Verdict::Breach,
        };
        let mut latency_ms: BTreeMap<_, _> =
            tally.latency_us.iter().map(|(step, it)| (*step, it.percentiles())).collect();
        latency_ms.entry(Step::Move).or_insert(crate::latency::Latency::default().percentiles());
        Self {
            version: VERSION,
            verdict,
            findings,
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

    /// With no thresholds of its own, the whole is held to those of its parts.
    pub fn merge(files: &[PathBuf], thresholds: &[Threshold]) -> Result<Self, String> {
        let (mut tally, mut scenarios) = (Tally::default(), Vec::new());
        let (mut bounds, mut seen) = (thresholds.to_vec(), Vec::new());
        for file in files {
            let blame = |cause: String| format!("{}: {cause}", file.display());
            let part = read(file).map_err(blame)?;
            let figures = serde_json::json!(part.tally);
            if seen.contains(&figures) {
                return Err(blame("this run is given twice".into()));
            }
            seen.push(figures);
            let plays = |it: &Value| it["matches"] != 0 || !it["rate"].is_null();
            if part.tally.samples(Step::Move) == 0 && part.scenarios.iter().any(plays) {
                tally.invalid.insert(blame("no move was measured".into()));
            }
            let theirs = part.scenarios.iter().filter_map(|it| it["thresholds"].as_array());
            for text in theirs.flatten().filter_map(Value::as_str) {
                let bound = text.parse().map_err(blame)?;
                if thresholds.is_empty() && !bounds.contains(&bound) {
                    bounds.push(bound);
                }
            }
            let span = |it: &Tally| {
                it.seconds.keys().next().copied().zip(it.seconds.keys().next_back().copied())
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

fn read(file: &Path) -> Result<Part, String> {
    let text = std::fs::read_to_string(file).map_err(|cause| cause.to_string())?;
    let not_ours = |cause| format!("this is not the JSON of `picas load`: {cause}");
    let json: Value =
        serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(not_ours)?;
    match json["version"].as_u64() {
        Some(version) if version > VERSION => Err(format!("version {version} needs a newer Picas")),
        _ => serde_json::from_value(json).map_err(not_ours),
    }
}
