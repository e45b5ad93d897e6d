//! The same trials with few matches. They assert outcomes, but not speeds.
//!
//! Each test starts its own Redis, so they can run side by side in threads or in processes.

use std::fs::File;
use std::time::Duration;

use clap::ValueEnum;
use picas_harness::player::{Socket, command, start_match};
use picas_harness::process::Signal;
use picas_harness::proxy::IdleTimeoutProxy;
use picas_harness::servers::Topology;
use picas_harness::wait::eventually;
use picas_history::TOLERANCE;
use serde_json::json;
use tokio::time::sleep;

use crate::deployment::RedisServers;
use crate::fault::Fault;
use crate::result::TrialResult;
use crate::trial::TrialSize;
use crate::{cheat, on_one_thread, soak, tournament, trial};

const SMALL: TrialSize =
    TrialSize { matches: 12, think: Duration::from_millis(400), outage: Duration::from_secs(6) };

/// Measured stalls excuse no more than this, since a cheat might be what causes them.
const MAX_EARNED: Duration = Duration::from_secs(2);

/// This is a sixth of the time for which proxies usually keep a silent socket open.
const IDLE_LIMIT: Duration = Duration::from_secs(10);

/// Declares a module for each topology, with one test for each fault. A test's name is the fault's.
macro_rules! trials {
    (everywhere: $everywhere:tt, $($module:ident ($topology:ident): $own:tt,)*) => {
        $(trials!($module $topology $everywhere $own);)*

        const TESTED: &[(Topology, &[&str])] = &[$((Topology::$topology, $module::FAULTS)),*];
    };
    ($module:ident $topology:ident [$($everywhere:ident,)*] [$($own:ident,)*]) => {
        trials!($module $topology [$($everywhere)* $($own)*]);
    };
    ($module:ident $topology:ident [$($fault:ident)*]) => {
        mod $module {
            use super::*;

            pub const FAULTS: &[&str] = &[$(stringify!($fault)),*];

            $(#[test]
            fn $fault() {
                check_fault(Topology::$topology, parse_fault(stringify!($fault)));
            })*

            #[test]
            fn a_takeover_works_over_tls_as_an_acl_user_under_a_key_prefix() {
                check_takeover_on_secured_redis(Topology::$topology);
            }
        }
    };
}

// The lags and stutters take long, so each of them is tested in only one topology.
trials! {
    everywhere: [
        match_drain, match_join, match_kill, match_pause, match_cut_off,
        presence_drain, presence_kill, presence_stall, presence_pause, presence_cut_off,
        lobby_kill, lobby_pause, subscription_dead, subscription_cut, last_event_lost,
        rollout, outage, actor_panic, redis_restart, redis_pause, redis_empty, log_cut,
    ],
    single (Single): [match_lag, spare_stutter, spare_lag, spare_bus_lag,],
    sentinel (Sentinel): [
        redis_failover, redis_quick_restart, match_stutter, match_bus_lag, presence_lag,
    ],
    cluster (Cluster): [
        redis_failover, redis_quick_restart, redis_reshard, presence_stutter, presence_bus_lag,
    ],
}

#[test]
fn every_fault_has_a_test_in_each_topology_that_it_applies_to() {
    for &fault in Fault::value_variants() {
        let is_tested = |names: &[&str]| names.iter().any(|name| parse_fault(name) == fault);
        let tested = TESTED.iter().filter(|(_, names)| is_tested(names)).count();
        let expected = match fault {
            // It takes over a minute, and is left to `tests/faults/run`.
            Fault::NoReturn => 0,
            _ if fault.name().ends_with("-lag") || fault.name().ends_with("-stutter") => 1,
            _ => TESTED.iter().filter(|(topology, _)| fault.applies_to(*topology)).count(),
        };
        assert_eq!(tested, expected, "{fault:?}");
    }
}

#[test]
fn an_arena_goes_on_through_a_minute_of_faults() {
    check_tournament(Topology::Single, "arena");
}

#[test]
fn a_swiss_goes_on_through_a_minute_of_faults() {
    check_tournament(Topology::Sentinel, "swiss");
}

fn check_tournament(topology: Topology, kind: &str) {
    let _cpu = share_cpu();
    on_one_thread(async {
        let servers = RedisServers::start(topology, false).await;
        tournament::run(&servers, kind, SMALL.matches)
            .await
            .unwrap_or_else(|report| panic!("{report}"));
    });
}

fn parse_fault(test_name: &str) -> Fault {
    Fault::from_str(&test_name.replace('_', "-"), false).unwrap()
}

/// Takes a lock that holds among both threads and processes, until the file is dropped.
fn lock(name: &str, how: fn(&File) -> std::io::Result<()>) -> File {
    let path = std::env::current_exe().unwrap().with_file_name(format!("faults-{name}.lock"));
    let file = File::create(path).unwrap();
    how(&file).unwrap();
    file
}

