//! A report in a few lines and a table, for the terminal and the page alike.

use std::collections::BTreeMap;
use std::io::Write;

use crate::latency::Percentiles;
use crate::report::LoadReport;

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
    rows.extend(report.latency_ms.iter().map(|(step, figures)| row(step.name(), figures)));
    rows.push(row("own lag".into(), &report.lag_ms));
    rows
}

pub fn facts(report: &LoadReport) -> Vec<String> {
    let LoadReport { moves, moves_per_second, violations, errors, given_back_ms, tally, .. } =
        report;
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
            "Matches: {} started, {} checked to their end",
            tally.matches_started, tally.matches_checked
        ),
        format!("Errors: {errors}{}", kinds(&tally.errors)),
        format!("Time given back: {given_back_ms} ms{}", kinds(&tally.given_back_ms)),
        format!("Violations: {violations}{}", kinds(&tally.violations)),
    ];
    facts.extend(tally.examples.iter().map(|example| format!("  {example}")));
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
    let row = |[name, figures @ ..]: [String; 8]| {
        format!("{name:<8}") + &figures.map(|figure| format!("{figure:>10}")).concat()
    };
    let mut lines: Vec<_> = latencies(report).into_iter().map(row).collect();
    lines.push(String::new());
    lines.extend(facts(report));
    lines.push(format!("\n{}", report.verdict.name()));
    lines.extend(report.findings.iter().map(|finding| format!("  {finding}")));
    // Control characters are replaced, because some of this text came from the server. A failed
    // write is ignored, because the report files must be written even if the output is closed.
    let text =
        lines.join("\n").replace(|symbol: char| symbol.is_control() && symbol != '\n', "\u{FFFD}");
    let _ = writeln!(std::io::stdout(), "{text}");
}
