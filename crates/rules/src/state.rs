use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::clock::Clock;
use crate::{BySeat, Cause, ClockPause, Code, Event, Millis, Outcome, Reason, Seat, Secret, Terms};

/// How far an abort advances the event number. Clients may have seen events that the store then
/// lost, and the abort must be numbered above all of them.
pub(crate) const ABORT_SEQ_STEP: u64 = 1 << 24;

/// The settings that are fixed when a match is created.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    pub terms: Terms,
    /// How long a player may be away before they forfeit.
    pub grace: Millis,
    /// The seat that guesses first.
    pub first: Seat,
    /// Whether a player who is away at the start keeps their whole clock until they arrive.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waits_for_players: bool,
    /// If the match waits for its players, how long. Without this, it waits for a grace period.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wait: Option<Millis>,
}

impl Setup {
    /// A match whose clocks run from its creation.
    pub fn new(terms: Terms, grace: Millis, first: Seat) -> Self {
        Self { terms, grace, first, waits_for_players: false, wait: None }
    }
}

/// The stage of a match: choosing secrets, guessing in turns, or ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Choosing,
    Playing,
    Ended,
}

/// An event that can't follow those before it: the log is damaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an event can't follow the events before it")]
pub struct InvalidEvent;

/// The state of a match, built by applying its events in order. Instants count from its creation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    pub(crate) setup: Setup,
    pub(crate) seats: BySeat<SeatState>,
    pub(crate) outcome: Option<Outcome>,
    /// How many events players have been told of.
    pub(crate) seq: u64,
}

/// One player's part of a match's state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SeatState {
    pub secret: Option<Secret>,
    pub guesses: Vec<Code>,
    pub clock: Clock,
    /// The countdown to a forfeit. It exists only while the player is away.
    pub grace: Option<Clock>,
    /// An open clock pause, and when it opened.
    pub pause: Option<(ClockPause, Millis)>,
    pub credited: BTreeMap<Cause, Millis>,
}

impl SeatState {
    /// How long the open clock pause has lasted so far, up to its limit. This time is not charged.
    pub fn owed(&self, now: Millis) -> Millis {
        self.pause.map_or(Millis::ZERO, |(pause, since)| (now - since).min(pause.up_to))
    }

    /// When `clock` will reach zero if nothing else happens, allowing for the whole of an open
    /// clock pause.
    pub fn end_of(&self, clock: Clock) -> Option<Millis> {
        let in_time = self.pause.filter(|&(_, since)| clock.left(since) > Millis::ZERO);
        in_time
            .map_or(clock, |(pause, since)| clock.credited(pause.up_to, since + pause.up_to))
            .runs_out
    }

    pub fn left_on(&self, clock: Clock, now: Millis) -> Millis {
        // We apply the credit as of the end of the pause, so that any time after the pause is still
        // charged.
        let owed = self.owed(now);
        self.pause.map_or(clock, |(_, since)| clock.credited(owed, since + owed)).left(now)
    }
}

impl Match {
    pub fn new(setup: Setup) -> Self {
        let seats = BySeat::from_fn(|_| SeatState {
            secret: None,
            guesses: Vec::new(),
            clock: Clock::started(setup.terms.clock(), Millis::ZERO),
            grace: None,
            pause: None,
            credited: BTreeMap::new(),
        });
        Self { setup, seats, outcome: None, seq: 0 }
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.outcome
    }

    pub fn phase(&self) -> Phase {
        match (self.outcome, Seat::BOTH.map(|seat| self.is_ready(seat))) {
            (Some(_), _) => Phase::Ended,
            (None, [true, true]) => Phase::Playing,
            (None, _) => Phase::Choosing,
        }
    }

    pub fn turn(&self) -> Option<Seat> {
        let first = self.setup.first;
        let is_even = self.seats[first].guesses.len() == self.seats[first.rival()].guesses.len();
        (self.phase() == Phase::Playing).then_some(if is_even { first } else { first.rival() })
    }

