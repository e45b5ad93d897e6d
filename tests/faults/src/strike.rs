//! How each fault is brought about.

use std::time::Duration;

use futures_util::future::join_all;
use picas_protocol::close;
use picas_system_tests::{Process, Signal, eventually, get, within};
use picas_test_servers::{Redis, Topology};
use tokio::time::{Instant, sleep};
use tokio_tungstenite::tungstenite::Error::Http;

use crate::audit::Blow;
use crate::crowd::Crowd;
use crate::deployment::Deployment;
use crate::fault::Fault;
use crate::proxy::Trap;
use crate::saboteur::Saboteur;
use crate::span::Span;

/// Longer than a node's time-out and the grace, and shorter than a client's patience.
const DOWN_FOR: Duration = Duration::from_secs(5);

/// Each is a gap on the link, and a resync.
const ENDS_LOST: usize = 3;

/// How many standard deviations a node's share may be from even. Chance exceeds it once in a million.
const SPREAD_SIGMAS: f64 = 5.0;
const SHARDS: f64 = 1024.0;

/// Twice the pace at which a draining node closes sockets. Fewer than a few ticks' worth show none.
const MAX_CLOSES_A_SECOND: f64 = 2000.0;
const FEWEST_PACED: usize = 200;

/// Only one of a log's entries can be unacknowledged, so cutting two loses something that was.
const CUT_LOGS: &str =
    "for _, log in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('LTRIM', log, 0, -3) end";

pub struct Strike<'a> {
    pub picas: &'a mut Deployment,
    pub crowd: &'a Crowd,
    pub saboteur: Option<&'a Saboteur>,
    pub outage: Duration,
    /// What else the fault showed.
    pub remark: String,
}

