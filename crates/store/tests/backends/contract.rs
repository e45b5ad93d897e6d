//! Checks the documented behaviour of `Store` and `Transport` on every backend.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use picas_harness::servers::{Options, Redis, Topology};
use picas_store::embedded;
use picas_store::{
    Backend, Change, EntryId, Key, LIVE, Shard, Slot, StoreError, StoredEntry, Write,
};

use crate::fixture::*;
use crate::transport::*;

const SLOT: Slot = Slot::Shard(SHARD);
const MOMENT: Duration = Duration::from_millis(50);

#[test]
fn embedded_on_disk() {
    let dir = tempfile::tempdir().unwrap();
    check(embedded::open(dir.path()).unwrap());
}

#[test]
fn embedded_in_memory() {
    check(embedded::in_memory());
}

#[test]
fn single_redis() {
    check(backend(&Redis::single(), 0));
}

#[test]
fn single_redis_with_tls_and_acl() {
    check(backend(&Redis::with(Options { tls: true, acl: true, ..Options::default() }), 0));
}

#[test]
fn sentinels_that_ask_for_no_password() {
    let options = Options { topology: Topology::Sentinel, acl: true, ..Options::default() };
    check(backend(&Redis::with(options), 1));
}

#[test]
fn sentinels_with_tls_and_acl() {
    let options = Options {
        topology: Topology::Sentinel,
        tls: true,
        acl: true,
        sentinel_acl: true,
        by_name: true,
    };
    check(backend(&Redis::with(options), 2));
}

#[test]
fn cluster_with_tls_and_acl() {
    let topology = Topology::Cluster;
    check(backend(
        &Redis::with(Options { topology, tls: true, acl: true, ..Options::default() }),
        1,
    ));
}

fn check(backend: Backend) {
    macro_rules! cases {
        ($($case:ident,)*) => {$(
            println!("{}", stringify!($case));
            with_timeout(stringify!($case), $case(&backend)).await;
        )*};
    }
    run(async move {
        assert_eq!(backend.store.check().await, Ok(()));
        cases!(
            a_call_starts_when_it_is_made_and_outlives_its_future,
            values_come_back_in_order_and_as_they_were_put,
            slots_tables_and_kinds_are_isolated,
            a_get_is_atomic,
            changes_happen_in_order,
            nothing_changes_unless_every_guard_holds,
            one_of_many_racing_writes_wins,
            a_scan_gives_each_row_once,
            a_key_expires_unless_it_is_put_again,
            a_misplaced_expiry_changes_nothing,
            a_first_entry_makes_the_match_live,
            an_append_must_follow_the_last_entry,
            a_repeated_append_succeeds_and_changes_nothing,
            one_of_many_racing_appends_wins,
            a_long_log_is_read_whole,
            a_log_expires_whole,
            batches_arrive_in_order_at_their_own_inbox,
            a_subscription_gets_no_earlier_batches,
            a_publish_can_tell_whether_anybody_listens,
            a_reader_that_falls_behind_sees_an_end_and_no_gap,
        );
    });
}

async fn a_call_starts_when_it_is_made_and_outlives_its_future(backend: &Backend) {
    let (key, log) = (Key::plain("dropped", 1), new_log());
    drop(backend.store.write(SLOT, changes([put(&key, "kept")])));
    drop(backend.store.append(SHARD, log, None, entry(1)));
    wait_until("both are stored", async || {
        value(backend, SLOT, &key).await.is_some()
            && backend.store.read(SHARD, log).await.unwrap() == [entry(1)]
    })
    .await;

    let (read, ends) = (backend.store.read(SHARD, log), backend.store.ends(SHARD, log));
    let got = backend.store.get(SLOT, vec![key.clone()]);
    // Reads run in order, so once this one is answered, the reads above have run too.
    value(backend, SLOT, &key).await;
    apply(backend, SLOT, [Change::Delete(key), Change::ExpireLog(log.into(), Duration::ZERO)])
        .await;
    assert_eq!(read.await, Ok(vec![entry(1)]));
    assert_eq!(ends.await, Ok(Some((entry(1), entry(1)))));
    assert_eq!(got.await, Ok(vec![Some("kept".into())]));
}

