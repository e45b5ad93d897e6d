use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::clock::Clock;
use crate::{BySeat, Cause, ClockPause, Code, Event, Millis, Outcome, Reason, Seat, Secret, Terms};

/// An abort must be numbered above every event of the history that was lost, however long it was.
pub(crate) const ABORT_SEQ_STEP: u64 = 1 << 24;

/// All that is fixed when a match is created.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    pub terms: Terms,
    pub grace: Millis,
    pub first: Seat,
}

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

/// The state of a match: the fold of its events. Instants count from its creation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    pub(crate) setup: Setup,
    pub(crate) sides: BySeat<Side>,
    pub(crate) outcome: Option<Outcome>,
    /// How many events players have been told of.
    pub(crate) seq: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Side {
    pub secret: Option<Secret>,
    pub guesses: Vec<Code>,
    pub clock: Clock,
    /// Runs while the player is away.
    pub grace: Option<Clock>,
    /// An open clock pause, and when it opened.
    pub pause: Option<(ClockPause, Millis)>,
    pub credited: BTreeMap<Cause, Millis>,
}

impl Side {
    /// The time that an open clock pause has earned so far.
    pub fn owed(&self, now: Millis) -> Millis {
        self.pause.map_or(Millis::ZERO, |(pause, since)| (now - since).min(pause.up_to))
    }

    /// When the clock reaches zero, if nothing happens first.
    pub fn end_of(&self, clock: Clock) -> Option<Millis> {
        let in_time = self.pause.filter(|&(_, since)| clock.left(since) > Millis::ZERO);
        in_time.map_or(clock, |(it, since)| clock.credited(it.up_to, since + it.up_to)).runs_out
    }

    pub fn left_on(&self, clock: Clock, now: Millis) -> Millis {
        // Credited as of the clock pause's end, so that time lost after it stays lost.
        let owed = self.owed(now);
        self.pause.map_or(clock, |(_, since)| clock.credited(owed, since + owed)).left(now)
    }
}

impl Match {
    pub fn new(setup: Setup) -> Self {
        let sides = BySeat::from_fn(|_| Side {
            secret: None,
            guesses: Vec::new(),
            clock: Clock::started(setup.terms.clock(), Millis::ZERO),
            grace: None,
            pause: None,
            credited: BTreeMap::new(),
        });
        Self { setup, sides, outcome: None, seq: 0 }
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
        let level = self.sides[first].guesses.len() == self.sides[first.rival()].guesses.len();
        (self.phase() == Phase::Playing).then_some(if level { first } else { first.rival() })
    }

    pub fn is_ready(&self, seat: Seat) -> bool {
        self.sides[seat].secret.is_some()
    }

    pub fn is_away(&self, seat: Seat) -> bool {
        self.sides[seat].grace.is_some()
    }

    /// Whether the match is waiting for this seat's secret or guess.
    pub fn awaits(&self, seat: Seat) -> bool {
        self.sides[seat].clock.runs_out.is_some()
    }

    /// The number of the move that the seat makes next: 0 for the secret, then 1 for the first guess.
    pub fn move_number(&self, seat: Seat) -> u64 {
        u64::from(self.is_ready(seat)) + self.sides[seat].guesses.len() as u64
    }

    /// What the seat's clock showed when its current move began.
    pub fn move_began_with(&self, seat: Seat) -> Millis {
        self.sides[seat].clock.ceiling
    }

    /// Negative once overdue.
    pub fn clock_left(&self, seat: Seat, now: Millis) -> Millis {
        self.sides[seat].left_on(self.sides[seat].clock, now)
    }

    /// `None` while the player is here.
    pub fn grace_left(&self, seat: Seat, now: Millis) -> Option<Millis> {
        let side = &self.sides[seat];
        side.end_of(side.grace?).map(|end| end - now)
    }

    /// The seat's open clock pause, and the time that it has earned by `now`.
    pub fn pause(&self, seat: Seat, now: Millis) -> Option<(ClockPause, Millis)> {
        let side = &self.sides[seat];
        side.pause.map(|(pause, _)| (pause, side.owed(now)))
    }

