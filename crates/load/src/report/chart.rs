//! A line chart of a run's seconds, in HTML and SVG.

use crate::figures::counters::{Counters, SecondStats};

/// One line of a chart: its label, and its value in each second.
pub type Series<'a> = (&'a str, &'a dyn Fn(&SecondStats) -> Option<f64>);

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

pub fn render(tally: &Counters, title: &str, lines: &[Series]) -> String {
    let seconds = &tally.seconds;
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
    let mut marks: Vec<_> = tally.marks.iter().map(|(label, at)| (*at, label)).collect();
    marks.sort();
    let mut labels = String::new();
    for (at, label) in marks {
        let x = (100.0 * (at as f64 / 1000.0 - *first as f64) / span).clamp(0.0, 100.0);
        let class = if label == "storm" { "mark storm" } else { "mark" };
        drawn.insert_str(0, &format!("<path class=\"{class}\" d=\"M{x:.2} 0V100\"/>"));
        labels += &format!("<i class=\"{class}\" style=\"left:{x:.2}%\">{}</i>", escape(label));
    }
    format!(
        "<figure><figcaption>{title}{legend}</figcaption><div class=\"marks\">{labels}</div>\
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
