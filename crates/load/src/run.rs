//! What all players of a run share: its schedule and its counters.

use std::cell::{Cell, RefCell, RefMut};
use std::time::{Duration, SystemTime};

use picas_client::{Api, Error};
use picas_history::Stalls;
use rand::SeedableRng;
use rand::rngs::StdRng;
use tokio::sync::{Notify, Semaphore};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::counters::{Counters, SecondStats, Step, add_to, total};
use crate::local_fault;
use crate::scenario::Scenario;

const LAG_SAMPLED_EVERY: Duration = Duration::from_millis(10);
const PROGRESS_EVERY: Duration = Duration::from_secs(2);

/// An answer that takes longer than this counts as delayed. The server treats anything shorter as
/// ordinary latency, and gives no time back for it.
const SLOW_ANSWER: Duration = Duration::from_millis(150);

/// HTTP requests are limited because each takes a connection, and so a file descriptor.
pub const REQUESTS_AT_ONCE: usize = 128;

/// A run in progress.
pub struct Run {
    pub scenario: Scenario,
    pub api: Api,
    pub socket_urls: Vec<String>,
    pub requests: Semaphore,
    pub began: Instant,
    pub measured_from: Instant,
    /// When the run is to end, unless it is cut short.
    pub ends: Instant,
    cut_short_at: Cell<Option<Instant>>,
    stop: Notify,
    pub live_matches: Cell<u64>,
    /// The periods in which this process did not run.
    pub own_stalls: Stalls,
    /// The periods in which any player's answer was delayed.
    pub slow_answers: Stalls,
    quickest_answer: Cell<Duration>,
    /// The time since 1970 at `began`.
    date: Duration,
    counters: RefCell<Counters>,
}

impl Run {
    pub fn begin(scenario: &Scenario, api: Api, socket_urls: Vec<String>) -> Self {
        let began = Instant::now();
        let measured_from = began + scenario.ramp() + scenario.warm_up;
        Self {
            scenario: scenario.clone(),
            api,
            socket_urls,
            requests: Semaphore::new(REQUESTS_AT_ONCE),
            began,
            measured_from,
            ends: measured_from + scenario.duration,
            cut_short_at: Cell::new(None),
            stop: Notify::new(),
            live_matches: Cell::new(0),
            own_stalls: Stalls::of_this_thread(),
            slow_answers: Stalls::default(),
            quickest_answer: Cell::new(Duration::MAX),
            date: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            counters: RefCell::default(),
        }
    }

