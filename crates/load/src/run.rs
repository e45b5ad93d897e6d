//! One run: its schedule, what its players count in, and its watch on itself.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use nix::errno::Errno;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use picas_client::{Api, Error, Socket};
use picas_history::Stalls;
use picas_protocol::ErrorCode;
use rand::SeedableRng;
use rand::rngs::StdRng;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::report::Report;
use crate::scenario::Scenario;
use crate::tally::{Second, Step, Tally, grow, total};
use crate::{LoadError, crowd};

const LAG_SAMPLED_EVERY: Duration = Duration::from_millis(10);
const PROGRESS_EVERY: Duration = Duration::from_secs(2);
const REACHED_WITHIN: Duration = Duration::from_secs(10);

/// An answer that takes longer was held up. The server takes a shorter delay for ordinary latency.
const SLOW_ANSWER: Duration = Duration::from_millis(150);

/// Each takes a connection, and so a file.
const REQUESTS_AT_ONCE: usize = 128;
const SPARE_FILES: u64 = REQUESTS_AT_ONCE as u64 + 32;

const RATE_LIMITED: &str =
    "the server limits this address: start it with --unlimited-from and this machine's address";
const OUT_OF_FILES: &str = "this process is short of file descriptors: raise `ulimit -n`, or split the load over more processes";
const OUT_OF_PORTS: &str = "this machine ran out of ports, or --from names an address that it lacks: give --from more of its own";

pub struct Run {
    pub scenario: Scenario,
    pub api: Api,
    pub socket_urls: Vec<String>,
    pub requests: Semaphore,
    pub began: Instant,
    pub measured_from: Instant,
    pub ends: Instant,
    pub live_matches: Cell<u64>,
    /// When this process did not run.
    pub own_stalls: Stalls,
    /// When any player's answer was held up.
    pub slow_answers: Stalls,
    quickest_answer: Cell<Duration>,
    /// The time since 1970 at `began`.
    date: Duration,
    tally: RefCell<Tally>,
}

pub async fn run(scenario: &Scenario) -> Result<Report, LoadError> {
    let report =
        |tally| Report::new(tally, vec![serde_json::json!(scenario)], &scenario.thresholds);
    let invalid = |why: String| Ok(report(Tally { invalid: [why].into(), ..Tally::default() }));
    let (url, files) = (scenario.require_url()?, raise_file_limit());
    let needed = scenario.sockets().saturating_add(SPARE_FILES);
    if needed > files {
        return invalid(format!("{OUT_OF_FILES} (it needs {needed}, and may open {files})"));
    }
    let reached = timeout(REACHED_WITHIN, reach(url, scenario)).await.unwrap_or(Err(Error::Silent));
    let (api, socket_urls) = match reached {
        Ok(reached) => reached,
        Err(error) => match our_fault(&error) {
            Some(why) => return invalid(why.into()),
            None => {
                return Err(LoadError::Unreachable(format!(
                    "can't play at the target: {}",
                    causes(&error)
                )));
            }
        },
    };
    if let Some(start) = scenario.start_at {
        let wait = start.duration_since(SystemTime::now());
        sleep(wait.map_err(|_| LoadError::Usage("--start-at has passed".into()))?).await;
    }

    let began = Instant::now();
    let measured_from = began + scenario.ramp() + scenario.warm_up;
    let run = Rc::new(Run {
        scenario: scenario.clone(),
        api,
        socket_urls,
        requests: Semaphore::new(REQUESTS_AT_ONCE),
        began,
        measured_from,
        ends: measured_from + scenario.duration,
        live_matches: Cell::new(0),
        own_stalls: Stalls::of_this_thread(),
        slow_answers: Stalls::default(),
        quickest_answer: Cell::new(Duration::MAX),
        date: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
        tally: RefCell::default(),
    });
    tokio::select! {
        () = async { tokio::join!(crowd::play(&run), run.watch_lag()).0 } => {}
        () = run.show_progress() => {}
        _ = tokio::signal::ctrl_c() => run.invalidate("it was interrupted"),
    }
    let mut tally = run.tally.take();
    tally.measured_ms = (Instant::now().min(run.ends) - measured_from).as_millis() as u64;
    if let Some(lag) =
        tally.lag_us.ms_at(0.99).filter(|&lag| lag > scenario.max_lag.as_secs_f64() * 1000.0)
    {
        let advice = "give it a core of its own, or split the load over more processes";
        tally
            .invalid
            .insert(format!("this process could not keep up, and ran {lag:.0} ms late: {advice}"));
    }
    Ok(report(tally))
}

