//! Decides when each match starts, and of which kind it is.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use picas_protocol::Terms;
use rand::SeedableRng;
use rand::rngs::StdRng;
use tokio::time::Instant;

use super::login::Logins;
use super::pairing::{self, Seekers, Unpaired};
use super::player::{Arrivals, Player};
use super::pool::Pool;
use super::run::Run;
use super::series::Series;
use super::vacancies::Vacancies;
use super::visitors::{self, POLL_EVERY, Visitor};
use super::{daily, tournament};
use crate::scenario::weights::{Kind, RoundRobin};

struct Workload {
    run: Rc<Run>,
    pool: Rc<Pool>,
    seekers: Seekers,
    kinds: RefCell<RoundRobin<Kind>>,
    rematches_owed: Cell<u64>,
    bots_played: Cell<usize>,
    vacancies: Vacancies,
}

/// Ends when every match has been finished and checked.
pub async fn play(run: &Rc<Run>, logins: Logins) {
    let scenario = &run.scenario;
    let workload = Rc::new(Workload {
        run: run.clone(),
        pool: Pool::new(Arrivals::new(run.clone(), logins), scenario).into(),
        seekers: Seekers::default(),
        kinds: RefCell::new(scenario.mix().in_turn()),
        rematches_owed: Cell::new(0),
        bots_played: Cell::new(0),
        vacancies: Vacancies::default(),
    });
    for (visitor, count) in [
        (Visitor::Idle, scenario.idle),
        (Visitor::Viewer, scenario.viewers),
        (Visitor::Watcher, scenario.watchers),
        (Visitor::LeaderboardReader, scenario.leaderboard_readers),
    ] {
        for number in 0..count {
            let due = run.began + scenario.ramp().mul_f64(f64::from(number) / f64::from(count));
            let this = workload.clone();
            run.playing.spawn(async move {
                visitors::visit(&this.run, &this.pool, visitor, number, due).await
            });
        }
    }
    if let Some(kind) = scenario.tournament {
        let contest = tournament::play(run.clone(), workload.pool.clone(), kind);
        run.playing.spawn(async { _ = contest.await });
    } else if let Some(rate) = scenario.rate {
        run.playing.spawn(workload.clone().start_at_rate(rate));
    } else {
        let profile = scenario.profile();
        for number in 0..scenario.matches {
            run.playing.spawn(workload.clone().keep_playing(number, profile.periods_above(number)));
        }
    }
    run.playing.join().await;
    // A player is audited once they have left.
    workload.pool.dismiss(usize::MAX);
    run.checking.join().await;
}

impl Workload {
    /// Keeps one match going in each of these periods. Players whose match went wrong are replaced.
    async fn keep_playing(self: Rc<Self>, number: u32, periods: Vec<Range<Duration>>) {
        let (run, mut rng) = (&self.run, self.run.rng(number));
        for period in periods {
            let (mut due, until) = (run.began + period.start, run.began + period.end);
            run.sleep_until(due).await;
            while run.includes(due) && due < until {
                let kind = std::iter::repeat_with(|| self.next_kind())
                    .flatten()
                    .next()
                    .unwrap_or(Kind::Invite);
                due = match self.start(kind, number, &mut rng, due, until).await {
                    Some(next) => next,
                    None => self.back_off().await,
                };
            }
            if until < run.ends {
                self.pool.dismiss(2 + run.scenario.spectators as usize);
            }
        }
    }

    /// Starts matches on a fixed schedule, however slow the earlier ones are.
    async fn start_at_rate(self: Rc<Self>, rate: f64) {
        let (run, ramp) = (&self.run, self.run.scenario.ramp().as_secs_f64());
        for number in 0.. {
            // The rate climbs evenly over the ramp.
            let at_full_rate = f64::from(number) / rate;
            let seconds = if at_full_rate < ramp / 2.0 {
                (2.0 * ramp * at_full_rate).sqrt()
            } else {
                at_full_rate + ramp / 2.0
            };
            let due = run.began + Duration::from_secs_f64(seconds);
            if due >= run.ends {
                return;
            }
            run.sleep_until(due).await;
            if run.is_cut_short() {
                return;
            }
            if let Some(kind) = self.next_kind() {
                let this = self.clone();
                run.playing.spawn(async move {
                    this.start(kind, number, &mut this.run.rng(number), due, this.run.ends).await;
                });
            }
        }
    }

