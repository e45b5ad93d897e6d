//! How each fault is brought about.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::join_all;
use picas_history::Fault::{Crash, Delay, Draining, Impaired, Outage, Stopped};
use picas_protocol::close;
use picas_system_tests::{PATIENCE, Process, Signal, eventually, get, within};
use picas_test_servers::{Redis, Topology};
use tokio::time::{Instant, sleep, timeout_at};
use tokio_tungstenite::tungstenite::Error::Http;

use crate::crowd::{Crowd, POLL};
use crate::degrade::Symptom;
use crate::deployment::{Deployment, SHARDS, SOCKET_NODES};
use crate::fault::Fault;
use crate::proxy::Trap;
use crate::saboteur::Saboteur;
use crate::table::{Habit, Pairing, Table};
use crate::windows::{Scope, Windows};

/// Longer than a node's time-out and the grace, and shorter than a client's patience.
const DOWN_FOR: Duration = Duration::from_secs(5);

/// Each is a gap on the link, and a resync.
const ENDS_LOST: usize = 3;

/// How many standard deviations a node's share may be from even. Chance exceeds it once in a million.
const SPREAD_SIGMAS: f64 = 5.0;

/// Twice the pace at which a draining node closes sockets. Fewer than a few ticks' worth show none.
const MAX_CLOSES_A_SECOND: f64 = 2000.0;
const FEWEST_PACED: usize = 200;

/// Only one of a log's entries can be unacknowledged, so cutting two loses something that was.
const CUT_LOGS: &str =
    "for _, log in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('LTRIM', log, 0, -3) end";

/// Short faults come this often while a dropped player is waited for. None may start the wait again.
const PAUSE_EVERY: Duration = Duration::from_secs(22);
const SHORT_PAUSE: Duration = Duration::from_millis(1200);
const MOST_PAUSES: u32 = 4;

/// The primary comes back just as a failover begins, and still takes itself for the primary.
const RESTARTED_AFTER: Range<Duration> = Duration::from_millis(1200)..Duration::from_millis(1900);
const SLOW_DOWN_AFTER: Duration = Duration::from_secs(2);
const USUAL_DOWN_AFTER: Duration = Duration::from_secs(1);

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

pub struct Strike<'a> {
    pub picas: &'a mut Deployment,
    pub crowd: &'a Crowd,
    pub saboteur: Option<&'a Saboteur>,
    pub outage: Duration,
    pub impact: Impact,
    /// What a node failed to do, where the trial could go on all the same.
    pub complaints: Vec<String>,
    /// What else the fault showed.
    pub remark: String,
}

