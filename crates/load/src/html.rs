//! A report as one page, with no script and nothing from elsewhere.

use std::time::{Duration, SystemTime};

use crate::counters::SecondStats;
use crate::report::LoadReport;
use crate::summary;

const STYLE: &str = include_str!("report.css");

/// The last second of the year 9999, past which a date can't be printed.
const LATEST: u64 = 253_402_300_799;

/// One line of a chart: its label, and its value in each second.
type Series<'a> = (&'a str, &'a dyn Fn(&SecondStats) -> Option<f64>);

pub fn render(report: &LoadReport) -> String {
    let list = |lines: &[String]| format!("<ul>{}</ul>", each("li", lines));
    let mut rows = summary::latencies(report).into_iter();
    let heading = rows.next().map(|row| each("th", &row)).unwrap_or_default();
    let rows: String = rows.map(|row| format!("<tr>{}</tr>", each("td", &row))).collect();
    let at = |quantile| move |second: &SecondStats| second.move_us.ms_at(quantile);
    let charts = [
        chart(
            report,
            "Guess to the rival's event, ms",
            &[("max", &at(1.0)), ("p99", &at(0.99)), ("p50", &at(0.5))],
        ),
        chart(report, "Moves a second", &[("", &|second| Some(second.move_us.count() as f64))]),
        chart(report, "Live matches", &[("", &|second| Some(second.live_matches as f64))]),
        chart(report, "Errors a second", &[("", &|second| Some(second.errors as f64))]),
        chart(
            report,
            "Time given back, ms a second",
            &[("", &|second| Some(second.given_back_ms as f64))],
        ),
    ];
    let began = report.tally.seconds.keys().next().map(|&second| {
        let date = SystemTime::UNIX_EPOCH + Duration::from_secs(second.min(LATEST));
        format!(
            "From {}, with the ramp and the warm-up. A move counts when it was due.",
            humantime::format_rfc3339_seconds(date)
        )
    });
    let scenarios: Vec<_> =
        report.scenarios.iter().map(|scenario| format!("{scenario:#}")).collect();
    format!(
        "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
         <title>Picas load: {verdict}</title><style>{STYLE}</style><main>\
         <h1>Picas load: <span class=\"{verdict}\">{verdict}</span></h1>{}{}\
         <table><tr>{heading}</tr>{rows}</table><h2>Over time</h2><p>{}</p>{}<h2>Scenario</h2>{}</main></html>\n",
        list(&report.findings),
        list(&summary::facts(report)),
        began.unwrap_or_default(),
        charts.concat(),
        each("pre", &scenarios),
        verdict = report.verdict.name(),
    )
}

fn chart(report: &LoadReport, title: &str, lines: &[Series]) -> String {
    let seconds = &report.tally.seconds;
    let Some((first, last)) = seconds.keys().next().zip(seconds.keys().next_back()) else {
        return String::new();
    };
    let points = |(_, value): &Series| -> Vec<(f64, f64)> {
        seconds
            .iter()
            .filter_map(|(at, second)| Some(((at - first) as f64, value(second)?)))
            .collect()
    };
    let top = round_up(lines.iter().flat_map(points).map(|(_, y)| y).fold(1.0, f64::max));
    let span = (last - first).max(1) as f64;
    let (mut legend, mut drawn) = (String::new(), String::new());
    for (number, line) in lines.iter().rev().enumerate() {
        let place =
            |(x, y): (f64, f64)| format!("{:.2},{:.2} ", 100.0 * x / span, 100.0 - 100.0 * y / top);
        let places: String = points(line).into_iter().map(place).collect();
        drawn.insert_str(0, &format!("<polyline class=\"line{number}\" points=\"{places}\"/>"));
        legend += &format!(" <b class=\"line{number}\">{}</b>", line.0);
    }
    format!(
        "<figure><figcaption>{title}{legend}</figcaption>\
         <div class=\"y\"><i>{top}</i><i>{}</i><i>0</i></div>\
         <svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"{title}\">\
         <path d=\"M0 0H100M0 50H100M0 100H100\"/>{drawn}</svg>\
         <div class=\"x\"><i>0 s</i><i>{} s</i><i>{span} s</i></div></figure>",
        top / 2.0,
        span / 2.0,
    )
}

/// Rounds up to 1, 2 or 5 times a power of ten.
fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|step| step * power)
        .find(|&top| top >= value)
        .unwrap_or(10.0 * power)
}

/// Escapes each text, and wraps it in an element of its own.
fn each(tag: &str, texts: &[String]) -> String {
    let escape = |text: &String| text.replace('&', "&amp;").replace('<', "&lt;");
    texts.iter().map(|text| format!("<{tag}>{}</{tag}>", escape(text))).collect()
}
