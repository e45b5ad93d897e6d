//! The rules of the duel: codes, marking, clocks and the match state machine.
//!
//! There is no I/O, no clock and no async here. Callers pass the time and ask for the next
//! deadline. The serde forms of these types are the stored format, not the wire format.
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.
//!
//! ```
//! use picas_rules::*;
//!
//! let terms = Terms::new(4, true, Format::Totals, Millis(60_000))?;
//! let mut duel = Match::new(Setup::new(terms, Millis(30_000), Seat::Zero));
//! for (seat, action) in [
//!     (Seat::Zero, Action::Ready { secret: "0042".into() }),
//!     (Seat::One, Action::Ready { secret: "1234".into() }),
//!     (Seat::Zero, Action::Guess { index: 0, digits: "1234".into() }),
//! ] {
//!     let time = ActionTime::at(Millis(500));
//!     let Decision::Accepted(events) = duel.decide(seat, &action, time) else {
//!         panic!("refused");
//!     };
//!     for event in &events {
//!         duel.apply(Millis(500), event)?;
//!     }
//! }
//! assert_eq!(duel.outcome(), Some(Outcome::win(Seat::Zero, Reason::Cracked)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod clock;
mod code;
mod deadline;
mod decision;
mod event;
mod mark;
mod millis;
mod paired_by;
mod seat;
mod state;
mod terms;
mod view;

pub use code::{Code, InvalidCode, Secret, UncheckedCode};
pub use deadline::Deadline;
pub use decision::{Action, ActionError, ActionTime, Decision};
pub use event::{Cause, ClockPause, Event, Outcome, Reason};
pub use mark::{Answer, Mark, marks, totals};
pub use millis::Millis;
pub use paired_by::{CEILING_OF_CHOSEN, PairedBy};
pub use seat::{BySeat, Seat};
pub use state::{InvalidEvent, Match, Phase, Setup};
pub use terms::{Format, InvalidTerms, Terms};
pub use view::{Announcement, PublicEvent, ROWS_IN_VIEW, Row, SeatView, Timing, View};