/// Makes a guest, and has it welcomed. A node that is down is passed over, as the players will.
async fn reach(url: &str, scenario: &Scenario) -> Result<(Api, Vec<String>), Error> {
    let api = Api::new(url)?;
    let token = api.guest(None).await?.token;
    let urls = match &scenario.socket_url[..] {
        [] => vec![api.find_socket_url().await?],
        urls => urls.to_vec(),
    };
    let mut failure = Error::Url;
    for url in &urls {
        match async {
            Socket::connect(url, scenario.from.first().copied()).await?.hello(&token).await
        }
        .await
        {
            Ok(_) => return Ok((api, urls)),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

impl Run {
    pub fn tally(&self) -> RefMut<'_, Tally> {
        self.tally.borrow_mut()
    }

    /// The same for the same seed and number, whatever else happens.
    pub fn rng(&self, number: u32) -> StdRng {
        StdRng::seed_from_u64(self.scenario.seed.rotate_left(32) ^ u64::from(number))
    }

    pub fn storm(&self) -> Option<Instant> {
        self.scenario.storm_at.map(|at| self.measured_from + at)
    }

    /// Waits for a step, and times it from when it was due. One that is never done counts with all its wait.
    pub async fn time<T>(
        &self,
        step: Step,
        due: Instant,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        let done = self.within_time_out(work).await;
        self.record(step, due);
        done
    }

    pub fn record(&self, step: Step, due: Instant) {
        // Most players connect and pair during the ramp, so those steps count throughout.
        if due >= self.measured_from || matches!(step, Step::Connect | Step::Pairing) {
            self.tally().latency_us.entry(step).or_default().record(due.elapsed());
        }
        if step == Step::Move {
            self.second(due).move_us.record(due.elapsed());
        }
    }

    pub async fn within_time_out<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let began = Instant::now();
        let done = timeout(self.scenario.patience, work).await.ok();
        if began.elapsed() > SLOW_ANSWER {
            self.slow_answers.add(began);
        }
        self.tally().unanswered += u64::from(done.is_none());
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
        our_fault(error).into_iter().for_each(|why| self.invalidate(why));
        let kind = match error {
            Error::Refused(failure) => failure.code.name().into(),
            Error::Closed(Some(code)) => format!("closed_{code}"),
            Error::Silent => "silent".into(),
            Error::Unreadable(_) => "unreadable".into(),
            Error::Http(_) => "http".into(),
            _ => "connection".into(),
        };
        *self.tally().errors.entry(kind).or_default() += 1;
        self.second(Instant::now()).errors += 1;
    }

    pub fn count_credit(&self, cause: &str, ms: u64) {
        grow(self.tally().given_back_ms.entry(cause.into()).or_default(), ms);
        grow(&mut self.second(Instant::now()).given_back_ms, ms);
    }

    pub fn invalidate(&self, why: &str) {
        self.tally().invalid.insert(why.into());
    }

    fn second(&self, at: Instant) -> RefMut<'_, Second> {
        let date = self.date + (at - self.began);
        RefMut::map(self.tally(), |tally| tally.seconds.entry(date.as_secs()).or_default())
    }

    /// Each tick is due at a fixed time, so a pause counts once for every tick that it held up.
    async fn watch_lag(&self) {
        let mut due = self.measured_from;
        while due < self.ends {
            sleep_until(due).await;
            self.tally().lag_us.record(due.elapsed());
            due += LAG_SAMPLED_EVERY;
        }
    }

    async fn show_progress(&self) {
        let mut shown = self.began;
        loop {
            let now = Instant::now();
            self.second(now).live_matches = self.live_matches.get();
            if now - shown >= PROGRESS_EVERY {
                shown = now;
                let phase = match () {
                    () if now < self.began + self.scenario.ramp() => "ramp",
                    () if now < self.measured_from => "warm-up",
                    () if now < self.ends => "measuring",
                    () => "finishing",
                };
                let moves = self.second(now - Duration::from_secs(1)).move_us.percentiles();
                let tally = self.tally();
                eprintln!(
                    "{:>4} s  {phase:<9}  {} matches  {} moves/s  p99 {} ms  {} errors  {} violations",
                    (now - self.began).as_secs(),
                    self.live_matches.get(),
                    moves.count,
                    crate::summary::ms(moves.p99),
                    total(&tally.errors),
                    total(&tally.violations),
                );
            }
            sleep(PROGRESS_EVERY / 4).await;
        }
    }
}

/// What to change, if an error is no fault of the server's.
fn our_fault(error: &Error) -> Option<&'static str> {
    if error.code() == Some(ErrorCode::RateLimited) {
        return Some(RATE_LIMITED);
    }
    let errno =
        chain(error).find_map(|cause| cause.downcast_ref::<std::io::Error>()?.raw_os_error());
    match Errno::from_raw(errno?) {
        Errno::EMFILE | Errno::ENFILE => Some(OUT_OF_FILES),
        Errno::EADDRNOTAVAIL | Errno::EADDRINUSE => Some(OUT_OF_PORTS),
        _ => None,
    }
}

fn chain(error: &Error) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source())
}

/// The error, and its root cause if that says more.
fn causes(error: &Error) -> String {
    let (text, root) = (error.to_string(), chain(error).last().map(ToString::to_string));
    root.filter(|root| !text.contains(root)).map_or(text.clone(), |root| format!("{text}: {root}"))
}

fn raise_file_limit() -> u64 {
    let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) else { return u64::MAX };
    if setrlimit(Resource::RLIMIT_NOFILE, hard, hard).is_ok() { hard } else { soft }
}
