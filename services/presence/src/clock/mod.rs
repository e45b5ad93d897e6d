//! How this node keeps its players' time: rule 1 of fair time.
//!
//! A clock counts from when the node queued a player's turn for them until their move reached it,
//! minus the node's own stalls. Nothing here reads the time: callers pass it in.

mod fair;
mod seat;
#[cfg(test)]
mod tests;

pub use self::fair::{FairClock, TICK};
pub use self::seat::SeatClock;
