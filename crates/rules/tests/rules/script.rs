//! A match written as a list of steps, and the one `check` that plays it.

use picas_rules::*;

pub const CLOCK: i64 = 60_000;
pub const GRACE: i64 = 10_000;
pub const SECRET_A: &str = "01234";
pub const SECRET_B: &str = "56789";
/// A guess that is neither player's secret.
pub const MISS: &str = "15260";

/// One of the two players. `A` moves first. Each script is played with `A` in either seat.
#[derive(Clone, Copy, Debug)]
pub enum Player {
    A,
    B,
}

/// One step of a test: an action, the passing of time, or an assertion.
///
/// Codes are written for five-digit terms. In four-digit terms their last character is dropped.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Time passes until this instant, and the server ends the match if a deadline falls.
    At(i64),
    /// Time passes, but the server's timer has not fired yet.
    Unnoticed(i64),

    // What a player does. On its own, each must be accepted.
    Ready(Player, &'static str),
    Guess(Player, u64, &'static str),
    Resign(Player),
    BothReady,
    /// The action happened at this earlier instant, with this much on the player's clock.
    Stamped(&'static Step, i64, Option<i64>),

    // An action that must get some other decision than acceptance.
    Refused(&'static Step, ActionError),
    WrongLength(&'static Step),
    Repeat(&'static Step),
    TooLate(&'static Step),

    // What the server notices.
    Away(Player),
    Back(Player),
    /// The server drops the player, and pauses their clock for up to this long.
    Paused(Player, i64),
    Credit(Player, i64),
    Abort,

    // What must hold now. Pairs are `[A, B]`.
    Choosing,
    Turn(Player),
    Clocks([i64; 2]),
    Running([bool; 2]),
    Graces([Option<i64>; 2]),
    Rows([u64; 2]),
    /// The secrets that a player, or a spectator, sees.
    Sees(Option<Player>, [Option<&'static str>; 2]),
    Wins(Player, Reason),
    NobodyWins(Reason),
}

/// All eight combinations of length, repeats and format.
pub fn all_terms() -> Vec<Terms> {
    let mut all = Vec::new();
    for length in [4, 5] {
        for repeats in [true, false] {
            for format in [Format::Positional, Format::Totals] {
                all.push(Terms::new(length, repeats, format, Millis(CLOCK)).unwrap());
            }
        }
    }
    all
}

pub fn check(steps: &[Step]) {
    check_where(|_| true, steps);
}

pub fn check_where(applies: fn(&Terms) -> bool, steps: &[Step]) {
    for terms in all_terms().into_iter().filter(applies) {
        for first in Seat::BOTH {
            play(terms, first, steps);
        }
    }
}

/// Plays a script once, and returns the match as it leaves it.
pub fn play(terms: Terms, first: Seat, steps: &[Step]) -> Match {
    play_setup(Setup::new(terms, Millis(GRACE), first), steps)
}

/// Like [`check`], in a match that waits for its players.
pub fn check_waiting(steps: &[Step]) {
    check_waiting_for(None, steps);
}

pub fn check_waiting_for(wait: Option<Millis>, steps: &[Step]) {
    for first in Seat::BOTH {
        let setup = Setup::new(all_terms()[7], Millis(GRACE), first);
        play_setup(Setup { waits_for_players: true, wait, ..setup }, steps);
    }
}

fn play_setup(setup: Setup, steps: &[Step]) -> Match {
    let mut runner = ScriptRunner { duel: Match::new(setup), now: Millis::ZERO };
    println!("{setup:?}");
    for step in steps {
        println!("    {step:?}");
        runner.take(*step);
    }
    runner.duel
}

struct ScriptRunner {
    duel: Match,
    now: Millis,
}

impl ScriptRunner {
    fn take(&mut self, step: Step) {
        let timing = self.duel.timing(self.now);
        match step {
            Step::At(instant) => {
                if let Some(due) =
                    self.duel.next_deadline().filter(|deadline| deadline.at.0 <= instant)
                {
                    self.now = self.now.max(due.at);
                    self.apply(Event::Ended(due.outcome));
                }
                self.take(Step::Unnoticed(instant));
            }
            Step::Unnoticed(instant) => {
                assert!(instant >= self.now.0, "the script runs time backwards");
                self.now = Millis(instant);
            }
            Step::BothReady => {
                self.take(Step::Ready(Player::A, SECRET_A));
                self.take(Step::Ready(Player::B, SECRET_B));
            }
            Step::Ready(..) | Step::Guess(..) | Step::Resign(_) | Step::Stamped(..) => {
                match self.decide(step, ActionTime::at(self.now)) {
                    Decision::Accepted(events) => {
                        events.into_iter().for_each(|event| self.apply(event))
                    }
                    other => panic!("not accepted: {other:?}"),
                }
            }
            Step::Refused(action, why) => {
                assert_eq!(self.decide(*action, ActionTime::at(self.now)), Decision::Refused(why));
            }
            Step::WrongLength(action) => {
                let why = InvalidCode::WrongLength(self.duel.setup().terms.length());
                self.take(Step::Refused(action, why.into()));
            }
            Step::Repeat(action) => {
                assert_eq!(self.decide(*action, ActionTime::at(self.now)), Decision::Repeat);
            }
            Step::TooLate(action) => match self.decide(*action, ActionTime::at(self.now)) {
                Decision::TooLate(outcome) => self.apply(Event::Ended(outcome)),
                other => panic!("not too late: {other:?}"),
            },
            Step::Away(player) => self.apply(Event::Away { seat: self.seat(player), pause: None }),
            Step::Back(player) => self.apply(Event::Back { seat: self.seat(player) }),
            Step::Paused(player, ms) => {
                let pause = Some(ClockPause { up_to: Millis(ms), cause: Cause::Reconnect });
                self.apply(Event::Away { seat: self.seat(player), pause });
            }
            Step::Credit(player, ms) => {
                let (seat, ms) = (self.seat(player), Millis(ms));
                self.apply(Event::Credit { seat, ms, cause: Cause::Stall, pause: None });
            }
            Step::Abort => self.apply(Event::Ended(Outcome::ABORTED)),
            Step::Choosing => assert_eq!((timing.phase, timing.turn), (Phase::Choosing, None)),
            Step::Turn(player) => {
                assert_eq!((timing.phase, timing.turn), (Phase::Playing, Some(self.seat(player))));
            }
            Step::Clocks(left) => assert_eq!(self.pair(|seat| timing.clocks[seat].0), left),
            Step::Running(running) => assert_eq!(self.pair(|seat| timing.running[seat]), running),
            Step::Graces(left) => {
                assert_eq!(self.pair(|seat| timing.graces[seat].map(|ms| ms.0)), left);
            }
            Step::Rows(counts) => {
                let view = self.duel.view(None, self.now);
                assert_eq!(self.pair(|seat| view.seats[seat].row_count), counts);
            }
            Step::Sees(viewer, secrets) => {
                let view = self.duel.view(viewer.map(|player| self.seat(player)), self.now);
                let seen = |seat| view.seats[seat].secret.map(|secret| secret.reveal().to_string());
                assert_eq!(
                    self.pair(seen),
                    secrets.map(|secret| secret.map(|code| self.typed(code).0))
                );
            }
            Step::Wins(player, reason) => self.has_ended(Outcome::win(self.seat(player), reason)),
            Step::NobodyWins(reason) => self.has_ended(Outcome { winner: None, reason }),
        }
    }

    fn decide(&self, step: Step, stamp: ActionTime) -> Decision {
        let (player, action) = match step {
            Step::Ready(player, code) => (player, Action::Ready { secret: self.typed(code) }),
            Step::Guess(player, index, code) => {
                (player, Action::Guess { index, digits: self.typed(code) })
            }
            Step::Resign(player) => (player, Action::Resign),
            Step::Stamped(action, happened, clock) => {
                let (happened, clock) = (Millis(happened), clock.map(Millis));
                return self.decide(*action, ActionTime { now: self.now, happened, clock });
            }
            other => panic!("{other:?} is no action"),
        };
        self.duel.decide(self.seat(player), &action, stamp)
    }

    fn has_ended(&self, outcome: Outcome) {
        let timing = self.duel.timing(self.now);
        assert_eq!(self.duel.outcome(), Some(outcome));
        assert_eq!((timing.phase, timing.turn), (Phase::Ended, None));
        assert_eq!((timing.running.0, timing.graces.0), ([false; 2], [None; 2]));
        assert_eq!(self.duel.next_deadline(), None);
    }

    fn apply(&mut self, event: Event) {
        self.duel.apply(self.now, &event).unwrap();
    }

    fn seat(&self, player: Player) -> Seat {
        match player {
            Player::A => self.duel.setup().first,
            Player::B => self.duel.setup().first.rival(),
        }
    }

    fn pair<T>(&self, of: impl Fn(Seat) -> T) -> [T; 2] {
        [Player::A, Player::B].map(|player| of(self.seat(player)))
    }

    fn typed(&self, code: &str) -> UncheckedCode {
        let mut text = code.to_owned();
        if self.duel.setup().terms.length() == 4 {
            text.pop();
        }
        UncheckedCode(text)
    }
}
