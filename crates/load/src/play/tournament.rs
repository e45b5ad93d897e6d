//! Plays one tournament, whose players are all ours, and checks its pairings and standings.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::join_all;
use picas_client::Error;
use picas_history::{TournamentHistory, TournamentReport};
use picas_protocol::tournament::{Kind, Phase, Plan, Tournament};
use picas_protocol::{Command, ErrorCode, MatchId, TournamentId};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep, timeout};

use super::pairing::Paired;
use super::player::Player;
use super::pool::Pool;
use super::run::Run;
use super::series::Series;
use super::tasks::Tasks;
use crate::figures::step::Step;
use crate::scenario::settings::{Scenario, TournamentKind};

const POLL_EVERY: Duration = Duration::from_millis(500);
const MAX_ROUNDS: f64 = 30.0;

/// The tournament, while it is being played.
struct Contest {
    run: Rc<Run>,
    pool: Rc<Pool>,
    id: TournamentId,
    kind: TournamentKind,
    history: RefCell<TournamentHistory>,
    /// For each match that only one of its players has heard of, that player.
    first_to_hear: RefCell<BTreeMap<MatchId, Rc<Player>>>,
    /// When the tournament was started or, in a Swiss, when its latest match ended.
    last_end: Cell<Instant>,
    /// When one of our players last heard of a new match.
    last_pairing: Cell<Instant>,
    matches_played: Cell<u32>,
    duels: Tasks,
}

/// The players join during the ramp, and the first of them starts the tournament when all have.
pub async fn play(run: Rc<Run>, pool: Rc<Pool>, kind: TournamentKind) -> Option<()> {
    let (api, count) = (&run.server.api, 2 * run.scenario.matches);
    let host = pool.visitor(run.began).await?;
    let plan = plan(&run.scenario, kind)?;
    let id = insist(&run, async || api.create_tournament(&host.token, &plan).await).await?.id;
    let (history, first_to_hear, matches_played, duels) = Default::default();
    let [last_end, last_pairing] = [(); 2].map(|()| Cell::new(run.began));
    let contest = Rc::new(Contest {
        run: run.clone(),
        pool,
        id,
        kind,
        history,
        first_to_hear,
        last_end,
        last_pairing,
        matches_played,
        duels,
    });
    let arrivals = (0..count).map(|number| {
        let due = run.began + run.scenario.ramp().mul_f64(f64::from(number) / f64::from(count));
        spawn_local(contest.clone().join((number == 0).then(|| host.clone()), due))
    });
    let players: Vec<_> =
        join_all(arrivals).await.into_iter().filter_map(|joined| joined.ok()?).collect();

    let listeners = Tasks::default();
    players.into_iter().for_each(|player| listeners.spawn(contest.clone().await_matches(player)));
    contest.last_end.set(Instant::now());
    if !run.is_cut_short() {
        insist(&run, async || api.start_tournament(&host.token, id).await).await;
    }
    let ended = contest.await_end(&host.token).await;
    contest.duels.join().await;
    listeners.abort();
    contest.first_to_hear.take().into_iter().for_each(|_| run.count_unanswered());
    contest.check(ended.filter(|_| !run.is_cut_short())?).await
}

/// A Swiss has as many rounds as fit in the run, and no pause between them.
fn plan(scenario: &Scenario, kind: TournamentKind) -> Option<Plan> {
    let length = scenario.warm_up + scenario.duration;
    let rounds = length.div_duration_f64(scenario.think * scenario.guesses).ceil().min(MAX_ROUNDS);
    let is_swiss = kind == TournamentKind::Swiss;
    Some(Plan {
        name: "Load test".into(),
        kind: if is_swiss { Kind::Swiss } else { Kind::Arena },
        terms: scenario.terms(0)?.into(),
        rounds: is_swiss.then_some(rounds as i64),
        legs: is_swiss.then_some(1),
        pause_ms: is_swiss.then_some(0),
        duration_ms: (!is_swiss).then_some(length.as_millis() as i64),
        private: true,
        starts_in_ms: None,
    })
}

/// Repeats a request through a lobby's death, until it is answered or the run's patience is over.
async fn insist<T>(run: &Run, request: impl AsyncFn() -> Result<T, Error>) -> Option<T> {
    let answered = async {
        loop {
            match run.in_turn(request()).await {
                Ok(answer) => return Some(answer),
                Err(error) => {
                    run.count_error(&error);
                    if error.code().is_some_and(|code| code != ErrorCode::Unavailable) {
                        run.invalidate(&format!("the tournament could not be played: {error}"));
                        return None;
                    }
                    sleep(POLL_EVERY).await;
                }
            }
        }
    };
    timeout(run.scenario.patience, answered).await.inspect_err(|_| run.count_unanswered()).ok()?
}