/// Every test that keeps the CPU busy holds this lock, so that the cheats can run without them.
fn share_cpu() -> File {
    lock("cpu", File::lock_shared)
}

fn check_fault(topology: Topology, fault: Fault) {
    // A join needs many matches and takes most of a core. Several at once would starve their nodes.
    let _only_join = (fault == Fault::MatchJoin).then(|| lock("join", File::lock));
    let _cpu = share_cpu();
    on_one_thread(async {
        let servers = RedisServers::start(topology, false).await;
        assert_promises_kept(&trial::run(&servers, fault, SMALL).await);
    });
}

fn check_takeover_on_secured_redis(topology: Topology) {
    let _cpu = share_cpu();
    on_one_thread(async {
        let servers = RedisServers::start(topology, true).await;
        let result = trial::run(&servers, Fault::MatchKill, SMALL).await;
        println!("{}", servers.redis.log());
        assert_promises_kept(&result);
        let keys =
            servers.with(|redis| redis.on_primaries::<Vec<String>>(&["KEYS", "*"])).await.concat();
        let mut prefixes: Vec<_> = keys.iter().map(|key| key.split_once(":{").unwrap().0).collect();
        prefixes.dedup();
        assert!(matches!(prefixes[..], [one] if one.starts_with("picas:")), "{prefixes:?}");
    });
}

#[track_caller]
fn assert_promises_kept(result: &TrialResult) {
    println!("{result}");
    let evidence = result.evidence();
    assert!(evidence.is_empty(), "promises were broken:\n{evidence}");
    assert!(result.checks.matches >= SMALL.matches);
}

#[test]
fn a_client_cannot_earn_time() {
    // Other tests would stall these nodes, and the time lost in a stall is given back.
    let _cpu = lock("cpu", File::lock);
    on_one_thread(async {
        let results = cheat::try_each(&RedisServers::start(Topology::Single, false).await).await;
        println!("{results:?}");
        for earned in results {
            assert!(earned.beyond_stalls <= TOLERANCE && earned.total < MAX_EARNED, "{earned:?}");
        }
    });
}

#[test]
fn matches_that_come_and_go_leave_no_key_actor_or_subscription() {
    let _cpu = share_cpu();
    on_one_thread(async {
        let soak = soak::run(&RedisServers::start(Topology::Single, false).await, 100).await;
        assert!(soak.violations.is_empty(), "{soak}");
    });
}

#[test]
fn an_offer_comes_back_with_a_node_that_paused_and_goes_with_one_that_died() {
    on_one_thread(async {
        let servers = RedisServers::start(Topology::Single, false).await;
        let mut picas = servers.deployment(Duration::from_secs(30)).start().await;
        let api = picas.api();
        let await_listed = async |total| {
            let is_so = async || api.offers(1).await.ok().filter(|page| page.total == total);
            eventually(&format!("{total} offers in the list"), is_so).await;
        };
        let mut owner = picas.player("Ana", 0).await;
        let terms = json!({"length": 4, "repeats": true, "format": "totals", "clock_ms": 60_000});
        let offer = owner.make_offer(command::offer(&terms)).await;
        await_listed(1).await;

        picas.node_mut("presence", 0).signal(Signal::SIGSTOP);
        await_listed(0).await;
        picas.node_mut("presence", 0).signal(Signal::SIGCONT);
        await_listed(1).await;

        picas.node_mut("presence", 0).kill().await;
        await_listed(0).await;
        // Each lobby notices the death by itself, and either may be asked to start the match.
        for lobby in picas.nodes("lobby") {
            lobby
                .await_metric(r#"picas_cluster_nodes{role="presence"}"#, |alive| alive == 1.0)
                .await;
        }
        picas.player("Bo", 1).await.refused(command::accept(&offer), "owner_away").await;
    });
}

#[test]
fn a_long_think_outlasts_a_proxy_that_closes_idle_sockets() {
    on_one_thread(async {
        let servers = RedisServers::start(Topology::Single, false).await;
        let picas = servers.deployment(Duration::from_secs(30)).start().await;
        let proxy = IdleTimeoutProxy::start(picas.node("presence", 0).public_address(), IDLE_LIMIT);
        let mut thinker =
            Socket::connect(&proxy.socket_url(), &picas.guest("Ana").await.token).await;
        let mut rival = picas.player("Bo", 1).await;
        let terms = json!({"length": 4, "repeats": true, "format": "totals", "clock_ms": 600_000});
        let id = start_match(&mut thinker, &mut rival, &terms).await;

        sleep(2 * IDLE_LIMIT).await;
        thinker.ok(command::ready(&id, "1234")).await;
        rival.expect("readied").await;
        assert_eq!(rival.count("away"), 0);
    });
}
