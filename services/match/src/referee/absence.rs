//! Works out how much time to give back to a player who is not connected to any presence node.
//!
//! Their clock and grace period stand still while the match can't run (rule 2 of fair time, in
//! `docs/promises.md`). If the server dropped them, both also stand still for a limited wait (rule
//! 3). All other time is charged to the player (rule 4).

use picas_cluster::NodeId;
use picas_rules::{Cause, ClockPause, Event, Millis, Seat};
use picas_schema::message::NOTICEABLE;

use super::departure::Departure;
use super::{Referee, Round};

/// The total time, over a whole match, for which we wait for a player whom the server has dropped.
const ALLOWANCE: Millis = Millis(60_000);

/// The most that we wait after a planned shutdown of the player's node. It is short because that
/// node tells its clients to reconnect at once.
const DRAIN_ALLOWANCE: Millis = Millis(2_000);

/// When a presence node reports a delay, we attribute it to a takeover or an outage that ended up
/// to this long before the delay began.
const REPORTED_WITHIN: Millis = Millis(2_000);

/// The referee's state for one seat that is kept only in memory. Instants are in match time.
#[derive(Default)]
pub struct SeatState {
    /// All that was owed for the time before this instant has been given back.
    pub credited_until: Millis,
    /// The clock pause for a player whom the server has just dropped. It is kept here until the
    /// `Away` event stores it.
    pub pause: Option<ClockPause>,
    /// The most recent end of one of the player's connections.
    pub departure: Option<Departure>,
}

/// The time that is due to be given back to an absent player.
struct CreditDue {
    /// The amounts, by cause. The first is the time that we waited after dropping the player, and
    /// only that one counts against [`ALLOWANCE`].
    parts: [(Millis, Cause); 4],
    /// What remains of the clock pause once this credit has been given.
    pause: Option<ClockPause>,
}

impl CreditDue {
    fn total(&self) -> Millis {
        self.parts.iter().fold(Millis::ZERO, |total, (ms, _)| total + *ms)
    }
}

impl Referee {
    /// Notes that the player lost their last connection at `since`. `cause` is set if the server
    /// dropped them, and they then get a clock pause.
    pub(super) fn begin_absence(&mut self, seat: Seat, since: Millis, cause: Option<Cause>) {
        if cause == Some(Cause::Reconnect) {
            // The previous owner may have been in an outage during its part of the wait, so that
            // part must not count against the allowance. `give_credit_due` is about to add it to
            // `waited`, so we subtract it here.
            self.timekeeping.seats[seat].waited -= (self.ownerless.start - since).max(Millis::ZERO);
        }
        let allowance = ALLOWANCE - self.timekeeping.seats[seat].waited;
        let up_to =
            if cause == Some(Cause::Drain) { allowance.min(DRAIN_ALLOWANCE) } else { allowance };
        self.seats[seat].credited_until = since;
        self.seats[seat].pause =
            cause.filter(|_| up_to > Millis::ZERO).map(|cause| ClockPause { up_to, cause });
    }

    /// Gives absent players the time that is due to them. `is_busy` says that the round has
    /// something else to decide or store, so their clocks must be brought up to date now.
    pub(super) fn credit_absences(&mut self, round: &mut Round, is_busy: bool) {
        for seat in Seat::BOTH {
            if self.has_connection(seat) || self.has_ended() {
                continue;
            }
            let (takeover, outage) = self.downtime(round, self.seats[seat].credited_until);
            let is_spent = self
                .history
                .state
                .pause(seat, round.now)
                .is_some_and(|(pause, used)| used >= pause.up_to);
            let is_due = is_spent || takeover + outage > NOTICEABLE;
            // An outage is given back in one piece at its end, unless something must be decided
            // sooner.
            let may_wait = round.env.is_down() && !is_busy;
            let is_new = !self.history.state.is_away(seat) && !self.is_bot(seat);
            if is_new || is_due && !may_wait {
                self.give_credit_due(round, seat, round.now, false);
            }
        }
    }

