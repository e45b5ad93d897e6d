//! A report in JUnit's XML, which CI servers show as test results.

use super::checks::Check;
use super::verdict::LoadReport;

pub fn render(report: &LoadReport) -> String {
    let failures = report.checks.iter().filter(|check| !check.failures.is_empty()).count();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <testsuite name=\"picas load\" tests=\"{}\" failures=\"{failures}\" errors=\"0\" time=\"{:.3}\">\n\
         {}</testsuite>\n",
        report.checks.len(),
        report.tally.measured_ms as f64 / 1000.0,
        report.checks.iter().map(test_case).collect::<String>(),
    )
}

fn test_case(Check { group, name, failures }: &Check) -> String {
    let failure = match failures.is_empty() {
        true => String::new(),
        false => format!("<failure message=\"{}\"/>", escape(&failures.join("; "))),
    };
    format!("  <testcase classname=\"{group}\" name=\"{}\">{failure}</testcase>\n", escape(name))
}

/// Makes text safe in a quoted attribute. XML has no way to write most control characters.
fn escape(text: &str) -> String {
    let text = text.replace(char::is_control, "\u{FFFD}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}
