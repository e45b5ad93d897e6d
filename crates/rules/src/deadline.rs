use crate::{Match, Millis, Outcome, Reason, Seat};

/// An instant at which the match ends, unless something happens first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deadline {
    pub at: Millis,
    /// Whose time runs out.
    pub seat: Seat,
    /// Their grace, rather than their clock.
    pub is_grace: bool,
    pub outcome: Outcome,
}

impl Match {
    pub fn next_deadline(&self) -> Option<Deadline> {
        self.first_of(self.deadlines())
    }

    /// When the seat forfeits, if nothing happens first.
    pub fn forfeits_at(&self, seat: Seat) -> Option<Millis> {
        self.deadlines().find(|it| it.is_grace && it.seat == seat).map(|deadline| deadline.at)
    }

    /// When the first open clock pause has been used up.
    pub fn next_pause_end(&self) -> Option<Millis> {
        let ends = self.sides.0.iter().filter_map(|side| side.pause);
        ends.map(|(pause, since)| since + pause.up_to).min()
    }

    pub(crate) fn deadlines(&self) -> impl Iterator<Item = Deadline> {
        let unstarted = self.nobody_is_ready();
        let deserted = unstarted && self.is_away(Seat::Zero) && self.is_away(Seat::One);
        let of_seat = move |seat: Seat| {
            let side = &self.sides[seat];
            let loss = |reason| Outcome::win(seat.rival(), reason);
            let outcome = if unstarted { Outcome::VOID } else { loss(Reason::Timeout) };
            let clock =
                side.end_of(side.clock).map(|at| Deadline { at, seat, is_grace: false, outcome });
            let grace = side.grace.filter(|_| !deserted).and_then(|grace| side.end_of(grace));
            let outcome = loss(Reason::Forfeit);
            [clock, grace.map(|at| Deadline { at, seat, is_grace: true, outcome })]
        };
        Seat::BOTH.into_iter().flat_map(of_seat).flatten()
    }

    /// At one instant a clock comes before a grace, and the awaited player's grace before the other's.
    pub(crate) fn first_of(&self, deadlines: impl Iterator<Item = Deadline>) -> Option<Deadline> {
        deadlines.min_by_key(|it| (it.at, it.is_grace, !self.awaits(it.seat)))
    }
}
