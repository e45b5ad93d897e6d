//! Adds up the reports of runs that were made at the same time.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::baseline::Baseline;
use super::stored;
use super::verdict::LoadReport;
use crate::figures::counters::Counters;
use crate::figures::step::Step;
use crate::figures::threshold::Threshold;

/// What a merge needs of a report.
#[derive(Deserialize)]
struct Part {
    scenarios: Vec<Value>,
    tally: Counters,
}

/// Adds up the reports in these files. If no `thresholds` are given, those in the files apply.
pub fn merge(
    files: &[PathBuf],
    thresholds: &[Threshold],
    baseline: Option<&Baseline>,
) -> Result<LoadReport, String> {
    let (mut tally, mut scenarios) = (Counters::default(), Vec::new());
    let (mut bounds, mut seen) = (thresholds.to_vec(), Vec::new());
    for file in files {
        let in_file = |cause: String| format!("{}: {cause}", file.display());
        let part: Part = stored::read(file).map_err(in_file)?;
        // A run that never began has only its reasons to add.
        if part.tally.seconds.is_empty() && !part.tally.invalid.is_empty() {
            tally.add(part.tally);
            continue;
        }
        let figures = serde_json::json!(part.tally);
        if seen.contains(&figures) {
            return Err(in_file("this run is given twice".into()));
        }
        seen.push(figures);
        let plays = |scenario: &Value| scenario["matches"] != 0 || !scenario["rate"].is_null();
        if part.tally.samples(Step::Move) == 0 && part.scenarios.iter().any(plays) {
            tally.invalid.insert(in_file("no move was measured".into()));
        }
        let theirs = part.scenarios.iter().filter_map(|scenario| scenario["thresholds"].as_array());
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
            tally.invalid.insert("the runs were not made at once: give them one --start-at".into());
        }
        let names =
            |tally: &Counters| Vec::from_iter(tally.stages.iter().map(|stage| stage.name.clone()));
        if !scenarios.is_empty() && names(&tally) != names(&part.tally) {
            return Err(in_file("its stages are not those of the runs before it".into()));
        }
        tally.add(part.tally);
        scenarios.extend(part.scenarios);
    }
    Ok(LoadReport::new(tally, scenarios, &bounds, baseline))
}
