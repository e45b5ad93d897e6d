//! Records what one group sent and received, and has the checker judge each of its matches.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use picas_history::{Assessment, Conditions, Fault, FaultWindow, History, Violation};
use picas_protocol::{MatchId, Reason};
use tokio::time::Instant;

use crate::run::Run;

/// The history of a group's current match.
pub struct Recorder {
    pub history: History,
    /// The times in which a player was waiting for the server, or for a new socket.
    waits: Vec<Range<Instant>>,
    /// The violations that the group noticed without the checker.
    found: BTreeSet<Violation>,
    /// When the last match was checked.
    since: Instant,
}

impl Recorder {
    pub fn new() -> Self {
        let (since, (waits, found)) = (Instant::now(), Default::default());
        Self { history: History::new(since), waits, found, since }
    }

    /// Notes a wait that began at `start`, and has just ended.
    pub fn note_wait(&mut self, start: Instant) {
        self.waits.push(start..Instant::now());
    }

    pub fn flag(&mut self, violation: Violation) {
        self.found.insert(violation);
    }

    /// Checks a match, and frees all that was recorded of it.
    pub fn finish(&mut self, id: MatchId, run: &Run) -> BTreeSet<Violation> {
        let mut found = std::mem::take(&mut self.found);
        // Fault windows only make the checker more lenient. A match that passes without any need not
        // be checked with them.
        let assessment =
            self.history.check(id, Instant::now(), &Conditions::with_known_faults(Vec::new()));
        if !assessment.findings.is_empty() {
            found.extend(self.check_with_windows(id, run));
        }
        // A spectator may have heard of an earlier match after it was checked.
        self.history
            .matches()
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|id| self.history.forget(id));
        (self.waits, self.since) = (Vec::new(), Instant::now());
        found
    }

    /// The server may charge a player for time on the network, but not for its own slowness, and a
    /// client can't tell the two apart. So we accept a charge for any wait. If a player has lost on
    /// time we are stricter, and count only the run's quickest round trip as network time.
    fn check_with_windows(&self, id: MatchId, run: &Run) -> Vec<Violation> {
        let lenient = self.check(id, run, Duration::MAX);
        let strict = self.check(id, run, run.quickest_answer());
        let is_timeout = strict.result.is_some_and(|result| result.reason == Reason::Timeout);
        let is_unearned = strict.findings.iter().any(|finding| match finding.violation {
            Violation::Overcharge => is_timeout,
            other => other == Violation::UnearnedTimeout,
        });
        let found = lenient.findings.iter().map(|finding| finding.violation);
        found.chain(is_unearned.then_some(Violation::UnearnedTimeout)).collect()
    }

    /// `on_network` is how much of each wait may be the player's own time.
    fn check(&self, id: MatchId, run: &Run, on_network: Duration) -> Assessment {
        let cut =
            |wait: &Range<Instant>| wait.start..wait.start + on_network.min(wait.end - wait.start);
        let late = run.own_stalls.since(self.since).into_iter().chain(self.waits.iter().map(cut));
        let late = late.map(|span| FaultWindow { fault: Fault::RecorderStalled, span });
        let slow = run.slow_answers.since(self.since).into_iter();
        let slow = slow.map(|span| FaultWindow { fault: Fault::Delay, span });
        self.history.check(
            id,
            Instant::now(),
            &Conditions::with_known_faults(late.chain(slow).collect()),
        )
    }
}
