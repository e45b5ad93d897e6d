//! Decides when each of a tournament's open pairings is next looked at, and sets the pace.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use picas_tournament::PairingNumber;
use rustc_hash::FxHashMap;
use tokio::time::Instant;

use super::launch::Progress;

/// At most one pairing is taken up in this time, on average. A round of 5,000 matches then begins within
/// four seconds, in steps so small that other matches' moves do not queue behind them.
const PACE: Duration = Duration::from_micros(750);

/// The most that are being looked at together.
const AT_ONCE: usize = 64;

const RETRY_AFTER: Duration = Duration::from_millis(200);

/// A live match is looked at this often, or less so if that would be more than 100 a second.
const AUDIT_EVERY: Duration = Duration::from_secs(5);
const AUDIT_PAUSE_PER_MATCH: Duration = Duration::from_millis(10);

/// A queue of pairings by the instant at which each is due.
type Queue = BTreeSet<(Instant, PairingNumber)>;

pub struct Supervisor {
    /// The pairings whose match may still have to be started or cancelled. They go first.
    urgent: Queue,
    /// The pairings whose match is taken to be live.
    audits: Queue,
    /// When each queued pairing is due.
    due: FxHashMap<PairingNumber, Instant>,
    /// Since when each urgent pairing has been so.
    urgent_since: FxHashMap<PairingNumber, Instant>,
    /// Where each look at a pairing that [`Self::take_due`] returned leaves what it found.
    pub findings: Rc<RefCell<Vec<(PairingNumber, Progress)>>>,
    in_flight: usize,
    paced_until: Instant,
}

impl Supervisor {
    /// After a takeover, any open pairing may lack its match. The newest are the most likely to.
    pub fn new(open: &BTreeSet<PairingNumber>) -> Self {
        let (urgent, audits, due, urgent_since, findings) = Default::default();
        let now = Instant::now();
        let mut supervisor =
            Self { urgent, audits, due, urgent_since, findings, in_flight: 0, paced_until: now };
        for (order, &number) in (0..).zip(open.iter().rev()) {
            supervisor.schedule(number, now + Duration::from_nanos(order), false);
        }
        supervisor
    }

    /// Has a pairing looked at as soon as can be.
    pub fn hurry(&mut self, number: PairingNumber) {
        self.schedule(number, Instant::now(), true);
    }

    /// Forgets a pairing that has its result.
    pub fn close(&mut self, number: PairingNumber) {
        self.unqueue(number);
        self.urgent_since.remove(&number);
    }

    /// Returns what has been found out since the last call, and queues the pairings that are still open.
    pub fn take_findings(
        &mut self,
        open: &BTreeSet<PairingNumber>,
    ) -> Vec<(PairingNumber, Progress)> {
        let findings = self.findings.take();
        findings.iter().for_each(|&(number, progress)| self.note(number, progress, open));
        findings
    }

    fn note(&mut self, number: PairingNumber, progress: Progress, open: &BTreeSet<PairingNumber>) {
        self.in_flight -= 1;
        let now = Instant::now();
        match progress {
            // It has been closed or hurried in the meantime.
            _ if !open.contains(&number) || self.due.contains_key(&number) => {}
            Progress::Pending => self.schedule(number, now + RETRY_AFTER, true),
            Progress::Live => {
                let pause = AUDIT_EVERY.max(AUDIT_PAUSE_PER_MATCH * open.len() as u32);
                self.urgent_since.remove(&number);
                self.schedule(number, now + pause, false);
            }
            Progress::Finished(_) | Progress::CalledOff { .. } => {}
        }
    }

    /// The pairings to look at now.
    pub fn take_due(&mut self) -> Vec<PairingNumber> {
        let (now, mut taken) = (Instant::now(), Vec::new());
        self.paced_until = self.paced_until.max(now - PACE * AT_ONCE as u32);
        while self.in_flight < AT_ONCE && self.paced_until <= now {
            let mut firsts = self.urgent.first().into_iter().chain(self.audits.first());
            let Some(&(_, number)) = firsts.find(|(due, _)| *due <= now) else { break };
            self.unqueue(number);
            (self.in_flight, self.paced_until) = (self.in_flight + 1, self.paced_until + PACE);
            taken.push(number);
        }
        taken
    }

    /// When the next pairing is due.
    pub fn next_due(&self) -> Option<Instant> {
        self.urgent.first().into_iter().chain(self.audits.first()).map(|(due, _)| *due).min()
    }

    /// Since when the pairing that has waited longest for its match has been waiting.
    pub fn waiting_since(&self) -> Option<Instant> {
        self.urgent_since.values().min().copied()
    }

    fn schedule(&mut self, number: PairingNumber, due: Instant, is_urgent: bool) {
        self.unqueue(number);
        self.due.insert(number, due);
        if is_urgent {
            self.urgent_since.entry(number).or_insert_with(Instant::now);
            self.urgent.insert((due, number));
        } else {
            self.audits.insert((due, number));
        }
    }

    fn unqueue(&mut self, number: PairingNumber) {
        if let Some(due) = self.due.remove(&number) {
            self.urgent.remove(&(due, number));
            self.audits.remove(&(due, number));
        }
    }
}
