//! What all players of a run share: its schedule and its counters.

use std::cell::{Cell, RefCell, RefMut};
use std::time::{Duration, SystemTime};

use picas_client::{Api, Error};
use picas_history::{Stalls, Violation};
use picas_protocol::ErrorCode;
use rand::SeedableRng;
use rand::rngs::StdRng;
use tokio::sync::{Notify, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};

use super::local_fault;
use super::tasks::Tasks;
use crate::figures::counters::{Counters, SecondStats, StageCounters, add_to};
use crate::figures::metrics::METRICS;
use crate::figures::step::Step;
use crate::scenario::settings::Scenario;
use crate::scenario::weights::{Identity, Kind};

/// An answer that takes longer than this counts as delayed. The server treats anything shorter as
/// ordinary latency, and gives no time back for it.
const SLOW_ANSWER: Duration = Duration::from_millis(150);

/// HTTP requests are limited because each takes a connection, and so a file descriptor.
pub const REQUESTS_AT_ONCE: usize = 128;

/// A run in stages keeps at most this many entries for its charts, so that a soak's memory and JSON
/// stay small.
const MOST_CHART_ENTRIES: u64 = 1800;

/// What the first contact with the server has found.
pub struct Server {
    pub api: Api,
    pub socket_urls: Vec<String>,
    pub has_records: bool,
}

/// A run in progress.
pub struct Run {
    pub scenario: Scenario,
    pub server: Server,
    pub requests: Semaphore,
    pub began: Instant,
    pub measured_from: Instant,
    /// When the run is to end, unless it is cut short.
    pub ends: Instant,
    stage_starts: Vec<Instant>,
    cut_short_at: Cell<Option<Instant>>,
    stop: Notify,
    /// The tasks that start and play matches, and those of visitors.
    pub playing: Tasks,
    /// The tasks that go on after a match, such as the check of its record.
    pub checking: Tasks,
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
    pub fn begin(scenario: &Scenario, server: Server) -> Self {
        let began = Instant::now();
        let (mut counters, mut stage_starts, mut next) = (Counters::default(), Vec::new(), began);
        for stage in scenario.stages() {
            stage_starts.push(next);
            next += stage.duration;
            let (name, matches, thresholds) = (stage.name, stage.matches.into(), stage.thresholds);
            counters.stages.push(StageCounters {
                name,
                matches,
                thresholds,
                tally: Counters::default(),
            });
        }
        let per_entry = (next - began).as_secs().div_ceil(MOST_CHART_ENTRIES);
        counters.seconds_per_entry = Some(per_entry).filter(|&seconds| seconds > 1);
        counters.has_records = server.has_records;
        Self {
            scenario: scenario.clone(),
            server,
            requests: Semaphore::new(REQUESTS_AT_ONCE),
            began,
            measured_from: began + scenario.unmeasured(),
            ends: began + scenario.length(),
            stage_starts,
            cut_short_at: Cell::new(None),
            stop: Notify::new(),
            playing: Tasks::default(),
            checking: Tasks::default(),
            live_matches: Cell::new(0),
            own_stalls: Stalls::of_this_thread(),
            slow_answers: Stalls::default(),
            quickest_answer: Cell::new(Duration::MAX),
            date: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            counters: RefCell::new(counters),
        }
    }

