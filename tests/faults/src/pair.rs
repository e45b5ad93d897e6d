//! Two players, and the matches that they play.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use picas_client::Api;
use picas_harness::player::{AwaitedMove, Move, ObservedMatch, ObservedState, RecordingPlayer};
use picas_history::History;
use picas_protocol::{Command, Digits, ErrorCode, Format, MatchId, Terms};
use tokio::time::{Instant, sleep, sleep_until};

use crate::workload::{POLL, WorkloadState};

/// This is longer than all the thinking in a match. If a fault's time is not given back, the
/// checker notices.
const CLOCK: Duration = Duration::from_secs(60);

/// This is longer than the wait for a dropped player plus the grace period after it.
const LONG_CLOCK: Duration = Duration::from_secs(600);

/// The shortest clock that the rules allow.
pub const SHORT_CLOCK: Duration = Duration::from_secs(5);

/// This is long enough that the player is still away when the fault begins, and much shorter than
/// the grace period.
const STEP_OUT: Duration = Duration::from_secs(1);

/// How long after their clock has run out a late resignation is sent.
const RESIGNS_LATE_BY: Duration = Duration::from_secs(1);

const ACCEPT_AGAIN_AFTER: Duration = Duration::from_millis(100);

/// What a pair's first player does at their first turn. The second player always plays on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    Steady,
    /// Stays connected and never guesses.
    Idles,
    Leaves,
    /// Drops their socket, and tries to come back during the fault.
    StepsOut,
    Resigns,
    /// Idles, and resigns just after their clock has run out.
    ResignsLate,
    /// Idles on the first presence node, and knows no other to go to when that dies.
    Stranded,
}

impl Behaviour {
    pub fn is_gone_at_the_end(self) -> bool {
        matches!(self, Self::Leaves | Self::Stranded)
    }

    /// Whether the first player loses without a guess.
    pub fn quits(self) -> bool {
        !matches!(self, Self::Steady | Self::StepsOut)
    }
}

pub struct Pair {
    pub behaviour: Behaviour,
    pub players: [RecordingPlayer; 2],
    pub history: Rc<RefCell<History>>,
    /// When the history begins.
    pub created: Instant,
    pub matches: RefCell<Vec<MatchStart>>,
    /// When the first player left or stepped out.
    pub left: Cell<Option<Instant>>,
    /// The time from the first player's resignation to its answer.
    pub resignation: Cell<Option<Range<Instant>>>,
    pub has_finished: Cell<bool>,
    /// Whether the pair has reached the state in which the fault should find it. A steady pair has
    /// once it has made a guess.
    pub is_ready_for_fault: Cell<bool>,
    pub acknowledged: Cell<usize>,
    /// The refusals of offers, acceptances and watches, all of which should have succeeded.
    pub refusals: RefCell<Vec<String>>,
}

pub struct MatchStart {
    pub id: MatchId,
    /// The time from the offer to the answer to its acceptance.
    pub took: Range<Instant>,
}

