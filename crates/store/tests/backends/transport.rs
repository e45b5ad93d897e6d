//! The pub/sub cases of the contract tests, which `contract.rs` runs on every backend.

use bytes::Bytes;
use futures_util::future::try_join_all;
use picas_harness::wait::eventually;
use picas_store::Backend;

use crate::fixture::*;

pub async fn batches_arrive_in_order_at_their_own_inbox(backend: &Backend) {
    let names = ["north", "east", "south", "west"];
    let subscriptions = names.map(|name| backend.transport.subscribe(name));
    let mut inboxes = try_join_all(subscriptions).await.unwrap();
    let batch = |name: &str, n: u32| Bytes::from([name.as_bytes(), &n.to_be_bytes()].concat());
    let big = Bytes::from(vec![0xff; 2 << 20]);
    for n in 0..500 {
        names.iter().for_each(|name| backend.transport.publish(name, batch(name, n)));
    }
    backend.transport.publish(names[0], big.clone());
    for (name, inbox) in names.iter().zip(&mut inboxes) {
        for n in 0..500 {
            assert_eq!(next(inbox).await, Some(batch(name, n)));
        }
    }
    assert!(next(&mut inboxes[0]).await == Some(big));
}

pub async fn a_subscription_gets_no_earlier_batches(backend: &Backend) {
    let mut first = backend.transport.subscribe("past").await.unwrap();
    backend.transport.publish("past", "old".into());
    assert_eq!(next(&mut first).await, Some("old".into()));
    let mut second = backend.transport.subscribe("past").await.unwrap();
    drop(first);
    backend.transport.publish("past", "new".into());
    assert_eq!(next(&mut second).await, Some("new".into()));
}

pub async fn a_reader_that_falls_behind_sees_an_end_and_no_gap(backend: &Backend) {
    let mut slow = backend.transport.subscribe("behind").await.unwrap();
    let mut quick = backend.transport.subscribe("behind").await.unwrap();
    let batch = |n: u32| Bytes::from(n.to_string());
    for round in 0..20 {
        let numbers = round * 1000..(round + 1) * 1000;
        numbers.clone().for_each(|n| backend.transport.publish("behind", batch(n)));
        for n in numbers {
            assert_eq!(next(&mut quick).await, Some(batch(n)));
        }
    }
    let mut count = 0;
    while let Some(received) = next(&mut slow).await {
        assert_eq!(received, batch(count));
        count += 1;
    }
    assert!(count > 0);
}

pub async fn a_publish_can_tell_whether_anybody_listens(backend: &Backend) {
    let reaches = async || backend.transport.reaches("probed", "probe".into()).await.unwrap();
    assert!(!reaches().await);
    let mut inbox = backend.transport.subscribe("probed").await.unwrap();
    assert!(reaches().await);
    assert_eq!(next(&mut inbox).await, Some("probe".into()));
    drop(inbox);
    eventually("the subscription to end", async || (!reaches().await).then_some(())).await;
}
