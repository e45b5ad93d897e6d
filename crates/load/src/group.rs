//! Plays matches on a fixed schedule, which a slow answer does not postpone.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use picas_client::{Client, Error};
use picas_history::{SocketEvent, Violation};
use picas_protocol::{Command, Digits, Done, ErrorCode, MatchId, View};
use picas_rules::{Code, Terms};
use rand::RngExt;
use rand::rngs::StdRng;
use tokio::time::{Instant, sleep_until};

use crate::counters::Step;
use crate::player::Player;
use crate::recorder::Recorder;
use crate::run::Run;
use crate::scenario::Pairing;

/// Two players and their spectators, who play one match after another.
pub struct Group {
    run: Rc<Run>,
    terms: Terms,
    rng: StdRng,
    /// The two players, by seat during a match, and then the spectators.
    people: Vec<Player>,
    recorder: Rc<RefCell<Recorder>>,
    /// When all its connections are to drop, if that is still to come.
    storm: Option<Instant>,
    /// When the latest step was due.
    due: Instant,
}

/// Why a match is not played to its last guess.
enum Interruption {
    /// The server has ended it.
    Over,
    /// A step got no answer, or a wrong one.
    Stuck,
}

impl Group {
    pub async fn connect(run: &Rc<Run>, number: u32, due: Instant) -> Option<Self> {
        let (recorder, size) =
            (Rc::new(RefCell::new(Recorder::new())), 2 + run.scenario.spectators);
        // Consecutive numbers connect to different nodes, so the two players of a match do too.
        let arrive =
            |place| Player::arrive(run, number.wrapping_add(place), due, Some(recorder.clone()));
        let people = join_all((0..size).map(arrive)).await.into_iter().collect::<Option<_>>()?;
        let (terms, storm) = (run.scenario.terms(number)?, run.storm().filter(|&at| at > due));
        Some(Self { run: run.clone(), terms, rng: run.rng(number), people, recorder, storm, due })
    }

    /// The next match is due when the last one should have ended. A stall in one match therefore
    /// also shows in the latency of the next.
    pub fn next_due(&self) -> Instant {
        if self.run.scenario.think.is_zero() { Instant::now() } else { self.due }
    }

    /// Plays one match, and checks it. `None` if these players can't be used again.
    pub async fn play(&mut self, due: Instant) -> Option<()> {
        let run = self.run.clone();
        self.due = due;
        let asked = Instant::now();
        let paired = run.with_timeout(Box::pin(self.pair())).await;
        self.recorder().note_wait(asked);
        let view = match paired {
            // No latency is recorded, because fast refusals would improve the figures.
            Some(Err(_)) => {
                run.counters().pairings_refused += 1;
                return None;
            }
            paired => {
                run.record(Step::Pairing, due);
                paired?.ok()?
            }
        };
        if view.you == Some(1) {
            self.people.swap(0, 1);
        }
        // The secrets differ, and only the last guess equals one. So a secret that appears in any
        // earlier message has been leaked.
        let first = self.random_code(&[]);
        let mut secrets = [first, self.random_code(&[first])];
        secrets.rotate_left(usize::from(view.first != 0));
        let (id, first) = (view.id, usize::from(view.first != 0));
        drop(view);
        run.counters().matches_started += 1;
        run.live_matches.update(|count| count + 1);
        let checked = match self.duel(id, first, secrets).await {
            Ok(()) | Err(Interruption::Over) => Box::pin(self.fetch_final_view(id)).await,
            Err(Interruption::Stuck) => None,
        };
        run.live_matches.update(|count| count - 1);

        let found = self.recorder().finish(id, &run);
        let mut counters = run.counters();
        counters.matches_checked += u64::from(checked.is_some());
        for violation in found {
            *counters.violations.entry(violation.name().into()).or_default() += 1;
            counters.note(format!("{} in match {id}", violation.name()));
        }
        checked
    }

