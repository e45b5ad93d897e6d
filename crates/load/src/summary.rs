//! A report in a few lines and a table, for the terminal and the page alike.

use std::collections::BTreeMap;
use std::io::Write;

use crate::latency::Percentiles;
use crate::report::Report;

pub fn ms(value: Option<f64>) -> String {
    value.map_or("-".into(), |ms| if ms < 100.0 { format!("{ms:.1}") } else { format!("{ms:.0}") })
}

/// The first row is the heading.
pub fn latencies(report: &Report) -> Vec<[String; 7]> {
    let row = |name: String, it: &Percentiles| {
        [name, it.count.to_string(), ms(it.p50), ms(it.p90), ms(it.p99), ms(it.p99_9), ms(it.max)]
    };
    let mut rows = vec![["ms", "count", "p50", "p90", "p99", "p99.9", "max"].map(String::from)];
    rows.extend(report.latency_ms.iter().map(|(step, it)| row(step.name(), it)));
    rows.push(row("own lag".into(), &report.lag_ms));
    rows
}

pub fn facts(report: &Report) -> Vec<String> {
    let Report { moves, moves_per_second, violations, errors, given_back_ms, tally, .. } = report;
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
        facts.extend(search.steps.iter().map(|it| {
            let (verdict, p99) = (it.verdict.name(), ms(it.move_p99_ms));
            format!(
                "With {} matches: {verdict}, {:.0} moves a second, p99 {p99} ms",
                it.matches, it.moves_per_second
            )
        }));
        facts.push(search.capacity.map_or("No step passed".into(), |it| {
            let whose = if report.findings.is_empty() { "that step" } else { "the last" };
            format!("The most that passed: {it} matches. The figures above are of {whose}")
        }));
        facts.push(
            search
                .broke
                .first()
                .map_or("Nothing broke".into(), |it| format!("What broke first: {it}")),
        );
    }
    facts
}

pub fn print(report: &Report) {
    let row = |[name, figures @ ..]: [String; 7]| {
        format!("{name:<8}") + &figures.map(|it| format!("{it:>10}")).concat()
    };
    let mut lines: Vec<_> = latencies(report).into_iter().map(row).collect();
    lines.push(String::new());
    lines.extend(facts(report));
    lines.push(format!("\n{}", report.verdict.name()));
    lines.extend(report.findings.iter().map(|finding| format!("  {finding}")));
    // Some of it is the server's text. Nobody may be reading, and the files are still to be written.
    let text =
        lines.join("\n").replace(|symbol: char| symbol.is_control() && symbol != '\n', "\u{FFFD}");
    let _ = writeln!(std::io::stdout(), "{text}");
}
