//! Makes Redis fail while logs are being appended to, and checks that no acknowledged entry is
//! lost.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join_all, select_all};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use picas_harness::servers::{Options, Redis, Topology};
use picas_store::{Backend, LIVE, Shard, Slot};
use tokio::task::{JoinHandle, spawn_blocking, spawn_local};
use tokio::time::sleep;

use crate::fixture::*;

const SHARDS: u16 = 12;

/// The number of entries in each log. It is small so that new logs are also created while a slot is
/// being migrated.
const MATCH_LENGTH: u64 = 10;
const MOVE_INTERVAL: Duration = Duration::from_millis(10);

/// A running workload that imitates matches: in each shard, a task writes one log after another.
struct Workload {
    redis: Arc<Redis>,
    backend: Backend,
    stop: Rc<Cell<bool>>,
    players: Vec<Player>,
}

impl Drop for Workload {
    /// Prints Redis's logs if the test failed, because only they show why a failover lost a write.
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("{}", self.redis.log());
        }
    }
}

struct Player {
    moves: Rc<Cell<u64>>,
    /// The writing task, which returns the names of the logs that it completed.
    task: JoinHandle<Vec<&'static str>>,
}

impl Workload {
    async fn start(redis: Redis, replicas: u32) -> Self {
        let (backend, stop) = (backend(&redis, replicas), Rc::new(Cell::new(false)));
        let player = |shard| {
            let moves = Rc::new(Cell::new(0));
            let task = spawn_local(write_logs(backend.clone(), shard, moves.clone(), stop.clone()));
            Player { moves, task }
        };
        let players = (0..SHARDS).map(Shard).map(player).collect();
        let workload = Self { redis: Arc::new(redis), backend, stop, players };
        workload.wait_for_progress().await;
        workload
    }

    async fn with_advised_replicas(redis: Redis) -> Self {
        let replicas = redis.advised_replicas();
        Self::start(redis, replicas).await
    }

    async fn inject<T: Send + 'static>(
        &self,
        fault: impl FnOnce(&Redis) -> T + Send + 'static,
    ) -> T {
        let redis = self.redis.clone();
        spawn_blocking(move || fault(&redis)).await.unwrap()
    }

    async fn wait_for_progress(&self) {
        for player in &self.players {
            let goal = player.moves.get() + MATCH_LENGTH;
            wait_until("play goes on", async || {
                assert!(!player.task.is_finished(), "a player gave up");
                player.moves.get() >= goal
            })
            .await;
        }
    }

    /// Subscribes to an inbox, and returns it once a test message has arrived on it.
    async fn listen(&self, name: &str) -> Inbox {
        let transport = &self.backend.transport;
        let mut inbox = retry_while_unavailable(|| transport.subscribe(name)).await;
        wait_until("a batch arrives", async || {
            transport.publish(name, "hello".into());
            match inbox.next().now_or_never() {
                Some(Some(_)) => return true,
                Some(None) => inbox = retry_while_unavailable(|| transport.subscribe(name)).await,
                None => {}
            }
            false
        })
        .await;
        inbox
    }

    async fn assert_nothing_lost(mut self) {
        self.wait_for_progress().await;
        self.stop.set(true);
        let reader = backend(&self.redis, 0).store;
        let whole: Vec<_> = (1..=MATCH_LENGTH).map(entry).collect();
        for (shard, player) in (0..SHARDS).map(Shard).zip(std::mem::take(&mut self.players)) {
            let logs = player.task.await.unwrap();
            let reads = logs.iter().map(|log| retry_while_unavailable(|| reader.read(shard, log)));
            assert!(join_all(reads).await.iter().all(|entries| *entries == whole));
            assert_eq!(
                retry_while_unavailable(|| reader.scan(Slot::Shard(shard), LIVE)).await.len(),
                logs.len()
            );
        }
    }
}

async fn write_logs(
    backend: Backend,
    shard: Shard,
    moves: Rc<Cell<u64>>,
    stop: Rc<Cell<bool>>,
) -> Vec<&'static str> {
    let mut logs = Vec::new();
    while !stop.get() {
        let log = new_log();
        for id in 1..=MATCH_LENGTH {
            let stored =
                retry_while_unavailable(|| backend.store.append(shard, log, before(id), entry(id)))
                    .await;
            assert!(stored, "the acknowledged entry before {id} is gone");
            moves.set(moves.get() + 1);
            sleep(MOVE_INTERVAL).await;
        }
        logs.push(log);
    }
    logs
}

