//! Decides whether a player who has lost their last connection was dropped by the server (rule 3 of
//! fair time) or left by choice (rule 4).
//!
//! The connection that ended last decides. Reports from two nodes can arrive in either order, so we
//! compare when the connections ended and not when we heard of it.

use std::ops::Range;

use picas_rules::{Cause, Millis, Seat};
use picas_schema::message::NOTICEABLE;
use picas_schema::timekeeping::SeatNode;

use super::Referee;

/// Even a healthy node's last answer can be this old, so a node that went silent may have worked
/// for this long after it.
const ANSWER_AGE: Millis = Millis(500);

/// The end of a player's connection through one presence node. Instants are in match time.
#[derive(Clone)]
pub struct Departure {
    seat_node: SeatNode,
    /// The earliest and the latest instant at which the connection can have ended.
    pub ended: Range<Millis>,
    /// Until this instant, the match's count of the player's clock agreed with the node's.
    pub since: Millis,
    /// Set if the server ended the connection, and `None` if the player did.
    cause: Option<Cause>,
}

impl Departure {
    /// The node has died, or failed to answer.
    pub fn silent(seat_node: SeatNode, answered: Millis, now: Millis) -> Self {
        let ended = (answered + ANSWER_AGE).min(now)..now;
        Self { seat_node, ended, since: answered, cause: Some(Cause::Reconnect) }
    }

    /// The node says that the player has had no working socket there since `closed`.
    pub fn reported(
        seat_node: SeatNode,
        closed: Millis,
        owed: Millis,
        cause: Option<Cause>,
        now: Millis,
    ) -> Self {
        let ended = closed..if cause.is_some() { now } else { closed };
        Self { seat_node, ended, since: now - owed, cause }
    }

    /// Returns the departure that happened last. If the times are too close to tell, it picks that
    /// of the newer connection, because a client closes its old socket soon after it opens a new
    /// one.
    fn last(self, other: Self) -> Self {
        let mut both = [self, other];
        both.sort_by_key(|departure| (departure.seat_node.recency(), departure.cause.is_some()));
        let [older, newer] = both;
        if older.ended.start > newer.ended.end + NOTICEABLE { older } else { newer }
    }
}

impl Referee {
    /// Ends one of the player's connections, and begins an absence if they have no other. Returns
    /// true if it began one and this departure is the one that decides its cause.
    pub(super) fn depart(&mut self, seat: Seat, departure: Departure) -> bool {
        let node = departure.seat_node.node;
        self.timekeeping.seats[seat].nodes.retain(|seat_node| seat_node.node != node);
        let last = self.seats[seat].departure.take().into_iter().fold(departure, Departure::last);
        self.seats[seat].departure = Some(last.clone());
        if !self.has_connection(seat) {
            self.begin_absence(seat, last.since, last.cause);
            self.timekeeping.seats[seat].lost =
                last.cause.map(|_| (last.seat_node.node, last.ended.end));
        }
        !self.has_connection(seat) && last.seat_node.node == node
    }
}