impl Strike<'_> {
    /// Returns once the fault is over. It panics if a node does not behave as promised meanwhile.
    pub async fn deal(&mut self, fault: Fault) {
        let (began, now) = (self.impact.span.start, Instant::now);
        let servers = self.picas.servers.clone();
        match fault {
            Fault::MatchDrain => {
                let scope = self.single_out_first_match_node();
                drain(self.picas.node("match", 0)).await;
                self.await_takeover().await;
                self.impact.windows.add_for(&scope, Delay, began..now());
            }
            Fault::MatchJoin => self.join().await,
            Fault::MatchKill => {
                let scope = self.single_out_first_match_node();
                self.picas.node("match", 0).kill().await;
                self.note_takeover(&scope, began).await;
            }
            Fault::MatchPause => {
                let scope = self.single_out_first_match_node();
                self.picas.node("match", 0).signal(Signal::SIGSTOP);
                tokio::join!(self.note_takeover(&scope, began), sleep(DOWN_FOR));
                self.picas.node("match", 0).signal(Signal::SIGCONT);
                self.note_return(&scope).await;
            }
            Fault::MatchCutOff => {
                let scope = self.single_out_first_match_node();
                self.picas.proxy("match").hold();
                tokio::join!(self.note_takeover(&scope, began), sleep(DOWN_FOR));
                self.picas.proxy("match").mend();
                self.note_return(&scope).await;
            }
            Fault::MatchStutter => self.degrade_match(Symptom::Stutter).await,
            Fault::MatchLag => self.degrade_match(Symptom::Lag).await,
            Fault::PresenceDrain => self.drain_presence(began).await,
            Fault::PresenceKill => self.kill_presence(began).await,
            Fault::PresenceStall => {
                let paused = self.pause("presence", sleep(DOWN_FOR)).await;
                self.impact.windows.add(Stopped(0), paused);
                self.impact.servable = now();
            }
            Fault::PresencePause => {
                let paused = self.pause("presence", exodus(self.crowd)).await;
                self.impact.windows.add(Stopped(0), paused);
            }
            Fault::PresenceCutOff => self.cut_off_presence(began).await,
            Fault::PresenceStutter => self.degrade_presence(Symptom::Stutter).await,
            Fault::PresenceLag => self.degrade_presence(Symptom::Lag).await,
            Fault::NoReturn => self.strand(began).await,
            Fault::SpareStutter => self.degrade_spare(Symptom::Stutter).await,
            Fault::SpareLag => self.degrade_spare(Symptom::Lag).await,
            Fault::SpareBusLag => self.degrade_spare(Symptom::BusLag).await,
            Fault::LobbyKill => self.kill_lobbies().await,
            Fault::LobbyPause => {
                self.picas.proxy("lobby").spring(Trap::HoldSeating).await;
                self.pause("lobby", sleep(DOWN_FOR)).await;
                self.picas.proxy("lobby").mend();
            }
            Fault::SubscriptionDead => {
                let owned = self.single_out_first_match_node();
                for (service, scope, fault) in
                    [("match", owned, Delay), ("presence", Scope::All, Impaired(0))]
                {
                    let (before, died) = (self.resubscriptions(service).await, now());
                    self.picas.proxy(service).deafen();
                    self.await_resubscription(service, before).await;
                    self.impact.windows.add_for(&scope, fault, died..now());
                    self.crowd.await_moves(2).await;
                }
            }
            Fault::SubscriptionCut => {
                let before = self.resubscriptions("presence").await;
                servers.with(Redis::cut_subscriptions).await;
                self.await_resubscription("presence", before).await;
                self.impact.windows.add_redis_trouble(began);
            }
            Fault::LastEventLost => {
                for _ in 0..ENDS_LOST {
                    self.picas.proxy("presence").spring(Trap::LoseAnEnd).await;
                    // The node finds the gap with its next batch, which is at most a beat away.
                    self.impact.windows.add(Impaired(0), now()..now() + picas_cluster::BEAT);
                }
            }
            Fault::Rollout => self.roll_out(began).await,
            Fault::Outage => {
                join_all(self.picas.nodes.iter_mut().map(|(_, process)| process.kill())).await;
                let killed = now();
                sleep(self.outage).await;
                self.impact.windows.add(Outage, killed..now());
                join_all(self.picas.nodes.iter_mut().map(|(_, process)| process.restart())).await;
                for fault in (0..SOCKET_NODES).map(Impaired).chain([Crash]) {
                    self.impact.windows.add(fault, began..now());
                }
                self.impact.servable = now();
                exodus(self.crowd).await;
            }
            Fault::ActorPanic => {
                let victim = self.saboteur.expect("a saboteur").strike().await;
                self.impact.windows.add_for(&Scope::Match(victim), Delay, began..now());
            }
            Fault::RedisRestart => {
                servers.with(Redis::kill).await;
                self.note_outage(sleep(DOWN_FOR)).await;
                self.revive(Redis::recover, began).await;
            }
            Fault::RedisFailover => {
                servers.with(Redis::kill_primary).await;
                self.await_failover().await;
                self.revive(Redis::recover, began).await;
            }
            Fault::RedisQuickRestart => {
                let delay = rand::random_range(RESTARTED_AFTER);
                servers.with(|redis| redis.set_down_after(SLOW_DOWN_AFTER)).await;
                servers.with(move |redis| redis.restart_primary_after(delay)).await;
                self.revive(Redis::recover, began).await;
                // A failover may yet begin, and only after it would a loss show.
                sleep(SLOW_DOWN_AFTER).await;
                self.revive(Redis::recover, began).await;
                servers.with(|redis| redis.set_down_after(USUAL_DOWN_AFTER)).await;
                self.remark = format!("the primary was started again after {delay:.1?}");
            }
            Fault::RedisPause => {
                servers.with(Redis::pause_primary).await;
                match servers.topology {
                    Topology::Single => self.note_outage(sleep(DOWN_FOR)).await,
                    _ => self.await_failover().await,
                }
                self.revive(Redis::recover, began).await;
            }
            Fault::RedisEmpty => {
                servers.with(Redis::kill).await;
                self.revive(Redis::restart_empty, began).await;
            }
            Fault::RedisReshard => {
                let moved = servers.with(Redis::reshard).await;
                assert!(moved > 0, "no slot moved");
                self.remark = format!("{moved} slots moved in {:.1?}", began.elapsed());
                self.impact.windows.add_redis_trouble(began);
            }
            Fault::LogCut => {
                let logs = format!("{}:*:log:*", self.picas.prefix);
                servers
                    .with(move |it| it.on_primaries::<()>(&["EVAL", CUT_LOGS, "0", &logs]))
                    .await;
            }
        }
        (self.impact.span.end, self.impact.loses_history) = (now(), fault.loses_history());
    }

    pub fn complain_unless(&mut self, holds: bool, what: &str) {
        self.complaints.extend((!holds).then(|| what.into()));
    }

    /// Stops the first node of a service. Returns when it was stopped.
    pub async fn pause(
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

    /// Waits until the second match node owns every shard. Returns when it was last seen not to.
    async fn await_takeover(&mut self) -> Instant {
        let (node, mut not_yet) = (self.picas.node("match", 1), Instant::now());
        eventually("the other match node to take over", async || {
            let asked = Instant::now();
            let has_all = node.metric("picas_shards_owned").await == f64::from(SHARDS);
            not_yet = if has_all { not_yet } else { asked };
            has_all.then_some(())
        })
        .await;
        not_yet
    }

    /// The first match node has just stopped working, so its matches can't run until they move.
    async fn note_takeover(&mut self, scope: &Scope, began: Instant) {
        let ownerless = Instant::now()..self.await_takeover().await;
        self.impact.windows.add_for(scope, Outage, ownerless);
        self.impact.windows.add_for(scope, Delay, began..Instant::now());
    }

    /// The first match node works again, so its matches move back.
    async fn note_return(&mut self, scope: &Scope) {
        let woke = Instant::now();
        self.await_return_of_shards().await;
        self.impact.windows.add_for(scope, Delay, woke..Instant::now());
    }

    pub async fn await_return_of_shards(&mut self) {
        eventually("the match nodes to share the shards again", async || {
            let owned = self.picas.metric("match", "picas_shards_owned").await;
            let is_shared = !owned.contains(&0.0) && owned.iter().sum::<f64>() == f64::from(SHARDS);
            is_shared.then_some(())
        })
        .await;
    }

    async fn note_outage(&mut self, meanwhile: impl Future<Output = ()>) {
        let began = Instant::now();
        meanwhile.await;
        self.impact.windows.add(Outage, began..Instant::now());
    }

    /// No match can run while there is no primary at all. Redis Cluster always has some.
    async fn await_failover(&mut self) {
        let (servers, began) = (&self.picas.servers, Instant::now());
        let mut not_yet = began;
        while servers.topology == Topology::Sentinel && began.elapsed() < PATIENCE {
            let asked = Instant::now();
            if !servers.with(|redis| redis.on_primaries::<()>(&["PING"])).await.is_empty() {
                break;
            }
            not_yet = asked;
            sleep(POLL).await;
        }
        self.impact.windows.add(Outage, began..not_yet);
        servers.with(Redis::await_service).await;
    }

    async fn join(&mut self) {
        // While no match ends or starts, those that move are just those that the new node then has.
        self.crowd.hall.is_holding.set(true);
        self.crowd.await_moves(2).await;
        let before = self.picas.metric("match", "picas_takeovers_total").await;
        let joining = Instant::now();
        self.picas.add("match").await;
        self.await_return_of_shards().await;
        let scope = Scope::of_match_node(self.picas, before.len());
        self.impact.windows.add_for(&scope, Delay, joining..Instant::now());
        self.crowd.await_moves(2).await;
        let live = self.picas.metric("match", "picas_matches_live").await;
        let mut after = self.picas.metric("match", "picas_takeovers_total").await;
        let started =
            self.picas.metric("match", "picas_matches_started_total").await.pop().unwrap();
        let fenced = self.picas.metric("match", "picas_fenced_appends_total").await.pop().unwrap();
        self.crowd.hall.is_holding.set(false);
        // A match is loaded a second time if its old owner stores the clocks after the first.
        let moved = after.pop().unwrap() - fenced;
        assert_eq!(after, before, "matches moved between the old nodes");
        assert_eq!(started, 0.0, "a match started while all were held");

        // Both a match's shard and a shard's owner are drawn by a hash.
        let (all, share) = (live.iter().sum::<f64>(), 1.0 / live.len() as f64);
        let sigma = (all * share * (1.0 - share) * (1.0 + all / f64::from(SHARDS))).sqrt();
        let is_even = |count: &f64| (count - all * share).abs() <= SPREAD_SIGMAS * sigma;
        self.remark = format!("{moved} matches moved; the nodes then had {live:?}");
        assert!(live.iter().chain([&moved]).all(is_even), "uneven: {}", self.remark);
    }

    async fn kill_presence(&mut self, began: Instant) {
        self.picas.node("presence", 0).kill().await;
        exodus(self.crowd).await;
        self.impact.windows.add(Stopped(0), began..Instant::now());
    }

    /// Pauses Redis and the spare node by turns, until the stranded players have lost.
    async fn strand(&mut self, began: Instant) {
        self.kill_presence(began).await;
        let (servers, mut redis_paused) = (self.picas.servers.clone(), Duration::ZERO);
        for number in 1..=MOST_PAUSES {
            if timeout_at(began + PAUSE_EVERY * number, self.crowd.await_quitters()).await.is_ok() {
                break;
            }
            if number % 2 == 0 {
                self.pause("spare", sleep(SHORT_PAUSE)).await;
                continue;
            }
            let pausing = Instant::now();
            servers.with(Redis::pause_primary).await;
            self.note_outage(sleep(SHORT_PAUSE)).await;
            servers.with(Redis::recover).await;
            self.impact.windows.add_redis_trouble(pausing);
            redis_paused += pausing.elapsed();
        }
        let stranded =
            self.crowd.tables().into_iter().filter(|table| table.habit == Habit::Stranded);
        let ended =
            |table: Rc<Table>| table.players[1].state.borrow().matches.values().next()?.ended;
        let last = stranded.map(ended).collect::<Option<Vec<_>>>().into_iter().flatten().max();
        let forfeit =
            last.map_or("no forfeit".into(), |at| format!("forfeits after {:.1?}", at - began));
        self.remark = format!("{forfeit}; Redis was paused for {redis_paused:.1?}");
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
        exodus(self.crowd).await;
        self.closes_since(began);
    }

    async fn drain_presence(&mut self, began: Instant) {
        drain(self.picas.node("presence", 0)).await;
        self.impact.windows.add(Draining(0), began..Instant::now());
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
        self.impact.windows.add(Impaired(0), began..Instant::now());
    }

    /// When each socket was closed, which must have been with 1012.
    pub fn closes_since(&self, began: Instant) -> Vec<Instant> {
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

    /// Notes when Redis served again, which is before all its servers have settled.
    async fn revive(&mut self, how: fn(&Redis), began: Instant) {
        let servers = &self.picas.servers;
        let serving = async {
            servers.await_service().await;
            Instant::now()
        };
        let ((), served) = tokio::join!(servers.with(how), serving);
        self.remark = format!("Redis served again after {:.1?}", served - began);
        self.impact.servable = served;
        self.impact.windows.add_redis_trouble(began);
    }
}

async fn drain(node: &mut Process) {
    node.signal(Signal::SIGTERM);
    assert_eq!(node.exit().await.code(), Some(0), "a drained node's exit code");
}

async fn exodus(crowd: &Crowd) {
    assert!(crowd.await_exodus(0).await, "some clients never got another socket");
}
