//! Everything that a run must satisfy in order to pass.

use std::collections::BTreeSet;

use picas_history::Violation;

use crate::counters::{Counters, Step};
use crate::threshold::Threshold;

/// One condition, and the ways in which the run failed it.
pub struct Check {
    pub group: &'static str,
    pub name: String,
    pub failures: Vec<String>,
}

/// Returns every check, the gravest first.
pub fn run_all(tally: &Counters, thresholds: &[Threshold]) -> Vec<Check> {
    let check = |group, name: &str, failure: Option<String>| Check {
        group,
        name: name.into(),
        failures: failure.into_iter().collect(),
    };
    // A merged run of a later release may have kinds that this one does not know.
    let kinds: BTreeSet<&str> = Violation::ALL
        .into_iter()
        .map(|kind| -> &str { kind.name() })
        .chain(tally.violations.keys().map(String::as_str))
        .collect();
    let violations = kinds.into_iter().map(|kind| {
        check(
            "violations",
            kind,
            tally.violations.get(kind).map(|count| format!("{count} × {kind}")),
        )
    });
    let Counters { pairings_refused, unanswered, .. } = *tally;
    let of_run = [
        Check {
            group: "run",
            name: "valid".into(),
            failures: tally.invalid.iter().cloned().collect(),
        },
        check(
            "run",
            "moves_measured",
            (tally.samples(Step::Move) == 0).then(|| "no move was measured".into()),
        ),
        check(
            "run",
            "matches_started",
            (pairings_refused > 0).then(|| format!("{pairings_refused} matches were refused")),
        ),
        check(
            "run",
            "steps_answered",
            (unanswered > 0).then(|| format!("{unanswered} steps were never answered")),
        ),
    ];
    let bounds =
        thresholds.iter().map(|bound| check("thresholds", bound.name(), bound.breach(tally)));
    violations.chain(of_run).chain(bounds).collect()
}
