//! Runs the checker over each table's history, and gathers what it and the scripts find.

use std::fmt::Write;
use std::time::Duration;

use picas_history::Conditions;
use picas_protocol::{MatchId, View};
use tokio::time::Instant;

use crate::injection::Impact;
use crate::state::is_aborted;
use crate::table::{Behaviour, Played, Table};
use crate::{script, waits};

#[derive(Default)]
pub struct Findings {
    pub matches: usize,
    pub aborted: usize,
    /// The longest that a move or a pairing waited, once it could have been served.
    pub longest_wait: Duration,
    pub slowest_story: String,
    /// The worst of the checker's figures.
    pub overcharge: Duration,
    pub over_credit: Duration,
    pub deadline_delay: Duration,
    /// The longest that an idler or a leaver outlasted their time and the whole of the fault's.
    pub lateness: Duration,
    pub violations: Vec<Violation>,
    /// Each match's end, as a player saw it.
    pub ends: Vec<View>,
}

pub struct Violation {
    pub what: String,
    pub id: Option<MatchId>,
    pub story: String,
}

impl From<String> for Violation {
    fn from(what: String) -> Self {
        Self { what, id: None, story: String::new() }
    }
}

impl Findings {
    pub fn add_table(&mut self, table: &Table, impact: &Impact) {
        let states = table.players.each_ref().map(|player| player.state.borrow());
        let pairings = table.matches.borrow();
        let mut complaints = table.refusals.take();
        for id in states.iter().flat_map(|state| state.matches.keys()) {
            if pairings.iter().all(|pairing| pairing.id != *id) {
                complaints.push(format!("{id} began, but was the answer to no acceptance"));
            }
        }
        for pairing in pairings.iter() {
            match states.each_ref().map(|state| state.matches.get(&pairing.id)) {
                [Some(first), Some(second)] => {
                    let players = states.each_ref().map(|state| &**state);
                    self.add_match(
                        &Played { table, pairing, players, sides: [first, second] },
                        impact,
                    )
                }
                _ => complaints.push(format!("a player was never shown {}", pairing.id)),
            }
        }
        self.violations.extend(complaints.into_iter().map(Violation::from));
    }

    fn add_match(&mut self, played: &Played, impact: &Impact) {
        let Played { table, pairing, sides, .. } = played;
        let conditions = impact.windows.conditions(pairing.id);
        let verdict = table.history.borrow().check(pairing.id, Instant::now(), &conditions);
        self.matches += 1;
        self.overcharge = self.overcharge.max(verdict.overcharge);
        self.over_credit = self.over_credit.max(verdict.over_credit);
        self.deadline_delay = self.deadline_delay.max(verdict.deadline_delay);

        // `Fault::HistoryLost` would excuse everything. Here only the abort itself is allowed.
        let is_allowed = |finding: &&picas_history::Finding| {
            finding.violation == picas_history::Violation::LostMatch && impact.aborts(pairing)
        };
        let broken = verdict.findings.iter().filter(|finding| !is_allowed(finding));
        let broken =
            broken.map(|finding| format!("{}: {}", finding.violation.name(), finding.detail));
        let wrong: Vec<_> = broken.chain(script::check(played, impact).err()).collect();
        if !wrong.is_empty() {
            let what = format!("{:?} table: {}", table.behaviour, wrong.join("; "));
            let story = story(table, pairing.id, &conditions);
            return self.violations.push(Violation { what, id: Some(pairing.id), story });
        }

        self.ends.push(sides[1].view.clone());
        self.aborted += usize::from(is_aborted(&sides[1].view));
        self.lateness = self.lateness.max(waits::lateness(played, impact));
        let wait = waits::longest(played, impact.servable);
        if table.behaviour != Behaviour::StepsOut && wait > self.longest_wait {
            (self.longest_wait, self.slowest_story) = (wait, story(table, pairing.id, &conditions));
        }
    }
}

/// The match's records and its fault windows, in milliseconds since the table was laid.
fn story(table: &Table, id: MatchId, conditions: &Conditions) -> String {
    let (mut story, at) = (table.history.borrow().story(id), |at: Instant| {
        (at - table.laid).as_millis() as i64 - (table.laid - at).as_millis() as i64
    });
    for window in &conditions.faults {
        let (start, end) = (at(window.span.start), at(window.span.end));
        let _ = writeln!(story, "{start:>8} to {end}: {:?}", window.fault);
    }
    story
}
