//! How each fault is brought about, and which windows it is listed with.

mod degrade;
mod match_node;
mod presence_node;
mod redis;

use std::ops::Range;
use std::time::Duration;

use futures_util::future::join_all;
use picas_history::Fault::{Crash, Delay, Draining, Impaired, Outage};
use picas_system_tests::{Process, Signal};
use tokio::time::{Instant, sleep};

use self::degrade::Symptom;
use crate::crowd::Crowd;
use crate::deployment::{Deployment, SOCKET_NODES};
use crate::fault::Fault;
use crate::panic_injector::PanicInjector;
use crate::proxy::Trap;
use crate::table::Pairing;
use crate::windows::{Scope, Windows};

/// Longer than a node's time-out and the grace, and shorter than a client's patience.
const DOWN_FOR: Duration = Duration::from_secs(5);

/// What the trial knows of the fault that it caused.
pub struct Impact {
    pub windows: Windows,
    /// From the fault until it was over, and every player was back.
    pub span: Range<Instant>,
    /// No move can be expected to get through before this.
    pub servable: Instant,
    pub loses_history: bool,
}

impl Impact {
    pub fn none() -> Self {
        let now = Instant::now();
        Self { windows: Windows::default(), span: now..now, servable: now, loses_history: false }
    }

    /// Whether this match was live when history was lost.
    pub fn aborts(&self, pairing: &Pairing) -> bool {
        self.loses_history && pairing.took.end < self.span.start
    }
}

pub struct Injection<'a> {
    pub picas: &'a mut Deployment,
    pub crowd: &'a Crowd,
    pub panic_injector: Option<&'a PanicInjector>,
    pub outage: Duration,
    pub impact: Impact,
    /// What a node failed to do, where the trial could go on all the same.
    pub complaints: Vec<String>,
    /// What else the fault showed.
    pub remark: String,
}

impl Injection<'_> {
    /// Returns once the fault is over. It panics if a node does not behave as promised meanwhile.
    pub async fn deal(&mut self, fault: Fault) {
        let (began, now) = (self.impact.span.start, Instant::now);
        match fault {
            Fault::MatchDrain => self.drain_match(began).await,
            Fault::MatchJoin => self.join().await,
            Fault::MatchKill => self.kill_match(began).await,
            Fault::MatchPause => self.pause_match(began).await,
            Fault::MatchCutOff => self.cut_off_match(began).await,
            Fault::MatchStutter => self.degrade_match(Symptom::Stutter).await,
            Fault::MatchLag => self.degrade_match(Symptom::Lag).await,
            Fault::MatchBusLag => self.degrade_match(Symptom::BusLag).await,
            Fault::PresenceDrain => self.drain_presence(began).await,
            Fault::PresenceKill => self.kill_presence(began).await,
            Fault::PresenceStall => self.stall_presence().await,
            Fault::PresencePause => self.pause_presence().await,
            Fault::PresenceCutOff => self.cut_off_presence(began).await,
            Fault::PresenceStutter => self.degrade_presence(Symptom::Stutter).await,
            Fault::PresenceLag => self.degrade_presence(Symptom::Lag).await,
            Fault::PresenceBusLag => self.degrade_presence(Symptom::BusLag).await,
            Fault::NoReturn => self.strand(began).await,
            Fault::SpareStutter => self.degrade_spare(Symptom::Stutter).await,
            Fault::SpareLag => self.degrade_spare(Symptom::Lag).await,
            Fault::SpareBusLag => self.degrade_spare(Symptom::BusLag).await,
            Fault::LobbyKill => self.kill_lobbies().await,
            Fault::LobbyPause => {
                self.picas.proxy("lobby").trigger(Trap::HoldSeating).await;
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
        self.complaints.extend((!holds).then(|| what.into()));
    }

    /// Stops the first node of a service. Returns when it was stopped.
    async fn pause(
        &mut self,
        service: &str,
        meanwhile: impl Future<Output = ()>,
    ) -> Range<Instant> {
        self.picas.node(service, 0).signal(Signal::SIGSTOP);
        let began = Instant::now();
        meanwhile.await;
        let span = began..Instant::now();
        self.picas.node(service, 0).signal(Signal::SIGCONT);
        span
    }

    async fn kill_everything(&mut self, began: Instant) {
        join_all(self.picas.nodes.iter_mut().map(|(_, process)| process.kill())).await;
        let killed = Instant::now();
        sleep(self.outage).await;
        self.impact.windows.add(Outage, killed..Instant::now());
        join_all(self.picas.nodes.iter_mut().map(|(_, process)| process.restart())).await;
        for fault in (0..SOCKET_NODES).map(Impaired).chain([Crash]) {
            self.impact.windows.add(fault, began..Instant::now());
        }
        self.impact.servable = Instant::now();
        evacuation(self.crowd).await;
    }

    async fn roll_out(&mut self, began: Instant) {
        for service in ["match", "presence", "lobby"] {
            for number in 0..self.picas.all(service).count() {
                let (draining, node) = (Instant::now(), self.picas.node(service, number));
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
        evacuation(self.crowd).await;
        self.closes_since(began);
    }

    /// The traps catch the two steps that matter most, and the other kills fall where they may.
    async fn kill_lobbies(&mut self) {
        let traps = [Some(Trap::SeverBeforeSeating), None, Some(Trap::SeverAfterSeating), None];
        for trap in traps {
            match trap {
                Some(trap) => self.picas.proxy("lobby").trigger(trap).await,
                None => assert!(self.crowd.await_starts(3).await, "no match starts"),
            }
            let number = usize::from(trap.is_none());
            self.picas.node("lobby", number).kill().await;
            self.picas.proxy("lobby").restore();
            self.picas.node("lobby", number).restart().await;
        }
    }
}

async fn drain(node: &mut Process) {
    node.signal(Signal::SIGTERM);
    assert_eq!(node.exit().await.code(), Some(0), "a drained node's exit code");
}

async fn evacuation(crowd: &Crowd) {
    assert!(crowd.await_evacuation(0).await, "some clients never got another socket");
}