async fn wait_for_end(mut inbox: Inbox) {
    while next(&mut inbox).await.is_some() {}
}

#[test]
fn a_single_redis_is_killed_and_restarted() {
    run(async {
        let workload = Workload::start(Redis::single(), 0).await;
        for _ in 0..2 {
            let inbox = workload.listen("inbox").await;
            workload.inject(Redis::kill).await;
            wait_for_end(inbox).await;
            workload.inject(Redis::restart).await;
            workload.wait_for_progress().await;
        }
        workload.assert_nothing_lost().await;
    });
}

/// The sentinels may promote either replica, so a write is safe only if both have it.
/// "What Redis must do" in docs/promises.md states this limit.
#[test]
fn a_sentinels_primary_is_killed_and_then_every_server() {
    run(async {
        let workload = Workload::with_advised_replicas(Redis::sentinel()).await;
        for fault in [Redis::fail_over, Redis::restart] {
            let inbox = workload.listen("inbox").await;
            workload.inject(fault).await;
            wait_for_end(inbox).await;
            workload.wait_for_progress().await;
        }
        workload.assert_nothing_lost().await;
    });
}

/// The primary comes back just as the sentinels promote one replica, and the other replica goes on
/// confirming its writes for about a second. With only one confirmation, those writes are lost.
#[test]
fn a_sentinels_primary_is_restarted_as_a_failover_begins() {
    restart_until_the_sentinels_fail_over(Redis::sentinel());
}

fn restart_until_the_sentinels_fail_over(redis: Redis) {
    redis.set_down_after(Duration::from_secs(2));
    run(async {
        let workload = Workload::with_advised_replicas(redis).await;
        // Retry with different delays, because the sentinels sometimes see the primary return too
        // soon to start a failover.
        let mut delays = (1200..=1900).step_by(100).map(Duration::from_millis).cycle().take(24);
        while !workload.redis.log().contains("+switch-master") {
            let delay = delays.next().expect("one of the restarts leads to a failover");
            workload.inject(move |redis| redis.restart_primary_after(delay)).await;
            workload.inject(Redis::recover).await;
            workload.wait_for_progress().await;
        }
        workload.assert_nothing_lost().await;
    });
}

/// With only one replica, the restarted primary has nobody to confirm its writes once that replica
/// is promoted.
#[test]
fn a_sentinels_primary_with_one_replica_is_restarted_as_a_failover_begins() {
    restart_until_the_sentinels_fail_over(Redis::sentinel_with_replicas(1));
}

/// The old primary stays paused until the failover is over and so accepts no more writes. That is
/// why one replica's confirmation is enough here.
#[test]
fn a_sentinels_primary_is_paused() {
    run(async {
        let workload = Workload::start(Redis::sentinel(), 1).await;
        let inbox = workload.listen("inbox").await;
        workload.inject(Redis::pause_primary).await;
        wait_for_end(inbox).await;
        workload.wait_for_progress().await;
        drop(workload.listen("inbox").await);
        workload.inject(Redis::recover).await;
        workload.assert_nothing_lost().await;
    });
}

/// The old primary goes on taking writes, so only a write that waits for both replicas is safe.
#[test]
fn a_sentinels_primary_is_deposed_and_stays_up() {
    run(async {
        let workload = Workload::start(Redis::sentinel(), 2).await;
        let inbox = workload.listen("inbox").await;
        workload.inject(Redis::force_failover).await;
        wait_for_end(inbox).await;
        workload.inject(Redis::recover).await;
        drop(workload.listen("inbox").await);
        workload.assert_nothing_lost().await;
    });
}

#[test]
fn a_clusters_primary_is_killed_and_then_every_server() {
    run(async {
        let workload = Workload::start(Redis::cluster(), 1).await;
        for fault in [Redis::fail_over, Redis::restart] {
            workload.inject(fault).await;
            workload.wait_for_progress().await;
        }
        workload.assert_nothing_lost().await;
    });
}

/// The first restart comes before any failover, and the second at about the time of the replicas'
/// election.
#[test]
fn a_clusters_primary_is_restarted_before_and_during_a_failover() {
    run(async {
        let workload = Workload::with_advised_replicas(Redis::cluster_with_replicas(2)).await;
        for delay in [500, 1800].map(Duration::from_millis) {
            workload.inject(move |redis| redis.restart_primary_after(delay)).await;
            workload.inject(Redis::recover).await;
            workload.wait_for_progress().await;
        }
        workload.assert_nothing_lost().await;
    });
}