    /// Stops all tasks, and returns what was counted.
    pub fn finish(&self) -> Counters {
        self.playing.abort();
        self.checking.abort();
        let (mut counters, stopped) =
            (self.counters.take(), self.cut_short_at.get().unwrap_or(self.ends));
        let measured = |from: Instant, until: Instant| {
            (until.min(stopped).min(self.ends) - from.max(self.measured_from)).as_millis() as u64
        };
        counters.measured_ms = measured(self.began, self.ends);
        let mut marks = Vec::from_iter(self.storm().map(|at| ("storm".to_owned(), at)));
        let stage_ends = self.stage_starts.iter().skip(1).chain([&self.ends]);
        for ((stage, &start), &end) in
            counters.stages.iter_mut().zip(&self.stage_starts).zip(stage_ends)
        {
            stage.tally.measured_ms = measured(start, end);
            marks.push((stage.name.clone(), start));
        }
        if self.stage_starts.is_empty() {
            marks.push(("measuring".into(), self.measured_from));
        }
        let reached = marks.into_iter().filter(|(_, at)| *at <= stopped);
        counters.marks =
            reached.map(|(label, at)| (label, self.date_of(at).as_millis() as u64)).collect();
        counters
    }

    /// The counters of the whole run.
    pub fn counters(&self) -> RefMut<'_, Counters> {
        self.counters.borrow_mut()
    }

    /// Changes the counters of the whole run, and those of the stage that `at` falls in.
    pub fn count_at(&self, at: Instant, change: impl Fn(&mut Counters)) {
        let mut counters = self.counters();
        change(&mut counters);
        if let Some(stage) = counters.stages.get_mut(self.stage_at(at)) {
            change(&mut stage.tally);
        }
    }

    pub fn count(&self, change: impl Fn(&mut Counters)) {
        self.count_at(Instant::now(), change);
    }

    /// The number of the stage that an instant falls in. The last stage includes all that follows it.
    pub fn stage_at(&self, at: Instant) -> usize {
        self.stage_starts.partition_point(|start| *start <= at).saturating_sub(1)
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

    /// Sleeps until the instant, or until the run is cut short.
    pub async fn sleep_until(&self, at: Instant) {
        if !self.is_cut_short() {
            let _ = timeout_at(at, self.stop.notified()).await;
        }
    }

    /// A random generator that depends only on the seed and this number.
    pub fn rng(&self, number: u32) -> StdRng {
        StdRng::seed_from_u64(self.scenario.seed.rotate_left(32) ^ u64::from(number))
    }

    /// When all connections are to drop at once, if the scenario asks for that.
    pub fn storm(&self) -> Option<Instant> {
        let from = if self.stage_starts.is_empty() { self.measured_from } else { self.began };
        self.scenario.storm_at.map(|at| from + at)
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

    /// Makes an HTTP request, and records its latency if it succeeds or its error if it fails.
    pub async fn request<T>(
        &self,
        step: Step,
        due: Instant,
        request: impl Future<Output = Result<T, Error>>,
    ) -> Option<T> {
        let answer = timeout(self.scenario.patience, Box::pin(self.in_turn(request))).await;
        match &answer {
            Ok(Ok(_)) => self.record(step, due),
            Ok(Err(error)) => self.count_error(error),
            Err(_) => {
                self.record(step, due);
                self.count_unanswered();
            }
        }
        answer.ok()?.ok()
    }

    /// Makes an HTTP request once there is a connection to spare.
    pub async fn in_turn<T>(&self, request: impl Future<Output = T>) -> T {
        let _permit = self.requests.acquire().await;
        request.await
    }

    pub fn record(&self, step: Step, due: Instant) {
        let took = due.elapsed();
        METRICS.steps.with_label_values(&[step.name()]).observe(took.as_secs_f64());
        if due >= self.measured_from || !step.waits_for_warm_up() {
            self.count_at(due, |counters| {
                counters.latency_us.entry(step).or_default().record(took)
            });
        }
        if step == Step::Move {
            self.second(due).move_us.record(took);
        }
    }

    pub async fn with_timeout<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let began = Instant::now();
        let done = timeout(self.scenario.patience, work).await.ok();
        if began.elapsed() > SLOW_ANSWER {
            self.slow_answers.add(began);
        }
        if done.is_none() {
            self.count_unanswered();
        }
        done
    }

    /// Notes how long the server took to answer a command.
    pub fn note_answer(&self, took: Duration) {
        self.quickest_answer.update(|quickest| quickest.min(took));
    }

    pub fn quickest_answer(&self) -> Duration {
        self.quickest_answer.get()
    }

    pub fn count_unanswered(&self) {
        self.count(|counters| counters.unanswered += 1);
    }

    pub fn count_match(&self, kind: &str) {
        METRICS.matches.with_label_values(&[kind]).inc();
        self.count(|counters| {
            counters.matches_started += 1;
            *counters.matches_by_kind.entry(kind.into()).or_default() += 1;
        });
    }

    /// Whether a healthy server may give this refusal in this scenario.
    pub fn expects(&self, code: ErrorCode) -> bool {
        let scenario = &self.scenario;
        let has_any = |kinds: &[Kind]| kinds.iter().any(|kind| scenario.mix().has(*kind));
        let is_public = has_any(&[Kind::Offer, Kind::Seek, Kind::Rated]);
        match code {
            // The host was between two sockets, or the command was repeated on a new one.
            ErrorCode::OwnerAway | ErrorCode::AlreadyPlaying => true,
            // A rival who is not ours, or a leaver's forfeit, ended the match just before our move.
            ErrorCode::MatchOver => is_public || has_any(&[Kind::Bot]) || scenario.leaves > 0.0,
            ErrorCode::OfferGone => has_any(&[Kind::Offer]),
            // A player who leaves is never used again, but their account may be in a later run.
            ErrorCode::Paused => {
                is_public
                    && (scenario.password.is_some()
                        || scenario.casual_players().has(Identity::Platform))
            }
            _ => false,
        }
    }

    pub fn count_error(&self, error: &Error) {
        local_fault::advice(error).into_iter().for_each(|why| self.invalidate(why));
        let kind = match (error.code(), error.close_code(), error) {
            (Some(code), ..) if self.expects(code) => {
                return self.count(|counters| {
                    *counters.expected_refusals.entry(code.name().into()).or_default() += 1;
                });
            }
            (Some(code), ..) => code.name().into(),
            (_, Some(code), _) => format!("closed_{code}"),
            (.., Error::Silent) => "silent".into(),
            (.., Error::Unreadable(_)) => "unreadable".into(),
            (.., Error::Http(_)) => "http".into(),
            _ => "connection".into(),
        };
        METRICS.errors.with_label_values(&[&kind]).inc();
        self.count(|counters| *counters.errors.entry(kind.clone()).or_default() += 1);
        self.second(Instant::now()).errors += 1;
    }

    pub fn count_planned_reconnection(&self) {
        METRICS.planned_reconnections.inc();
        self.count(|counters| counters.planned_reconnections += 1);
    }

    pub fn count_credit(&self, cause: &str, ms: u64) {
        METRICS.given_back.with_label_values(&[cause]).inc_by(ms as f64 / 1000.0);
        self.count(|counters| add_to(counters.given_back_ms.entry(cause.into()).or_default(), ms));
        add_to(&mut self.second(Instant::now()).given_back_ms, ms);
    }

    /// `place` says where it was found, such as "in match ID".
    pub fn count_violation(&self, violation: Violation, place: &str) {
        let kind = violation.name();
        METRICS.violations.with_label_values(&[kind]).inc();
        self.count(|counters| *counters.violations.entry(kind.into()).or_default() += 1);
        self.counters().note(format!("{kind} {place}"));
    }

    pub fn invalidate(&self, why: &str) {
        self.counters().invalid.insert(why.into());
    }

    /// The entry of the charts that an instant falls in.
    pub fn second(&self, at: Instant) -> RefMut<'_, SecondStats> {
        let second = self.date_of(at).as_secs();
        RefMut::map(self.counters(), |counters| {
            let first = second - second % counters.seconds_per_entry.unwrap_or(1);
            counters.seconds.entry(first).or_default()
        })
    }

    fn date_of(&self, at: Instant) -> Duration {
        self.date + (at - self.began)
    }
}
