//! Says what a running tournament must do next: pair, continue a pairing, or end.

use picas_rules::{BySeat, Millis, Outcome, Reason, Seat};

use crate::pairing::{Candidate, Draw};
use crate::state::EntrantState;
use crate::{
    Absence, Entrant, Event, MAX_MATCHES, MatchReport, PairingNumber, Participation, Phase, System,
    Tournament,
};

/// The time between a player's result and their next match, in which they can read that result.
pub const REST: Millis = Millis(1_500);

/// A Swiss that has players, but no two who can meet, waits this long for another to join or come back.
pub const LAST_CALL: Millis = Millis(30_000);

impl Tournament {
    /// Whether it has nothing left to play, so that the next event is [`Event::Ended`].
    pub fn is_complete(&self, now: Millis) -> bool {
        let has_nothing_to_pair = || match self.system {
            System::Arena { .. } => self.has_arena_closed(now),
            System::Swiss { rounds, .. } => {
                let mut entrants = self.entrants.iter();
                self.round == rounds
                    || self.round > 0
                        && entrants.all(|state| state.rivals.len() + 1 == self.entrants.len())
            }
        };
        self.phase == Phase::Running && self.is_idle() && has_nothing_to_pair()
    }

    /// The time until an arena stops pairing, or until a Swiss pairs its next round. It is `None`
    /// while the tournament only waits for matches to end.
    pub fn countdown(&self, now: Millis) -> Option<Millis> {
        let left = match self.system {
            _ if self.phase != Phase::Running => return None,
            System::Arena { .. } if self.has_arena_closed(now) => return None,
            System::Arena { duration } => duration - now,
            System::Swiss { .. } if !self.is_idle() => return None,
            System::Swiss { .. } if self.round == 0 => self.extra_wait() - now,
            System::Swiss { pause, .. } => self.last_result_at + pause + self.extra_wait() - now,
        };
        Some(left.max(Millis::ZERO))
    }

    /// When the matches that are being waited for can have begun at the latest, if each pair's legs
    /// count as one: at the start of the Swiss round, or at the end of the arena.
    pub fn last_pairing_time(&self) -> Millis {
        match self.system {
            System::Arena { duration } => duration,
            System::Swiss { .. } => self.round_began,
        }
    }

    /// The events that make the second legs and the replays which are due.
    pub fn continuations(&self, now: Millis) -> Vec<Event> {
        let due = self.to_continue.iter().filter(|&(_, &due)| due <= now);
        due.map(|(&number, _)| Event::Continued(number)).collect()
    }

    /// The players to pair now, if any. Solving the draw may take a moment, so that is left to the
    /// caller. No other event may be applied until its events have been.
    pub fn draw(&self, now: Millis) -> Option<Draw> {
        let left = self.countdown(now)?;
        let candidates = || self.free.iter().map(|&entrant| Candidate::new(self, entrant));
        match self.system {
            System::Arena { .. } => {
                let mut rested_at =
                    self.free.iter().map(|one| self.entrants[one.index()].rested_at);
                (self.free.len() >= 2 && rested_at.any(|at| at <= now))
                    .then(|| Draw::arena(candidates().collect(), now))
            }
            System::Swiss { rounds, legs, .. } => (left == Millis::ZERO && self.round < rounds)
                .then(|| {
                    let rounds_after = usize::from(rounds - self.round - 1);
                    Draw::swiss(candidates().collect(), legs, rounds_after, &self.later_rounds)
                }),
        }
    }

    /// Which of a pairing's players should not play it, because they have gone or the tournament has.
    pub fn withdrawn(&self, number: PairingNumber) -> BySeat<bool> {
        let players = self.pairings[number.index()].players;
        BySeat::from_fn(|seat| {
            self.is_over() || self.participation(players[seat]) != Participation::Active
        })
    }

    /// The report of a pairing that is not played, because these players have withdrawn or are absent.
    /// In a Swiss, a player who is left without a rival wins, as they can't have another in this
    /// round. In an arena they are paired again.
    pub fn unplayed(
        &self,
        withdrawn: BySeat<bool>,
        absent: BySeat<Option<Absence>>,
    ) -> MatchReport {
        let present =
            Seat::BOTH.into_iter().find(|&seat| !withdrawn[seat] && absent[seat].is_none());
        let outcome = match (self.system, present) {
            (System::Swiss { .. }, Some(seat)) => Outcome::win(seat, Reason::Forfeit),
            _ => Outcome::CANCELLED,
        };
        MatchReport { outcome, absent, is_unplayed: true }
    }

    fn extra_wait(&self) -> Millis {
        let has_met_the_rest = |one: &Entrant| {
            let rivals = &self.entrants[one.index()].rivals;
            self.free.iter().all(|other| other == one || rivals.contains(other))
        };
        let may_return = |state: &EntrantState| {
            matches!(state.participation, Participation::Left | Participation::LeftOut(_))
        };
        let is_short = !self.free.is_empty() && self.free.iter().all(has_met_the_rest);
        if is_short && (self.round == 0 || self.entrants.iter().any(may_return)) {
            LAST_CALL
        } else {
            Millis::ZERO
        }
    }

    fn has_arena_closed(&self, now: Millis) -> bool {
        now >= self.last_pairing_time() || self.pairings.len() >= MAX_MATCHES
    }
}
