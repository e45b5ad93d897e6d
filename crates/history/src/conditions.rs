//! Describes the faults that a test injected or observed while a match was played.

use std::ops::Range;
use std::time::Duration;

use tokio::time::Instant;

/// How far from exact a clock or a deadline may be.
pub const TOLERANCE: Duration = Duration::from_millis(500);

/// A kind of fault that can change how much time a player should be charged. The test numbers its
/// presence nodes as it likes, and uses the same numbers in [`crate::SocketEvent`].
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
    /// Every server process died. The test adds an `Outage` for the time that they were down.
    Crash,
    /// The test made the store lose writes of this match that it had acknowledged.
    HistoryLost,
    /// The process that records the history was stalled, so the timestamps just afterwards may be
    /// late.
    RecorderStalled,
}

/// A fault, and the time for which it lasted.
#[derive(Clone, Debug)]
pub struct FaultWindow {
    pub fault: Fault,
    pub span: Range<Instant>,
}

/// The faults that a match was played under, and how strictly the checker should judge it.
#[derive(Clone, Debug)]
pub struct Conditions {
    /// Leave out faults of match nodes that never ran this match, since they justify no credit.
    /// Faults of all presence nodes may be listed: the checker works out which ones the players
    /// used.
    pub faults: Vec<FaultWindow>,
    /// If this is false there may have been other faults, so any credit that is announced is
    /// accepted.
    pub lists_every_fault: bool,
    /// By how much a turn may be undercharged before that is a violation.
    pub undercharge_tolerance: Duration,
}

impl Conditions {
    /// For a test that injected every fault itself, and so can list them all.
    pub fn exactly(faults: Vec<FaultWindow>) -> Self {
        Self { faults, lists_every_fault: true, undercharge_tolerance: TOLERANCE }
    }

    /// For a test that can't see inside the server, and lists only the faults that it noticed.
    pub fn with_known_faults(faults: Vec<FaultWindow>) -> Self {
        Self { lists_every_fault: false, ..Self::exactly(faults) }
    }
}
