//! Everything that a run must satisfy in order to pass.

use std::collections::BTreeSet;

use picas_history::Violation;

use super::baseline::{Change, Comparison};
use crate::figures::counters::Counters;
use crate::figures::step::Step;
use crate::figures::threshold::Threshold;

/// One condition, and the ways in which the run failed it.
pub struct Check {
    pub group: &'static str,
    pub name: String,
    pub failures: Vec<String>,
}

/// Returns every check, the gravest first.
pub fn run_all(
    tally: &Counters,
    thresholds: &[Threshold],
    baseline: Option<&Comparison>,
) -> Vec<Check> {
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
    let Counters { pairings_refused, unanswered, results_unrecorded, .. } = *tally;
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
    let recorded = tally.has_records.then(|| {
        let failure =
            format!("{results_unrecorded} results were not recorded within --patience of the end");
        check("run", "results_recorded", (results_unrecorded > 0).then_some(failure))
    });
    let breach = |bound: &Threshold, tally: &Counters| bound.breach(tally.read(bound.figure));
    let bounds =
        thresholds.iter().map(|bound| check("thresholds", bound.name(), breach(bound, tally)));
    let of_stages = tally.stages.iter().flat_map(|stage| {
        stage.thresholds.iter().map(|bound| {
            let failure = breach(bound, &stage.tally).map(|why| format!("{}: {why}", stage.name));
            check("thresholds", &format!("{}: {}", stage.name, bound.name()), failure)
        })
    });
    let changes = baseline.iter().flat_map(|comparison| &comparison.figures).map(|change| {
        let Change { name, before, now, limit, regressed } = change;
        let failure = format!(
            "{name} went from {before:.1} in the baseline to {now:.1}, past its limit of {limit:.1}"
        );
        check("baseline", name, regressed.then_some(failure))
    });
    violations.chain(of_run).chain(recorded).chain(bounds).chain(of_stages).chain(changes).collect()
}
