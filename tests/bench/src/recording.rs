//! How fast three lobbies record a backlog of rated results in PostgreSQL, and how much room they take.

use std::time::{Duration, Instant};

use picas_cluster::placement::shard_of;
use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::player::{Duel, rated};
use picas_harness::process::Process;
use picas_protocol::{MatchId, PlayerId};
use rand::seq::IndexedRandom;
use tokio::time::sleep;

use crate::usage::{cpu_micros, idle_share, machine_ticks, print_row};

const RESULTS: usize = 60_000;
const PLAYERS: usize = 20_000;
const GUESSES_EACH: u64 = 6;
const SHARDS: u16 = 1024;

/// This is three times the rate of the first release on the same machine.
const LEAST_RATE: f64 = 13_200.0;

/// Returns whether every target is met.
pub async fn run() -> bool {
    let picas =
        DeploymentBuilder::recorded(Shape::Cluster { lobbies: 3, presences: 1, matches: 1 })
            .start()
            .await;
    let ids = store_ended_matches(&picas).await;
    let database = picas.database();
    let postgres =
        || database.query("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()");
    let groups: [Vec<u32>; 3] = [
        postgres().lines().map(|id| id.parse().unwrap()).collect(),
        picas.nodes("lobby").map(Process::id).collect(),
        picas.redis().process_ids(),
    ];
    let cpu = || groups.each_ref().map(|ids| ids.iter().copied().map(cpu_micros).sum::<f64>());

    let backlog = "picas:{lobby}:table:results";
    let row = format!(
        r#"{{"ended_at":{},"retention_ms":60000}}"#,
        picas_cluster::record::time_of_day().as_millis()
    );
    let rows = ids.iter().flat_map(|id| [id.as_str(), &row]);
    picas.redis().on_owner::<()>(&["HSET", backlog].into_iter().chain(rows).collect::<Vec<_>>());
    let (began, before, ticks) = (Instant::now(), cpu(), machine_ticks());
    while picas.redis().on_owner::<usize>(&["HLEN", backlog]) > 0 {
        sleep(Duration::from_millis(100)).await;
    }
    let (took, after, idle) = (began.elapsed().as_secs_f64(), cpu(), idle_share(ticks));
    assert_eq!(
        database.query("SELECT count(*) FROM matches WHERE after0 IS NOT NULL"),
        (RESULTS + 1).to_string()
    );

    let repeats: f64 =
        picas.metric("lobby", r#"picas_results_recorded_total{kind="repeat"}"#).await.iter().sum();
    let rate = RESULTS as f64 / took;
    println!("| | Measured | Target |\n|---|--:|---|");
    let mut has_passed = print_row(&format!("Repeats | {repeats}"), "none", repeats == 0.0);
    has_passed &= print_row(
        &format!("Results a second | {rate:.0}"),
        &format!("≥ {LEAST_RATE}"),
        rate >= LEAST_RATE,
    );
    for (at, name) in ["PostgreSQL", "the lobbies", "Redis"].into_iter().enumerate() {
        println!(
            "| CPU for each in {name} | {:.0} µs | |",
            (after[at] - before[at]) / RESULTS as f64
        );
    }
    println!("| The machine was idle | {:.0}% | |", idle * 100.0);
    let per_match = |tables: &[&str]| {
        let sizes: Vec<_> =
            tables.iter().map(|table| format!("pg_total_relation_size('{table}')")).collect();
        database
            .query(&format!("SELECT ({}) / {RESULTS}", sizes.join(" + ")))
            .parse::<f64>()
            .unwrap()
    };
    database.execute("CREATE TABLE plain (LIKE logs INCLUDING ALL); INSERT INTO plain SELECT seq, rtrim(entries) FROM logs");
    let [logs, plain, rest] =
        [&["logs"][..], &["plain"], &["matches", "plays", "rating_points"]].map(per_match);
    println!("| Bytes for each match, with its log uncompressed | {} | |", rest + plain);
    println!("| With its log pruned | {rest} | |");
    has_passed
        & print_row(
            &format!("As it is stored | {}", rest + logs),
            "half",
            rest + logs <= (rest + plain) / 2.0,
        )
}

/// Plays one match, and stores copies of its log with other ids and players.
async fn store_ended_matches(picas: &Deployment) -> Vec<MatchId> {
    let [ana, bo] = [picas.account("Ana").await, picas.account("Bo").await];
    let mut duel =
        Duel::between(picas.connect(&ana, 0).await, picas.connect(&bo, 0).await, rated()).await;
    duel.choose(Duel::SECRET_A, Duel::SECRET_B).await;
    for index in 0..GUESSES_EACH {
        for socket in [&mut duel.a, &mut duel.b] {
            // Real digits and times differ from guess to guess, which matters to compression.
            sleep(Duration::from_millis(rand::random_range(100..400))).await;
            let digits: String =
                b"0123456789".sample(&mut rand::rng(), 5).map(|&digit| char::from(digit)).collect();
            socket.ok(serde_json::json!({"type": "guess", "match": duel.id, "index": index, "digits": digits})).await;
        }
    }
    duel.a.ok(duel.guess(GUESSES_EACH, Duel::SECRET_B)).await;
    picas.record(&duel.id).await;

    let key = |id: &str| format!("picas:{{s{}}}:log:{id}", shard_of(id, SHARDS).0);
    let log: Vec<String> = picas.redis().on_owner(&["LRANGE", &key(&duel.id), "0", "-1"]);
    let rng = &mut rand::rng();
    let players: Vec<_> = (0..PLAYERS).map(|_| PlayerId::random(rng)).collect();
    let ids: Vec<_> = (0..RESULTS).map(|_| MatchId::random(rng)).collect();
    let copy = "local rest = redis.call('LRANGE', KEYS[1], 1, -1) \
        for n = 1, #ARGV, 2 do redis.call('RPUSH', ARGV[n], ARGV[n + 1], unpack(rest)) end return 1";
    for ids in ids.chunks(1000) {
        let mut command = ["EVAL", copy, "1", &key(&duel.id)].map(String::from).to_vec();
        for id in ids {
            let [one, other] = players.sample_array(rng).unwrap();
            command.extend([
                key(id.as_str()),
                log[0].replace(ana.id(), one.as_str()).replace(bo.id(), other.as_str()),
            ]);
        }
        picas.redis().on_owner::<i64>(&Vec::from_iter(command.iter().map(String::as_str)));
    }
    ids
}
