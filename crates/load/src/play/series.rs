//! Takes players through a match that has started and any rematches, and counts and checks each.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use picas_protocol::{MatchId, PlayerId, View};
use rand::rngs::StdRng;
use tokio::time::Instant;

use super::duel::Duel;
use super::login::NAME_PREFIX;
use super::pairing::{self, Paired, Unpaired};
use super::player::Player;
use super::pool::Pool;
use super::run::Run;
use super::{records, script};
use crate::figures::step::Step;
use crate::scenario::weights::{self, Kind};

/// The schedule of one match after another.
pub struct Series<'a> {
    pub run: &'a Rc<Run>,
    pub pool: &'a Pool,
    /// How many rematches the mix has asked for, that have yet to be played.
    pub rematches_owed: &'a Cell<u64>,
    pub rng: &'a mut StdRng,
    /// When the latest step was due.
    pub due: Instant,
    /// When any match that is still live is resigned.
    pub until: Instant,
}

impl Series<'_> {
    /// Plays the match that `pairing` starts. The players go back to the pool unless it went wrong.
    pub async fn play(
        &mut self,
        mut kind: Kind,
        pairing: impl Future<Output = Result<Paired, Unpaired>>,
    ) -> Result<(), Unpaired> {
        let mut paired = self.pair(kind, pairing).await?;
        loop {
            let Paired { recorder, players } = &paired;
            let id = recorder.borrow().id;
            let view =
                self.play_one(&weights::name(&kind), &paired).await.ok_or(Unpaired::Unanswered)?;
            let is_willing = |seat: &picas_protocol::Seat| {
                let is_here =
                    |player: &Rc<Player>| player.id == seat.player.id && !player.has_left();
                seat.player.bot.is_some() || players.iter().any(is_here)
            };
            // The next match is due when this one should have ended. A stall in one match therefore
            // also shows in the latency of the next.
            if self.run.scenario.think.is_zero() {
                self.due = Instant::now();
            }
            let has_time = self.run.includes(self.due) && self.due < self.until;
            if !has_time || self.rematches_owed.get() == 0 || !view.seats.iter().all(is_willing) {
                self.pool.give_back(paired.players);
                return Ok(());
            }
            self.rematches_owed.update(|count| count - 1);
            players.iter().for_each(|player| player.expect_match());
            kind = Kind::Rematch;
            paired = self.pair(kind, pairing::again(self.run, paired.players, id)).await?;
        }
    }

    async fn pair(
        &mut self,
        kind: Kind,
        pairing: impl Future<Output = Result<Paired, Unpaired>>,
    ) -> Result<Paired, Unpaired> {
        let (asked, step) =
            (Instant::now(), if kind == Kind::Rated { Step::RatedPairing } else { Step::Pairing });
        let paired = Box::pin(pairing).await;
        match &paired {
            Ok(paired) => {
                paired.recorder.borrow_mut().note_wait(asked);
                self.run.record(step, self.due);
            }
            Err(Unpaired::Unanswered) => self.run.record(step, self.due),
            // No latency is recorded, because fast refusals would improve the figures.
            Err(Unpaired::Refused) => self.run.count(|counters| counters.pairings_refused += 1),
            Err(Unpaired::Withdrawn | Unpaired::HandedOver) => {}
        }
        // A seeker waits for a rival, and not for the server, so the schedule starts anew.
        if matches!(kind, Kind::Seek | Kind::Rated) {
            self.due = Instant::now();
        }
        paired
    }

    /// Plays one match and checks it. Returns its final view, if it was followed to its end.
    pub async fn play_one(
        &mut self,
        kind: &str,
        Paired { recorder, players }: &Paired,
    ) -> Option<View> {
        let (run, id) = (self.run, recorder.borrow().id);
        let setup = players[0].client.read(|state| state.view(id).map(Setup::of))?;
        let seats = setup
            .players
            .map(|id| players.iter().find(|player| player.id == id).map(|player| &**player));
        // A match between two generators counts in the report of the one in seat 0.
        let counts = u64::from(seats[0].is_some() || !setup.is_first_seat_generated);
        if counts == 1 {
            run.count_match(kind);
            let has_stranger = players.len() == 1 && !setup.has_bot;
            run.count(|counters| counters.matches_with_strangers += u64::from(has_stranger));
        }
        run.live_matches.update(|live| live + counts);
        let spectators = self.take_spectators().await;
        let mut duel = Duel {
            run,
            recorder,
            id,
            terms: setup.terms.try_into().ok()?,
            first: setup.first,
            grace: setup.grace,
            seats,
            is_against_bot: setup.has_bot,
            spectators: &spectators,
            rng: self.rng,
            due: &mut self.due,
            until: self.until,
        };
        let view = duel.play().await;
        run.live_matches.update(|live| live - counts);

        let violations = recorder.borrow_mut().finish(run);
        for &violation in &violations {
            run.count_violation(violation, &format!("in match {id}"));
        }
        let view = view?;
        run.count(|counters| counters.matches_checked += counts);
        self.pool.give_back(spectators);
        // After a violation the final view can't be trusted, so there is nothing to compare a record with.
        if run.server.has_records && violations.is_empty() {
            let ended = recorder.borrow().ended.unwrap_or_else(Instant::now);
            let ledgers = players.iter().filter_map(|player| player.ledger.clone()).collect();
            run.checking.spawn(records::check(run.clone(), view.clone(), ended, ledgers, counts));
        }
        players
            .iter()
            .filter(|player| !player.has_left())
            .for_each(|player| self.browse(player.id, id));
        Some(view)
    }

    /// The time that new spectators take to connect is not held against the match's moves.
    async fn take_spectators(&mut self) -> Vec<Rc<Player>> {
        let began = Instant::now();
        let taken = self.pool.take(self.run.scenario.spectators, false, began).await;
        self.due += began.elapsed();
        taken.map(|taken| taken.players).unwrap_or_default()
    }

    /// Some players look at their history or at the review, while they go on to their next match.
    fn browse(&mut self, player: PlayerId, id: MatchId) {
        let scenario = &self.run.scenario;
        let [history, review] =
            [scenario.histories, scenario.reviews].map(|chance| script::happens(chance, self.rng));
        // The matches that are resigned at the end of the run would cause a burst.
        if (history || review) && self.run.includes(self.due) {
            let run = self.run.clone();
            self.run.checking.spawn(async move {
                let api = &run.server.api;
                if review {
                    run.request(Step::Review, Instant::now(), api.review(id)).await;
                }
                if history {
                    run.request(Step::History, Instant::now(), api.history(player)).await;
                }
            });
        }
    }
}

/// What stays the same throughout a match.
struct Setup {
    terms: picas_protocol::Terms,
    first: usize,
    grace: Duration,
    players: [PlayerId; 2],
    has_bot: bool,
    is_first_seat_generated: bool,
}

impl Setup {
    fn of(view: &View) -> Self {
        Self {
            terms: view.terms,
            first: usize::from(view.first != 0),
            grace: Duration::from_millis(view.grace_ms).min(crate::value::LONGEST),
            players: view.seats.each_ref().map(|seat| seat.player.id),
            has_bot: view.seats.iter().any(|seat| seat.player.bot.is_some()),
            is_first_seat_generated: view.seats[0].player.name.as_str().starts_with(NAME_PREFIX),
        }
    }
}