async fn values_come_back_in_order_and_as_they_were_put(backend: &Backend) {
    let odd = "{añó} \"\r\n\0:";
    let rows = [Key::row("order", odd), Key::row("order", "absent"), Key::row("order", "")];
    let plain = [Key::plain("order", odd), Key::plain("order", "absent"), Key::plain("order", "")];
    let held = [Some(odd.to_owned()), None, Some("007".to_owned())];
    for slot in [Slot::Members, Slot::Lobby, SLOT] {
        for keys in [&rows, &plain] {
            apply(backend, slot, [put(&keys[0], odd), put(&keys[2], "007")]).await;
            assert_eq!(backend.store.get(slot, keys.to_vec()).await.unwrap(), held);
        }
        let mixed = backend.store.get(slot, [rows.clone(), plain.clone()].concat()).await;
        assert_eq!(mixed.unwrap(), [held.clone(), held.clone()].concat());
        assert_eq!(backend.store.get(slot, Vec::new()).await, Ok(Vec::new()));
    }
}

async fn slots_tables_and_kinds_are_isolated(backend: &Backend) {
    let slots = [Slot::Members, Slot::Lobby, Slot::Shard(Shard(0)), Slot::Shard(Shard(u16::MAX))];
    let keys = [Key::row("a", 1), Key::row("b", 1), Key::plain("a", 1), Key::plain("b", 1)];
    let places = || slots.iter().flat_map(|slot| keys.iter().map(move |key| (*slot, key)));
    for (slot, key) in places() {
        apply(backend, slot, [put(key, &format!("{slot:?} {key:?}"))]).await;
    }
    for (slot, key) in places() {
        assert_eq!(value(backend, slot, key).await, Some(format!("{slot:?} {key:?}")));
        assert_eq!(backend.store.scan(slot, "a").await.unwrap().len(), 1);
    }
    let log = log_of(backend, 1).await;
    assert_eq!(backend.store.read(Shard(0), log).await, Ok(Vec::new()));
}

async fn a_get_is_atomic(backend: &Backend) {
    let keys = vec![Key::row("instant", 1), Key::plain("instant", 1)];
    let (mut writes, mut reads) = (Vec::new(), Vec::new());
    for round in 0..200 {
        let both = changes(keys.iter().map(|key| put(key, &round.to_string())));
        writes.push(backend.store.write(SLOT, both));
        reads.push(backend.store.get(SLOT, keys.clone()));
    }
    assert_eq!(try_join_all(writes).await, Ok(vec![true; 200]));
    for pair in try_join_all(reads).await.unwrap() {
        assert_eq!(pair[0], pair[1]);
    }
}

async fn changes_happen_in_order(backend: &Backend) {
    for key in [Key::row("steps", 1), Key::plain("steps", 1)] {
        let delete = || Change::Delete(key.clone());
        apply(backend, SLOT, [put(&key, "1"), delete(), put(&key, "2"), put(&key, "3")]).await;
        assert_eq!(value(backend, SLOT, &key).await.as_deref(), Some("3"));
        apply(backend, SLOT, [put(&key, "4"), delete()]).await;
        assert_eq!(value(backend, SLOT, &key).await, None);
        apply(backend, SLOT, [delete()]).await;
        assert_eq!(value(backend, SLOT, &key).await, None);
    }
    apply(backend, SLOT, []).await;
}

async fn nothing_changes_unless_every_guard_holds(backend: &Backend) {
    let target = Key::plain("guarded", "target");
    for key in [Key::row, Key::plain] {
        let (set, unset) = (key("guarded", "set"), key("guarded", "unset"));
        apply(backend, SLOT, [put(&set, "1"), Change::Delete(target.clone())]).await;
        let guard = |key: &Key, held: Option<&str>| (key.clone(), held.map(String::from));
        let good = [guard(&set, Some("1")), guard(&unset, None)];
        let bad = [(&set, Some("1.0")), (&set, None), (&unset, Some("1")), (&unset, Some(""))];
        for (key, held) in bad {
            let guards = [&good[..], &[guard(key, held)]].concat();
            let write = Write { guards, changes: vec![put(&target, "x"), put(&set, "2")] };
            assert_eq!(backend.store.write(SLOT, write).await, Ok(false));
        }
        for alone in &good {
            let write = Write { guards: vec![alone.clone()], changes: Vec::new() };
            assert_eq!(backend.store.write(SLOT, write).await, Ok(true));
        }
        assert_eq!(value(backend, SLOT, &target).await, None);
        let write = Write { guards: good.to_vec(), changes: vec![put(&target, "x")] };
        assert_eq!(backend.store.write(SLOT, write).await, Ok(true));
        assert_eq!(value(backend, SLOT, &target).await.as_deref(), Some("x"));
    }
}