impl Strike<'_> {
    /// Returns once the fault is over. It panics if a node does not behave as promised meanwhile.
    pub async fn deal(&mut self, fault: Fault) -> Blow {
        let began = Instant::now();
        let (mut servable, mut frozen) = (began, None);
        let servers = self.picas.servers.clone();
        match fault {
            Fault::MatchDrain => drain(self.picas.node("match", 0)).await,
            Fault::MatchJoin => self.join().await,
            Fault::MatchKill => self.picas.node("match", 0).kill().await,
            Fault::MatchPause => _ = self.pause("match", sleep(DOWN_FOR)).await,
            Fault::MatchCutOff => {
                self.picas.proxy("match").hold();
                sleep(DOWN_FOR).await;
                self.picas.proxy("match").mend();
            }
            Fault::PresenceDrain => self.drain_presence(began).await,
            Fault::PresenceKill => {
                self.picas.node("presence", 0).kill().await;
                exodus(self.crowd).await;
            }
            Fault::PresenceStall => {
                frozen = Some(self.pause("presence", sleep(DOWN_FOR)).await);
                servable = Instant::now();
            }
            Fault::PresencePause => frozen = Some(self.pause("presence", exodus(self.crowd)).await),
            Fault::PresenceCutOff => self.cut_off_presence(began).await,
            Fault::LobbyKill => self.kill_lobbies().await,
            Fault::LobbyPause => {
                self.picas.proxy("lobby").spring(Trap::HoldSeating).await;
                self.pause("lobby", sleep(DOWN_FOR)).await;
                self.picas.proxy("lobby").mend();
            }
            Fault::SubscriptionDead => {
                for service in ["match", "presence"] {
                    let before = self.resubscriptions(service).await;
                    self.picas.proxy(service).deafen();
                    self.await_resubscription(service, before).await;
                    self.crowd.await_moves(2).await;
                }
            }
            Fault::SubscriptionCut => {
                let before = self.resubscriptions("presence").await;
                servers.with(Redis::cut_subscriptions).await;
                self.await_resubscription("presence", before).await;
            }
            Fault::LastEventLost => {
                for _ in 0..ENDS_LOST {
                    self.picas.proxy("presence").spring(Trap::LoseAnEnd).await;
                }
            }
            Fault::Rollout => {
                for (_, node) in &mut self.picas.nodes {
                    drain(node).await;
                    node.restart().await;
                }
                exodus(self.crowd).await;
                self.closes_since(began);
            }
            Fault::Outage => {
                join_all(self.picas.nodes.iter_mut().map(|(_, process)| process.kill())).await;
                sleep(self.outage).await;
                join_all(self.picas.nodes.iter_mut().map(|(_, process)| process.restart())).await;
                servable = Instant::now();
                exodus(self.crowd).await;
            }
            Fault::ActorPanic => self.saboteur.expect("a saboteur").strike().await,
            Fault::RedisRestart => {
                servers.with(Redis::kill).await;
                sleep(DOWN_FOR).await;
                servable = self.revive(Redis::recover, began).await;
            }
            Fault::RedisFailover => {
                servers.with(Redis::kill_primary).await;
                servers.with(Redis::await_service).await;
                servable = self.revive(Redis::recover, began).await;
            }
            Fault::RedisPause => {
                servers.with(Redis::pause_primary).await;
                match servers.topology {
                    Topology::Single => sleep(DOWN_FOR).await,
                    _ => servers.with(Redis::await_service).await,
                }
                servable = self.revive(Redis::recover, began).await;
            }
            Fault::RedisEmpty => {
                servers.with(Redis::kill).await;
                servable = self.revive(Redis::restart_empty, began).await;
            }
            Fault::RedisReshard => {
                let moved = servers.with(Redis::reshard).await;
                assert!(moved > 0, "no slot moved");
                self.remark = format!("{moved} slots moved in {:.1?}", began.elapsed());
            }
            Fault::LogCut => {
                let logs = format!("{}:*:log:*", self.picas.prefix);
                servers
                    .with(move |it| it.on_primaries::<()>(&["EVAL", CUT_LOGS, "0", &logs]))
                    .await;
            }
        }
        Blow { span: Span::since(began), servable, frozen, loses_history: fault.loses_history() }
    }

    async fn pause(&mut self, service: &str, meanwhile: impl Future<Output = ()>) -> Span {
        self.picas.node(service, 0).signal(Signal::SIGSTOP);
        let began = Instant::now();
        meanwhile.await;
        let span = Span::since(began);
        self.picas.node(service, 0).signal(Signal::SIGCONT);
        span
    }

    async fn join(&mut self) {
        let before = self.picas.metric("match", "picas_takeovers_total").await;
        self.picas.add("match").await;
        self.crowd.await_moves(2).await;
        let live = self.picas.metric("match", "picas_matches_live").await;
        let after = self.picas.metric("match", "picas_takeovers_total").await;
        assert_eq!(after[..before.len()], before, "matches moved between the old nodes");

        // Both a match's shard and a shard's owner are drawn by a hash.
        let (all, share) = (live.iter().sum::<f64>(), 1.0 / live.len() as f64);
        let sigma = (all * share * (1.0 - share) * (1.0 + all / SHARDS)).sqrt();
        let is_even = |count: &f64| (count - all * share).abs() <= SPREAD_SIGMAS * sigma;
        self.remark = format!("the nodes then had {live:?} matches");
        assert!(live.iter().all(is_even), "uneven: {}", self.remark);
    }

    async fn drain_presence(&mut self, began: Instant) {
        drain(self.picas.node("presence", 0)).await;
        exodus(self.crowd).await;
        let closes = self.closes_since(began);
        let span = *closes.iter().max().unwrap() - *closes.iter().min().unwrap();
        self.remark = format!("closed with 1012 over {span:.1?}");
        let pace = closes.len() as f64 / span.as_secs_f64();
        assert!(
            closes.len() < FEWEST_PACED || pace <= MAX_CLOSES_A_SECOND,
            "{pace} closes a second"
        );
    }

    async fn cut_off_presence(&mut self, began: Instant) {
        self.picas.proxy("presence").hold();
        exodus(self.crowd).await;
        let last = self.closes_since(began).into_iter().max().unwrap();
        self.remark = format!("sent its clients away after {:.1?}", last - began);
        let node = self.picas.node("presence", 0);
        assert_eq!(get(&node.admin_url("/readyz")).await.status, 503);
        let refusal =
            within("a refusal", tokio_tungstenite::connect_async(node.socket_url())).await;
        assert!(matches!(refusal, Err(Http(answer)) if answer.status() == 503), "it took a socket");
        self.picas.proxy("presence").mend();
        self.picas.node("presence", 0).await_ready().await;
    }

    /// When each socket was closed, which must have been with 1012.
    fn closes_since(&self, began: Instant) -> Vec<Instant> {
        let absences = self.crowd.absences_since(began);
        let others = absences.iter().filter(|it| it.close_code != Some(close::RECONNECT)).count();
        assert_eq!(others, 0, "sockets that were lost without 1012, of {}", absences.len());
        absences.iter().map(|absence| absence.from).collect()
    }

    /// The traps catch the two steps that matter most, and the other kills fall where they may.
    async fn kill_lobbies(&mut self) {
        let traps = [Some(Trap::SeverBeforeSeating), None, Some(Trap::SeverAfterSeating), None];
        for trap in traps {
            match trap {
                Some(trap) => self.picas.proxy("lobby").spring(trap).await,
                None => assert!(self.crowd.await_starts(3).await, "no match starts"),
            }
            let number = usize::from(trap.is_none());
            self.picas.node("lobby", number).kill().await;
            self.picas.proxy("lobby").mend();
            self.picas.node("lobby", number).restart().await;
        }
    }

    async fn resubscriptions(&mut self, service: &str) -> f64 {
        self.picas.node(service, 0).metric("picas_bus_resubscriptions_total").await
    }

    async fn await_resubscription(&mut self, service: &str, before: f64) {
        let has_grown = async || (self.resubscriptions(service).await > before).then_some(());
        eventually("the loss of the subscription to be noticed", has_grown).await;
    }

    /// Returns when Redis served again, which is before all its servers have settled.
    async fn revive(&mut self, how: fn(&Redis), began: Instant) -> Instant {
        let servers = &self.picas.servers;
        let serving = async {
            servers.await_service().await;
            Instant::now()
        };
        let ((), served) = tokio::join!(servers.with(how), serving);
        self.remark = format!("Redis served again after {:.1?}", served - began);
        served
    }
}

async fn drain(node: &mut Process) {
    node.signal(Signal::SIGTERM);
    assert_eq!(node.exit().await.code(), Some(0), "a drained node's exit code");
}

async fn exodus(crowd: &Crowd) {
    assert!(crowd.await_exodus(0).await, "some clients never got another socket");
}
