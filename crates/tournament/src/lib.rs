//! The rules of arena and Swiss tournaments: who plays whom, points and standings.
//!
//! A [`Tournament`] is built by applying [`Event`]s, as a match is. It does no I/O and has no clock.
//! Its caller passes the time, which starts at zero and stands still while no match can be started.
//!
//! ```
//! use picas_rules::{Millis, Outcome, Reason, Seat};
//! use picas_tournament::{Entrant, Event, MatchReport, PairingNumber, System, Tournament};
//!
//! let mut swiss = Tournament::new(System::swiss(3, 1, Millis::ZERO)?);
//! let now = Millis::ZERO;
//! for event in [Event::Joined(Entrant(0)), Event::Joined(Entrant(1)), Event::Started] {
//!     swiss.apply(now, &event)?;
//! }
//! for event in swiss.draw(now).expect("the first round is due").solve(7) {
//!     swiss.apply(now, &event)?;
//! }
//! let report = MatchReport::played(Outcome::win(Seat::Zero, Reason::Cracked));
//! swiss.apply(now, &Event::Finished(PairingNumber(0), report))?;
//! assert_eq!(swiss.standings()[0].score.points, 1);
//! assert!(swiss.is_complete(now), "everybody has met everybody");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This crate is a part of the `picas` binary and has no stable API of its own.

mod event;
mod pairing;
mod progress;
mod standings;
mod state;
mod system;

pub use event::{Absence, Entrant, Event, MatchReport, PairingNumber};
pub use pairing::Draw;
pub use progress::{LAST_CALL, REST};
pub use standings::{Score, Standing};
pub use state::{InvalidEvent, Pairing, Participation, Phase, Tournament};
pub use system::{InvalidSystem, MAX_MATCHES, MAX_PLAYERS, System};