#[test]
fn a_clusters_primary_is_paused_and_holds_up_no_other() {
    run(async {
        let workload = Workload::start(Redis::cluster(), 1).await;
        let names: Vec<_> = (0..SHARDS).map(|number| format!("n{number}")).collect();
        let inboxes = join_all(names.iter().map(|name| workload.listen(name))).await;
        let scan = |shard| workload.backend.store.scan(Slot::Shard(Shard(shard)), "none");
        join_all((0..SHARDS).map(|shard| retry_while_unavailable(move || scan(shard)))).await;

        workload.inject(Redis::pause_primary).await;
        let calls: FuturesUnordered<_> = (0..SHARDS).map(scan).collect();
        let answered: Vec<_> = calls.map(|outcome| outcome.is_ok()).collect().await;
        assert!(answered[0] && answered.is_sorted_by(|a, b| a >= b), "{answered:?}");
        assert_eq!(answered.last(), Some(&false));

        // Subscriptions on the paused primary must end, even though their connections are still
        // open.
        select_all(inboxes.into_iter().map(|inbox| wait_for_end(inbox).boxed_local())).await;
        join_all(names.iter().map(|name| workload.listen(name))).await;
        workload.inject(Redis::recover).await;
        workload.assert_nothing_lost().await;
    });
}

#[test]
fn a_cluster_is_resharded() {
    run(async {
        let options = Options { topology: Topology::Cluster, acl: true, ..Options::default() };
        let workload = Workload::start(Redis::with(options), 1).await;
        for _ in 0..2 {
            let inbox = workload.listen("inbox").await;
            assert!(workload.inject(Redis::reshard).await > usize::from(SHARDS / 2));
            wait_for_end(inbox).await;
            workload.wait_for_progress().await;
        }
        let _inbox = workload.listen("inbox").await;
        assert_eq!(workload.redis.subscription_count(), 1);
        workload.assert_nothing_lost().await;
    });
}

/// This test never retries a call, so it passes only if the backend follows each redirection
/// itself.
#[test]
fn calls_follow_a_slot_that_is_half_moved() {
    let redis = Redis::cluster();
    let ids = redis.on_primaries::<String>(&["CLUSTER", "MYID"]);
    let ports = redis.on_primaries::<(String, String)>(&["CONFIG", "GET", "port"]);
    let slot = redis.on_primaries::<u16>(&["CLUSTER", "KEYSLOT", "s7"])[0].to_string();
    let tell = |primary: usize, command: &[&str]| {
        let client = redis::Client::open(format!("redis://127.0.0.1:{}", ports[primary].1));
        redis::Cmd::new().arg(command).exec(&mut client.unwrap()).unwrap();
    };
    run(async {
        let backend = backend(&redis, 1);
        let (moved, left, new) = (log_of(&backend, 1).await, log_of(&backend, 1).await, new_log());
        let source = redis.on_primaries::<usize>(&["DBSIZE"]).iter().position(|keys| *keys > 0);
        let (source, target) = source.map(|index| (index, (index + 1) % ids.len())).unwrap();
        let migrate = |name: &str| {
            let key = format!("picas:{{s7}}:{name}");
            tell(source, &["MIGRATE", "127.0.0.1", &ports[target].1, &key, "0", "5000"]);
        };
        tell(target, &["CLUSTER", "SETSLOT", &slot, "IMPORTING", &ids[source]]);
        tell(source, &["CLUSTER", "SETSLOT", &slot, "MIGRATING", &ids[target]]);
        migrate(&format!("log:{moved}"));

        // Creating a log touches two keys, and one of them exists on neither node. Redis answers
        // TRYAGAIN to that until the migration has finished.
        let mut creation = backend.store.append(SHARD, new, None, entry(1));
        for log in [moved, left] {
            assert_eq!(backend.store.append(SHARD, log, before(2), entry(2)).await, Ok(true));
            assert_eq!(backend.store.read(SHARD, log).await, Ok(vec![entry(1), entry(2)]));
        }
        assert_eq!((&mut creation).now_or_never(), None);

        migrate(&format!("log:{left}"));
        migrate("table:live");
        for primary in [target, source] {
            tell(primary, &["CLUSTER", "SETSLOT", &slot, "NODE", &ids[target]]);
        }
        assert_eq!(backend.store.append(SHARD, left, before(3), entry(3)).await, Ok(true));
        assert_eq!(creation.await, Ok(true));
    });
}
