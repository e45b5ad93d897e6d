//! Faults in which a node still sends heartbeats, but lags or stalls again and again.

use std::ops::Range;
use std::time::Duration;

use picas_harness::http::get;
use picas_harness::process::{Signal, sum_of_series};
use picas_history::Fault::{Delay, Impaired, Stopped};
use tokio::time::{Instant, sleep, timeout};

use super::Injector;
use crate::deployment::{SHARDS, node_id};
use crate::pair::Behaviour;

/// Each stop is too short for the node to be taken for dead.
const STOPPED_FOR: Duration = Duration::from_secs(1);
const RUNNING_FOR: Duration = Duration::from_millis(250);

/// The lag rises in steps too small for any connection to seem silent.
const WORST_LAG: Duration = Duration::from_millis(1500);
const LAG_STEP: Duration = Duration::from_millis(50);

/// A node turns unready after about 6 s of lagging, and the lag takes some time to rise.
const DEGRADED_AFTER: Range<Duration> = Duration::from_secs(3)..Duration::from_secs(20);

/// This is twice the time that it takes to start a match and to lose it on time or by forfeit.
const DEADLINES_WITHIN: Duration = Duration::from_secs(15);

const POLL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Degradation {
    /// The process is stopped for 1 s in every 1.25 s.
    Stutter,
    /// All that Redis sends it is delayed.
    Lag,
    /// Only its subscription is delayed, so its calls to Redis go on succeeding.
    BusLag,
}

impl Degradation {
    /// How long the fault takes to reach its worst.
    fn rises_for(self) -> Duration {
        match self {
            Self::Stutter => Duration::ZERO,
            // Calls fail once their answers are a second late, and the node is then cut off, which
            // is another fault. At this pace it has lagged for 9 s by then.
            Self::Lag => Duration::from_secs(18),
            Self::BusLag => Duration::from_secs(6),
        }
    }
}

impl Injector<'_> {
    /// The spare node has no socket, so it gets no fault window: nothing may change for any player.
    pub(super) async fn degrade_spare(&mut self, degradation: Degradation) {
        let workload = self.workload;
        let deadlines = async {
            // More deadlines come due once the fault is at its worst.
            sleep(degradation.rises_for() * 2 / 3).await;
            for behaviour in
                [Behaviour::Idles, Behaviour::Leaves, Behaviour::Resigns, Behaviour::ResignsLate]
            {
                workload.add_a_few(behaviour);
            }
            // The checker says which were late, and by how much.
            let _ = timeout(DEADLINES_WITHIN, workload.await_quitters()).await;
        };
        self.degrade("spare", degradation, deadlines).await;
    }

    pub(super) async fn degrade_presence(&mut self, degradation: Degradation) {
        let (began, workload, mut has_moved) = (Instant::now(), self.workload, false);
        let reconnections = async {
            has_moved =
                timeout(DEGRADED_AFTER.end, workload.await_reconnections(0)).await == Ok(true);
        };
        let stops = self.degrade("presence", degradation, reconnections).await;
        stops.into_iter().for_each(|span| self.impact.windows.add(Stopped(0), span));
        self.impact.windows.add(Impaired(0), began..Instant::now());
        self.expect_or_report(has_moved, "the node did not hand over its sockets");
        self.closes_since(began);
    }

    pub(super) async fn degrade_match(&mut self, degradation: Degradation) {
        let (began, scope) = (Instant::now(), self.target_first_match_node());
        let other = self.picas.node("match", 1).admin_url("/metrics");
        let mut has_moved = false;
        let handover = async {
            let has_all = async || {
                sum_of_series(&get(&other).await.text, "picas_shards_owned") == f64::from(SHARDS)
            };
            has_moved = poll(DEGRADED_AFTER.end, has_all).await;
        };
        self.degrade("match", degradation, handover).await;
        self.expect_or_report(has_moved, "the node did not hand over its matches");
        self.await_return_of_shards().await;
        self.impact.windows.add_for(&scope, Delay, began..Instant::now());
    }

    /// Sustains the fault until the node has reported that it is degraded and `meanwhile` is done.
    /// It then waits until the node is ready again. Returns the times in which the node was
    /// stopped.
    async fn degrade(
        &mut self,
        service: &str,
        degradation: Degradation,
        meanwhile: impl Future<Output = ()>,
    ) -> Vec<Range<Instant>> {
        let (began, node) = (Instant::now(), self.picas.node(service, 0));
        let (id, readiness) = (node_id(node), node.admin_url("/readyz"));
        let metrics = node.admin_url("/metrics");
        let shows_it = async {
            let is_unready = async || get(&readiness).await.status == 503;
            let unready = poll(DEGRADED_AFTER.end, is_unready).await.then(|| began.elapsed());
            let is_named = async || {
                let text = get(&metrics).await.text;
                let value = |name| sum_of_series(&text, &format!("{name}{{node_id=\"{id}\""));
                value("picas_node_degraded") == 1.0
                    && value("picas_node_lagging_seconds_total") > 0.0
            };
            (unready, poll(2 * STOPPED_FOR, is_named).await)
        };
        let mut stops = Vec::new();
        let ((unready, is_named), ()) = tokio::select! {
            shown = async { tokio::join!(shows_it, meanwhile) } => shown,
            () = self.sustain(service, degradation, &mut stops) => unreachable!("it has no end"),
        };
        match degradation {
            Degradation::Stutter => self.picas.node_mut(service, 0).signal(Signal::SIGCONT),
            _ => self.picas.proxy(service).delay(Duration::ZERO, Duration::ZERO),
        }

        self.remark = unready.map(|after| format!("unready after {after:.1?}")).unwrap_or_default();
        let is_in_time = unready.is_some_and(|after| DEGRADED_AFTER.contains(&after));
        self.expect_or_report(is_in_time, &format!("the node turned unready after {unready:.1?}"));
        self.expect_or_report(is_named, "no metric named the node as lagging and degraded");
        self.picas.node(service, 0).await_ready().await;
        stops
    }

    async fn sustain(
        &mut self,
        service: &str,
        degradation: Degradation,
        stops: &mut Vec<Range<Instant>>,
    ) {
        let began = Instant::now();
        loop {
            match degradation {
                Degradation::Stutter => {
                    stops.push(self.pause(service, sleep(STOPPED_FOR)).await);
                    sleep(RUNNING_FOR).await;
                }
                Degradation::Lag | Degradation::BusLag => {
                    let share = began.elapsed().div_duration_f64(degradation.rises_for()).min(1.0);
                    let messages = WORST_LAG.mul_f64(share);
                    let answers =
                        if degradation == Degradation::Lag { messages } else { Duration::ZERO };
                    self.picas.proxy(service).delay(answers, messages);
                    sleep(LAG_STEP).await;
                }
            }
        }
    }
}

/// Returns whether the condition came to hold in time. A request is never cut short, however long a
/// stopped node takes to answer.
async fn poll(within: Duration, holds: impl AsyncFn() -> bool) -> bool {
    let deadline = Instant::now() + within;
    while !holds().await {
        if Instant::now() > deadline {
            return false;
        }
        sleep(POLL).await;
    }
    true
}
