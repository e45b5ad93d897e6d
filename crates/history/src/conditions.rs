//! What the test knows of the faults that a match was played under.

use std::ops::Range;
use std::time::Duration;

use tokio::time::Instant;

/// How far from exact a clock or a deadline may be.
pub const TOLERANCE: Duration = Duration::from_millis(500);

/// A presence node is named by a number of the test's choosing, as in [`crate::SocketEvent`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// This presence node did not run: it was paused or dead.
    Stopped(usize),
    /// This presence node was slow, or cut off from the store.
    Impaired(usize),
    /// This presence node was shutting down in good order.
    Draining(usize),
    /// The match could certainly not run: it had no owner, its owner could not reach the store, or
    /// no presence node was ready.
    Outage,
    /// The match's owner, the store or the bus was slow, or may have been down.
    Delay,
    /// No process survived. An `Outage` says for how long.
    Crash,
    /// The store was made to lose what it had acknowledged of this match.
    HistoryLost,
    /// The recording process did not run, so what it noted just afterwards may be noted late.
    RecorderStalled,
}

#[derive(Clone, Debug)]
pub struct FaultWindow {
    pub fault: Fault,
    pub span: Range<Instant>,
}

#[derive(Clone, Debug)]
pub struct Conditions {
    /// Leave out the faults of match nodes that had no part in this match, since they excuse nothing.
    /// The checker itself works out which presence nodes its players used.
    pub faults: Vec<FaultWindow>,
    /// If this is false there may have been other faults, so any credit that is announced is accepted.
    pub lists_every_fault: bool,
    /// How much too little a turn may be charged.
    pub undercharge_tolerance: Duration,
}

impl Conditions {
    /// The test caused every fault that there was.
    pub fn exactly(faults: Vec<FaultWindow>) -> Self {
        Self { faults, lists_every_fault: true, undercharge_tolerance: TOLERANCE }
    }

    /// The test can't see into the server, and lists only what it noticed.
    pub fn at_least(faults: Vec<FaultWindow>) -> Self {
        Self { lists_every_fault: false, ..Self::exactly(faults) }
    }
}