async fn one_of_many_racing_writes_wins(backend: &Backend) {
    let seat = Key::row("race", "seat");
    let claims = (0..50).map(|player| {
        let changes = vec![put(&seat, &player.to_string())];
        backend.store.write(Slot::Lobby, Write { guards: vec![(seat.clone(), None)], changes })
    });
    let won = try_join_all(claims).await.unwrap();
    assert_eq!(won.iter().filter(|won| **won).count(), 1);
    let winner = won.iter().position(|won| *won).map(|player| player.to_string());
    assert_eq!(value(backend, Slot::Lobby, &seat).await, winner);
}

async fn a_scan_gives_each_row_once(backend: &Backend) {
    assert_eq!(backend.store.scan(SLOT, "big").await, Ok(Vec::new()));
    let rows: BTreeMap<_, _> = (0..3000).map(|row| (row.to_string(), format!("v{row}"))).collect();
    apply(backend, SLOT, rows.iter().map(|(name, held)| put(&Key::row("big", name), held))).await;
    let mut found = backend.store.scan(SLOT, "big").await.unwrap();
    found.sort();
    assert!(found.into_iter().eq(rows));
}

async fn a_key_expires_unless_it_is_put_again(backend: &Backend) {
    let [brief, kept, renewed, endless, zero_ttl] = [1, 2, 3, 4, 5].map(|n| Key::plain("life", n));
    let put_for = |key: &Key, life| Change::PutFor(key.clone(), "x".into(), life);
    for slot in [Slot::Members, SLOT] {
        let all = [
            put_for(&kept, MOMENT),
            put(&kept, "x"),
            put_for(&renewed, MOMENT),
            put_for(&renewed, HOUR),
            put_for(&endless, Duration::MAX),
            put(&zero_ttl, "x"),
            put_for(&zero_ttl, Duration::ZERO),
            put_for(&brief, 2 * MOMENT),
        ];
        apply(backend, slot, all).await;
        assert_eq!(value(backend, slot, &zero_ttl).await, None);
        // Checking a key in a guard must not clear its expiry.
        let guards = vec![(brief.clone(), Some("x".into()))];
        backend.store.write(slot, Write { guards, changes: Vec::new() }).await.unwrap();

        wait_until("the key expires", async || value(backend, slot, &brief).await.is_none()).await;
        for key in [&kept, &renewed, &endless] {
            assert_eq!(value(backend, slot, key).await.as_deref(), Some("x"), "{key:?}");
        }
        let write = Write { guards: vec![(brief.clone(), None)], changes: Vec::new() };
        assert_eq!(backend.store.write(slot, write).await, Ok(true));
    }
}

async fn a_misplaced_expiry_changes_nothing(backend: &Backend) {
    let key = Key::row("misplaced", 1);
    for bad in
        [Change::PutFor(key.clone(), "x".into(), HOUR), Change::ExpireLog(new_log().into(), HOUR)]
    {
        let outcome = backend.store.write(Slot::Lobby, changes([put(&key, "x"), bad])).await;
        assert!(matches!(outcome, Err(StoreError::Misconfigured(_))), "{outcome:?}");
    }
    assert_eq!(value(backend, Slot::Lobby, &key).await, None);
}

async fn a_first_entry_makes_the_match_live(backend: &Backend) {
    let (shard, log) = (Shard(8), new_log());
    assert_eq!(backend.store.read(shard, log).await, Ok(Vec::new()));
    assert_eq!(backend.store.ends(shard, log).await, Ok(None));
    assert_eq!(backend.store.append(shard, log, head(0, 1), entry(2)).await, Ok(false));
    assert_eq!(backend.store.scan(Slot::Shard(shard), LIVE).await, Ok(Vec::new()));

    let first = StoredEntry { id: EntryId(u64::MAX), body: " año\r\n\0 ".into() };
    assert_eq!(backend.store.append(shard, log, None, first.clone()).await, Ok(true));
    let live = backend.store.scan(Slot::Shard(shard), LIVE).await;
    assert_eq!(live, Ok(vec![(log.to_string(), String::new())]));
    let listed = value(backend, Slot::Shard(shard), &Key::row(LIVE, log)).await;
    assert_eq!(listed.as_deref(), Some(""));
    assert_eq!(backend.store.ends(shard, log).await, Ok(Some((first.clone(), first))));
}

