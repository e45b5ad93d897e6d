//! Causes each fault, and records its fault windows for the checker.

mod degrade;
mod match_node;
mod presence_node;
mod redis;

use std::ops::Range;
use std::time::Duration;

use futures_util::future::join_all;
use picas_harness::deployment::Deployment;
use picas_harness::process::{Process, Signal};
use picas_harness::proxy::OneShotFault;
use picas_history::Fault::{Crash, Delay, Draining, Impaired, Outage};
use tokio::time::{Instant, sleep};

use self::degrade::Degradation;
use crate::deployment::{NODES, RedisServers};
use crate::fault::Fault;
use crate::pair::MatchStart;
use crate::panic_injector::PanicInjector;
use crate::probe::StallProbes;
use crate::windows::{FaultWindows, Scope};
use crate::workload::Workload;

/// This is longer than a node's time-out and the grace period, but shorter than the time after
/// which a client gives up on a socket.
const DOWN_FOR: Duration = Duration::from_secs(5);

/// What the trial knows of the fault that it caused.
pub struct FaultImpact {
    pub windows: FaultWindows,
    /// The time from the start of the fault until it was over and every player was back.
    pub span: Range<Instant>,
    /// No move can be expected to get through before this.
    pub servable: Instant,
    pub loses_history: bool,
}

impl FaultImpact {
    pub fn none() -> Self {
        let now = Instant::now();
        Self {
            windows: FaultWindows::default(),
            span: now..now,
            servable: now,
            loses_history: false,
        }
    }

    /// Whether this match was live when history was lost.
    pub fn aborts(&self, start: &MatchStart) -> bool {
        self.loses_history && start.took.end < self.span.start
    }
}

pub struct Injector<'a> {
    pub picas: &'a mut Deployment,
    pub servers: &'a RedisServers,
    pub probes: &'a mut StallProbes,
    pub workload: &'a Workload,
    pub panic_injector: Option<&'a PanicInjector>,
    pub outage: Duration,
    pub impact: FaultImpact,
    /// Things that a node failed to do, but that did not stop the trial.
    pub problems: Vec<String>,
    /// Any other observation, for the last column of the results.
    pub remark: String,
}

