//! The faults that a match was played under, as sets of time.

use std::ops::Range;

use crate::Fault;
use crate::spans::{Ms, Spans};

pub const TOLERANCE: Ms = crate::TOLERANCE.as_millis() as Ms;

/// How long play may take to resume after a fault. It is also the most extra time that a player may
/// get after a crash of every process.
pub const RECOVERY: Ms = 3_000;

/// The faults that a match was played under, each with its span in the history's time.
pub struct Faults(pub Vec<(Fault, Range<Ms>)>);

impl Faults {
    pub fn spans(&self, is_wanted: impl Fn(Fault) -> bool) -> Spans {
        self.0.iter().filter(|(fault, _)| is_wanted(*fault)).map(|(_, span)| span.clone()).collect()
    }

    /// The time in which the selected faults may have affected a player: each fault's span, with a
    /// margin before it and the recovery time after it.
    pub fn effects(&self, is_wanted: impl Fn(Fault) -> bool) -> Spans {
        let before = |fault| if fault == Fault::Crash { RECOVERY } else { TOLERANCE };
        let wanted = self.0.iter().filter(|(fault, _)| is_wanted(*fault));
        wanted.map(|(fault, span)| span.start - before(*fault)..span.end + RECOVERY).collect()
    }

    /// The time in which a presence node may have failed its players. Draining is left out, because
    /// a draining node serves a socket normally until it closes it.
    pub fn unhealthy_time(&self, node: usize) -> Spans {
        self.effects(|fault| fault == Fault::Stopped(node) || fault == Fault::Impaired(node))
    }

    /// The time that the server must give back for the selected faults: their spans, each shortened
    /// by the tolerance.
    pub fn owed(&self, is_wanted: impl Fn(Fault) -> bool) -> Spans {
        self.spans(is_wanted).widened(-TOLERANCE / 2, -TOLERANCE / 2)
    }
}

/// Whether the fault affects the match as a whole, rather than one presence node.
pub fn affects_match(fault: Fault) -> bool {
    matches!(fault, Fault::Outage | Fault::Delay | Fault::Crash)
}

pub fn affects_node(fault: Fault, node: usize) -> bool {
    matches!(fault, Fault::Stopped(of) | Fault::Impaired(of) | Fault::Draining(of) if of == node)
}
