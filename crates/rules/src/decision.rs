//! Decides whether a player's action is allowed, and which events it leads to.

use serde::{Deserialize, Serialize};

use crate::{
    Code, Event, InvalidCode, Match, Millis, Outcome, Reason, Seat, Secret, UncheckedCode,
};

/// What a player asks to do in a match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Ready { secret: UncheckedCode },
    Guess { index: u64, digits: UncheckedCode },
    Resign,
}

/// The timing of an action. The player acted at `happened`, and the server decides on it at `now`,
/// which may be later.
#[derive(Clone, Copy, Debug)]
pub struct ActionTime {
    pub now: Millis,
    pub happened: Millis,
    /// What the player's own clock showed as they acted, if that is known.
    pub clock: Option<Millis>,
}

impl ActionTime {
    /// An action that reached us with no delay.
    pub fn at(now: Millis) -> Self {
        Self { now, happened: now, clock: None }
    }
}

/// What the rules make of a player's action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The action is allowed. The caller applies these events to carry it out.
    Accepted(Vec<Event>),
    /// The player did this already. Nothing changes.
    Repeat,
    Refused(ActionError),
    /// A deadline came first, and the match ends this way instead.
    TooLate(Outcome),
}

/// Why the rules refuse an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ActionError {
    #[error("this match has ended")]
    MatchOver,
    #[error(transparent)]
    InvalidCode(#[from] InvalidCode),
    #[error("you have already chosen a secret, and it can't be changed")]
    AlreadyReady,
    #[error("it is not your turn")]
    NotYourTurn,
    #[error("your next guess has index {expected}")]
    WrongIndex { expected: u64 },
}

impl Match {
    pub fn decide(&self, seat: Seat, action: &Action, time: ActionTime) -> Decision {
        if self.is_repeat(seat, action) {
            return Decision::Repeat;
        }
        if self.outcome.is_some() {
            return Decision::Refused(ActionError::MatchOver);
        }
        // If the player's own clock reading and ours differ, we use the one that favours the
        // player. It can't exceed what they had when this move began.
        let counted = self.clock_left(seat, time.now);
        let left = time.clock.map_or(counted, |shown| shown.max(counted));
        let left = left.min(self.move_began_with(seat));
        let passed = self.deadlines().filter(|deadline| match deadline.is_grace {
            false if deadline.seat == seat => left <= Millis::ZERO,
            _ => deadline.at <= time.happened,
        });
        if let Some(deadline) = self.first_of(passed) {
            return Decision::TooLate(deadline.outcome);
        }
        self.events_of(seat, action, left).map_or_else(Decision::Refused, Decision::Accepted)
    }

    fn events_of(
        &self,
        seat: Seat,
        action: &Action,
        left: Millis,
    ) -> Result<Vec<Event>, ActionError> {
        match action {
            Action::Ready { secret } => {
                let secret = Secret::new(Code::parse(&secret.0, &self.setup.terms)?);
                if self.is_ready(seat) {
                    return Err(ActionError::AlreadyReady);
                }
                Ok(vec![Event::Readied { seat, secret, left }])
            }
            Action::Guess { index, digits } => {
                let code = Code::parse(&digits.0, &self.setup.terms)?;
                let expected = self.seats[seat].guesses.len() as u64;
                if self.turn() != Some(seat) {
                    return Err(ActionError::NotYourTurn);
                }
                if *index != expected {
                    return Err(ActionError::WrongIndex { expected });
                }
                let mut events = vec![Event::Guessed { seat, code, left }];
                if self.is_cracked_by(seat, code) {
                    events.push(Event::Ended(Outcome::win(seat, Reason::Cracked)));
                }
                Ok(events)
            }
            Action::Resign => Ok(vec![Event::Ended(Outcome::win(seat.rival(), Reason::Resigned))]),
        }
    }

    fn is_repeat(&self, seat: Seat, action: &Action) -> bool {
        let state = &self.seats[seat];
        let same = |known: Option<Code>, typed: &UncheckedCode| {
            known.is_some_and(|code| typed.0.parse() == Ok(code))
        };
        match action {
            Action::Ready { secret } => same(state.secret.map(Secret::reveal), secret),
            Action::Guess { index, digits } => same(
                usize::try_from(*index).ok().and_then(|at| state.guesses.get(at)).copied(),
                digits,
            ),
            Action::Resign => self.outcome == Some(Outcome::win(seat.rival(), Reason::Resigned)),
        }
    }
}
