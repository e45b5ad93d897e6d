//! The capacity search: one whole run after another, each with more matches, until one fails.

use crate::driver;
use crate::error::LoadError;
use crate::figures::step::Step;
use crate::report::verdict::{Figures, LoadReport, Search, SearchStep, Verdict};
use crate::scenario::settings::Scenario;
use crate::signals::StopSignals;

/// Without a bound, a server that is merely slow would pass every step.
const DEFAULT_THRESHOLD: &str = "move.p99=100ms";

/// Returns the report of the largest run that passed. If the next run had a violation or was
/// invalid, that run's report is returned instead.
pub async fn find_capacity(
    mut scenario: Scenario,
    most: u32,
    signals: &mut StopSignals,
) -> Result<LoadReport, LoadError> {
    if scenario.thresholds.is_empty() {
        scenario.thresholds.push(DEFAULT_THRESHOLD.parse().map_err(LoadError::Usage)?);
    }
    let step = scenario.matches;
    let mut search = Search { capacity: None, broke: Vec::new(), steps: Vec::new() };
    let mut best: Option<LoadReport> = None;
    let report = loop {
        eprintln!("Trying {} matches", scenario.matches);
        let report = match driver::run(&scenario, None, signals).await {
            Ok(report) => report,
            Err(stop) => {
                search.broke = vec![stop.to_string()];
                break best.ok_or(stop)?;
            }
        };
        let LoadReport { verdict, figures: Figures { moves_per_second, violations, .. }, .. } =
            report;
        let move_p99_ms = report.figures.latency_ms[&Step::Move].p99;
        search.steps.push(SearchStep {
            matches: scenario.matches,
            verdict,
            moves_per_second,
            move_p99_ms,
        });
        if verdict != Verdict::Pass {
            search.broke.clone_from(&report.findings);
            break best.filter(|_| verdict == Verdict::Breach && violations == 0).unwrap_or(report);
        }
        search.capacity = Some(scenario.matches);
        if scenario.matches == most {
            break report;
        }
        (scenario.matches, scenario.start_at) =
            (scenario.matches.saturating_add(step).min(most), None);
        best = Some(report);
    };
    Ok(LoadReport { search: Some(search), ..report })
}
