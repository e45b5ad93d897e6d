//! The time of a player whom no presence node holds.
//!
//! It stands still while the match can't run (rule 2 of fair time), and for as long as we wait for a
//! player whom we dropped (rule 3). The rest is the player's own (rule 4).

use picas_cluster::NodeId;
use picas_rules::{Cause, ClockPause, Event, Millis, Seat};
use picas_schema::message::NOTICEABLE;

use super::departure::Departure;
use super::{Referee, Round};

/// How long we wait for a dropped player, over a whole match.
const ALLOWANCE: Millis = Millis(60_000);

/// How much of that one drain may take. Its clients are told to come back at once.
const DRAIN_ALLOWANCE: Millis = Millis(2_000);

/// A delay is put down to a takeover or an outage that ended at most this long before it was reported.
const REPORTED_WITHIN: Millis = Millis(2_000);

/// What the referee remembers of a seat, beside what it stores. Instants are match time.
#[derive(Default)]
pub struct SeatState {
    /// All that was owed for the time before this instant has been given back.
    pub settled: Millis,
    /// How long we will wait for a player whom we have dropped, until they are recorded as away.
    pub pause: Option<ClockPause>,
    /// The last of the nodes that they have lost.
    pub departure: Option<Departure>,
}

/// What an absent player is owed.
struct CreditDue {
    /// The first part is our wait for them, which draws on their allowance.
    parts: [(Millis, Cause); 4],
    /// What is then left of that wait.
    pause: Option<ClockPause>,
}

impl CreditDue {
    fn total(&self) -> Millis {
        self.parts.iter().fold(Millis::ZERO, |total, (ms, _)| total + *ms)
    }
}

impl Referee {
    /// The player has lost their last node, at `since`. There is a `cause` if that was our doing.
    pub(super) fn begin_absence(&mut self, seat: Seat, since: Millis, cause: Option<Cause>) {
        if cause == Some(Cause::Reconnect) {
            // The last owner may have been down for its part of the wait, so that part draws on no
            // allowance. `settle` is about to add it to `waited`, which this offsets.
            self.record.seats[seat].waited -= (self.ownerless.start - since).max(Millis::ZERO);
        }
        let allowance = ALLOWANCE - self.record.seats[seat].waited;
        let up_to =
            if cause == Some(Cause::Drain) { allowance.min(DRAIN_ALLOWANCE) } else { allowance };
        self.seats[seat].settled = since;
        self.seats[seat].pause =
            cause.filter(|_| up_to > Millis::ZERO).map(|cause| ClockPause { up_to, cause });
    }

    /// Gives back what is due to players who stay absent. `is_busy` tells that the round has other work.
    pub(super) fn settle_absences(&mut self, round: &mut Round, is_busy: bool) {
        for seat in Seat::BOTH {
            if self.is_held(seat) || self.has_ended() {
                continue;
            }
            let (takeover, outage) = self.downtime(round, self.seats[seat].settled);
            let is_spent = self
                .history
                .state
                .pause(seat, round.now)
                .is_some_and(|(it, used)| used >= it.up_to);
            let is_due = is_spent || takeover + outage > NOTICEABLE;
            // An outage is given back in one piece at its end, unless something must be decided sooner.
            let may_wait = round.env.is_down() && !is_busy;
            let is_new = !self.history.state.is_away(seat) && !self.is_bot(seat);
            if is_new || is_due && !may_wait {
                self.settle(round, seat, round.now, false);
            }
        }
    }

    /// Starts the grace period of those who have just lost their last node.
    pub(super) fn record_departures(&mut self, round: &mut Round) {
        for seat in Seat::BOTH {
            let (state, pause) = (&self.history.state, self.seats[seat].pause.take());
            if !(self.is_held(seat) || self.is_bot(seat) || state.is_away(seat) || self.has_ended())
            {
                self.apply(round, Event::Away { seat, pause });
            }
        }
    }

    /// The player has had a socket since `returned`. False if their grace had run out before that.
    pub(super) fn end_absence(&mut self, round: &mut Round, seat: Seat, returned: Millis) -> bool {
        let state = &self.history.state;
        let due = self.credit_due(round, seat, returned);
        // The deadline already allows for the whole of an open clock pause, used or not.
        let forfeit = state.forfeits_at(seat).map(|at| at + due.total() - due.parts[0].0);
        if forfeit.is_some_and(|at| at + NOTICEABLE < round.now) {
            return false;
        }
        self.settle(round, seat, returned, true);
        (self.seats[seat].departure, self.record.seats[seat].lost) = (None, None);
        if self.history.state.is_away(seat) {
            self.apply(round, Event::Back { seat });
        }
        true
    }

