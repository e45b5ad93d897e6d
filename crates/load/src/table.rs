//! Two players and their spectators, playing to a schedule that no slow answer can put off.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use picas_client::{Client, Error};
use picas_protocol::{Command, Digits, Done, ErrorCode, MatchId, MatchResult, Reason, View};
use picas_rules::{Code, Terms};
use rand::RngExt;
use rand::rngs::StdRng;
use tokio::time::{Instant, sleep_until};

use crate::audit::{Audit, Violation};
use crate::player::Player;
use crate::run::Run;
use crate::scenario::Pairing;
use crate::tally::Step;

pub struct Table {
    run: Rc<Run>,
    terms: Terms,
    rng: StdRng,
    /// The two players, by seat during a match, and then the spectators.
    people: Vec<Player>,
    audit: Rc<RefCell<Option<Audit>>>,
    /// Until it has been through it.
    storm: Option<Instant>,
    /// When the latest step was due.
    due: Instant,
}

/// Why a match is not played to its last guess.
enum Upset {
    /// The server has ended it.
    Over,
    /// A step got no answer, or a wrong one.
    Stuck,
}

impl Table {
    pub async fn seat(run: &Rc<Run>, number: u32, due: Instant) -> Option<Self> {
        let (audit, size) = (Rc::default(), 2 + run.scenario.spectators);
        // Neighbours go to different nodes, so a match's players do too.
        let arrive =
            |place| Player::arrive(run, number.wrapping_add(place), due, Rc::clone(&audit));
        let people = join_all((0..size).map(arrive)).await.into_iter().collect::<Option<_>>()?;
        let (terms, storm) = (run.scenario.terms(number)?, run.storm().filter(|&at| at > due));
        Some(Self { run: run.clone(), terms, rng: run.rng(number), people, audit, storm, due })
    }

    /// When the next match is due: as the last one was due to end, so that a stall carries over.
    pub fn next_due(&self) -> Instant {
        if self.run.scenario.think.is_zero() { Instant::now() } else { self.due }
    }

