//! Two players, and the matches that they play.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use picas_protocol::{Command, Digits, ErrorCode, Format, MatchId, Terms};
use tokio::time::{Instant, sleep, sleep_until};

use crate::crowd::Hall;
use crate::journal::{Journal, Move, Prompt};
use crate::player::Player;
use crate::span::Span;

/// Outlasts any match's thinking. A fault that is not given back shows in the audit.
const CLOCK: Duration = Duration::from_secs(60);

/// The least that the rules allow.
pub const SHORT_CLOCK: Duration = Duration::from_secs(5);

/// Long enough that the fault finds the player away, and well inside the grace.
pub const STEP_OUT: Duration = Duration::from_secs(1);

const ACCEPT_AGAIN_AFTER: Duration = Duration::from_millis(100);

/// What the table's first player does, just before the fault. The second always plays on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Habit {
    Steady,
    /// Stays connected and never guesses.
    Idles,
    Leaves,
    /// Drops their socket, and tries to come back during the fault.
    StepsOut,
}

pub struct Table {
    pub habit: Habit,
    pub players: [Player; 2],
    pub matches: RefCell<Vec<Pairing>>,
    /// When the first player left or stepped out.
    pub left: Cell<Option<Instant>>,
    /// Whether the habit has shown itself; for a steady table, whether a guess has been made.
    pub is_set: Cell<bool>,
    pub acknowledged: Cell<usize>,
    /// Commands that should have been carried out.
    pub refusals: RefCell<Vec<String>>,
}

#[derive(Clone, Copy)]
pub struct Pairing {
    pub id: MatchId,
    /// From the offer to the answer to its acceptance.
    pub took: Span,
}

impl Table {
    /// Every four tables have their players on two presence nodes in all four ways.
    pub async fn lay(hall: &Hall, number: usize, habit: Habit) -> Self {
        let arrive = |home| Player::arrive(&hall.api, &hall.socket_urls, home);
        let players = tokio::join!(arrive(number % 2), arrive((number + number / 2 + 1) % 2));
        Self::of(players.into(), habit)
    }

    pub fn of(players: [Player; 2], habit: Habit) -> Self {
        let (matches, left, is_set, acknowledged, refusals) = Default::default();
        Self { habit, players, matches, left, is_set, acknowledged, refusals }
    }

    /// Plays one match to its end. False if it could not be started.
    pub async fn play(&self, hall: &Hall) -> bool {
        let clock = if self.habit == Habit::Idles { SHORT_CLOCK } else { CLOCK };
        let Some(id) = self.pair(clock).await else { return false };
        hall.started.update(|count| count + 1);
        let secrets = [code(), code()];
        let rounds = rand::random_range(hall.rounds.clone());
        let side = |who| self.play_side(hall, id, who, &secrets, rounds);
        tokio::join!(side(0), side(1), self.step_out(id));
        true
    }

    pub async fn pair(&self, clock: Duration) -> Option<MatchId> {
        let began = Instant::now();
        let (clock_ms, format) = (clock.as_millis() as i64, Format::Positional);
        let terms = Terms { length: 5, repeats: true, format, clock_ms, rated: false };
        let offered = self.players[0].call(Command::Offer { terms, private: true }).await;
        let offer = offered.map_err(|why| self.refuse("an offer", why)).ok()?.offer?;
        loop {
            match self.players[1].call(Command::Accept { offer: offer.to_string() }).await {
                Ok(done) => {
                    let id = done.r#match.expect("an accepted offer names its match");
                    self.matches.borrow_mut().push(Pairing { id, took: Span::since(began) });
                    return Some(id);
                }
                Err(why) if why.code() == Some(ErrorCode::OwnerAway) => {
                    sleep(ACCEPT_AGAIN_AFTER).await
                }
                Err(why) => {
                    self.refuse("an acceptance", why);
                    return None;
                }
            }
        }
    }

