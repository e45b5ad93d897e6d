//! Matches and players come and go, and must leave nothing behind.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::time::Duration;

use futures_util::future::{join, join_all};
use picas_harness::deployment::Deployment;
use picas_harness::wait::{TIMEOUT, within};
use tokio::time::{Instant, sleep};

use crate::check::CheckResults;
use crate::deployment::RedisServers;
use crate::injection::FaultImpact;
use crate::pair::{Behaviour, Pair};
use crate::probe::StallProbes;
use crate::result::load_average;
use crate::workload::WorkloadState;

const RETENTION: &str = "2s";
const GRACE: Duration = Duration::from_secs(30);

/// A match lasts for two of these pauses. They set the pace, so the machine's speed does not.
const THINK: Duration = Duration::from_millis(400);
const MAX_PAIRS: usize = 250;
const MATCHES_PER_PAIR: usize = 4;

const SAMPLES: usize = 10;
const POLL: Duration = Duration::from_millis(100);

/// How far the second half's peak may be above the first half's. A leak would double it.
const MAX_GROWTH: f64 = 1.2;

/// The keys that rightly remain are the membership record, the number of shards, and this release's
/// web client.
const LASTING_KEYS: usize = 3;

/// This many leftover keys are enough to show what kind they are.
const LEFTOVERS_NAMED: usize = 20;

pub struct Soak {
    /// A sample is taken before the first match, after each tenth of the matches, and at the end.
    samples: Vec<Sample>,
    services: Vec<String>,
    pub violations: Vec<String>,
}

struct Sample {
    matches: usize,
    after: Duration,
    keys: usize,
    subscriptions: usize,
    actors: f64,
    /// The number of players plus the number of followed matches, on the presence nodes.
    sessions: f64,
    resident_mib: Vec<f64>,
    load_average: String,
}

pub async fn run(servers: &RedisServers, matches: usize) -> Soak {
    let picas = servers.deployment(GRACE).with("retention", RETENTION).start().await;
    let probes = StallProbes::start(&picas);
    let (shared, began) = (WorkloadState::new(&picas, THINK, 1..=1), Instant::now());
    let (unplayed, violations) = (Cell::new(matches), RefCell::new(Vec::new()));
    let sample = async || Sample::of(&picas, servers, shared.started.get(), began.elapsed()).await;
    let mut samples = vec![sample().await];

    let pairs = (matches / MATCHES_PER_PAIR).clamp(1, MAX_PAIRS);
    let playing = (0..pairs).map(async |number| {
        sleep(THINK.mul_f64(2.0 * number as f64 / pairs as f64)).await;
        while unplayed.get() > 0 {
            let found = play_one_pair(&probes, &shared, number, &unplayed).await;
            violations.borrow_mut().extend(found);
        }
    });
    let sampling = async {
        for goal in (1..=SAMPLES).map(|tenth| matches * tenth / SAMPLES) {
            while matches - unplayed.get() < goal {
                sleep(POLL).await;
            }
            samples.push(sample().await);
        }
    };
    join(join_all(playing), sampling).await;

    let (deadline, subscriptions) = (Instant::now() + TIMEOUT, samples[0].subscriptions);
    let is_empty = |sample: &Sample| {
        (sample.keys, sample.subscriptions, sample.actors, sample.sessions)
            == (LASTING_KEYS, subscriptions, 0.0, 0.0)
    };
    let mut last = sample().await;
    while !is_empty(&last) && Instant::now() < deadline {
        sleep(POLL).await;
        last = sample().await;
    }
    let mut violations = violations.take();
    if !is_empty(&last) {
        let mut keys =
            servers.with(|redis| redis.on_primaries::<Vec<String>>(&["KEYS", "*"])).await.concat();
        keys.truncate(LEFTOVERS_NAMED);
        violations.push(format!("something was left behind; among the keys are {keys:?}"));
    }
    samples.push(last);
    Soak {
        samples,
        services: picas.processes().map(|process| process.command().to_owned()).collect(),
        violations,
    }
}

