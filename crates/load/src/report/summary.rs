//! A report in a few lines and tables, for the terminal and the page alike.

use std::collections::BTreeMap;
use std::io::Write;

use super::verdict::{Figures, LoadReport, StageReport};
use crate::figures::counters::{Target, total};
use crate::figures::latency::Percentiles;
use crate::figures::step::Step;

pub fn ms(value: Option<f64>) -> String {
    value.map_or("-".into(), |ms| if ms < 100.0 { format!("{ms:.1}") } else { format!("{ms:.0}") })
}

/// The first row is the heading.
pub fn latencies(report: &LoadReport) -> Vec<[String; 8]> {
    let row = |name: String,
               &Percentiles { count, p50, p90, p95, p99, p99_9, max }: &Percentiles| {
        [name, count.to_string(), ms(p50), ms(p90), ms(p95), ms(p99), ms(p99_9), ms(max)]
    };
    let mut rows =
        vec![["ms", "count", "p50", "p90", "p95", "p99", "p99.9", "max"].map(String::from)];
    rows.extend(report.figures.latency_ms.iter().map(|(step, figures)| row(step.name(), figures)));
    rows.push(row("own lag".into(), &report.lag_ms));
    rows
}

/// The first row is the heading. There are no rows if the run had no stages.
pub fn stages(report: &LoadReport) -> Vec<[String; 8]> {
    let row = |StageReport { name, matches, duration_ms, figures }: &StageReport| {
        let moves = figures.latency_ms[&Step::Move];
        [
            name.clone(),
            format!("{:.0}", *duration_ms as f64 / 1000.0),
            matches.to_string(),
            format!("{:.0}", figures.moves_per_second),
            ms(moves.p50),
            ms(moves.p99),
            figures.errors.to_string(),
            format!("{:.1}", figures.given_back_ms as f64 / 1000.0),
        ]
    };
    let heading =
        ["stage", "seconds", "matches", "moves/s", "p50 ms", "p99 ms", "errors", "s given"];
    let heading = (!report.stages.is_empty()).then(|| heading.map(String::from));
    heading.into_iter().chain(report.stages.iter().map(row)).collect()
}

pub fn targets(report: &LoadReport) -> Vec<String> {
    let describe = |Target { url, version }: &Target| match version {
        Some(version) => format!("Target: {url}, Picas {version}"),
        None => format!("Target: {url}, which did not name its version"),
    };
    report.targets.iter().map(describe).collect()
}

pub fn facts(report: &LoadReport) -> Vec<String> {
    let Figures { moves, moves_per_second, violations, errors, given_back_ms, .. } = report.figures;
    let tally = &report.tally;
    let kinds = |counts: &BTreeMap<String, u64>| {
        let kinds: Vec<_> = counts.iter().map(|(kind, count)| format!("{kind} {count}")).collect();
        if kinds.is_empty() { String::new() } else { format!(" ({})", kinds.join(", ")) }
    };
    let mut facts = vec![
        format!(
            "Moves: {moves} in {:.1} s, {moves_per_second:.0} a second",
            tally.measured_ms as f64 / 1000.0
        ),
        format!(
            "Matches: {} started{}, {} checked to their end",
            tally.matches_started,
            kinds(&tally.matches_by_kind),
            tally.matches_checked
        ),
        match tally.has_records {
            true => format!(
                "Results: {} found in the database, {} players' totals checked",
                tally.results_recorded, tally.players_audited
            ),
            false => "Results: not looked up, for want of a database".into(),
        },
        format!("Errors: {errors}{}", kinds(&tally.errors)),
        format!("Time given back: {given_back_ms} ms{}", kinds(&tally.given_back_ms)),
        format!("Violations: {violations}{}", kinds(&tally.violations)),
    ];
    facts.extend(tally.examples.iter().map(|example| format!("  {example}")));
    let refusals = &tally.expected_refusals;
    for (count, what, detail) in [
        (tally.matches_with_strangers, "Matches against people or other generators", String::new()),
        (tally.standings_checked, "Tournament players whose standing was checked", String::new()),
        (tally.planned_reconnections, "Planned reconnections", String::new()),
        (total(refusals), "Expected refusals", kinds(refusals)),
    ] {
        facts.extend((count > 0).then(|| format!("{what}: {count}{detail}")));
    }
    if let Some(baseline) = &report.baseline {
        let worse = baseline.figures.iter().filter(|change| change.regressed).count();
        facts.push(format!(
            "Baseline: {worse} of {} figures are worse by more than {:.0}%",
            baseline.figures.len(),
            baseline.tolerance * 100.0
        ));
        if !baseline.differences.is_empty() {
            facts.push(format!("  Its scenario differs in {}", baseline.differences.join(", ")));
        }
    }
    if let Some(search) = &report.search {
        facts.extend(search.steps.iter().map(|trial| {
            let (verdict, p99) = (trial.verdict.name(), ms(trial.move_p99_ms));
            format!(
                "With {} matches: {verdict}, {:.0} moves a second, p99 {p99} ms",
                trial.matches, trial.moves_per_second
            )
        }));
        facts.push(search.capacity.map_or("No step passed".into(), |capacity| {
            let whose = if report.findings.is_empty() { "that step" } else { "the last" };
            format!("The most that passed: {capacity} matches. The figures above are of {whose}")
        }));
        facts.push(
            search
                .broke
                .first()
                .map_or("Nothing broke".into(), |finding| format!("What broke first: {finding}")),
        );
    }
    facts
}

pub fn print(report: &LoadReport) {
    let mut lines = Vec::new();
    for table in [latencies(report), stages(report)].into_iter().filter(|table| !table.is_empty()) {
        let width = table.iter().map(|row| row[0].chars().count()).fold(8, usize::max);
        lines.extend(table.into_iter().map(|[name, figures @ ..]| {
            format!("{name:<width$}") + &figures.map(|figure| format!("{figure:>10}")).concat()
        }));
        lines.push(String::new());
    }
    lines.extend(targets(report));
    lines.extend(facts(report));
    lines.push(format!("\n{}", report.verdict.name()));
    lines.extend(report.findings.iter().map(|finding| format!("  {finding}")));
    // Control characters are replaced, because some of this text came from the server. A failed
    // write is ignored, because the report files must be written even if the output is closed.
    let text =
        lines.join("\n").replace(|symbol: char| symbol.is_control() && symbol != '\n', "\u{FFFD}");
    let _ = writeln!(std::io::stdout(), "{text}");
}
