//! Plays one match on a fixed schedule, which a slow answer does not postpone.

use std::rc::Rc;
use std::time::Duration;

use futures_util::future::{OptionFuture, try_join_all};
use picas_client::Error;
use picas_history::Violation;
use picas_protocol::{Command, Digits, Done, ErrorCode, MatchId, View};
use picas_rules::{Code, Terms};
use rand::RngExt;
use rand::rngs::StdRng;
use tokio::time::Instant;

use super::player::Player;
use super::recorder::SharedRecorder;
use super::run::Run;
use super::script::{self, Quit};
use crate::figures::step::Step;

/// A live match, of which one or both players are ours.
pub struct Duel<'a> {
    pub run: &'a Run,
    pub recorder: &'a SharedRecorder,
    pub id: MatchId,
    pub terms: Terms,
    /// The seat that moves first.
    pub first: usize,
    pub grace: Duration,
    /// `None` is a bot or a stranger.
    pub seats: [Option<&'a Player>; 2],
    pub is_against_bot: bool,
    pub spectators: &'a [Rc<Player>],
    pub rng: &'a mut StdRng,
    /// When the latest step was due.
    pub due: &'a mut Instant,
    /// When the match is resigned, if it is still live.
    pub until: Instant,
}

/// Why a match is not played to its last guess.
enum Interruption {
    /// The server has ended it.
    Over,
    /// A step got no answer, or a wrong one.
    Stuck,
}