    pub fn is_ready(&self, seat: Seat) -> bool {
        self.seats[seat].secret.is_some()
    }

    pub fn is_away(&self, seat: Seat) -> bool {
        self.seats[seat].grace.is_some()
    }

    /// Whether the match is waiting for this seat's secret or guess.
    pub fn awaits(&self, seat: Seat) -> bool {
        self.seats[seat].clock.runs_out.is_some()
    }

    /// The number of the move that the seat makes next: 0 for the secret, then 1 for the first
    /// guess.
    pub fn move_number(&self, seat: Seat) -> u64 {
        u64::from(self.is_ready(seat)) + self.seats[seat].guesses.len() as u64
    }

    pub fn have_both_guessed(&self) -> bool {
        self.seats.0.iter().all(|seat| !seat.guesses.is_empty())
    }

    /// What the seat's clock showed when its current move began.
    pub fn move_began_with(&self, seat: Seat) -> Millis {
        self.seats[seat].clock.ceiling
    }

    /// The time left on the seat's clock. It is negative once the clock has run out.
    pub fn clock_left(&self, seat: Seat, now: Millis) -> Millis {
        self.seats[seat].left_on(self.seats[seat].clock, now)
    }

    /// The time until the player forfeits, or `None` if they are not away.
    pub fn grace_left(&self, seat: Seat, now: Millis) -> Option<Millis> {
        let state = &self.seats[seat];
        state.end_of(state.grace?).map(|end| end - now)
    }

    /// The seat's open clock pause, and how much of it has been used by `now`.
    pub fn pause(&self, seat: Seat, now: Millis) -> Option<(ClockPause, Millis)> {
        let state = &self.seats[seat];
        state.pause.map(|(pause, _)| (pause, state.owed(now)))
    }

    /// When the seat's open clock pause began.
    pub fn paused_since(&self, seat: Seat) -> Option<Millis> {
        self.seats[seat].pause.map(|(_, since)| since)
    }

    /// All the time given back to this seat for [`Cause::Reconnect`].
    pub fn credited_to_reconnect(&self, seat: Seat) -> Millis {
        self.seats[seat].credited.get(&Cause::Reconnect).copied().unwrap_or_default()
    }

    /// How much of a credit of `ms` the seat's clock or grace period can use, whichever is more.
    /// Neither can rise above the value that it started from.
    pub fn usable_credit(&self, seat: Seat, ms: Millis, now: Millis) -> Millis {
        let of_grace = self.seats[seat].grace.map_or(Millis::ZERO, |grace| grace.gain(ms, now));
        self.clock_gain(seat, ms, now).max(of_grace)
    }

    /// How much of a credit of `ms` the seat's clock can use.
    pub fn clock_gain(&self, seat: Seat, ms: Millis, now: Millis) -> Millis {
        self.seats[seat].clock.gain(ms, now)
    }