    pub fn counters(&self) -> RefMut<'_, Counters> {
        self.counters.borrow_mut()
    }

    /// Ends the run now. No new match starts, and those in play are resigned and checked.
    pub fn cut_short(&self) {
        self.cut_short_at.set(Some(Instant::now()));
        self.counters().note_cut_short();
        self.stop.notify_waiters();
    }

    pub fn is_cut_short(&self) -> bool {
        self.cut_short_at.get().is_some()
    }

    /// Whether something that is due at this instant should still be begun.
    pub fn includes(&self, due: Instant) -> bool {
        due < self.ends && !self.is_cut_short()
    }

    /// The time for which moves have been measured so far.
    pub fn measured(&self) -> Duration {
        self.cut_short_at.get().unwrap_or_else(Instant::now).min(self.ends) - self.measured_from
    }

    /// Sleeps until the instant, or until the run is cut short.
    pub async fn sleep_until(&self, at: Instant) {
        if !self.is_cut_short() {
            let _ = timeout_at(at, self.stop.notified()).await;
        }
    }

    /// The generator for one group. It depends only on the seed and the group's number.
    pub fn rng(&self, number: u32) -> StdRng {
        StdRng::seed_from_u64(self.scenario.seed.rotate_left(32) ^ u64::from(number))
    }

    /// When all connections are to drop at once, if the scenario asks for that.
    pub fn storm(&self) -> Option<Instant> {
        self.scenario.storm_at.map(|at| self.measured_from + at)
    }

    /// Waits for a step, and records its latency from when it was due. A step that times out is
    /// recorded too, with the whole time that it waited.
    pub async fn time<T>(
        &self,
        step: Step,
        due: Instant,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        let done = self.with_timeout(work).await;
        self.record(step, due);
        done
    }

    pub fn record(&self, step: Step, due: Instant) {
        // Most players connect and pair during the ramp, so those steps count throughout.
        if due >= self.measured_from || matches!(step, Step::Connect | Step::Pairing) {
            self.counters().latency_us.entry(step).or_default().record(due.elapsed());
        }
        if step == Step::Move {
            self.second(due).move_us.record(due.elapsed());
        }
    }

    pub async fn with_timeout<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let began = Instant::now();
        let done = timeout(self.scenario.patience, work).await.ok();
        if began.elapsed() > SLOW_ANSWER {
            self.slow_answers.add(began);
        }
        self.counters().unanswered += u64::from(done.is_none());
        done
    }

    /// Notes how long the server took to answer a command.
    pub fn note_answer(&self, took: Duration) {
        self.quickest_answer.update(|quickest| quickest.min(took));
    }

    pub fn quickest_answer(&self) -> Duration {
        self.quickest_answer.get()
    }

    pub fn count_error(&self, error: &Error) {
        local_fault::advice(error).into_iter().for_each(|why| self.invalidate(why));
        let kind = match error {
            Error::Refused(failure) => failure.code.name().into(),
            Error::Closed(Some(code)) => format!("closed_{code}"),
            Error::Silent => "silent".into(),
            Error::Unreadable(_) => "unreadable".into(),
            Error::Http(_) => "http".into(),
            _ => "connection".into(),
        };
        *self.counters().errors.entry(kind).or_default() += 1;
        self.second(Instant::now()).errors += 1;
    }

    pub fn count_credit(&self, cause: &str, ms: u64) {
        add_to(self.counters().given_back_ms.entry(cause.into()).or_default(), ms);
        add_to(&mut self.second(Instant::now()).given_back_ms, ms);
    }

    pub fn invalidate(&self, why: &str) {
        self.counters().invalid.insert(why.into());
    }

    fn second(&self, at: Instant) -> RefMut<'_, SecondStats> {
        let date = self.date + (at - self.began);
        RefMut::map(self.counters(), |counters| counters.seconds.entry(date.as_secs()).or_default())
    }

    /// Measures how late this process's own timers are. Each sample is due at a fixed time, so a
    /// long pause counts once for every sample that it delayed.
    pub async fn watch_lag(&self) {
        let mut due = self.measured_from;
        while self.includes(due) {
            self.sleep_until(due).await;
            self.counters().lag_us.record(due.elapsed());
            due += LAG_SAMPLED_EVERY;
        }
    }

    pub async fn show_progress(&self) {
        let mut shown = self.began;
        loop {
            let now = Instant::now();
            self.second(now).live_matches = self.live_matches.get();
            if now - shown >= PROGRESS_EVERY {
                shown = now;
                let phase = match () {
                    () if self.is_cut_short() => "finishing",
                    () if now < self.began + self.scenario.ramp() => "ramp",
                    () if now < self.measured_from => "warm-up",
                    () if now < self.ends => "measuring",
                    () => "finishing",
                };
                let moves = self.second(now - Duration::from_secs(1)).move_us.percentiles();
                let counters = self.counters();
                eprintln!(
                    "{:>4} s  {phase:<9}  {} matches  {} moves/s  p99 {} ms  {} errors  {} violations",
                    (now - self.began).as_secs(),
                    self.live_matches.get(),
                    moves.count,
                    crate::summary::ms(moves.p99),
                    total(&counters.errors),
                    total(&counters.violations),
                );
            }
            sleep(PROGRESS_EVERY / 4).await;
        }
    }
}