    /// Returns the next kind in the mix. A rematch can't be started from nothing, so it is left to the
    /// next pair that finishes, and `None` is returned.
    fn next_kind(&self) -> Option<Kind> {
        let kind = self.kinds.borrow_mut().next().filter(|kind| *kind != Kind::Rematch);
        self.rematches_owed.update(|count| count + u64::from(kind.is_none()));
        kind
    }

    /// Plays a match of this kind, and returns when the next is due. `None` if it went wrong.
    async fn start(
        self: &Rc<Self>,
        kind: Kind,
        number: u32,
        rng: &mut StdRng,
        mut due: Instant,
        until: Instant,
    ) -> Option<Instant> {
        let (run, scenario) = (&self.run, &self.run.scenario);
        let terms = Terms::from(scenario.terms(number)?.rated(kind == Kind::Rated));
        let taken = self
            .pool
            .take(if matches!(kind, Kind::Bot | Kind::Daily) { 1 } else { 2 }, terms.rated, due)
            .await?;
        // At a fixed rate the schedule does not wait for anybody.
        if taken.has_newcomer && scenario.rate.is_none() {
            due = Instant::now();
        }
        let players = taken.players;
        if kind == Kind::Daily {
            let next = Box::pin(daily::play(run, &players[0], rng, due, until)).await;
            self.pool.give_back(players);
            return next;
        }
        players.iter().for_each(|player| player.expect_match());
        if matches!(kind, Kind::Seek | Kind::Rated) {
            for player in players {
                run.playing.spawn(self.clone().seek(
                    player,
                    terms,
                    StdRng::from_rng(rng),
                    due,
                    until,
                ));
            }
            self.vacancies.take_two(run.sleep_until(until)).await;
            return Some(Instant::now());
        }
        let pairing = async {
            if kind == Kind::Bot {
                let played = self.bots_played.replace(self.bots_played.get() + 1);
                let level = scenario.bot_level[played % scenario.bot_level.len()];
                pairing::with_bot(run, players, terms, level).await
            } else if kind == Kind::Challenge {
                pairing::by_challenge(run, players, terms).await
            } else {
                pairing::by_offer(run, players, terms, kind == Kind::Invite).await
            }
        };
        let mut series = self.series(rng, due, until);
        Box::pin(series.play(kind, pairing)).await.ok().map(|()| series.due)
    }

    async fn seek(
        self: Rc<Self>,
        player: Rc<Player>,
        terms: Terms,
        mut rng: StdRng,
        due: Instant,
        until: Instant,
    ) {
        let (kind, seats) = (if terms.rated { Kind::Rated } else { Kind::Seek }, Cell::new(1));
        let pairing = async {
            let paired = self.seekers.seek(&self.run, player, terms, until).await;
            paired.inspect(|paired| seats.set(paired.players.len()))
        };
        match Box::pin(self.series(&mut rng, due, until).play(kind, pairing)).await {
            Err(Unpaired::HandedOver) => return,
            Err(_) => _ = self.back_off().await,
            Ok(()) => {}
        }
        self.pool.dismiss(self.vacancies.add(seats.get()));
    }

    fn series<'a>(&'a self, rng: &'a mut StdRng, due: Instant, until: Instant) -> Series<'a> {
        Series {
            run: &self.run,
            pool: &self.pool,
            rematches_owed: &self.rematches_owed,
            rng,
            due,
            until,
        }
    }

    /// Waits after a failure, and returns when the next attempt is due.
    async fn back_off(&self) -> Instant {
        let due = Instant::now() + self.run.scenario.think.min(POLL_EVERY);
        self.run.sleep_until(due.min(self.run.ends)).await;
        due
    }
}
