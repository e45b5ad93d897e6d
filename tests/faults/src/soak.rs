//! Matches and players come and go, and must leave nothing behind.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::time::Duration;

use futures_util::future::{join, join_all};
use picas_system_tests::{PATIENCE, within};
use tokio::time::{Instant, sleep};

use crate::crowd::Shared;
use crate::deployment::{Deployment, Plan, Servers};
use crate::findings::Findings;
use crate::injection::Impact;
use crate::report::load_average;
use crate::table::{Behaviour, Table};

const RETENTION: Duration = Duration::from_secs(2);
const GRACE: Duration = Duration::from_secs(30);

/// A match is two thoughts long. That, and not the machine's speed, sets the pace.
const THINK: Duration = Duration::from_millis(400);
const MOST_TABLES: usize = 250;
const MATCHES_PER_TABLE: usize = 4;

const SAMPLES: usize = 10;
const POLL: Duration = Duration::from_millis(100);

/// How far the second half's peak may be above the first half's. A leak would double it.
const MOST_GROWTH: f64 = 1.2;

/// The membership record, the number of shards, and this release's web client.
const LASTING_KEYS: usize = 3;

/// Enough to show of what kind they are.
const LEFTOVERS_NAMED: usize = 20;

pub struct Soak {
    /// Before the first match, at each tenth, and at rest.
    samples: Vec<Sample>,
    services: Vec<&'static str>,
    pub violations: Vec<String>,
}

struct Sample {
    matches: usize,
    after: Duration,
    keys: usize,
    subscriptions: usize,
    actors: f64,
    /// Players, and followed matches, on presence nodes.
    sessions: f64,
    resident_mib: Vec<f64>,
    load_average: String,
}

pub async fn run(servers: &Servers, matches: usize) -> Soak {
    let plan = Plan { retention: RETENTION, ..Plan::with_grace(GRACE) };
    let picas = Deployment::start(servers, plan).await;
    let (shared, began) = (Shared::new(&picas, THINK, 1..=1), Instant::now());
    let (unplayed, violations) = (Cell::new(matches), RefCell::new(Vec::new()));
    let sample = async || Sample::of(&picas, shared.started.get(), began.elapsed()).await;
    let mut samples = vec![sample().await];

    let tables = (matches / MATCHES_PER_TABLE).clamp(1, MOST_TABLES);
    let playing = (0..tables).map(async |number| {
        sleep(THINK.mul_f64(2.0 * number as f64 / tables as f64)).await;
        while unplayed.get() > 0 {
            let found = sit(&picas, &shared, number, &unplayed).await;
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

    let (deadline, subscriptions) = (Instant::now() + PATIENCE, samples[0].subscriptions);
    let is_bare = |it: &Sample| {
        (it.keys, it.subscriptions, it.actors, it.sessions)
            == (LASTING_KEYS, subscriptions, 0.0, 0.0)
    };
    let mut last = sample().await;
    while !is_bare(&last) && Instant::now() < deadline {
        sleep(POLL).await;
        last = sample().await;
    }
    let mut violations = violations.take();
    if !is_bare(&last) {
        let mut keys =
            servers.with(|it| it.on_primaries::<Vec<String>>(&["KEYS", "*"])).await.concat();
        keys.truncate(LEFTOVERS_NAMED);
        violations.push(format!("something was left behind; among the keys are {keys:?}"));
    }
    samples.push(last);
    Soak {
        samples,
        services: picas.nodes.iter().map(|(service, _)| *service).collect(),
        violations,
    }
}

/// Two new guests play a few matches and leave. Returns what was wrong with those.
async fn sit(
    picas: &Deployment,
    shared: &Shared,
    number: usize,
    unplayed: &Cell<usize>,
) -> Vec<String> {
    let laying = Table::lay(&shared.api, &shared.socket_urls, number, Behaviour::Steady);
    let table = within("two guests", laying).await;
    for _ in 0..MATCHES_PER_TABLE {
        let Some(left) = unplayed.get().checked_sub(1) else { break };
        unplayed.set(left);
        within("a match", table.play(shared)).await;
    }
    let (mut impact, mut findings) = (Impact::none(), Findings::default());
    impact.windows.add_stalls(picas, &shared.stalls, table.laid);
    findings.add_table(&table, &impact);
    findings.violations.into_iter().map(|it| format!("{}\n{}", it.what, it.story)).collect()
}

impl Sample {
    async fn of(picas: &Deployment, matches: usize, after: Duration) -> Self {
        let sum = async |service, name| picas.metric(service, name).await.iter().sum::<f64>();
        let (keys, subscriptions) =
            picas.servers.with(|it| (it.key_count(), it.subscription_count())).await;
        let resident = picas.nodes.iter().map(|(_, it)| it.metric("process_resident_memory_bytes"));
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
    /// What has not levelled off. It takes a long soak to tell.
    pub fn growth(&self) -> Vec<String> {
        let (early, late) = self.samples.split_at(self.samples.len() / 2);
        let grew = |figure: &dyn Fn(&Sample) -> f64| {
            let peak = |samples: &[Sample]| samples.iter().map(figure).fold(0.0, f64::max);
            peak(early) == 0.0 || peak(late) > peak(early) * MOST_GROWTH
        };
        let mut grown = Vec::new();
        grown.extend(grew(&|it| it.keys as f64).then(|| "keys".to_owned()));
        grown.extend(grew(&|it| it.subscriptions as f64).then(|| "subscriptions".to_owned()));
        for (place, service) in self.services.iter().enumerate() {
            grown.extend(grew(&|it| it.resident_mib[place]).then(|| format!("{service} memory")));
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