    /// Adds an event that was decided at `now`.
    pub fn apply(&mut self, now: Millis, event: &Event) -> Result<(), InvalidEvent> {
        if !self.can_apply(event) {
            return Err(InvalidEvent);
        }
        match *event {
            Event::HandedOver | Event::Resumed => return Ok(()),
            Event::Readied { seat, secret, left } => {
                self.seats[seat].secret = Some(secret);
                self.switch_clocks(seat, left, now);
            }
            Event::Guessed { seat, code, left } => {
                self.seats[seat].guesses.push(code);
                self.switch_clocks(seat, left, now);
                if self.is_cracked_by(seat, code) {
                    self.end(Outcome::win(seat, Reason::Cracked), now);
                }
            }
            Event::Away { seat, pause } => {
                self.seats[seat].grace = Some(Clock::started(self.setup.grace, now));
                self.seats[seat].pause = pause.map(|pause| (pause, now));
                if self.setup.waits_for_players && now == Millis::ZERO && !self.is_ready(seat) {
                    self.seats[seat].clock = Clock::stopped(self.setup.terms.clock());
                    let wait = self.setup.wait.unwrap_or(self.setup.grace);
                    self.seats[seat].grace = Some(Clock::started(wait, now));
                }
            }
            Event::Back { seat } => {
                let rival = seat.rival();
                // The rival could not forfeit until now, so their grace starts afresh. A stated
                // time to arrive runs on.
                let was_spared = self.nobody_is_ready() || self.is_expected(seat);
                let runs_on =
                    self.is_expected(rival) && self.grace_left(rival, now) > Some(Millis::ZERO);
                if self.has_yet_to_arrive(seat) {
                    self.seats[seat].clock = Clock::started(self.setup.terms.clock(), now);
                }
                self.seats[seat].grace = None;
                self.seats[seat].pause = None;
                if was_spared && !runs_on && self.is_away(rival) {
                    self.seats[rival].grace = Some(Clock::started(self.setup.grace, now));
                }
            }
            Event::Credit { seat, ms, cause, pause } => {
                let state = &mut self.seats[seat];
                state.clock = state.clock.credited(ms, now);
                state.grace = state.grace.map(|grace| grace.credited(ms, now));
                state.pause = pause.map(|pause| (pause, now));
                if ms > Millis::ZERO {
                    *state.credited.entry(cause).or_default() += ms;
                }
            }
            Event::Ended(outcome) => self.end(outcome, now),
        }
        self.seq += if *event == Event::Ended(Outcome::ABORTED) { ABORT_SEQ_STEP } else { 1 };
        Ok(())
    }

    /// Whether the seat's clock is waiting for the player's first connection.
    pub(crate) fn has_yet_to_arrive(&self, seat: Seat) -> bool {
        self.outcome.is_none() && !self.is_ready(seat) && !self.awaits(seat)
    }

    /// Whether the player has a stated time in which to arrive, and has not come yet.
    pub(crate) fn is_expected(&self, seat: Seat) -> bool {
        self.setup.wait.is_some() && self.has_yet_to_arrive(seat)
    }

    pub(crate) fn nobody_is_ready(&self) -> bool {
        !self.is_ready(Seat::Zero) && !self.is_ready(Seat::One)
    }

    pub(crate) fn is_cracked_by(&self, seat: Seat, guess: Code) -> bool {
        self.seats[seat.rival()].secret == Some(Secret::new(guess))
    }

    fn can_apply(&self, event: &Event) -> bool {
        let fits = |code: Code| code.check(&self.setup.terms).is_ok();
        match *event {
            // A correct guess has already ended the match when its `Ended` event is applied, so we
            // allow an `Ended` with the same outcome.
            Event::Ended(outcome) => self.outcome.is_none_or(|known| known == outcome),
            _ if self.outcome.is_some() => false,
            Event::Readied { seat, secret, .. } => !self.is_ready(seat) && fits(secret.reveal()),
            Event::Guessed { seat, code, .. } => self.turn() == Some(seat) && fits(code),
            Event::Away { seat, .. } => !self.is_away(seat),
            Event::Back { seat } => self.is_away(seat),
            Event::Credit { ms, .. } => ms >= Millis::ZERO,
            Event::HandedOver | Event::Resumed => true,
        }
    }

    /// Stops the mover's clock at `left`, and starts the clock of the player whose turn is next.
    fn switch_clocks(&mut self, seat: Seat, left: Millis, now: Millis) {
        self.seats[seat].clock = Clock::stopped(left);
        if let Some(next) = self.turn() {
            self.seats[next].clock = Clock::started(self.seats[next].clock.ceiling, now);
        }
    }

    fn end(&mut self, outcome: Outcome, now: Millis) {
        for seat in Seat::BOTH {
            let clock = Clock::stopped(self.clock_left(seat, now));
            let state = &mut self.seats[seat];
            (state.clock, state.grace, state.pause) = (clock, None, None);
        }
        self.outcome = Some(outcome);
    }
}
