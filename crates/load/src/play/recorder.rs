//! Records what our players sent and received in one match, and has the checker judge it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::time::Duration;

use picas_history::{Assessment, Conditions, Fault, FaultWindow, History, Violation};
use picas_protocol::{MatchId, Message, Reason, View};
use tokio::time::Instant;

use super::run::Run;

pub type SharedRecorder = Rc<RefCell<Recorder>>;

/// The recorders of the live matches, through which the two players of a match find the same one.
#[derive(Default)]
pub struct Recorders(RefCell<BTreeMap<MatchId, Weak<RefCell<Recorder>>>>);

impl Recorders {
    /// Returns the recorder of the match that this view shows, which is new for its first view.
    pub fn of(self: &Rc<Self>, view: &View, at: Instant) -> SharedRecorder {
        if let Some(known) = self.0.borrow().get(&view.id).and_then(Weak::upgrade) {
            return known;
        }
        let (waits, found, credited_ms) = Default::default();
        let recorder = Rc::new(RefCell::new(Recorder {
            id: view.id,
            history: History::new(at),
            ended: None,
            waits,
            found,
            credited_ms,
            since: at,
            registry: self.clone(),
        }));
        self.0.borrow_mut().insert(view.id, Rc::downgrade(&recorder));
        recorder
    }
}

/// The history of one match.
pub struct Recorder {
    pub id: MatchId,
    pub history: History,
    /// When one of our players first heard that it had ended.
    pub ended: Option<Instant>,
    /// The times in which a player was waiting for the server, or for a new socket.
    waits: Vec<Range<Instant>>,
    /// The violations that the players noticed without the checker.
    found: BTreeSet<Violation>,
    /// The time given back that has been counted, by seat and cause.
    credited_ms: BTreeMap<(u8, String), u64>,
    /// The start of the earliest wait, or else the first view.
    since: Instant,
    registry: Rc<Recorders>,
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.registry.0.borrow_mut().remove(&self.id);
    }
}

impl Recorder {
    /// Notes a wait that began at `start`, and has just ended.
    pub fn note_wait(&mut self, start: Instant) {
        self.since = self.since.min(start);
        self.waits.push(start..Instant::now());
    }

    pub fn flag(&mut self, violation: Violation) {
        self.found.insert(violation);
    }

    /// Counts the time that a message gives back to the seat whose player received it. After a fault
    /// the server often sends a view in place of the events, and only that view's totals show it.
    pub fn count_credit(&mut self, seat: u8, message: &Message, run: &Run) {
        let mut raise = |cause: &str, total: &dyn Fn(u64) -> u64| {
            let counted = self.credited_ms.entry((seat, cause.into())).or_default();
            let more = total(*counted).saturating_sub(*counted);
            if more > 0 {
                *counted += more;
                run.count_credit(cause, more);
            }
        };
        match message {
            Message::Clocks { seat: to, credit_ms, cause, .. } if *to == seat => {
                raise(cause, &|counted| counted.saturating_add(*credit_ms));
            }
            Message::Match { view } => {
                for (cause, total) in &view.seats[usize::from(seat != 0)].credited_ms {
                    raise(cause, &|_| *total);
                }
            }
            _ => {}
        }
    }

    /// Checks the match.
    pub fn finish(&mut self, run: &Run) -> BTreeSet<Violation> {
        let mut found = std::mem::take(&mut self.found);
        // Fault windows only make the checker more lenient. A match that passes without any need not
        // be checked with them.
        let no_faults = Conditions::with_known_faults(Vec::new());
        if !self.history.check(self.id, Instant::now(), &no_faults).findings.is_empty() {
            found.extend(self.check_with_windows(run));
        }
        found
    }

    /// The server may charge a player for time on the network, but not for its own slowness, and a
    /// client can't tell the two apart. So we accept a charge for any wait. If a player has lost on
    /// time we are stricter, and count only the run's quickest round trip as network time.
    fn check_with_windows(&self, run: &Run) -> Vec<Violation> {
        let lenient = self.check(run, Duration::MAX);
        let strict = self.check(run, run.quickest_answer());
        let is_timeout = strict.result.is_some_and(|result| result.reason == Reason::Timeout);
        let is_unearned = strict.findings.iter().any(|finding| match finding.violation {
            Violation::Overcharge => is_timeout,
            other => other == Violation::UnearnedTimeout,
        });
        let found = lenient.findings.iter().map(|finding| finding.violation);
        found.chain(is_unearned.then_some(Violation::UnearnedTimeout)).collect()
    }

    /// `on_network` is how much of each wait may be the player's own time.
    fn check(&self, run: &Run, on_network: Duration) -> Assessment {
        let cut =
            |wait: &Range<Instant>| wait.start..wait.start + on_network.min(wait.end - wait.start);
        let late = run.own_stalls.since(self.since).into_iter().chain(self.waits.iter().map(cut));
        let late = late.map(|span| FaultWindow { fault: Fault::RecorderStalled, span });
        let slow = run.slow_answers.since(self.since).into_iter();
        let slow = slow.map(|span| FaultWindow { fault: Fault::Delay, span });
        self.history.check(
            self.id,
            Instant::now(),
            &Conditions::with_known_faults(late.chain(slow).collect()),
        )
    }
}
