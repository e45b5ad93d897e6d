//! Tests of behaviour that is specific to the Redis backend.

use futures_util::FutureExt;
use picas_harness::servers::Redis;
use picas_store::StoreError::Unavailable;
use picas_store::redis::{Settings, connect};
use picas_store::{Change, EntryId, Key, LIVE, Slot, StoredEntry, Write};

use crate::fixture::*;

const SLOT: Slot = Slot::Shard(SHARD);

#[test]
fn keys_and_channels_are_named_as_documented() {
    let redis = Redis::single();
    run(async {
        let backend = backend(&redis, 0);
        let log = log_of(&backend, 1).await;
        apply(&backend, Slot::Lobby, [put(&Key::plain("seat", "ana"), "x")]).await;
        apply(&backend, Slot::Members, [put(&Key::row("nodes", 1), "x")]).await;
        let _inbox = backend.transport.subscribe("n1").await.unwrap();

        let ask = |command: &[&str]| redis.on_primaries::<Vec<String>>(command).remove(0);
        let (mut keys, log) = (ask(&["KEYS", "*"]), format!("picas:{{s7}}:log:{log}"));
        keys.sort();
        let (seat, nodes) = ("picas:{lobby}:key:seat:ana", "picas:{members}:table:nodes");
        assert_eq!(keys, [seat, nodes, &log, "picas:{s7}:table:live"]);
        assert_eq!(ask(&["LRANGE", &log, "0", "-1"]), [r#"0000000000000001 {"entry": 1}"#]);
        assert_eq!(ask(&["PUBSUB", "CHANNELS"]), ["picas:{n1}:bus:0"]);
    });
}

#[test]
fn prefixes_and_databases_are_isolated() {
    let redis = Redis::single();
    let address = format!("{}/3", redis.url()).parse().unwrap();
    let backends = [
        settings(&redis),
        Settings { prefix: "picas:other".into(), ..settings(&redis) },
        Settings { address, ..settings(&redis) },
    ]
    .map(|settings| connect(settings).unwrap());
    run(async {
        let (key, log) = (Key::plain("k", 1), new_log());
        let mut inboxes = Vec::new();
        for backend in &backends {
            inboxes.push(backend.transport.subscribe("inbox").await.unwrap());
        }
        for ((id, backend), inbox) in (1..).zip(&backends).zip(&mut inboxes) {
            assert_eq!(value(backend, SLOT, &key).await, None);
            apply(backend, SLOT, [put(&key, "x")]).await;
            assert_eq!(backend.store.append(SHARD, log, None, entry(id)).await, Ok(true));
            backend.transport.publish("inbox", id.to_string().into());
            assert_eq!(next(inbox).await, Some(id.to_string().into()));
        }
    });
}

#[test]
fn calls_fail_at_once_until_redis_is_up() {
    let redis = Redis::stopped();
    let backend = backend(&redis, 0);
    run(async {
        assert!(matches!(probe(&backend).await, Err(Unavailable(why)) if why.contains("reach")));
        assert!(matches!(probe(&backend).now_or_never(), Some(Err(Unavailable(_)))));
        assert!(matches!(backend.transport.subscribe("inbox").await, Err(Unavailable(_))));
        let dropped = counter("picas_bus_transport_drops_total");
        backend.transport.publish("inbox", "lost".into());
        assert!(counter("picas_bus_transport_drops_total") > dropped);
        assert!(counter("picas_store_errors_total") > 0.0);

        redis.restart();
        retry_while_unavailable(|| probe(&backend)).await;
    });
}

fn counter(name: &str) -> f64 {
    let families = prometheus::gather();
    let named = families.iter().filter(|family| family.name() == name);
    named
        .flat_map(|family| family.get_metric())
        .map(|metric| metric.get_counter().get_value())
        .sum()
}

#[test]
fn calls_to_a_silent_redis_end_and_their_queue_is_bounded() {
    let redis = Redis::single();
    run(async {
        let backend = backend(&redis, 0);
        probe(&backend).await.unwrap();
        redis.pause_primary();
        let mut calls: Vec<_> = (0..70_000).map(|_| backend.store.scan(SLOT, "t")).collect();
        let last = calls.pop().unwrap().now_or_never();
        assert!(matches!(last, Some(Err(Unavailable(why))) if why.contains("not keeping up")));
        for call in calls {
            assert!(matches!(with_timeout("the call ends", call).await, Err(Unavailable(_))));
        }
        redis.recover();
        retry_while_unavailable(|| probe(&backend)).await;
    });
}

#[test]
fn an_append_is_refused_after_redis_restarts_empty() {
    let redis = Redis::single();
    run(async {
        let backend = backend(&redis, 0);
        let log = log_of(&backend, 2).await;
        redis.restart_empty();
        assert!(
            !retry_while_unavailable(|| backend.store.append(SHARD, log, before(3), entry(3)))
                .await
        );
        assert_eq!(redis.key_count(), 0);
    });
}

#[test]
fn scripts_are_loaded_again() {
    let redis = Redis::single();
    run(async {
        let backend = backend(&redis, 0);
        let log = log_of(&backend, 1).await;
        redis.on_primaries::<()>(&["SCRIPT", "FLUSH"]);
        let appends = [2, 3].map(|id| backend.store.append(SHARD, log, before(id), entry(id)));
        for append in appends {
            assert_eq!(append.await, Ok(true));
        }
    });
}

#[test]
fn a_full_redis_says_so_and_still_takes_every_call() {
    let redis = Redis::single();
    redis.on_primaries::<()>(&["CONFIG", "SET", "maxmemory", "1"]);
    run(async {
        let (backend, old, new) = (backend(&redis, 0), Key::plain("k", 1), Key::plain("k", 2));
        assert_eq!(backend.store.has_room().await, Ok(false));
        assert_eq!(backend.store.check().await, Ok(()));
        let log = log_of(&backend, 2).await;
        apply(&backend, SLOT, [put(&old, "x")]).await;
        apply(&backend, SLOT, [Change::Delete(old.clone()), put(&new, "x")]).await;
        assert_eq!(backend.store.ends(SHARD, log).await, Ok(Some((entry(1), entry(2)))));
        assert_eq!(backend.store.get(SLOT, vec![old, new]).await, Ok(vec![None, Some("x".into())]));

        redis.on_primaries::<()>(&["CONFIG", "SET", "maxmemory", "0"]);
        assert_eq!(backend.store.has_room().await, Ok(true));
    });
}

#[test]
fn foreign_data_fails_only_its_own_call() {
    let redis = Redis::single();
    run(async {
        let (backend, log, key) = (backend(&redis, 0), new_log(), Key::plain("k", 1));
        let log_key = format!("picas:{{s7}}:log:{log}");
        redis.on_primaries::<()>(&["RPUSH", &log_key, "", "1 short", "zzzzzzzzzzzzzzzz body"]);
        redis.on_primaries::<()>(&["SET", "picas:{s7}:table:t", "no hash"]);

        let write = changes([put(&key, "x"), put(&Key::row("t", 1), "x")]);
        let (write, read) = (backend.store.write(SLOT, write), backend.store.read(SHARD, log));
        assert!(matches!(write.await, Err(Unavailable(_))));
        assert_eq!(read.await, Ok(vec![StoredEntry { id: EntryId(0), body: String::new() }; 3]));
        assert_eq!(value(&backend, SLOT, &key).await, None);
    });
}

#[test]
fn a_subscription_ends_when_cut_and_all_is_closed_when_dropped() {
    let redis = Redis::single();
    run(async {
        let backend = backend(&redis, 0);
        let mut inbox = backend.transport.subscribe("inbox").await.unwrap();
        redis.cut_subscriptions();
        assert_eq!(next(&mut inbox).await, None);

        let second = backend.transport.subscribe("inbox").await.unwrap();
        assert_eq!(redis.subscription_count(), 1);
        drop(second);
        wait_until("it unsubscribes", async || redis.subscription_count() == 0).await;

        probe(&backend).await.unwrap();
        drop((backend, inbox));
        let clients = || redis.on_primaries::<String>(&["CLIENT", "LIST"])[0].lines().count();
        wait_until("only the one that asks is connected", async || clients() == 1).await;
    });
}

#[test]
fn a_demoted_primary_is_used_again_once_it_is_promoted() {
    let (redis, other) = (Redis::single(), Redis::stopped());
    run(async {
        let backend = backend(&redis, 0);
        let log = log_of(&backend, 1).await;
        let append = || backend.store.append(SHARD, log, before(2), entry(2));
        let url = other.url();
        redis.on_primaries::<()>(&["REPLICAOF", "127.0.0.1", url.rsplit(':').next().unwrap()]);
        assert!(matches!(append().await, Err(Unavailable(_))));
        // Reads must fail too, although the server would serve them as a replica.
        assert!(matches!(probe(&backend).await, Err(Unavailable(_))));

        let mut admin = redis::Client::open(redis.url()).unwrap().get_connection().unwrap();
        redis::cmd("REPLICAOF").arg("NO").arg("ONE").exec(&mut admin).unwrap();
        assert!(retry_while_unavailable(append).await);
    });
}

#[test]
fn even_a_repeated_write_waits_for_a_replica() {
    let redis = Redis::sentinel();
    run(async {
        let (row, key, log) = (Key::row("t", 1), Key::plain("k", 1), new_log());
        let guarded = |guard| Write { guards: vec![guard], changes: Vec::new() };
        let repeats = [
            changes([Change::Delete(Key::plain("k", 2))]),
            changes([Change::Delete(Key::row(LIVE, "gone"))]),
            guarded((row.clone(), Some("x".into()))),
            guarded((key.clone(), Some("x".into()))),
        ];
        // Each backend gets its own connection. After the write below, everything written on that
        // connection is on the replicas, so a `WAIT` without a new write would succeed.
        let backends: [_; 6] = std::array::from_fn(|_| backend(&redis, 1));
        for backend in &backends {
            apply(backend, SLOT, [put(&row, "x"), put(&key, "x")]).await;
        }
        let [first, second, others @ ..] = &backends;
        let mut inbox = first.transport.subscribe("inbox").await.unwrap();
        redis.pause_replicas();

        let mut append = first.store.append(SHARD, log, None, entry(1));
        wait_until("it is written", async || first.store.ends(SHARD, log).await.unwrap().is_some())
            .await;
        apply(first, Slot::Members, [put(&row, "beat")]).await;
        first.transport.publish("inbox", "hint".into());
        assert_eq!(next(&mut inbox).await, Some("hint".into()));
        assert_eq!((&mut append).now_or_never(), None, "others queued behind the WAIT");

        let mut calls = vec![append, second.store.append(SHARD, log, None, entry(1))];
        calls.extend(
            others.iter().zip(repeats).map(|(backend, write)| backend.store.write(SLOT, write)),
        );
        for call in calls {
            assert!(matches!(call.await, Err(Unavailable(why)) if why.contains("0 replicas")));
        }
        assert_eq!(first.store.append(SHARD, log, None, entry(2)).await, Ok(false));
        redis.recover();
        assert!(retry_while_unavailable(|| first.store.append(SHARD, log, None, entry(1))).await);
    });
}
