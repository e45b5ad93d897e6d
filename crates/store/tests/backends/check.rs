//! `Store::check` succeeds only while Redis would acknowledge a write to any part of the store.

use picas_harness::servers::Redis;
use picas_store::{Backend, Key, Slot, StoreError};

use crate::fixture::*;

async fn assert_unavailable(backend: &Backend, reason: &str) {
    let outcome = backend.store.check().await;
    assert!(
        matches!(&outcome, Err(StoreError::Unavailable(why)) if why.contains(reason)),
        "{outcome:?}"
    );
}

#[test]
fn it_writes_nothing_and_fails_while_redis_is_down() {
    let redis = Redis::stopped();
    run(async {
        let backend = backend(&redis, 0);
        assert_unavailable(&backend, "cannot reach").await;
        redis.restart();
        retry_while_unavailable(|| backend.store.check()).await;
        assert_eq!(backend.store.has_room().await, Ok(true));
        let persistence = redis.on_primaries::<String>(&["INFO", "persistence"]).remove(0);
        assert!(persistence.contains("rdb_changes_since_last_save:0\r"), "{persistence}");
    });
}

#[test]
fn it_fails_while_replicas_are_missing_or_silent() {
    let redis = Redis::sentinel();
    run(async {
        assert_unavailable(&backend(&redis, 3), "2 replicas, and 3 are required").await;

        let backend = backend(&redis, 2);
        retry_while_unavailable(|| backend.store.check()).await;
        redis.pause_replicas();
        // Redis 7.2 and later wait for a replica only if this connection has written something.
        let write = changes([put(&Key::plain("any", 0), "value")]);
        assert!(backend.store.write(Slot::Lobby, write).await.is_err());
        assert_unavailable(&backend, "0 replicas, and 2 are required").await;
        redis.recover();
        retry_while_unavailable(|| backend.store.check()).await;
    });
}

#[test]
fn it_fails_while_any_one_primary_of_a_cluster_is_down() {
    let redis = Redis::cluster();
    run(async {
        let backend = backend(&redis, 0);
        retry_while_unavailable(|| backend.store.check()).await;
        for stats in redis.on_primaries::<String>(&["INFO", "commandstats"]) {
            // Each primary has run two scripts: the ACL check on connecting, and the health check.
            assert!(stats.contains("cmdstat_evalsha:calls=2,"), "{stats}");
        }

        // With the replicas paused, no failover can end the outage early.
        redis.pause_replicas();
        redis.kill_primary();
        assert_unavailable(&backend, "Redis at").await;
        redis.recover();
        retry_while_unavailable(|| backend.store.check()).await;
    });
}
