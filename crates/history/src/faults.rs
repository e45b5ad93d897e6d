//! The faults that a match was played under, as sets of time.

use std::ops::Range;

use crate::Fault;
use crate::spans::{Ms, Spans};

pub const TOLERANCE: Ms = crate::TOLERANCE.as_millis() as Ms;

/// How long play may take to resume after a fault, and how much too much a full crash may give.
pub const RECOVERY: Ms = 3_000;

pub struct Faults(pub Vec<(Fault, Range<Ms>)>);

impl Faults {
    pub fn spans(&self, is_wanted: impl Fn(Fault) -> bool) -> Spans {
        self.0.iter().filter(|(fault, _)| is_wanted(*fault)).map(|(_, span)| span.clone()).collect()
    }

    /// The time in which these faults may have cost a player something.
    pub fn effects(&self, is_wanted: impl Fn(Fault) -> bool) -> Spans {
        let before = |fault| if fault == Fault::Crash { RECOVERY } else { TOLERANCE };
        let wanted = self.0.iter().filter(|(fault, _)| is_wanted(*fault));
        wanted.map(|(fault, span)| span.start - before(*fault)..span.end + RECOVERY).collect()
    }

    /// The effects of a presence node's faults. A drain takes nothing from a socket that is still open.
    pub fn sickness(&self, node: usize) -> Spans {
        self.effects(|fault| fault == Fault::Stopped(node) || fault == Fault::Impaired(node))
    }

    /// The time that these faults must give back: all of each, but for the tolerance.
    pub fn owed(&self, is_wanted: impl Fn(Fault) -> bool) -> Spans {
        self.spans(is_wanted).widened(-TOLERANCE / 2, -TOLERANCE / 2)
    }
}

pub fn is_of_match(fault: Fault) -> bool {
    matches!(fault, Fault::Outage | Fault::Delay | Fault::Crash)
}

pub fn is_of_node(fault: Fault, node: usize) -> bool {
    matches!(fault, Fault::Stopped(of) | Fault::Impaired(of) | Fault::Draining(of) if of == node)
}
