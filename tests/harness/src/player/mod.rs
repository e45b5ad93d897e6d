//! Players on real sockets.
//!
//! A [`Socket`] is one connection on which a test sends and expects raw JSON, so that it sees what an
//! outside client would. A [`Duel`] takes two of them through the steps of a match.
//!
//! A test whose player must survive faults uses a [`RecordingPlayer`]. That is the product's own
//! client, which reconnects and resends, with everything written to a history for the checker.

pub mod command;
mod duel;
mod recording;
mod socket;
mod state;

pub use self::duel::{Duel, all_terms, beat, guess_once_each, rated, start_match, terms};
pub use self::recording::RecordingPlayer;
pub use self::socket::{Credentials, RawSocket, Socket, allow_last_release, raw_socket};
pub use self::state::{AwaitedMove, Move, ObservedMatch, ObservedState, Reconnection, is_aborted};