impl Injector<'_> {
    /// Returns once the fault is over. It panics if a node does not behave as promised meanwhile.
    pub async fn inject(&mut self, fault: Fault) {
        let (began, now) = (self.impact.span.start, Instant::now);
        match fault {
            Fault::MatchDrain => self.drain_match(began).await,
            Fault::MatchJoin => self.join().await,
            Fault::MatchKill => self.kill_match(began).await,
            Fault::MatchPause => self.pause_match(began).await,
            Fault::MatchCutOff => self.cut_off_match(began).await,
            Fault::MatchStutter => self.degrade_match(Degradation::Stutter).await,
            Fault::MatchLag => self.degrade_match(Degradation::Lag).await,
            Fault::MatchBusLag => self.degrade_match(Degradation::BusLag).await,
            Fault::PresenceDrain => self.drain_presence(began).await,
            Fault::PresenceKill => self.kill_presence(began).await,
            Fault::PresenceStall => self.stall_presence().await,
            Fault::PresencePause => self.pause_presence().await,
            Fault::PresenceCutOff => self.cut_off_presence(began).await,
            Fault::PresenceStutter => self.degrade_presence(Degradation::Stutter).await,
            Fault::PresenceLag => self.degrade_presence(Degradation::Lag).await,
            Fault::PresenceBusLag => self.degrade_presence(Degradation::BusLag).await,
            Fault::NoReturn => self.kill_presence_for_good(began).await,
            Fault::SpareStutter => self.degrade_spare(Degradation::Stutter).await,
            Fault::SpareLag => self.degrade_spare(Degradation::Lag).await,
            Fault::SpareBusLag => self.degrade_spare(Degradation::BusLag).await,
            Fault::LobbyKill => self.kill_lobbies().await,
            Fault::LobbyPause => {
                self.picas.proxy("lobby").inject_once(OneShotFault::HoldMatchStart).await;
                self.pause("lobby", sleep(DOWN_FOR)).await;
                self.picas.proxy("lobby").restore();
            }
            Fault::SubscriptionDead => self.lose_subscriptions().await,
            Fault::SubscriptionCut => self.cut_subscriptions(began).await,
            Fault::LastEventLost => self.lose_last_events().await,
            Fault::Rollout => self.roll_out(began).await,
            Fault::Outage => self.kill_everything(began).await,
            Fault::ActorPanic => {
                let victim = self.panic_injector.expect("a panic injector").inject().await;
                self.impact.windows.add_for(&Scope::Match(victim), Delay, began..now());
            }
            Fault::RedisRestart => self.restart_redis(began).await,
            Fault::RedisFailover => self.fail_over(began).await,
            Fault::RedisQuickRestart => self.restart_primary_quickly(began).await,
            Fault::RedisPause => self.pause_redis(began).await,
            Fault::RedisEmpty => self.empty_redis(began).await,
            Fault::RedisReshard => self.reshard(began).await,
            Fault::LogCut => self.cut_logs().await,
        }
        (self.impact.span.end, self.impact.loses_history) = (now(), fault.loses_history());
    }

    fn expect_or_report(&mut self, holds: bool, what: &str) {
        self.problems.extend((!holds).then(|| what.into()));
    }

    /// Stops the first node of a service. Returns when it was stopped.
    async fn pause(
        &mut self,
        service: &str,
        meanwhile: impl Future<Output = ()>,
    ) -> Range<Instant> {
        self.picas.node_mut(service, 0).signal(Signal::SIGSTOP);
        let began = Instant::now();
        meanwhile.await;
        let span = began..Instant::now();
        self.picas.node_mut(service, 0).signal(Signal::SIGCONT);
        span
    }

    async fn kill_everything(&mut self, began: Instant) {
        join_all(self.picas.processes_mut().map(Process::kill)).await;
        let killed = Instant::now();
        sleep(self.outage).await;
        self.impact.windows.add(Outage, killed..Instant::now());
        join_all(self.picas.processes_mut().map(Process::restart)).await;
        for fault in (0..NODES).map(Impaired).chain([Crash]) {
            self.impact.windows.add(fault, began..Instant::now());
        }
        self.impact.servable = Instant::now();
        reconnections(self.workload).await;
    }

    async fn roll_out(&mut self, began: Instant) {
        for service in ["match", "presence", "lobby"] {
            for number in 0..self.picas.nodes(service).count() {
                let (draining, node) = (Instant::now(), self.picas.node_mut(service, number));
                drain(node).await;
                let drained = Instant::now();
                node.restart().await;
                match service {
                    "match" => self.impact.windows.add(Delay, draining..Instant::now()),
                    "presence" => self.impact.windows.add(Draining(number), draining..drained),
                    _ => {}
                }
            }
        }
        reconnections(self.workload).await;
        self.closes_since(began);
    }

    /// Two kills come just before and just after the write that starts a match. The other two come
    /// at arbitrary moments.
    async fn kill_lobbies(&mut self) {
        let faults = [
            Some(OneShotFault::CutBeforeMatchStart),
            None,
            Some(OneShotFault::CutAfterMatchStart),
            None,
        ];
        for fault in faults {
            match fault {
                Some(fault) => self.picas.proxy("lobby").inject_once(fault).await,
                None => assert!(self.workload.await_starts(3).await, "no match starts"),
            }
            let number = usize::from(fault.is_none());
            self.picas.node_mut("lobby", number).kill().await;
            self.picas.proxy("lobby").restore();
            self.picas.node_mut("lobby", number).restart().await;
        }
    }
}

async fn drain(node: &mut Process) {
    node.signal(Signal::SIGTERM);
    assert_eq!(node.exit().await.code(), Some(0), "a drained node's exit code");
}

async fn reconnections(workload: &Workload) {
    assert!(workload.await_reconnections(0).await, "some clients never got another socket");
}
