//! Whether a player who has no node left was dropped by us (rule 3 of fair time) or went (rule 4).
//!
//! The socket that ended last decides. The match may hear of two sockets' ends in either order, so
//! it compares when they happened.

use std::ops::Range;

use picas_rules::{Cause, Millis, Seat};
use picas_schema::message::NOTICEABLE;
use picas_schema::timekeeping::SeatNode;

use super::Referee;

/// A healthy node's last answer may be this old.
const ANSWER_AGE: Millis = Millis(500);

/// The end of one node's hold on a player. Instants are match time.
#[derive(Clone)]
pub struct Departure {
    holder: SeatNode,
    /// The earliest and the latest that the player can have lost this node.
    pub ended: Range<Millis>,
    /// The match's clock agreed with this node's until then.
    pub since: Millis,
    /// There is one if it was our doing.
    cause: Option<Cause>,
}

impl Departure {
    /// The node has died, or failed to answer.
    pub fn silent(holder: SeatNode, answered: Millis, now: Millis) -> Self {
        let ended = (answered + ANSWER_AGE).min(now)..now;
        Self { holder, ended, since: answered, cause: Some(Cause::Reconnect) }
    }

    /// The node says that the player has had no working socket there since `closed`.
    pub fn reported(
        holder: SeatNode,
        closed: Millis,
        owed: Millis,
        cause: Option<Cause>,
        now: Millis,
    ) -> Self {
        let ended = closed..if cause.is_some() { now } else { closed };
        Self { holder, ended, since: now - owed, cause }
    }

    /// A client closes an old socket soon after it opens a new one, so in doubt the newer decides.
    fn last(self, other: Self) -> Self {
        let mut both = [self, other];
        both.sort_by_key(|departure| (departure.holder.recency(), departure.cause.is_some()));
        let [older, newer] = both;
        if older.ended.start > newer.ended.end + NOTICEABLE { older } else { newer }
    }
}

impl Referee {
    /// Lets go of a holder. Returns whether its departure is the one that begins an absence.
    pub(super) fn depart(&mut self, seat: Seat, departure: Departure) -> bool {
        let node = departure.holder.node;
        self.record.seats[seat].holders.retain(|holder| holder.node != node);
        let last = self.seats[seat].departure.take().into_iter().fold(departure, Departure::last);
        self.seats[seat].departure = Some(last.clone());
        if !self.is_held(seat) {
            self.begin_absence(seat, last.since, last.cause);
            self.record.seats[seat].lost = last.cause.map(|_| (last.holder.node, last.ended.end));
        }
        !self.is_held(seat) && last.holder.node == node
    }
}
