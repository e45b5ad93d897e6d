//! Works out when a match will end by timeout or forfeit, if nobody acts first.

use crate::{Match, Millis, Outcome, Reason, Seat};

/// An instant at which the match ends, unless something happens first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deadline {
    pub at: Millis,
    /// Whose time runs out.
    pub seat: Seat,
    /// True if the player's grace period runs out, and false if their clock does.
    pub is_grace: bool,
    pub outcome: Outcome,
}

impl Match {
    pub fn next_deadline(&self) -> Option<Deadline> {
        self.first_of(self.deadlines())
    }

    /// When the seat forfeits, if nothing happens first.
    pub fn forfeits_at(&self, seat: Seat) -> Option<Millis> {
        self.deadlines()
            .find(|deadline| deadline.is_grace && deadline.seat == seat)
            .map(|deadline| deadline.at)
    }

    /// The earliest instant at which an open clock pause expires.
    pub fn next_pause_end(&self) -> Option<Millis> {
        let ends = self.seats.0.iter().filter_map(|state| state.pause);
        ends.map(|(pause, since)| since + pause.up_to).min()
    }

    pub(crate) fn deadlines(&self) -> impl Iterator<Item = Deadline> {
        let unstarted = self.nobody_is_ready();
        let both_away = unstarted && self.is_away(Seat::Zero) && self.is_away(Seat::One);
        let of_seat = move |seat: Seat| {
            let state = &self.seats[seat];
            let loss = |reason| Outcome::win(seat.rival(), reason);
            let outcome = if unstarted { Outcome::VOID } else { loss(Reason::Timeout) };
            let clock =
                state.end_of(state.clock).map(|at| Deadline { at, seat, is_grace: false, outcome });
            // Nobody forfeits to a rival who has yet to come.
            let is_spared = both_away || self.is_expected(seat.rival());
            let grace = state.grace.filter(|_| !is_spared).and_then(|grace| state.end_of(grace));
            let outcome = loss(Reason::Forfeit);
            [clock, grace.map(|at| Deadline { at, seat, is_grace: true, outcome })]
        };
        Seat::BOTH.into_iter().flat_map(of_seat).flatten().chain(self.no_show_deadline())
    }

    /// If neither player has arrived, no clock runs. The match is void once both grace periods are over.
    fn no_show_deadline(&self) -> Option<Deadline> {
        let [zero, one] = Seat::BOTH.map(|seat| {
            let state = &self.seats[seat];
            Some((state.end_of(state.grace.filter(|_| self.has_yet_to_arrive(seat))?)?, seat))
        });
        let (at, seat) = zero?.max(one?);
        Some(Deadline { at, seat, is_grace: true, outcome: Outcome::VOID })
    }

    /// Picks the earliest deadline. In a tie, a clock comes before a grace period, and the player
    /// whose move it is comes before their rival.
    pub(crate) fn first_of(&self, deadlines: impl Iterator<Item = Deadline>) -> Option<Deadline> {
        deadlines
            .min_by_key(|deadline| (deadline.at, deadline.is_grace, !self.awaits(deadline.seat)))
    }
}