    /// When the seat's open clock pause began.
    pub fn paused_since(&self, seat: Seat) -> Option<Millis> {
        self.sides[seat].pause.map(|(_, since)| since)
    }

    /// All the time given back to this seat for [`Cause::Reconnect`].
    pub fn credited_to_reconnect(&self, seat: Seat) -> Millis {
        self.sides[seat].credited.get(&Cause::Reconnect).copied().unwrap_or_default()
    }

    /// How much of a credit the seat's clock or grace would take. Neither rises above its start.
    pub fn usable_credit(&self, seat: Seat, ms: Millis, now: Millis) -> Millis {
        let of_grace = self.sides[seat].grace.map_or(Millis::ZERO, |grace| grace.gain(ms, now));
        self.clock_gain(seat, ms, now).max(of_grace)
    }

    /// How much of a credit the seat's clock alone would take.
    pub fn clock_gain(&self, seat: Seat, ms: Millis, now: Millis) -> Millis {
        self.sides[seat].clock.gain(ms, now)
    }

    /// Adds an event that was decided at `now`.
    pub fn apply(&mut self, now: Millis, event: &Event) -> Result<(), InvalidEvent> {
        if !self.admits(event) {
            return Err(InvalidEvent);
        }
        match *event {
            Event::HandedOver | Event::Resumed => return Ok(()),
            Event::Readied { seat, secret, left } => {
                self.sides[seat].secret = Some(secret);
                self.press_clock(seat, left, now);
            }
            Event::Guessed { seat, code, left } => {
                self.sides[seat].guesses.push(code);
                self.press_clock(seat, left, now);
                if self.is_cracked_by(seat, code) {
                    self.end(Outcome::win(seat, Reason::Cracked), now);
                }
            }
            Event::Away { seat, pause } => {
                self.sides[seat].grace = Some(Clock::started(self.setup.grace, now));
                self.sides[seat].pause = pause.map(|pause| (pause, now));
            }
            Event::Back { seat } => {
                self.sides[seat].grace = None;
                self.sides[seat].pause = None;
                if self.nobody_is_ready() && self.is_away(seat.rival()) {
                    self.sides[seat.rival()].grace = Some(Clock::started(self.setup.grace, now));
                }
            }
            Event::Credit { seat, ms, cause, pause } => {
                let side = &mut self.sides[seat];
                side.clock = side.clock.credited(ms, now);
                side.grace = side.grace.map(|grace| grace.credited(ms, now));
                side.pause = pause.map(|pause| (pause, now));
                if ms > Millis::ZERO {
                    *side.credited.entry(cause).or_default() += ms;
                }
            }
            Event::Ended(outcome) => self.end(outcome, now),
        }
        self.seq += if *event == Event::Ended(Outcome::ABORTED) { ABORT_SEQ_STEP } else { 1 };
        Ok(())
    }

    pub(crate) fn nobody_is_ready(&self) -> bool {
        !self.is_ready(Seat::Zero) && !self.is_ready(Seat::One)
    }

    pub(crate) fn is_cracked_by(&self, seat: Seat, guess: Code) -> bool {
        self.sides[seat.rival()].secret == Some(Secret::new(guess))
    }

    fn admits(&self, event: &Event) -> bool {
        let fits = |code: Code| code.check(&self.setup.terms).is_ok();
        match *event {
            // A cracking guess ends the match by itself; the event that says so follows it.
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

    fn press_clock(&mut self, seat: Seat, left: Millis, now: Millis) {
        self.sides[seat].clock = Clock::stopped(left);
        if let Some(next) = self.turn() {
            self.sides[next].clock = Clock::started(self.sides[next].clock.ceiling, now);
        }
    }

    fn end(&mut self, outcome: Outcome, now: Millis) {
        for seat in Seat::BOTH {
            let clock = Clock::stopped(self.clock_left(seat, now));
            let side = &mut self.sides[seat];
            (side.clock, side.grace, side.pause) = (clock, None, None);
        }
        self.outcome = Some(outcome);
    }
}