    /// Starts a match, and returns the first player's view. Any refusal is counted by the task that
    /// listens to the socket, and not here.
    async fn pair(&self) -> Result<View, Error> {
        let (host, guest, terms) = (self.client(0), self.client(1), self.terms.into());
        let pairing = self.run.scenario.pairing;
        if pairing == Pairing::Seek {
            let seek = async |client: &Client| match client.call(Command::Seek { terms }).await {
                // The command was repeated, and its first copy had already seated us.
                Err(error) if error.code() == Some(ErrorCode::AlreadyPlaying) => {
                    Ok(Done::default())
                }
                answer => answer,
            };
            tokio::try_join!(seek(host), seek(guest))?;
        } else {
            let offer = host
                .call(Command::Offer { terms, private: pairing == Pairing::Private })
                .await?
                .offer;
            let accept =
                Command::Accept { offer: offer.map(|id| id.to_string()).unwrap_or_default() };
            // The host may be between two sockets.
            while let Err(error) = guest.call(accept.clone()).await {
                if error.code() != Some(ErrorCode::OwnerAway) {
                    return Err(error);
                }
                sleep_until(Instant::now() + Duration::from_millis(100)).await;
            }
        }
        let view = host.until(|state| state.live().cloned()).await?;
        guest.until(|state| state.view(view.id).map(drop)).await.map(|()| view)
    }

    async fn duel(
        &mut self,
        id: MatchId,
        first: usize,
        secrets: [Code; 2],
    ) -> Result<(), Interruption> {
        let run = self.run.clone();
        Box::pin(self.get_ready(id, secrets)).await?;
        let (mut due, mut spent) = (self.due, [Duration::ZERO; 2]);
        for number in 0..run.scenario.guesses {
            let (seat, index) = ((first + number as usize) % 2, u64::from(number / 2));
            let (began, think) =
                (Instant::now(), run.scenario.think.mul_f64(self.rng.random_range(0.5..1.5)));
            due = if think.is_zero() { began } else { due + think };
            let drops = self.rng.random_bool(run.scenario.drops);
            if let Some(storm) = self.storm.take_if(|storm| *storm <= due) {
                due = due.max(Box::pin(self.drop_connections(.., storm.max(began))).await?);
            }
            self.due = due;
            if !run.includes(due) {
                // The run is over. Resignations are spread out as far as the player's clock allows,
                // so that they don't all arrive at once.
                let leaves = run.ends + run.scenario.ramp().mul_f64(self.rng.random());
                let left = self.terms.clock().duration().saturating_sub(spent[seat]);
                run.sleep_until(leaves.min(due.max(began + left / 2))).await;
                return Box::pin(self.resign(id, seat)).await;
            }
            if drops {
                due = Box::pin(self.drop_connections(seat..=seat, due)).await?;
            }
            run.sleep_until(due).await;
            if run.is_cut_short() {
                return Box::pin(self.resign(id, seat)).await;
            }
            if Instant::now() > run.ends + run.scenario.patience {
                run.counters().unanswered += 1;
                return Err(Interruption::Stuck);
            }
            spent[seat] += began.elapsed();
            let wins = number + 1 == run.scenario.guesses;
            let code = if wins { secrets[1 - seat] } else { self.random_code(&secrets) };
            self.guess(id, seat, index, code, due).await?;
        }
        Ok(())
    }

