//! Faults of Redis, and of the subscriptions to it.

use std::ops::Range;
use std::time::Duration;

use picas_harness::proxy::OneShotFault;
use picas_harness::servers::{Redis, Topology};
use picas_harness::wait::{TIMEOUT, eventually};
use picas_history::Fault::{Delay, Impaired, Outage};
use tokio::time::{Instant, sleep};

use super::{DOWN_FOR, Injector};
use crate::windows::Scope;
use crate::workload::POLL;

/// Each lost event is a gap in the bus's messages, which the node must notice and repair.
const ENDS_LOST: usize = 3;

/// Only one of a log's entries can be unacknowledged, so cutting two loses something that was.
const CUT_LOGS: &str =
    "for _, log in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('LTRIM', log, 0, -3) end";

/// The primary comes back just as a failover begins, and still takes itself for the primary.
const RESTARTED_AFTER: Range<Duration> = Duration::from_millis(1200)..Duration::from_millis(1900);
const SLOW_DOWN_AFTER: Duration = Duration::from_secs(2);
const USUAL_DOWN_AFTER: Duration = Duration::from_secs(1);

impl Injector<'_> {
    pub(super) async fn lose_subscriptions(&mut self) {
        let owned = self.target_first_match_node();
        for (service, scope, fault) in
            [("match", owned, Delay), ("presence", Scope::All, Impaired(0))]
        {
            let (before, died) = (self.resubscriptions(service).await, Instant::now());
            self.picas.proxy(service).lose_subscriptions();
            self.await_resubscription(service, before).await;
            self.impact.windows.add_for(&scope, fault, died..Instant::now());
            self.workload.await_moves(2).await;
        }
    }

    pub(super) async fn cut_subscriptions(&mut self, began: Instant) {
        let servers = self.servers;
        let before = self.resubscriptions("presence").await;
        servers.with(Redis::cut_subscriptions).await;
        self.await_resubscription("presence", before).await;
        self.impact.windows.add_redis_trouble(began);
    }

    pub(super) async fn lose_last_events(&mut self) {
        for _ in 0..ENDS_LOST {
            self.picas.proxy("presence").inject_once(OneShotFault::DropMatchEnd).await;
            // The node finds the gap with its next batch, which is at most one heartbeat away.
            self.impact.windows.add(
                Impaired(0),
                Instant::now()..Instant::now() + picas_cluster::HEARTBEAT_INTERVAL,
            );
        }
    }

    pub(super) async fn restart_redis(&mut self, began: Instant) {
        let servers = self.servers;
        servers.with(Redis::kill).await;
        self.note_outage(sleep(DOWN_FOR)).await;
        self.recover_redis(Redis::recover, began).await;
    }

    pub(super) async fn fail_over(&mut self, began: Instant) {
        let servers = self.servers;
        servers.with(Redis::kill_primary).await;
        self.await_failover().await;
        self.recover_redis(Redis::recover, began).await;
    }

    pub(super) async fn restart_primary_quickly(&mut self, began: Instant) {
        let servers = self.servers;
        let delay = rand::random_range(RESTARTED_AFTER);
        servers.with(|redis| redis.set_down_after(SLOW_DOWN_AFTER)).await;
        servers.with(move |redis| redis.restart_primary_after(delay)).await;
        self.recover_redis(Redis::recover, began).await;
        // A failover may still begin, and lost writes would show only after it.
        sleep(SLOW_DOWN_AFTER).await;
        self.recover_redis(Redis::recover, began).await;
        servers.with(|redis| redis.set_down_after(USUAL_DOWN_AFTER)).await;
        self.remark = format!("the primary was started again after {delay:.1?}");
    }

    pub(super) async fn pause_redis(&mut self, began: Instant) {
        let servers = self.servers;
        servers.with(Redis::pause_primary).await;
        match servers.topology {
            Topology::Single => self.note_outage(sleep(DOWN_FOR)).await,
            _ => self.await_failover().await,
        }
        self.recover_redis(Redis::recover, began).await;
    }

    pub(super) async fn empty_redis(&mut self, began: Instant) {
        let servers = self.servers;
        servers.with(Redis::kill).await;
        self.recover_redis(Redis::restart_empty, began).await;
    }

    pub(super) async fn reshard(&mut self, began: Instant) {
        let servers = self.servers;
        let moved = servers.with(Redis::reshard).await;
        assert!(moved > 0, "no slot moved");
        self.remark = format!("{moved} slots moved in {:.1?}", began.elapsed());
        self.impact.windows.add_redis_trouble(began);
    }

    pub(super) async fn cut_logs(&mut self) {
        let servers = self.servers;
        let logs = format!("{}:*:log:*", self.picas.setting("key-prefix"));
        servers.with(move |redis| redis.on_primaries::<()>(&["EVAL", CUT_LOGS, "0", &logs])).await;
    }

    pub(super) async fn note_outage(&mut self, meanwhile: impl Future<Output = ()>) {
        let began = Instant::now();
        meanwhile.await;
        self.impact.windows.add(Outage, began..Instant::now());
    }

    /// No match can run while there is no primary at all. Redis Cluster always has some.
    async fn await_failover(&mut self) {
        let (servers, began) = (self.servers, Instant::now());
        let mut not_yet = began;
        while servers.topology == Topology::Sentinel && began.elapsed() < TIMEOUT {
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

    /// Notes when Redis served again, which is before all its servers have settled.
    async fn recover_redis(&mut self, how: fn(&Redis), began: Instant) {
        let servers = self.servers;
        let serving = async {
            servers.await_service().await;
            Instant::now()
        };
        let ((), served) = tokio::join!(servers.with(how), serving);
        self.remark = format!("Redis served again after {:.1?}", served - began);
        self.impact.servable = served;
        self.impact.windows.add_redis_trouble(began);
    }

    async fn resubscriptions(&mut self, service: &str) -> f64 {
        self.picas.node(service, 0).metric("picas_bus_resubscriptions_total").await
    }

    async fn await_resubscription(&mut self, service: &str, before: f64) {
        let has_grown = async || (self.resubscriptions(service).await > before).then_some(());
        eventually("the loss of the subscription to be noticed", has_grown).await;
    }
}
