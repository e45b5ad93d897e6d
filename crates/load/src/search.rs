//! The capacity search: one whole run after another, each with more matches, until one fails.

use crate::report::{Report, Search, Trial, Verdict};
use crate::scenario::Scenario;
use crate::tally::Step;
use crate::{LoadError, run};

/// Without a bound, a server that is merely slow would pass every step.
const DEFAULT_THRESHOLD: &str = "move.p99=100ms";

/// The report is that of the highest run that passed, unless a later one broke a promise or was invalid.
pub async fn find_capacity(mut scenario: Scenario, most: u32) -> Result<Report, LoadError> {
    if scenario.thresholds.is_empty() {
        scenario.thresholds.push(DEFAULT_THRESHOLD.parse().map_err(LoadError::Usage)?);
    }
    let step = scenario.matches;
    let mut search = Search { capacity: None, broke: Vec::new(), steps: Vec::new() };
    let mut best: Option<Report> = None;
    let report = loop {
        eprintln!("Trying {} matches", scenario.matches);
        let report = match run::run(&scenario).await {
            Ok(report) => report,
            Err(stop) => {
                search.broke = vec![stop.to_string()];
                break best.ok_or(stop)?;
            }
        };
        let Report { verdict, moves_per_second, violations, .. } = report;
        let move_p99_ms = report.latency_ms[&Step::Move].p99;
        search.steps.push(Trial {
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
    Ok(Report { search: Some(search), ..report })
}