    async fn get_ready(&self, id: MatchId, secrets: [Code; 2]) -> Result<(), Interruption> {
        let commands = (0..self.people.len()).map(|place| {
            let command = match secrets.get(place) {
                Some(secret) => {
                    Command::Ready { r#match: id.to_string(), secret: Digits(secret.to_string()) }
                }
                None => Command::Watch { r#match: id.to_string() },
            };
            self.call(place, command)
        });
        let sent = Instant::now();
        let answers = self.run.with_timeout(try_join_all(commands)).await;
        self.recorder().note_wait(sent);
        self.check_answer(answers)
    }

    async fn guess(
        &self,
        id: MatchId,
        seat: usize,
        index: u64,
        code: Code,
        due: Instant,
    ) -> Result<(), Interruption> {
        let command =
            Command::Guess { r#match: id.to_string(), index, digits: Digits(code.to_string()) };
        let (sent, mut is_acknowledged) = (Instant::now(), false);
        let acknowledged = async {
            self.check_answer(self.run.time(Step::Ok, due, self.call(seat, command)).await)?;
            is_acknowledged = true;
            Ok(())
        };
        let has_come = |view: &View| view.seats[seat].row_count > index || view.result.is_some();
        let told = async {
            let told = self
                .client(1 - seat)
                .until(|state| state.view(id).is_none_or(has_come).then_some(()));
            self.run.time(Step::Move, due, told).await.map(drop).ok_or(Interruption::Stuck)
        };
        let both = tokio::try_join!(biased; acknowledged, told).map(drop);
        self.recorder().note_wait(sent);
        // The guess was acknowledged, but the rival never got it. We end the match, and its final
        // view then shows whether the guess was lost.
        if both.is_err() && is_acknowledged {
            return Box::pin(self.resign(id, seat)).await.and(Err(Interruption::Over));
        }
        both
    }

    async fn resign(&self, id: MatchId, seat: usize) -> Result<(), Interruption> {
        let resign = self.call(seat, Command::Resign { r#match: id.to_string() });
        self.check_answer(self.run.with_timeout(resign).await)
    }

    /// Sends a command, and records it and its answer.
    async fn call(&self, place: usize, command: Command) -> Result<Done, Error> {
        let (Player { id, client }, sent) = (&self.people[place], Instant::now());
        self.recorder().history.sent(*id, sent, &command);
        let answer = client.call(command.clone()).await;
        self.run.note_answer(sent.elapsed());
        if let Some(answer) =
            answer.as_ref().map_or_else(|why| why.code().map(Err), |_| Some(Ok(())))
        {
            self.recorder().history.answered(*id, Instant::now(), &command, answer);
        }
        answer
    }

    /// Drops these people's connections at `at`, and returns when they were due to reconnect.
    async fn drop_connections(
        &self,
        whose: impl std::slice::SliceIndex<[Player], Output = [Player]>,
        at: Instant,
    ) -> Result<Instant, Interruption> {
        sleep_until(at).await;
        let drop_connection = async |player: &Player| {
            self.recorder().history.socket(player.id, Instant::now(), SocketEvent::Left);
            player.drop_connection(&self.run, at).await
        };
        let backs = join_all(self.people[whose].iter().map(drop_connection)).await;
        self.recorder().note_wait(at + self.run.scenario.down_for);
        backs.into_iter().min().flatten().ok_or(Interruption::Stuck)
    }

    /// Waits until all have seen the end, and then asks the server for the whole match again.
    async fn fetch_final_view(&self, id: MatchId) -> Option<()> {
        let (r#match, client) = (id.to_string(), self.client(0));
        let final_view = async {
            for Player { client, .. } in &self.people {
                client
                    .until(|state| {
                        state.view(id).is_none_or(|view| view.result.is_some()).then_some(())
                    })
                    .await?;
            }
            client.call(Command::Watch { r#match: r#match.clone() }).await?;
            // The view may come on either side of the `ok`, but before the answer to a later command.
            client.call(Command::Ping).await?;
            let view = client.read(|state| state.view(id).cloned());
            for Player { client, .. } in self.people.iter().skip(2).chain(self.people.first()) {
                client.call(Command::Unwatch { r#match: r#match.clone() }).await?;
            }
            Ok::<_, Error>(view)
        };
        match self.run.with_timeout(final_view).await? {
            Ok(Some(view)) => self.recorder().history.final_view(Instant::now(), &view),
            _ => self.recorder().flag(Violation::LostMatch),
        }
        Some(())
    }

    /// All our commands are valid, so any refusal is a violation unless the match has ended.
    fn check_answer<T>(&self, answer: Option<Result<T, Error>>) -> Result<(), Interruption> {
        match answer.ok_or(Interruption::Stuck)?.map_err(|error| error.code()) {
            Ok(_) => Ok(()),
            Err(Some(ErrorCode::MatchOver | ErrorCode::NoSuchMatch)) => Err(Interruption::Over),
            Err(_) => {
                self.recorder().flag(Violation::WrongRefusal);
                Err(Interruption::Stuck)
            }
        }
    }

    fn random_code(&mut self, excluded: &[Code]) -> Code {
        loop {
            let digits: String =
                (0..self.terms.length()).map(|_| self.rng.random_range('0'..='9')).collect();
            if let Some(code) =
                Code::parse(&digits, &self.terms).ok().filter(|code| !excluded.contains(code))
            {
                return code;
            }
        }
    }

    fn client(&self, seat: usize) -> &Client {
        &self.people[seat].client
    }

    fn recorder(&self) -> RefMut<'_, Recorder> {
        self.recorder.borrow_mut()
    }
}
