//! The same trials with few matches. They assert outcomes, and no speeds.

use std::time::Duration;

use clap::ValueEnum;
use futures_util::{StreamExt, stream};
use picas_system_tests::{Peer, Signal, eventually};
use picas_test_servers::Topology;
use serde_json::json;

use crate::deployment::{Deployment, Plan, Servers};
use crate::fault::Fault;
use crate::report::Report;
use crate::trial::Size;
use crate::{cheat, on_one_thread, soak, trial};

const SMALL: Size =
    Size { matches: 12, think: Duration::from_millis(400), outage: Duration::from_secs(6) };

/// Trials mostly wait, so those that leave Redis alone share it.
const TRIALS_AT_ONCE: usize = 2;

/// Room for a busy machine's real stalls. A cheat that worked would earn half of its clock or more.
const MOST_EARNED: Duration = Duration::from_secs(2);

#[test]
fn every_fault_on_a_single_redis() {
    on_one_thread(every_fault(Topology::Single));
}

#[test]
fn every_fault_on_sentinel() {
    on_one_thread(every_fault(Topology::Sentinel));
}

#[test]
fn every_fault_on_redis_cluster() {
    on_one_thread(every_fault(Topology::Cluster));
}

async fn every_fault(topology: Topology) {
    use Fault::*;
    let servers = Servers::start(topology, false).await;
    let faults = Fault::value_variants().iter().copied().filter(|it| it.can_befall(topology));
    let (on_redis, on_nodes): (Vec<_>, Vec<_>) = faults.partition(|fault| {
        matches!(fault, SubscriptionCut | RedisRestart | RedisFailover | RedisReshard | RedisEmpty)
    });
    let trials = stream::iter(on_nodes).map(|fault| trial::run(&servers, fault, SMALL));
    let mut reports: Vec<_> = trials.buffer_unordered(TRIALS_AT_ONCE).collect().await;
    for fault in on_redis {
        servers.reset().await;
        reports.push(trial::run(&servers, fault, SMALL).await);
    }
    assert_kept(&reports);
}

#[track_caller]
fn assert_kept(reports: &[Report]) {
    reports.iter().for_each(|report| println!("{report}"));
    let evidence: String = reports.iter().map(Report::evidence).collect();
    assert!(evidence.is_empty(), "promises were broken:\n{evidence}");
    assert!(reports.iter().all(|report| report.findings.matches >= SMALL.matches));
}

#[test]
fn a_takeover_works_over_tls_as_an_acl_user_under_a_key_prefix() {
    on_one_thread(async {
        for topology in [Topology::Single, Topology::Sentinel, Topology::Cluster] {
            let servers = Servers::start(topology, true).await;
            assert_kept(&[trial::run(&servers, Fault::MatchKill, SMALL).await]);
            let keys =
                servers.with(|it| it.on_primaries::<Vec<String>>(&["KEYS", "*"])).await.concat();
            let mut prefixes: Vec<_> =
                keys.iter().map(|key| key.split_once(":{").unwrap().0).collect();
            prefixes.dedup();
            assert!(matches!(prefixes[..], [one] if one.starts_with("picas:")), "{prefixes:?}");
        }
    });
}

#[test]
fn a_client_cannot_earn_time() {
    on_one_thread(async {
        let gains = cheat::try_each(&Servers::start(Topology::Single, false).await).await;
        assert!(gains.iter().all(|(_, gain)| *gain < MOST_EARNED), "{gains:?}");
    });
}

#[test]
fn matches_that_come_and_go_leave_no_key_actor_or_subscription() {
    on_one_thread(async {
        let soak = soak::run(&Servers::start(Topology::Single, false).await, 100).await;
        assert!(soak.violations.is_empty(), "{soak}");
    });
}

#[test]
fn an_offer_comes_back_with_a_node_that_paused_and_goes_with_one_that_died() {
    on_one_thread(async {
        let servers = Servers::start(Topology::Single, false).await;
        let mut picas =
            Deployment::start(&servers, Plan::with_grace(Duration::from_secs(30))).await;
        let (api, urls) = (picas.api(), picas.socket_urls());
        let connect = async |node: usize| {
            let mut peer = Peer::open(&urls[node]).await;
            peer.hello(&api.guest(None).await.unwrap().token).await;
            peer
        };
        let await_listed = async |total| {
            let is_so = async || api.offers(1).await.ok().filter(|page| page.total == total);
            eventually(&format!("{total} offers in the list"), is_so).await;
        };
        let mut owner = connect(0).await;
        let terms = json!({"length": 4, "repeats": true, "format": "totals", "clock_ms": 60_000});
        let offer = owner.ok(json!({"type": "offer", "terms": terms})).await["offer"].take();
        await_listed(1).await;

        picas.node("presence", 0).signal(Signal::SIGSTOP);
        await_listed(0).await;
        picas.node("presence", 0).signal(Signal::SIGCONT);
        await_listed(1).await;

        picas.node("presence", 0).kill().await;
        await_listed(0).await;
        connect(1).await.refused(json!({"type": "accept", "offer": offer}), "owner_away").await;
    });
}