    /// Adds an `Away` event, which starts the grace period, for each player who has just lost their
    /// last connection.
    pub(super) fn record_departures(&mut self, round: &mut Round) {
        for seat in Seat::BOTH {
            let (state, pause) = (&self.history.state, self.seats[seat].pause.take());
            if !(self.has_connection(seat)
                || self.is_bot(seat)
                || state.is_away(seat)
                || self.has_ended())
            {
                self.apply(round, Event::Away { seat, pause });
            }
        }
    }

    /// Ends the absence of a player who reconnected at `returned`. Returns false, and changes
    /// nothing, if their grace period had already run out by then.
    pub(super) fn end_absence(&mut self, round: &mut Round, seat: Seat, returned: Millis) -> bool {
        let state = &self.history.state;
        let due = self.credit_due(round, seat, returned);
        // The forfeit deadline already includes all of an open clock pause, so we leave that part
        // of the credit out.
        let forfeit = state.forfeits_at(seat).map(|at| at + due.total() - due.parts[0].0);
        if forfeit.is_some_and(|at| at + NOTICEABLE < round.now) {
            return false;
        }
        self.give_credit_due(round, seat, returned, true);
        (self.seats[seat].departure, self.timekeeping.seats[seat].lost) = (None, None);
        if self.history.state.is_away(seat) {
            self.apply(round, Event::Back { seat });
        }
        true
    }

    /// Handles a late report from a node that we had given up on, which says that the player closed
    /// their socket themselves at `closed`. If that was before we counted them as dropped, they
    /// left by choice, so their clock pause ends.
    pub(super) fn stop_waiting(
        &mut self,
        round: &mut Round,
        seat: Seat,
        node: NodeId,
        closed: Millis,
    ) {
        let had_left = self.timekeeping.seats[seat]
            .lost
            .is_some_and(|(lost, at)| lost == node && closed <= at);
        if had_left && let Some((pause, _)) = self.history.state.pause(seat, round.now) {
            self.give_credit_due(round, seat, round.now, false);
            self.credit(round, seat, Millis::ZERO, pause.cause, None);
        }
    }

    /// Gives an absent player all the time that is due to them. `returned` is when they
    /// reconnected, or the present if they have not. The time after it is given back too, since
    /// they spent it waiting for the server.
    pub(super) fn give_credit_due(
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
        self.timekeeping.seats[seat].waited += due.parts[0].0;
        self.seats[seat].credited_until = round.now;
        self.seats[seat].pause = due.pause.filter(|_| !stays_away && !is_back);

        // A credit can't lift a clock above its value at the start of the turn, so `room` may be
        // less than what is due. We cut the clock pause first, since it is the earliest part.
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
            // Only a `Credit` event ends an open clock pause, so we add one even if its amount is
            // zero.
            if ms > Millis::ZERO || index == largest && stays_away && was_paused {
                self.credit(round, seat, ms, cause, due.pause.filter(|_| stays_away));
            }
        }
    }

    fn credit_due(&self, round: &Round, seat: Seat, returned: Millis) -> CreditDue {
        let since = self.seats[seat].credited_until.min(round.now);
        // The player may have reconnected before `since` without the match hearing of it. What they
        // were charged for that time is due too.
        let unheard =
            self.history.absences[seat].as_ref().map(|absence| absence.charged_in(returned..since));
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

    /// Returns two parts of the time after `since`: how long the match had no owner, and how long
    /// this owner was in an outage.
    fn downtime(&self, round: &Round, since: Millis) -> (Millis, Millis) {
        let ownerless = &self.ownerless;
        let takeover = (ownerless.end - ownerless.start.max(since)).max(Millis::ZERO);
        let owned = since.max(ownerless.end);
        let outage = round.env.downtime_since(self.timekeeping.zero + owned);
        (takeover, outage.max(round.unconfirmed.min(round.now - owned)))
    }

    /// The part of this owner's outage time after `since` in which its own process was not running.
    fn frozen(&self, round: &Round, since: Millis) -> Millis {
        round.env.stalled_since(self.timekeeping.zero + since.max(self.ownerless.end))
    }

    /// Picks the cause to announce for a connected player's `delay`: whichever of a takeover, an
    /// outage or a stall explains most of it.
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