impl Duel<'_> {
    /// Plays the match, and returns its final view. `None` if these players can't be used again.
    pub async fn play(&mut self) -> Option<View> {
        let mut secrets = match self.seats {
            [Some(_), Some(_)] => script::secrets(&self.terms, self.rng),
            _ => script::agreed_secrets(&self.terms, self.id),
        };
        secrets.rotate_left(self.first);
        match self.take_turns(secrets).await {
            Ok(()) | Err(Interruption::Over) => Box::pin(self.fetch_final_view()).await,
            Err(Interruption::Stuck) => None,
        }
    }

    async fn take_turns(&mut self, secrets: [Code; 2]) -> Result<(), Interruption> {
        let (run, scenario) = (self.run, &self.run.scenario);
        Box::pin(self.get_ready(secrets)).await?;
        let (mut spent, quit) = ([Duration::ZERO; 2], script::quit(scenario, self.rng));
        for number in 0.. {
            let (seat, index) = ((self.first + number as usize) % 2, u64::from(number / 2));
            let Some(player) = self.seats[seat] else { continue };
            let rival = self.seats[1 - seat];
            if rival.is_none() {
                Box::pin(self.await_turn(player, seat, index)).await?;
            }
            let (began, left) =
                (Instant::now(), self.terms.clock().duration().saturating_sub(spent[seat]));
            // A long think must not cost the player the match.
            let think = script::think(scenario, self.rng);
            let think = if scenario.think_tail.is_some() { think.min(left / 2) } else { think };
            let drops = self.rng.random_bool(scenario.drops);
            let mut due = self.after_storm(if think.is_zero() { began } else { *self.due + think });
            *self.due = due;
            if !run.includes(due) || due >= self.until {
                let resigns = self.last_moment().min(due.max(began + left / 2));
                self.think_until(resigns, player, rival.is_none()).await?;
                return Box::pin(self.resign(player)).await;
            }
            if drops {
                self.think_until(due, player, rival.is_none()).await?;
                let _in_use = player.socket_in_use.lock().await;
                due = Box::pin(player.drop_connection(due)).await.ok_or(Interruption::Stuck)?;
                *self.due = due;
            }
            self.think_until(due, player, rival.is_none()).await?;
            match (quit.filter(|(at, _)| number >= *at), rival) {
                (Some((_, Quit::Leave)), Some(rival)) => {
                    return Box::pin(self.leave(player, rival)).await;
                }
                (Some(_), _) => return Box::pin(self.resign(player)).await,
                // Our guess at the agreed secret was wrong, so the rival is a bot or a person.
                _ if run.is_cut_short() || number > scenario.guesses => {
                    return Box::pin(self.resign(player)).await;
                }
                _ if Instant::now() > run.ends + scenario.patience => {
                    run.count_unanswered();
                    return Err(Interruption::Stuck);
                }
                _ => {}
            }
            spent[seat] += began.elapsed();
            let wins = number + 1 >= scenario.guesses;
            let code = if wins {
                secrets[1 - seat]
            } else {
                script::code(&self.terms, &secrets, self.rng)
            };
            self.guess(player, seat, index, code, due).await?;
            if wins && rival.is_some() {
                break;
            }
        }
        Ok(())
    }

    /// Nobody can guess while the storm has their socket down.
    fn after_storm(&self, due: Instant) -> Instant {
        let down = self.run.storm().map(|at| at..at + self.run.scenario.down_for);
        down.filter(|down| down.contains(&due)).map_or(due, |down| down.end)
    }

    /// When to resign a match whose time is up. At the end of the run, resignations are spread out so
    /// that they don't all arrive at once.
    fn last_moment(&mut self) -> Instant {
        match self.until < self.run.ends {
            true => self.until,
            false => self.run.ends + self.run.scenario.ramp().mul_f64(self.rng.random()),
        }
    }

    async fn get_ready(&self, secrets: [Code; 2]) -> Result<(), Interruption> {
        let r#match = self.id.to_string();
        let choose = self.seats.into_iter().zip(secrets).filter_map(|(player, secret)| {
            let command =
                Command::Ready { r#match: r#match.clone(), secret: Digits(secret.to_string()) };
            Some(self.call(player?, command))
        });
        let watch = self.spectators.iter().map(|spectator| {
            spectator.listener.attach(self.recorder, None);
            self.call(spectator, Command::Watch { r#match: r#match.clone() })
        });
        let sent = Instant::now();
        let answers = self.run.with_timeout(try_join_all(choose.chain(watch))).await;
        self.recorder.borrow_mut().note_wait(sent);
        self.check_answer(answers)
    }

    /// Waits for a rival who is not ours. A stranger may think for as long as they like.
    async fn await_turn(
        &mut self,
        player: &Player,
        seat: usize,
        index: u64,
    ) -> Result<(), Interruption> {
        let (run, id, began) = (self.run, self.id, Instant::now());
        let is_ours =
            move |view: &View| view.turn == Some(seat as u8) && view.seats[seat].row_count == index;
        let turn = player.client.until(|state| match state.view(id) {
            Some(view) if view.result.is_none() => is_ours(view).then_some(true),
            _ => Some(false),
        });
        let is_live = if self.is_against_bot {
            let turn = tokio::time::timeout(run.scenario.patience, turn).await;
            // The bot may have chosen its secret before we asked.
            if index > 0 || self.first != seat {
                run.record(Step::BotMove, began);
            }
            turn.inspect_err(|_| run.count_unanswered()).map_err(|_| Interruption::Stuck)?
        } else {
            tokio::select! {
                biased;
                is_live = turn => is_live,
                () = run.sleep_until(self.last_moment()) => return self.resign(player).await.and(Err(Interruption::Over)),
            }
        };
        *self.due = Instant::now();
        if is_live.map_err(|_| Interruption::Stuck)? { Ok(()) } else { Err(Interruption::Over) }
    }

    /// A rival who is not ours may end the match in the meantime.
    async fn think_until(
        &self,
        due: Instant,
        player: &Player,
        may_end: bool,
    ) -> Result<(), Interruption> {
        tokio::select! {
            biased;
            _ = self.until_ended(player), if may_end => Err(Interruption::Over),
            () = self.run.sleep_until(due) => Ok(()),
        }
    }

    async fn until_ended(&self, player: &Player) -> Result<(), Error> {
        let has_ended = |view: &View| view.result.is_some();
        player.client.until(|state| state.view(self.id).is_none_or(has_ended).then_some(())).await
    }

    async fn guess(
        &self,
        player: &Player,
        seat: usize,
        index: u64,
        code: Code,
        due: Instant,
    ) -> Result<(), Interruption> {
        // Where the rival is not ours, the player's own copy of the event is timed.
        let rival = self.seats[1 - seat];
        let _in_use = player.socket_in_use.lock().await;
        let _also_in_use = OptionFuture::from(rival.map(|rival| rival.socket_in_use.lock())).await;
        let command = Command::Guess {
            r#match: self.id.to_string(),
            index,
            digits: Digits(code.to_string()),
        };
        let (sent, mut is_acknowledged) = (Instant::now(), false);
        let acknowledged = async {
            self.check_answer(self.run.time(Step::Ok, due, self.call(player, command)).await)?;
            is_acknowledged = true;
            Ok(())
        };
        let told = async {
            let has_come =
                rival.unwrap_or(player).client.until(|state| match state.view(self.id) {
                    Some(view) if view.seats[seat].row_count > index => Some(true),
                    view => view.is_none_or(|view| view.result.is_some()).then_some(false),
                });
            let has_come = self.run.with_timeout(has_come).await;
            if !matches!(has_come, Some(Ok(false))) {
                self.run.record(Step::Move, due);
            }
            has_come.map(drop).ok_or(Interruption::Stuck)
        };
        let both = tokio::try_join!(biased; acknowledged, told).map(drop);
        self.recorder.borrow_mut().note_wait(sent);
        // The guess was acknowledged, but the rival never got it. We end the match, and its final
        // view then shows whether the guess was lost.
        if both.is_err() && is_acknowledged {
            return Box::pin(self.resign(player)).await.and(Err(Interruption::Over));
        }
        both
    }

    async fn resign(&self, player: &Player) -> Result<(), Interruption> {
        let resign = self.call(player, Command::Resign { r#match: self.id.to_string() });
        self.check_answer(self.run.with_timeout(resign).await)
    }

    /// The player goes for good, and their rival waits for the forfeit. If that is overdue, or the
    /// match's time is up, the rival resigns and the checker judges the wait.
    async fn leave(&mut self, player: &Player, rival: &Player) -> Result<(), Interruption> {
        player.leave().await;
        let overdue = Instant::now() + self.grace + self.run.scenario.patience;
        let gives_up = overdue.min(self.last_moment());
        let outcome = tokio::select! {
            _ = self.until_ended(rival) => Ok(()),
            () = self.run.sleep_until(gives_up) => self.resign(rival).await,
        };
        *self.due = Instant::now();
        outcome
    }

    /// Sends a command, and records it and its answer.
    async fn call(&self, player: &Player, command: Command) -> Result<Done, Error> {
        self.recorder.borrow_mut().history.sent(player.id, Instant::now(), &command);
        let answer = player.call(command.clone()).await;
        if let Some(answer) =
            answer.as_ref().map_or_else(|why| why.code().map(Err), |_| Some(Ok(())))
        {
            self.recorder.borrow_mut().history.answered(
                player.id,
                Instant::now(),
                &command,
                answer,
            );
        }
        answer
    }

    /// Waits until all have seen the end, and then asks the server for the whole match again.
    async fn fetch_final_view(&self) -> Option<View> {
        let players = self.seats.into_iter().flatten().filter(|player| !player.has_left());
        let spectators = self.spectators.iter().map(|spectator| &**spectator);
        let (r#match, asker) = (self.id.to_string(), players.clone().next()?);
        let final_view = async {
            for player in players.chain(spectators.clone()) {
                self.until_ended(player).await?;
            }
            asker.client.call(Command::Watch { r#match: r#match.clone() }).await?;
            // The view may come on either side of the `ok`, but before the answer to a later command.
            asker.client.call(Command::Ping).await?;
            let view = asker.client.read(|state| state.view(self.id).cloned());
            for player in spectators.chain([asker]) {
                player.client.call(Command::Unwatch { r#match: r#match.clone() }).await?;
            }
            Ok::<_, Error>(view)
        };
        let view = self.run.with_timeout(final_view).await?.ok().flatten();
        let mut recorder = self.recorder.borrow_mut();
        match &view {
            Some(view) => recorder.history.final_view(Instant::now(), view),
            None => recorder.flag(Violation::LostMatch),
        }
        view
    }

    /// All our commands are valid, so any refusal is a violation unless the match has ended.
    fn check_answer<T>(&self, answer: Option<Result<T, Error>>) -> Result<(), Interruption> {
        match answer.ok_or(Interruption::Stuck)?.map_err(|error| error.code()) {
            Ok(_) => Ok(()),
            Err(Some(ErrorCode::MatchOver | ErrorCode::NoSuchMatch)) => Err(Interruption::Over),
            Err(_) => {
                self.recorder.borrow_mut().flag(Violation::WrongRefusal);
                Err(Interruption::Stuck)
            }
        }
    }
}
