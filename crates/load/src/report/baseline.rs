//! Compares a run with an earlier one.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::stored;
use crate::figures::counters::Counters;
use crate::figures::latency::Percentiles;
use crate::figures::step::Step;
use crate::figures::threshold::Figure;

/// Our timers have a resolution of 1 ms, so a latency may rise by this much besides the tolerance.
const LATENCY_SLACK_MS: f64 = 2.0;

/// One short stall gives some time back, so this much more is no regression.
const GIVEN_BACK_SLACK_MS: f64 = 1000.0;

/// A percentile is compared only if both runs have this many samples above it. With fewer, it is
/// mostly chance.
const SAMPLES_ABOVE: f64 = 10.0;

/// These are not compared. The first is mostly a wait for a rival, and the second is found by polling.
const TOO_COARSE: [Step; 2] = [Step::RatedPairing, Step::Record];

/// The settings in which two runs may differ and still put the same load on a server.
const NOT_LOAD: [&str; 2] = ["seed", "thresholds"];

/// An earlier run, and how much worse than it a figure may be.
#[derive(Deserialize)]
pub struct Baseline {
    #[serde(skip)]
    tolerance: f64,
    verdict: String,
    moves_per_second: f64,
    errors: f64,
    given_back_ms: f64,
    latency_ms: BTreeMap<String, Percentiles>,
    scenarios: Vec<Value>,
}

#[derive(Serialize)]
pub struct Comparison {
    /// As a fraction, such as 0.2.
    pub tolerance: f64,
    /// The settings in which the two scenarios differ.
    pub differences: Vec<String>,
    pub figures: Vec<Change>,
}

#[derive(Serialize)]
pub struct Change {
    pub name: String,
    pub before: f64,
    pub now: f64,
    /// The worst value that is no regression.
    pub limit: f64,
    pub regressed: bool,
}

impl Baseline {
    pub fn read(file: &Path, tolerance: f64) -> Result<Self, String> {
        let in_file = |cause: &str| format!("{}: {cause}", file.display());
        let baseline: Self = stored::read(file).map_err(|cause| in_file(&cause))?;
        match &*baseline.verdict {
            "invalid" => Err(in_file("that run was invalid, so it is no baseline")),
            _ => Ok(Self { tolerance, ..baseline }),
        }
    }

    pub fn compare(&self, tally: &Counters, scenarios: &[Value]) -> Comparison {
        let at_most = |name: String, before: f64, figure, slack: f64| {
            let (now, limit) = (tally.read(figure)?, before * (1.0 + self.tolerance) + slack);
            Some(Change { name, before, now, limit, regressed: now > limit })
        };
        let (before, now) = (self.moves_per_second, tally.moves_per_second());
        let limit = before * (1.0 - self.tolerance);
        let mut figures = vec![Change {
            name: "moves_per_second".into(),
            before,
            now,
            limit,
            regressed: now < limit,
        }];
        figures.extend(at_most("errors".into(), self.errors, Figure::Errors, 0.0));
        figures.extend(at_most(
            "given_back".into(),
            self.given_back_ms,
            Figure::GivenBack,
            GIVEN_BACK_SLACK_MS,
        ));
        for &step in tally.latency_us.keys().filter(|step| !TOO_COARSE.contains(step)) {
            let Some(earlier) = self.latency_ms.get(&step.name()) else { continue };
            let samples = earlier.count.min(tally.samples(step)) as f64;
            for (label, quantile, before) in
                [("p50", 0.5, earlier.p50), ("p95", 0.95, earlier.p95), ("p99", 0.99, earlier.p99)]
            {
                if let Some(before) = before.filter(|_| samples * (1.0 - quantile) >= SAMPLES_ABOVE)
                {
                    let name = format!("{}.{label}", step.name());
                    figures.extend(at_most(
                        name,
                        before,
                        Figure::Latency(step, quantile),
                        LATENCY_SLACK_MS,
                    ));
                }
            }
        }
        Comparison { tolerance: self.tolerance, differences: self.differences(scenarios), figures }
    }

    fn differences(&self, scenarios: &[Value]) -> Vec<String> {
        let earlier = self.scenarios.first().and_then(Value::as_object).into_iter().flatten();
        let differs = |(key, value): &(&String, &Value)| {
            !NOT_LOAD.contains(&key.as_str())
                && scenarios.first().is_some_and(|now| now[key] != **value)
        };
        let mut keys: Vec<_> = earlier.filter(differs).map(|(key, _)| key.clone()).collect();
        keys.extend(
            (scenarios.len() != self.scenarios.len()).then(|| "the number of generators".into()),
        );
        keys
    }
}
