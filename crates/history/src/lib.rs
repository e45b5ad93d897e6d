//! What clients did and were told, and the checker that holds it to the promises.
//!
//! The simulator, the fault trials and the load tester each record a [`History`]. They then call
//! [`History::check`] for each match, with the [`Conditions`] that it was played under. The checker
//! sees only the public protocol, and shares none of the server's reasoning about time.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod conditions;
mod connection;
mod consistency;
mod fair_time;
mod faults;
mod history;
mod seat_time;
mod spans;
mod stalls;
mod turns;
mod verdict;

pub use self::conditions::{Conditions, Fault, FaultWindow, TOLERANCE};
pub use self::history::{History, SocketEvent};
pub use self::stalls::Stalls;
pub use self::verdict::{Assessment, Finding, Violation};