    async fn play_side(
        &self,
        hall: &Hall,
        id: MatchId,
        who: usize,
        secrets: &[String; 2],
        rounds: usize,
    ) {
        let player = &self.players[who];
        for number in 0.. {
            let Some(prompt) = player.until(|journal| prompt(journal, id, number)).await else {
                return;
            };
            if who == 0 && number == 1 && matches!(self.habit, Habit::Idles | Habit::Leaves) {
                return self.quit(id).await;
            }
            sleep_until(prompt.seen + hall.think.mul_f64(rand::random_range(0.75..1.25))).await;
            let is_time = match self.habit {
                Habit::Steady => {
                    hall.is_closing.get() || number >= rounds && !hall.is_holding.get()
                }
                _ => hall.is_closing.get() && self.is_set.get() && self.habit == Habit::StepsOut,
            };
            let digits = match number {
                0 => secrets[who].clone(),
                _ if is_time => secrets[1 - who].clone(),
                _ => std::iter::repeat_with(code).find(|it| *it != secrets[1 - who]).unwrap(),
            };
            if !self.make_move(player, id, prompt, digits).await {
                player.until(|journal| journal.accounts[&id].ended).await;
                return;
            }
            if self.habit == Habit::Steady && number > 0 {
                self.is_set.set(true);
            }
        }
    }

    async fn make_move(
        &self,
        player: &Player,
        id: MatchId,
        prompt: Prompt,
        digits: String,
    ) -> bool {
        let (r#match, typed) = (id.to_string(), Digits(digits.clone()));
        let command = match prompt.number {
            0 => Command::Ready { r#match, secret: typed },
            number => Command::Guess { r#match, index: number as u64 - 1, digits: typed },
        };
        let made = Move { digits, thought: Span::since(prompt.seen), acknowledged: None };
        player.journal.send_modify(|it| it.accounts.get_mut(&id).unwrap().moves.push(made));
        match player.call(command).await {
            Ok(_) => {
                self.acknowledged.update(|count| count + 1);
                player.journal.send_modify(|journal| {
                    let made = &mut journal.accounts.get_mut(&id).unwrap().moves[prompt.number];
                    made.acknowledged = Some(Instant::now());
                });
                return true;
            }
            // The audit judges how the match ended.
            Err(why)
                if matches!(why.code(), Some(ErrorCode::MatchOver | ErrorCode::NoSuchMatch)) => {}
            Err(why) => self.refuse(&format!("move {} in {id}", prompt.number), why),
        }
        false
    }

    async fn quit(&self, id: MatchId) {
        if self.habit == Habit::Leaves {
            self.left.set(Some(Instant::now()));
            self.players[0].leave();
            self.await_absence(id).await;
        }
        self.is_set.set(true);
        if self.habit == Habit::Idles {
            self.players[0].until(|journal| journal.accounts[&id].ended).await;
        }
    }

    async fn step_out(&self, id: MatchId) {
        if self.habit == Habit::StepsOut {
            self.players[0].until(|journal| prompt(journal, id, 1)).await;
            self.left.set(Some(Instant::now()));
            self.players[0].step_out(STEP_OUT).await;
            self.await_absence(id).await;
            self.is_set.set(true);
        }
    }

    /// Waits until the second player has been told that the first is away, or has seen them move.
    async fn await_absence(&self, id: MatchId) {
        let is_over = |journal: &Journal| {
            let account = journal.accounts.get(&id)?;
            let rival = &account.view.seats[1 - account.seat()];
            (rival.grace_left_ms.is_some() || rival.row_count > 0 || account.ended.is_some())
                .then_some(())
        };
        self.players[1].until(is_over).await;
    }

    fn refuse(&self, what: &str, why: picas_client::Error) {
        self.refusals.borrow_mut().push(format!("{what} was refused: {why}"));
    }
}

/// The call for a move of this number, or `Some(None)` once the match has ended.
pub fn prompt(journal: &Journal, id: MatchId, number: usize) -> Option<Option<Prompt>> {
    let account = journal.accounts.get(&id)?;
    match account.ended {
        Some(_) => Some(None),
        None => account.prompt.filter(|prompt| prompt.number >= number).map(Some),
    }
}

fn code() -> String {
    format!("{:05}", rand::random_range(0..100_000))
}
