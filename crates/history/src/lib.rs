//! Records what clients sent and received, and checks that record against the promises in
//! `docs/promises.md`.
//!
//! The simulator, the fault trials and the load tester each record a [`History`]. They then call
//! [`History::check`] for each match, with the [`Conditions`] that it was played under. A
//! [`TournamentHistory`] does the same for a tournament as a whole. The checker sees only the public protocol, and shares no timekeeping code with the server.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod assessment;
mod conditions;
mod connection;
mod consistency;
mod fair_time;
mod faults;
mod history;
mod seat_time;
mod spans;
mod stalls;
mod tournament;
mod turns;

pub use self::assessment::{Assessment, Finding, Violation};
pub use self::conditions::{Conditions, Fault, FaultWindow, TOLERANCE};
pub use self::history::{History, SocketEvent};
pub use self::stalls::Stalls;
pub use self::tournament::{TournamentHistory, TournamentReport};