    /// A node that was let go says that its player left by choice at `closed`. If that was before we
    /// dropped them, we wait for them no longer.
    pub(super) fn stop_waiting(
        &mut self,
        round: &mut Round,
        seat: Seat,
        node: NodeId,
        closed: Millis,
    ) {
        let had_left =
            self.record.seats[seat].lost.is_some_and(|(lost, at)| lost == node && closed <= at);
        if had_left && let Some((pause, _)) = self.history.state.pause(seat, round.now) {
            self.settle(round, seat, round.now, false);
            self.credit(round, seat, Millis::ZERO, pause.cause, None);
        }
    }

    /// Gives back all that an absent player is owed. They have been waiting for us since `returned`.
    pub(super) fn settle(
        &mut self,
        round: &mut Round,
        seat: Seat,
        returned: Millis,
        is_back: bool,
    ) {
        let due = self.credit_due(round, seat, returned);
        let state = &self.history.state;
        let stays_away = state.is_away(seat) && !is_back;
        let was_paused = state.paused_since(seat).is_some();
        let mut room = match stays_away {
            _ if due.total() <= NOTICEABLE && !was_paused => Millis::ZERO,
            true => state.usable_credit(seat, due.total(), round.now),
            false => state.clock_gain(seat, due.total(), round.now),
        };
        self.record.seats[seat].waited += due.parts[0].0;
        self.seats[seat].settled = round.now;
        self.seats[seat].pause = due.pause.filter(|_| !stays_away && !is_back);

        // The wait came first, so it is the part that a turn which began later has no room for.
        let mut parts = due.parts;
        for (ms, _) in parts.iter_mut().rev() {
            *ms = room.min(*ms);
            room -= *ms;
        }
        // Parts that are too small to mention are announced with the largest.
        let largest = (0..parts.len()).rev().max_by_key(|&index| parts[index].0).unwrap_or(0);
        for index in (0..parts.len()).filter(|&index| index != largest) {
            if parts[index].0 <= NOTICEABLE {
                let small = std::mem::take(&mut parts[index].0);
                parts[largest].0 += small;
            }
        }
        for (index, (ms, cause)) in parts.into_iter().enumerate() {
            // Only a credit closes an open clock pause, so one is recorded even if it is empty.
            if ms > Millis::ZERO || index == largest && stays_away && was_paused {
                self.credit(round, seat, ms, cause, due.pause.filter(|_| stays_away));
            }
        }
    }

    fn credit_due(&self, round: &Round, seat: Seat, returned: Millis) -> CreditDue {
        let since = self.seats[seat].settled.min(round.now);
        // They may have been waiting since before the last entry, unheard.
        let unheard = self.history.absences[seat].as_ref().map(|it| it.charged_in(returned..since));
        let returned = returned.clamp(since, round.now);
        let (takeover, outage) = self.downtime(round, since);
        let (late_takeover, late_outage) = self.downtime(round, returned);
        let stall = round.now - returned - late_takeover - late_outage;
        let running = round.now - since - takeover - outage - stall;

        let open = self.history.state.pause(seat, round.now).map(|(pause, _)| pause);
        let ClockPause { up_to, cause } = open
            .or(self.seats[seat].pause)
            .unwrap_or(ClockPause { up_to: Millis::ZERO, cause: Cause::Stall });
        let frozen = self.frozen(round, since).min(outage);
        let waited = running.min(up_to).max(Millis::ZERO);
        CreditDue {
            parts: [
                (waited, cause),
                (takeover, Cause::Takeover),
                (outage - frozen, Cause::Outage),
                (stall + frozen + unheard.unwrap_or_default(), Cause::Stall),
            ],
            pause: (waited < up_to).then_some(ClockPause { up_to: up_to - waited, cause }),
        }
    }

    /// For how much of the time after `since` the match had no owner, and for how much this one was down.
    fn downtime(&self, round: &Round, since: Millis) -> (Millis, Millis) {
        let ownerless = &self.ownerless;
        let takeover = (ownerless.end - ownerless.start.max(since)).max(Millis::ZERO);
        let owned = since.max(ownerless.end);
        let outage = round.env.downtime_since(self.record.zero + owned);
        (takeover, outage.max(round.unconfirmed.min(round.now - owned)))
    }

    /// The part of this owner's downtime in which its own process stood still.
    fn frozen(&self, round: &Round, since: Millis) -> Millis {
        round.env.stalled_since(self.record.zero + since.max(self.ownerless.end))
    }

    /// What held up a connected player for this long.
    pub(super) fn cause_of_delay(&self, round: &Round, delay: Millis) -> Cause {
        let since = round.now - delay - REPORTED_WITHIN;
        let (takeover, down) = self.downtime(round, since);
        let outage = down - self.frozen(round, since).min(down);
        let stall = delay - takeover - outage;
        match takeover.max(outage) {
            longest if longest < stall => Cause::Stall,
            longest if longest == takeover => Cause::Takeover,
            _ => Cause::Outage,
        }
    }

    pub(super) fn credit(
        &mut self,
        round: &mut Round,
        seat: Seat,
        ms: Millis,
        cause: Cause,
        pause: Option<ClockPause>,
    ) {
        self.apply(round, Event::Credit { seat, ms, cause, pause });
    }
}