/// One match of a pair. The arrays are indexed by player, and not by seat.
pub struct PlayedMatch<'a> {
    pub pair: &'a Pair,
    pub start: &'a MatchStart,
    pub players: [&'a ObservedState; 2],
    pub sides: [&'a ObservedMatch; 2],
}

impl Pair {
    /// Connects two new guests. Four consecutive numbers cover all four ways of placing two players
    /// on two presence nodes.
    pub async fn connect(
        api: &Api,
        socket_urls: &[String],
        number: usize,
        behaviour: Behaviour,
    ) -> Self {
        let created = Instant::now();
        let history = Rc::new(RefCell::new(History::new(created)));
        let connect = |urls, home| RecordingPlayer::connect(api, urls, home, history.clone());
        let (first, second) = match behaviour {
            Behaviour::Stranded => (connect(&socket_urls[..1], 0), connect(socket_urls, 1)),
            _ => (
                connect(socket_urls, number % 2),
                connect(socket_urls, (number + number / 2 + 1) % 2),
            ),
        };
        let players = tokio::join!(first, second).into();
        let (matches, left, resignation, has_finished, is_ready_for_fault, acknowledged, refusals) =
            Default::default();
        Self {
            behaviour,
            players,
            history,
            created,
            matches,
            left,
            resignation,
            has_finished,
            is_ready_for_fault,
            acknowledged,
            refusals,
        }
    }

    /// Plays one match to its end. Returns false if it could not be started.
    pub async fn play(&self, shared: &WorkloadState) -> bool {
        let clock = match self.behaviour {
            Behaviour::Idles | Behaviour::ResignsLate => SHORT_CLOCK,
            Behaviour::Stranded => LONG_CLOCK,
            _ => CLOCK,
        };
        let spectator = match self.behaviour.quits() && shared.has_spectators.get() {
            // The spectator uses the second presence node, which stays healthy.
            true => Some(
                RecordingPlayer::connect(&shared.api, &shared.socket_urls, 1, self.history.clone())
                    .await,
            ),
            false => None,
        };
        let Some(id) = self.start_match(clock).await else { return false };
        shared.started.update(|count| count + 1);
        let secrets = [code(), code()];
        let rounds = rand::random_range(shared.rounds.clone());
        let side = |who| self.play_side(shared, id, who, &secrets, rounds);
        let watch = async {
            let Some(spectator) = &spectator else { return };
            let answer = spectator.call(Command::Watch { r#match: id.to_string() }).await;
            answer.err().into_iter().for_each(|why| self.note_refusal("a watch", why));
        };
        tokio::join!(side(0), side(1), self.step_out(shared, id), watch);
        true
    }

    pub async fn start_match(&self, clock: Duration) -> Option<MatchId> {
        let began = Instant::now();
        let terms = terms(clock);
        let offered = self.players[0].call(Command::Offer { terms, private: true }).await;
        let offer = offered.map_err(|why| self.note_refusal("an offer", why)).ok()?.offer?;
        loop {
            match self.players[1].call(Command::Accept { offer: offer.to_string() }).await {
                Ok(done) => {
                    let id = done.r#match.expect("an accepted offer names its match");
                    self.matches.borrow_mut().push(MatchStart { id, took: began..Instant::now() });
                    return Some(id);
                }
                Err(why) if why.code() == Some(ErrorCode::OwnerAway) => {
                    sleep(ACCEPT_AGAIN_AFTER).await
                }
                Err(why) => {
                    self.note_refusal("an acceptance", why);
                    return None;
                }
            }
        }
    }

    async fn play_side(
        &self,
        shared: &WorkloadState,
        id: MatchId,
        who: usize,
        secrets: &[String; 2],
        rounds: usize,
    ) {
        let player = &self.players[who];
        for number in 0.. {
            let Some(awaited_move) = player.until(|state| state.awaited_move(id, number)).await
            else {
                return;
            };
            let mut thinks_from = awaited_move.seen;
            if who == 0 && number == 1 && self.behaviour.quits() {
                return self.quit(id, awaited_move).await;
            }
            if who == 0 && number == 1 && self.behaviour == Behaviour::StepsOut {
                while self.left.get().is_none() {
                    sleep(POLL).await;
                }
                thinks_from = Instant::now();
            }
            sleep_until(thinks_from + shared.think.mul_f64(rand::random_range(0.75..1.25))).await;
            let is_time = match self.behaviour {
                Behaviour::Steady => {
                    shared.is_finishing.get()
                        || number >= rounds && !shared.is_keeping_matches_live.get()
                }
                _ => {
                    shared.is_finishing.get()
                        && self.is_ready_for_fault.get()
                        && self.behaviour == Behaviour::StepsOut
                }
            };
            let digits = match number {
                0 => secrets[who].clone(),
                _ if is_time => secrets[1 - who].clone(),
                _ => {
                    std::iter::repeat_with(code).find(|digits| *digits != secrets[1 - who]).unwrap()
                }
            };
            if !self.make_move(player, id, awaited_move, digits).await {
                player.until(|state| state.matches[&id].ended).await;
                return;
            }
            if self.behaviour == Behaviour::Steady && number > 0 {
                self.is_ready_for_fault.set(true);
            }
        }
    }

    async fn make_move(
        &self,
        player: &RecordingPlayer,
        id: MatchId,
        awaited_move: AwaitedMove,
        digits: String,
    ) -> bool {
        let (r#match, typed) = (id.to_string(), Digits(digits.clone()));
        let command = match awaited_move.number {
            0 => Command::Ready { r#match, secret: typed },
            number => Command::Guess { r#match, index: number as u64 - 1, digits: typed },
        };
        let made = Move { digits, sent: Instant::now(), acknowledged: None };
        player.state.send_modify(|state| state.matches.get_mut(&id).unwrap().moves.push(made));
        let answer = player.call(command).await;
        if answer.is_ok() {
            self.acknowledged.update(|count| count + 1);
            player.state.send_modify(|state| {
                let made = &mut state.matches.get_mut(&id).unwrap().moves[awaited_move.number];
                made.acknowledged = Some(Instant::now());
            });
        }
        // The checker judges a refusal.
        answer.is_ok()
    }

    async fn quit(&self, id: MatchId, awaited_move: AwaitedMove) {
        let player = &self.players[0];
        if self.behaviour == Behaviour::Leaves {
            self.left.set(Some(Instant::now()));
            player.leave();
            self.await_absence(id).await;
        }
        self.is_ready_for_fault.set(true);
        if self.behaviour == Behaviour::ResignsLate {
            let runs_out = awaited_move.seen + Duration::from_millis(awaited_move.clock_ms);
            sleep_until(runs_out + RESIGNS_LATE_BY).await;
        }
        if matches!(self.behaviour, Behaviour::Resigns | Behaviour::ResignsLate) {
            let sent = Instant::now();
            // The checker judges the answer.
            let _ = player.call(Command::Resign { r#match: id.to_string() }).await;
            self.resignation.set(Some(sent..Instant::now()));
        }
        if !self.behaviour.is_gone_at_the_end() {
            player.until(|state| state.matches[&id].ended).await;
        }
    }

    async fn step_out(&self, shared: &WorkloadState, id: MatchId) {
        if self.behaviour == Behaviour::StepsOut {
            self.players[0].until(|state| state.awaited_move(id, 1)).await;
            self.is_ready_for_fault.set(true);
            while !shared.may_step_out.get() {
                sleep(POLL).await;
            }
            self.left.set(Some(Instant::now()));
            self.players[0].step_out(STEP_OUT).await;
            self.await_absence(id).await;
            self.is_ready_for_fault.set(true);
        }
    }

    /// Waits until the second player has been told that the first is away, or has seen them move.
    async fn await_absence(&self, id: MatchId) {
        let is_over = |state: &ObservedState| {
            let side = state.matches.get(&id)?;
            let rival = &side.view.seats[1 - side.seat()];
            (rival.grace_left_ms.is_some() || rival.row_count > 0 || side.ended.is_some())
                .then_some(())
        };
        self.players[1].until(is_over).await;
    }

    fn note_refusal(&self, what: &str, why: picas_client::Error) {
        self.refusals.borrow_mut().push(format!("{what} was refused: {why}"));
    }
}

pub fn terms(clock: Duration) -> Terms {
    let (clock_ms, format) = (clock.as_millis() as i64, Format::Positional);
    Terms { length: 5, repeats: true, format, clock_ms, rated: false }
}

fn code() -> String {
    format!("{:05}", rand::random_range(0..100_000))
}