async fn an_append_must_follow_the_last_entry(backend: &Backend) {
    let log = log_of(backend, 3).await;
    for after in [None, head(1, 2), head(2, 9), head(1, 3), head(3, 3), head(u64::MAX, 9)] {
        assert_eq!(backend.store.append(SHARD, log, after, entry(4)).await, Ok(false), "{after:?}");
    }
    assert_eq!(backend.store.append(SHARD, log, head(2, 3), entry(4)).await, Ok(true));
    assert_eq!(backend.store.read(SHARD, log).await.unwrap(), [1, 2, 3, 4].map(entry));
}

async fn a_repeated_append_succeeds_and_changes_nothing(backend: &Backend) {
    let log = log_of(backend, 3).await;
    apply(backend, SLOT, [Change::Delete(Key::row(LIVE, log))]).await;
    for id in 1..=3 {
        let repeat = StoredEntry { body: "other".into(), ..entry(id) };
        assert_eq!(backend.store.append(SHARD, log, before(id), repeat).await, Ok(true));
    }
    assert_eq!(backend.store.append(SHARD, log, head(0, 1), entry(3)).await, Ok(false));
    assert_eq!(backend.store.read(SHARD, log).await.unwrap(), [1, 2, 3].map(entry));
    assert_eq!(value(backend, SLOT, &Key::row(LIVE, log)).await, None, "it was revived");
}

async fn one_of_many_racing_appends_wins(backend: &Backend) {
    for length in [0, 1] {
        let log = log_of(backend, length).await;
        let rivals =
            (100..150).map(|id| backend.store.append(SHARD, log, before(length + 1), entry(id)));
        let won = try_join_all(rivals).await.unwrap();
        let winners = (100..).zip(won).filter(|(_, won)| *won).map(|(id, _)| entry(id));
        let entries = backend.store.read(SHARD, log).await.unwrap();
        assert_eq!(entries.len() as u64, length + 1);
        assert_eq!(entries[length as usize..], winners.collect::<Vec<_>>());
    }
}

async fn a_long_log_is_read_whole(backend: &Backend) {
    let (log, mut length) = (new_log(), 0);
    // These lengths fall on both sides of the boundaries between the Redis backend's pages.
    for goal in [511, 512, 513, 1023, 1024, 2500] {
        let appends =
            (length + 1..=goal).map(|id| backend.store.append(SHARD, log, before(id), entry(id)));
        assert!(join_all(appends).await.iter().all(|stored| *stored == Ok(true)));
        length = goal;
        let entries = backend.store.read(SHARD, log).await.unwrap();
        assert!(entries.into_iter().eq((1..=length).map(entry)), "at {length} entries");
        assert_eq!(backend.store.ends(SHARD, log).await, Ok(Some((entry(1), entry(length)))));
    }
}

async fn a_log_expires_whole(backend: &Backend) {
    let (brief, lasting, created_later) =
        (log_of(backend, 2).await, log_of(backend, 2).await, new_log());
    apply(backend, SLOT, [Change::ExpireLog(created_later.into(), MOMENT)]).await;
    assert_eq!(backend.store.append(SHARD, created_later, None, entry(1)).await, Ok(true));
    apply(
        backend,
        SLOT,
        [Change::ExpireLog(lasting.into(), HOUR), Change::ExpireLog(brief.into(), MOMENT)],
    )
    .await;
    wait_until("the log expires", async || {
        backend.store.read(SHARD, brief).await.unwrap().is_empty()
    })
    .await;

    apply(backend, SLOT, [Change::ExpireLog(brief.into(), HOUR)]).await;
    assert_eq!(backend.store.ends(SHARD, brief).await, Ok(None));
    assert_eq!(backend.store.append(SHARD, brief, head(1, 2), entry(3)).await, Ok(false));
    assert_eq!(backend.store.append(SHARD, brief, None, entry(9)).await, Ok(true));
    assert_eq!(backend.store.read(SHARD, brief).await.unwrap(), [entry(9)]);
    assert_eq!(backend.store.read(SHARD, lasting).await.unwrap(), [entry(1), entry(2)]);
    assert_eq!(backend.store.read(SHARD, created_later).await.unwrap(), [entry(1)]);
}