impl Contest {
    async fn join(self: Rc<Self>, player: Option<Rc<Player>>, due: Instant) -> Option<Rc<Player>> {
        self.run.sleep_until(due).await;
        let player = match player {
            _ if self.run.is_cut_short() => return None,
            Some(player) => player,
            None => self.pool.visitor(due).await?,
        };
        let joined = player.call(Command::Join { tournament: self.id.to_string() });
        if self.run.with_timeout(joined).await?.is_err() {
            self.run.count(|counters| counters.pairings_refused += 1);
        }
        Some(player)
    }

    /// The second player to hear of a match has it played. A pairing is timed from the start, or from
    /// the end of the last Swiss round or of the player's last match in an arena.
    async fn await_matches(self: Rc<Self>, player: Rc<Player>) {
        let mut last = None;
        loop {
            let recorder = player.listener.next_match().await;
            match last.replace(recorder.clone()).and_then(|last| last.borrow().ended) {
                Some(ended) if self.kind == TournamentKind::Arena => {
                    self.run.record(Step::NextPairing, ended)
                }
                _ => self.run.record(Step::Pairing, self.last_end.get()),
            }
            self.last_pairing.set(Instant::now());
            player.expect_match();
            let id = recorder.borrow().id;
            let Some(rival) = self.first_to_hear.borrow_mut().insert(id, player.clone()) else {
                continue;
            };
            self.first_to_hear.borrow_mut().remove(&id);
            let paired = Paired { recorder, players: vec![rival, player.clone()] };
            self.duels.spawn(self.clone().play_match(paired));
        }
    }

    async fn play_match(self: Rc<Self>, paired: Paired) {
        let (id, number) = (paired.recorder.borrow().id, self.matches_played.get());
        self.matches_played.set(number + 1);
        let saw = |view: &_| self.history.borrow_mut().saw_match(view);
        paired.players[0].client.read(|state| state.view(id).map(saw));
        let mut series = Series {
            run: &self.run,
            pool: &self.pool,
            rematches_owed: &Cell::new(0),
            rng: &mut self.run.rng(number),
            due: Instant::now(),
            until: self.run.ends,
        };
        series.play_one("tournament", &paired).await.as_ref().map(saw);
        if self.kind == TournamentKind::Swiss {
            self.last_end.update(|last| last.max(paired.recorder.borrow().ended.unwrap_or(last)));
        }
    }

    /// Reads the leaders, as a viewer does, until the tournament is over. It gives up if nothing has been
    /// played or paired for too long.
    async fn await_end(&self, host_token: &str) -> Option<Tournament> {
        let (run, api, id) = (&self.run, &self.run.server.api, self.id);
        let mut active = Instant::now();
        loop {
            if run.is_cut_short() {
                return insist(run, async || api.cancel_tournament(host_token, id).await).await;
            }
            if let Some(page) =
                run.request(Step::Standings, Instant::now(), api.standings(id, 1)).await
            {
                self.history.borrow_mut().saw_standings(&page.standings);
            }
            let tournament = insist(run, async || api.tournament(id).await).await?;
            if matches!(tournament.phase, Phase::Ended | Phase::Cancelled) {
                return Some(tournament);
            }
            active = if run.live_matches.get() > 0 {
                Instant::now()
            } else {
                active.max(self.last_pairing.get())
            };
            if active.elapsed() > run.scenario.patience {
                run.count_unanswered();
                return None;
            }
            sleep(POLL_EVERY).await;
        }
    }

    async fn check(&self, tournament: Tournament) -> Option<()> {
        let (run, api, id) = (&self.run, &self.run.server.api, self.id);
        // The first page may still be cached from before the end.
        sleep(Duration::from_secs(2)).await;
        let mut report =
            TournamentReport { tournament, standings: Vec::new(), pairings: Vec::new() };
        let mut next = Some(1);
        while let Some(number) = next {
            let page = insist(run, async || api.standings(id, number).await).await?;
            report.standings.extend(page.standings);
            next = page.next;
        }
        next = Some(1);
        while let Some(number) = next {
            let page = insist(run, async || api.pairings(id, number).await).await?;
            report.pairings.extend(page.matches);
            next = page.next;
        }
        for finding in self.history.borrow().check(&report) {
            run.count_violation(
                finding.violation,
                &format!("in tournament {id}: {}", finding.detail),
            );
        }
        run.count(|counters| counters.standings_checked += report.standings.len() as u64);
        Some(())
    }
}
