//! Runs the checker over each pair's history, and collects its results with those of the trial's
//! own checks.

use std::fmt::Write;
use std::time::Duration;

use picas_harness::player::is_aborted;
use picas_history::Conditions;
use picas_protocol::{MatchId, View};
use tokio::time::Instant;

use crate::injection::FaultImpact;
use crate::pair::{Behaviour, Pair, PlayedMatch};
use crate::{expected, waits};

#[derive(Default)]
pub struct CheckResults {
    pub matches: usize,
    pub aborted: usize,
    /// The longest time that a move or the start of a match waited, after it could have been
    /// served.
    pub longest_wait: Duration,
    pub slowest_story: String,
    /// The worst of the checker's figures.
    pub overcharge: Duration,
    pub over_credit: Duration,
    pub deadline_delay: Duration,
    /// The longest time by which a player who idled or left lost late, after allowing for the whole
    /// fault.
    pub lateness: Duration,
    pub violations: Vec<TrialViolation>,
    /// Each match's end, as a player saw it.
    pub ends: Vec<View>,
}

pub struct TrialViolation {
    pub what: String,
    pub id: Option<MatchId>,
    pub story: String,
}

impl From<String> for TrialViolation {
    fn from(what: String) -> Self {
        Self { what, id: None, story: String::new() }
    }
}

impl CheckResults {
    pub fn add_pair(&mut self, pair: &Pair, impact: &FaultImpact) {
        let states = pair.players.each_ref().map(|player| player.state.borrow());
        let starts = pair.matches.borrow();
        let mut problems = pair.refusals.take();
        for id in states.iter().flat_map(|state| state.matches.keys()) {
            if starts.iter().all(|start| start.id != *id) {
                problems.push(format!("{id} began, but was the answer to no acceptance"));
            }
        }
        for start in starts.iter() {
            match states.each_ref().map(|state| state.matches.get(&start.id)) {
                [Some(first), Some(second)] => {
                    let players = states.each_ref().map(|state| &**state);
                    self.add_match(
                        &PlayedMatch { pair, start, players, sides: [first, second] },
                        impact,
                    )
                }
                _ => problems.push(format!("a player was never shown {}", start.id)),
            }
        }
        self.violations.extend(problems.into_iter().map(TrialViolation::from));
    }

    fn add_match(&mut self, played: &PlayedMatch, impact: &FaultImpact) {
        let PlayedMatch { pair, start, sides, .. } = played;
        let conditions = impact.windows.conditions(start.id);
        let verdict = pair.history.borrow().check(start.id, Instant::now(), &conditions);
        self.matches += 1;
        self.overcharge = self.overcharge.max(verdict.overcharge);
        self.over_credit = self.over_credit.max(verdict.over_credit);
        self.deadline_delay = self.deadline_delay.max(verdict.deadline_delay);

        // `Fault::HistoryLost` would excuse everything. Here only the abort itself is allowed.
        let is_allowed = |finding: &&picas_history::Finding| {
            finding.violation == picas_history::Violation::LostMatch && impact.aborts(start)
        };
        let broken = verdict.findings.iter().filter(|finding| !is_allowed(finding));
        let broken =
            broken.map(|finding| format!("{}: {}", finding.violation.name(), finding.detail));
        let wrong: Vec<_> = broken.chain(expected::check(played, impact).err()).collect();
        if !wrong.is_empty() {
            let what = format!("{:?} pair: {}", pair.behaviour, wrong.join("; "));
            let story = transcript(pair, start.id, &conditions);
            return self.violations.push(TrialViolation { what, id: Some(start.id), story });
        }

        self.ends.push(sides[1].view.clone());
        self.aborted += usize::from(is_aborted(&sides[1].view));
        self.lateness = self.lateness.max(waits::lateness(played, impact));
        let wait = waits::longest(played, impact.servable);
        if pair.behaviour != Behaviour::StepsOut && wait > self.longest_wait {
            (self.longest_wait, self.slowest_story) =
                (wait, transcript(pair, start.id, &conditions));
        }
    }
}

/// Describes the match's records and its fault windows, in milliseconds since the pair was created.
fn transcript(pair: &Pair, id: MatchId, conditions: &Conditions) -> String {
    let (mut story, at) = (pair.history.borrow().transcript(id), |at: Instant| {
        (at - pair.created).as_millis() as i64 - (pair.created - at).as_millis() as i64
    });
    for window in &conditions.faults {
        let (start, end) = (at(window.span.start), at(window.span.end));
        let _ = writeln!(story, "{start:>8} to {end}: {:?}", window.fault);
    }
    story
}
