//! The same trials with few matches. They assert outcomes, and no speeds.

use std::net::SocketAddr;
use std::sync::RwLock;
use std::time::Duration;

use clap::ValueEnum;
use futures_util::{StreamExt, stream};
use picas_history::TOLERANCE;
use picas_system_tests::{Peer, Signal, eventually};
use picas_test_servers::Topology;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use crate::deployment::{Deployment, Plan, Servers};
use crate::fault::Fault;
use crate::report::Report;
use crate::trial::Size;
use crate::{cheat, on_one_thread, soak, trial};

const SMALL: Size =
    Size { matches: 12, think: Duration::from_millis(400), outage: Duration::from_secs(6) };

/// Trials mostly wait, so those that leave Redis alone share it.
const TRIALS_AT_ONCE: usize = 2;

/// Measured stalls excuse no more than this, since a cheat might be what causes them.
const MOST_EARNED: Duration = Duration::from_secs(2);

/// A sixth of what proxies usually allow a silent socket.
const IDLE_LIMIT: Duration = Duration::from_secs(10);

/// The cheats run alone. The other tests would stall their nodes, and time lost so is given back.
static MACHINE: RwLock<()> = RwLock::new(());

/// A join needs many matches, and takes most of a core. Several at once would starve their nodes.
static JOIN: Mutex<()> = Mutex::const_new(());

const TOPOLOGIES: [Topology; 3] = [Topology::Single, Topology::Sentinel, Topology::Cluster];

/// One test, so that the three wait side by side however few threads the tests are given.
#[test]
fn every_fault_in_every_topology() {
    let _shared = MACHINE.read();
    std::thread::scope(|scope| {
        for topology in TOPOLOGIES {
            let thread = std::thread::Builder::new().name(format!("{topology:?}"));
            thread.spawn_scoped(scope, move || on_one_thread(every_fault(topology))).unwrap();
        }
    });
}

async fn every_fault(topology: Topology) {
    use Fault::*;
    let servers = Servers::start(topology, false).await;
    let is_run = |fault: &Fault| match fault {
        // It takes over a minute, and is left to the full run.
        NoReturn => false,
        // These take long, and so each is struck in one topology.
        SpareStutter | SpareLag | SpareBusLag | MatchLag => topology == Topology::Single,
        PresenceLag | MatchStutter | MatchBusLag => topology == Topology::Sentinel,
        PresenceStutter | PresenceBusLag => topology == Topology::Cluster,
        _ => fault.applies_to(topology),
    };
    let faults = Fault::value_variants().iter().copied().filter(is_run);
    let (on_redis, on_nodes): (Vec<_>, Vec<_>) = faults.partition(|fault| {
        matches!(
            fault,
            SubscriptionCut
                | RedisRestart
                | RedisFailover
                | RedisQuickRestart
                | RedisPause
                | RedisReshard
                | RedisEmpty
        )
    });
    let trials = stream::iter(on_nodes).map(async |fault| {
        let _turn = if fault == MatchJoin { Some(JOIN.lock().await) } else { None };
        trial::run(&servers, fault, SMALL).await
    });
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
    let _shared = MACHINE.read();
    on_one_thread(async {
        for topology in TOPOLOGIES {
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
    let _alone = MACHINE.write();
    on_one_thread(async {
        let gains = cheat::try_each(&Servers::start(Topology::Single, false).await).await;
        println!("{gains:?}");
        for gain in gains {
            assert!(gain.beyond_stalls <= TOLERANCE && gain.total < MOST_EARNED, "{gain:?}");
        }
    });
}

#[test]
fn matches_that_come_and_go_leave_no_key_actor_or_subscription() {
    let _shared = MACHINE.read();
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

#[test]
fn a_long_think_outlasts_a_proxy_that_closes_idle_sockets() {
    on_one_thread(async {
        let servers = Servers::start(Topology::Single, false).await;
        let mut picas =
            Deployment::start(&servers, Plan::with_grace(Duration::from_secs(30))).await;
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("ws://{}/ws/v1", listener.local_addr().unwrap());
        tokio::spawn(carry_until_idle(listener, picas.node("presence", 0).public_address()));
        let mut players = [Peer::open(&url).await, Peer::open(&picas.socket_urls()[1]).await];
        for player in &mut players {
            player.hello(&picas.api().guest(None).await.unwrap().token).await;
        }
        let [thinker, rival] = &mut players;
        let terms = json!({"length": 4, "repeats": true, "format": "totals", "clock_ms": 600_000});
        let offer = thinker.ok(json!({"type": "offer", "terms": terms})).await["offer"].take();
        let id = rival.ok(json!({"type": "accept", "offer": offer})).await["match"].take();

        sleep(2 * IDLE_LIMIT).await;
        thinker.ok(json!({"type": "ready", "match": id, "secret": "1234"})).await;
        rival.expect("readied").await;
        assert_eq!(rival.count("away"), 0);
    });
}

/// Carries one connection, and closes it if the server is silent for too long.
async fn carry_until_idle(listener: TcpListener, server: SocketAddr) -> std::io::Result<()> {
    let (mut client, mut server) = (listener.accept().await?.0, TcpStream::connect(server).await?);
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), server.split());
    let down = async {
        let mut bytes = Vec::new();
        while timeout(IDLE_LIMIT, from_server.read_buf(&mut bytes)).await?? > 0 {
            to_client.write_all(&std::mem::take(&mut bytes)).await?;
        }
        Ok(())
    };
    tokio::select! {
        ended = down => ended,
        ended = tokio::io::copy(&mut from_client, &mut to_server) => ended.map(drop),
    }
}