/// Two new guests play a few matches and leave. Returns what was wrong with those.
async fn play_one_pair(
    probes: &StallProbes,
    shared: &WorkloadState,
    number: usize,
    unplayed: &Cell<usize>,
) -> Vec<String> {
    let connecting = Pair::connect(&shared.api, &shared.socket_urls, number, Behaviour::Steady);
    let pair = within("two guests", connecting).await;
    for _ in 0..MATCHES_PER_PAIR {
        let Some(left) = unplayed.get().checked_sub(1) else { break };
        unplayed.set(left);
        within("a match", pair.play(shared)).await;
    }
    let (mut impact, mut checks) = (FaultImpact::none(), CheckResults::default());
    impact.windows.add_stalls(probes, &shared.stalls, pair.created);
    checks.add_pair(&pair, &impact);
    checks
        .violations
        .into_iter()
        .map(|violation| format!("{}\n{}", violation.what, violation.story))
        .collect()
}

impl Sample {
    async fn of(
        picas: &Deployment,
        servers: &RedisServers,
        matches: usize,
        after: Duration,
    ) -> Self {
        let sum = async |service, name| picas.metric(service, name).await.iter().sum::<f64>();
        let (keys, subscriptions) =
            servers.with(|redis| (redis.key_count(), redis.subscription_count())).await;
        let resident =
            picas.processes().map(|process| process.metric("process_resident_memory_bytes"));
        Self {
            matches,
            after,
            keys,
            subscriptions,
            actors: sum("match", "picas_match_actors").await,
            sessions: sum("presence", "picas_players").await
                + sum("presence", "picas_matches_followed").await,
            resident_mib: join_all(resident)
                .await
                .iter()
                .map(|bytes| bytes / f64::from(1 << 20))
                .collect(),
            load_average: load_average(),
        }
    }
}

impl Soak {
    /// Names the figures that kept growing. This is reliable only after a long soak.
    pub fn growth(&self) -> Vec<String> {
        let (early, late) = self.samples.split_at(self.samples.len() / 2);
        let grew = |figure: &dyn Fn(&Sample) -> f64| {
            let peak = |samples: &[Sample]| samples.iter().map(figure).fold(0.0, f64::max);
            peak(early) == 0.0 || peak(late) > peak(early) * MAX_GROWTH
        };
        let mut grown = Vec::new();
        grown.extend(grew(&|sample| sample.keys as f64).then(|| "keys".to_owned()));
        grown.extend(
            grew(&|sample| sample.subscriptions as f64).then(|| "subscriptions".to_owned()),
        );
        for (place, service) in self.services.iter().enumerate() {
            grown.extend(
                grew(&|sample| sample.resident_mib[place]).then(|| format!("{service} memory")),
            );
        }
        grown
    }
}

impl fmt::Display for Soak {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "| matches | seconds | keys | subscriptions | actors | players and follows |")?;
        self.services.iter().try_for_each(|service| write!(out, " {service} MiB |"))?;
        writeln!(out, " load average |\n|{}", "--:|".repeat(7 + self.services.len()))?;
        for sample in &self.samples {
            let Sample { matches, keys, subscriptions, actors, sessions, .. } = sample;
            let seconds = sample.after.as_secs();
            write!(
                out,
                "| {matches} | {seconds} | {keys} | {subscriptions} | {actors} | {sessions} |"
            )?;
            sample.resident_mib.iter().try_for_each(|mib| write!(out, " {mib:.1} |"))?;
            writeln!(out, " {} |", sample.load_average)?;
        }
        self.growth().iter().try_for_each(|what| writeln!(out, "\nNot level: {what}"))?;
        self.violations.iter().take(5).try_for_each(|what| writeln!(out, "\nViolation: {what}"))
    }
}