    /// Plays one match, and checks it. `None` if these players can't be used again.
    pub async fn play(&mut self, due: Instant) -> Option<()> {
        let run = self.run.clone();
        self.due = due;
        let view = match run.patiently(Box::pin(self.pair())).await {
            // A quick refusal is not a quick pairing.
            Some(Err(_)) => {
                run.tally().pairings_refused += 1;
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
        let first = self.code(&[]);
        let mut secrets = [first, self.code(&[first])];
        secrets.rotate_left(usize::from(view.first != 0));
        self.audit.replace(Some(Audit::new(&view, self.terms, secrets)));
        let (id, first) = (view.id, usize::from(view.first != 0));
        drop(view);
        run.tally().matches_started += 1;
        run.live_matches.update(|count| count + 1);
        let checked = match self.duel(id, first).await {
            Ok(()) | Err(Upset::Over) => Box::pin(self.check(id)).await,
            Err(Upset::Stuck) => None,
        };
        run.live_matches.update(|count| count - 1);

        let mut tally = run.tally();
        tally.matches_checked += u64::from(checked.is_some());
        for violation in self.audit.take()?.found {
            *tally.violations.entry(violation.name().into()).or_default() += 1;
            tally.note(format!("{} in match {id}", violation.name()));
        }
        checked
    }

    /// Returns the first player's view. A refusal has been counted by its listener.
    async fn pair(&self) -> Result<View, Error> {
        let (host, guest, terms) = (self.client(0), self.client(1), self.terms.into());
        let pairing = self.run.scenario.pairing;
        if pairing == Pairing::Seek {
            let seek = async |client: &Client| match client.call(Command::Seek { terms }).await {
                // A repeat has found that the first try seated us.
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

    async fn duel(&mut self, id: MatchId, first: usize) -> Result<(), Upset> {
        let run = self.run.clone();
        Box::pin(self.get_ready(id)).await?;
        let mut due = self.due;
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
            if due >= run.ends {
                // Spread out, so that the end is no storm, as far as the player's clock allows.
                let leaves = run.ends + run.scenario.ramp().mul_f64(self.rng.random());
                let left = self.terms.clock().duration().saturating_sub(self.audit().spent[seat]);
                sleep_until(leaves.min(due.max(began + left / 2))).await;
                self.audit().spent[seat] += began.elapsed();
                self.audit().expected =
                    Some(MatchResult { winner: Some(1 - seat as u8), reason: Reason::Resigned });
                let resign = self.client(seat).call(Command::Resign { r#match: id.to_string() });
                return self.judge(run.patiently(resign).await);
            }
            if drops {
                due = Box::pin(self.drop_connections(seat..=seat, due)).await?;
            }
            sleep_until(due).await;
            if Instant::now() > run.ends + run.scenario.patience {
                run.tally().unanswered += 1;
                return Err(Upset::Stuck);
            }
            self.audit().spent[seat] += began.elapsed();
            self.guess(id, seat, index, number + 1 == run.scenario.guesses, due).await?;
        }
        Ok(())
    }

    async fn get_ready(&self, id: MatchId) -> Result<(), Upset> {
        let secrets = self.audit().secrets;
        let commands = self.people.iter().enumerate().map(|(place, player)| {
            player.client.call(match secrets.get(place) {
                Some(secret) => {
                    Command::Ready { r#match: id.to_string(), secret: Digits(secret.to_string()) }
                }
                None => Command::Watch { r#match: id.to_string() },
            })
        });
        self.judge(self.run.patiently(try_join_all(commands)).await)?;
        self.audit().is_ready = [true; 2];
        Ok(())
    }

    async fn guess(
        &mut self,
        id: MatchId,
        seat: usize,
        index: u64,
        wins: bool,
        due: Instant,
    ) -> Result<(), Upset> {
        let secrets = self.audit().secrets;
        let code = if wins { secrets[1 - seat] } else { self.code(&secrets) };
        self.audit().expected =
            wins.then_some(MatchResult { winner: Some(seat as u8), reason: Reason::Cracked });
        let command =
            Command::Guess { r#match: id.to_string(), index, digits: Digits(code.to_string()) };
        let acknowledged = async {
            self.judge(self.run.time(Step::Ok, due, self.client(seat).call(command)).await)?;
            self.audit().acknowledged[seat].push(code);
            Ok(())
        };
        let has_come = |view: &View| view.seats[seat].row_count > index || view.result.is_some();
        let told = async {
            let told = self
                .client(1 - seat)
                .until(|state| state.view(id).is_none_or(has_come).then_some(()));
            self.run.time(Step::Move, due, told).await.map(drop).ok_or(Upset::Stuck)
        };
        let both = tokio::try_join!(biased; acknowledged, told).map(drop);
        // The rival never heard of it. The match's last view will say whether it is lost.
        if both.is_err() && self.audit().acknowledged[seat].len() as u64 > index {
            self.audit().expected =
                Some(MatchResult { winner: Some(1 - seat as u8), reason: Reason::Resigned });
            let resign = self.client(seat).call(Command::Resign { r#match: id.to_string() });
            return self.judge(self.run.patiently(resign).await).and(Err(Upset::Over));
        }
        both
    }

    /// Returns when they were due back.
    async fn drop_connections(
        &self,
        whose: impl std::slice::SliceIndex<[Player], Output = [Player]>,
        at: Instant,
    ) -> Result<Instant, Upset> {
        sleep_until(at).await;
        self.audit().longest_absence = self.run.scenario.down_for;
        let backs =
            join_all(self.people[whose].iter().map(|player| player.drop_connection(&self.run, at)))
                .await;
        backs.into_iter().min().flatten().ok_or(Upset::Stuck)
    }

    /// Waits until all have seen the end, and then asks the server for the whole match again.
    async fn check(&self, id: MatchId) -> Option<()> {
        let (r#match, client) = (id.to_string(), self.client(0));
        let last_word = async {
            for Player { client } in &self.people {
                client
                    .until(|state| {
                        state.view(id).is_none_or(|it| it.result.is_some()).then_some(())
                    })
                    .await?;
            }
            client.call(Command::Watch { r#match: r#match.clone() }).await?;
            // The view may come on either side of the `ok`, but before the answer to a later command.
            client.call(Command::Ping).await?;
            let view = client.read(|state| state.view(id).cloned());
            for Player { client } in self.people.iter().skip(2).chain(self.people.first()) {
                client.call(Command::Unwatch { r#match: r#match.clone() }).await?;
            }
            Ok::<_, Error>(view)
        };
        match self.run.patiently(last_word).await? {
            Ok(Some(view)) => self.audit().conclude(&view),
            _ => _ = self.audit().found.insert(Violation::LostMatch),
        }
        Some(())
    }

    /// No command of ours is wrong, so only the match's end may refuse one.
    fn judge<T>(&self, answer: Option<Result<T, Error>>) -> Result<(), Upset> {
        match answer.ok_or(Upset::Stuck)?.map_err(|error| error.code()) {
            Ok(_) => Ok(()),
            Err(Some(ErrorCode::MatchOver | ErrorCode::NoSuchMatch)) => Err(Upset::Over),
            Err(_) => {
                self.audit().found.insert(Violation::WrongRefusal);
                Err(Upset::Stuck)
            }
        }
    }

    fn code(&mut self, but: &[Code]) -> Code {
        loop {
            let digits: String =
                (0..self.terms.length()).map(|_| self.rng.random_range('0'..='9')).collect();
            if let Some(code) =
                Code::parse(&digits, &self.terms).ok().filter(|code| !but.contains(code))
            {
                return code;
            }
        }
    }

    fn client(&self, seat: usize) -> &Client {
        &self.people[seat].client
    }

    fn audit(&self) -> RefMut<'_, Audit> {
        RefMut::map(self.audit.borrow_mut(), |audit| {
            audit.as_mut().expect("a match is being played")
        })
    }
}
