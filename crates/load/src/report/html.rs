//! A report as one page, with no script and nothing from elsewhere.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::chart::{self, escape};
use super::summary;
use super::verdict::LoadReport;
use crate::figures::counters::{Counters, SecondStats};

const STYLE: &str = include_str!("report.css");

/// The last second of the year 9999, past which a date can't be printed.
const LATEST: u64 = 253_402_300_799;

pub fn render(report: &LoadReport) -> String {
    let list =
        |class: &str, lines: &[String]| format!("<ul class=\"{class}\">{}</ul>", each("li", lines));
    let began = report.tally.seconds.keys().next().map(|&second| {
        let date = SystemTime::UNIX_EPOCH + Duration::from_secs(second.min(LATEST));
        format!("From {}. A move counts when it was due.", humantime::format_rfc3339_seconds(date))
    });
    let sections = [
        list("findings", &report.findings),
        list("facts", &[summary::targets(report), summary::facts(report)].concat()),
        table("Stages", summary::stages(report)),
        format!("<h2>Over time</h2><p>{}</p>{}", began.unwrap_or_default(), charts(&report.tally)),
        table("Latency", summary::latencies(report)),
        format!("<h2>Scenario</h2><dl>{}</dl>", settings(&report.scenarios)),
    ];
    format!(
        "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
         <title>Picas load: {verdict}</title><style>{STYLE}</style><main>\
         <h1>Picas load: <span class=\"{verdict}\">{verdict}</span></h1>{}</main></html>\n",
        sections.concat(),
        verdict = report.verdict.name(),
    )
}

fn charts(tally: &Counters) -> String {
    let at = |quantile| move |second: &SecondStats| second.move_us.ms_at(quantile);
    let rate = |count: u64| Some(count as f64 / tally.seconds_per_entry.unwrap_or(1).max(1) as f64);
    let chart = |title, lines: &[chart::Series]| chart::render(tally, title, lines);
    [
        chart("Live matches", &[("", &|second| Some(second.live_matches as f64))]),
        chart(
            "Guess to the rival's event, ms",
            &[("max", &at(1.0)), ("p99", &at(0.99)), ("p50", &at(0.5))],
        ),
        chart("Moves a second", &[("", &|second| rate(second.move_us.count()))]),
        chart("Errors a second", &[("", &|second| rate(second.errors))]),
        chart("Time given back, ms a second", &[("", &|second| rate(second.given_back_ms))]),
    ]
    .concat()
}

/// The first row is the heading. With no rows, there is no table.
fn table(title: &str, rows: Vec<[String; 8]>) -> String {
    let Some((heading, rows)) = rows.split_first() else { return String::new() };
    let rows: String = rows.iter().map(|row| format!("<tr>{}</tr>", each("td", row))).collect();
    format!(
        "<h2>{title}</h2><div class=\"table\"><table><tr>{}</tr>{rows}</table></div>",
        each("th", heading)
    )
}

/// Lists each setting that is in use once, with every value that it has among the generators.
fn settings(scenarios: &[Value]) -> String {
    let mut values = BTreeMap::<_, Vec<_>>::new();
    for (key, value) in scenarios.iter().filter_map(Value::as_object).flatten() {
        let (known, text) = (values.entry(key.replace('_', "-")).or_default(), describe(value));
        if !["", "0"].contains(&&*text) && !known.contains(&text) {
            known.push(text);
        }
    }
    values.insert("generators".into(), vec![scenarios.len().to_string()]);
    values.retain(|_, texts| !texts.is_empty());
    values
        .iter()
        .map(|(key, texts)| {
            format!("<dt>{}</dt><dd>{}</dd>", escape(key), escape(&texts.join(" / ")))
        })
        .collect()
}

fn describe(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let separator = if items.iter().any(Value::is_object) { "\n" } else { ", " };
            items.iter().map(describe).collect::<Vec<_>>().join(separator)
        }
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, value)| (key, describe(value)));
            let fields = fields.filter(|(_, text)| !text.is_empty());
            fields.map(|(key, text)| format!("{key} {text}")).collect::<Vec<_>>().join(", ")
        }
        Value::Number(number) => number
            .as_f64()
            .filter(|_| number.is_f64())
            .map_or(number.to_string(), |number| number.to_string()),
        Value::Bool(truth) => truth.to_string(),
    }
}

/// Escapes each text, and wraps it in an element of its own.
fn each(tag: &str, texts: &[String]) -> String {
    texts.iter().map(|text| format!("<{tag}>{}</{tag}>", escape(text))).collect()
}
