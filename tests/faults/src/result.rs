//! A trial's figures, as a row of a Markdown table.

use std::fmt::{self, Write};
use std::time::Duration;

use crate::check::{CheckResults, TrialViolation};
use crate::fault::Fault;

/// A deadline may be late by as much as a move may wait.
const MAX_LATENESS: Duration = Duration::from_secs(3);

const VIOLATIONS_LISTED: usize = 20;

pub const HEADING: &str = "\
| fault | longest wait | target | worst overcharge | worst over-credit | latest deadline | quitters late by \
| sockets dropped | back within \
| matches checked | load average | verdict | remarks |
|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|---|";

pub struct TrialResult {
    pub fault: Fault,
    pub checks: CheckResults,
    pub violations: Vec<TrialViolation>,
    pub dropped: usize,
    pub longest_absence: Option<Duration>,
    pub remark: String,
    pub load_average: String,
}

impl TrialResult {
    pub fn new(fault: Fault, mut checks: CheckResults) -> Self {
        let violations = std::mem::take(&mut checks.violations);
        let (dropped, longest_absence, remark) = Default::default();
        Self {
            fault,
            checks,
            violations,
            dropped,
            longest_absence,
            remark,
            load_average: load_average(),
        }
    }

    pub fn missed_targets(&self) -> Vec<&'static str> {
        let figures = [
            ("wait", self.checks.longest_wait, self.fault.resumes_within()),
            ("quitters", self.checks.lateness, Some(MAX_LATENESS)),
            ("sockets", self.longest_absence.unwrap_or_default(), self.fault.sockets_back_within()),
        ];
        let missed = figures
            .into_iter()
            .filter(|(_, figure, target)| target.is_some_and(|target| *figure > target));
        missed.map(|(name, ..)| name).collect()
    }

    /// Describes the violations, with what their players received.
    pub fn evidence(&self) -> String {
        let mut text = String::new();
        for TrialViolation { what, id, story } in self.violations.iter().take(VIOLATIONS_LISTED) {
            let id = id.map(|id| format!(" ({id})")).unwrap_or_default();
            let _ = write!(text, "{}: {what}{id}\n{story}", self.fault.name());
        }
        text
    }
}

impl fmt::Display for TrialResult {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let CheckResults { matches, aborted, longest_wait, overcharge, lateness, .. } = self.checks;
        let ms = |time: Duration| format!("{} ms", time.as_millis());
        let verdict = match (self.violations.len(), self.missed_targets()) {
            (0, missed) if missed.is_empty() => "pass".to_owned(),
            (0, missed) => format!("**slow: {}**", missed.join(", ")),
            (count, _) => format!("**{count} violations**"),
        };
        let cells = [
            self.fault.name(),
            ms(longest_wait),
            self.fault.resumes_within().map(ms).unwrap_or_default(),
            ms(overcharge),
            ms(self.checks.over_credit),
            ms(self.checks.deadline_delay),
            ms(lateness),
            self.dropped.to_string(),
            self.longest_absence.map(ms).unwrap_or_default(),
            if aborted > 0 {
                format!("{matches} ({aborted} aborted)")
            } else {
                matches.to_string()
            },
            self.load_average.clone(),
            verdict,
            self.remark.clone(),
        ];
        write!(out, "| {} |", cells.join(" | "))
    }
}

/// Returns the machine's load average over the last minute, which includes this program.
pub fn load_average() -> String {
    let text = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    text.split(' ').next().unwrap_or_default().to_owned()
}
