//! Processes stopped in the middle of a match, and started again.

use std::time::{Duration, Instant};

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::player::{Duel, Socket, terms};
use picas_harness::process::Signal;
use picas_harness::wait::eventually;
use serde_json::{Value, json};
use tempfile::TempDir;

/// This is longer than both the grace period and the whole clock of the match that must survive it.
const DOWNTIME: Duration = Duration::from_secs(9);

/// The first is how much extra time may be given back after every process has crashed. The second
/// is how exact a credit must be.
const CRASH_TOLERANCE_MS: i64 = 3_000;
const TOLERANCE_MS: i64 = 500;

#[tokio::test]
async fn embedded_a_match_outlives_sigkill_and_the_downtime_is_not_charged() {
    a_match_outlives(Signal::SIGKILL, Shape::Embedded).await;
}

#[tokio::test]
async fn embedded_a_match_outlives_sigterm_and_the_downtime_is_not_charged() {
    a_match_outlives(Signal::SIGTERM, Shape::Embedded).await;
}

#[tokio::test]
async fn on_redis_a_match_outlives_sigkill_and_the_downtime_is_not_charged() {
    a_match_outlives(Signal::SIGKILL, Shape::ServeOnRedis).await;
}

async fn a_match_outlives(signal: Signal, shape: Shape) {
    let mut picas = DeploymentBuilder::new(shape).with("grace", "8s").start().await;
    let mut short = terms();
    short["clock_ms"] = 8_000.into();
    let mut duel = Duel::playing(&picas, short).await;
    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    let before = duel.both("guessed").await;

    let serve = picas.node_mut("match", 0);
    serve.signal(signal);
    serve.exit().await;
    tokio::time::sleep(DOWNTIME).await;
    serve.restart().await;

    duel.a = picas.connect(&duel.a.guest(), 0).await;
    duel.b = picas.connect(&duel.b.guest(), 0).await;
    assert_eq!(duel.b.welcome["match"], duel.id);
    let view = duel.b.view(&duel.id).await;
    assert_eq!((&view["phase"], &view["turn"]), (&json!("playing"), &json!(duel.seat_b)));
    assert!(view["seq"].as_u64() >= before["seq"].as_u64());
    assert_eq!(view["seats"][duel.seat_b]["secret"], Duel::SECRET_B);
    assert_eq!(view["seats"][duel.seat_a]["rows"][0]["marks"], before["marks"]);
    assert_eq!(view["clocks_ms"][duel.seat_a], before["clocks_ms"][duel.seat_a]);

    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    duel.b.ok(duel.guess(0, Duel::SECRET_A)).await;
    let ended = duel.both("ended").await;
    assert_eq!(ended["result"], json!({"winner": duel.seat_b, "reason": "cracked"}));
    assert_eq!(ended["secrets"], duel.by_seat(Duel::SECRET_A, Duel::SECRET_B));
}

#[tokio::test]
async fn after_sigkill_a_players_clock_stands_still_until_they_are_back() {
    let mut picas = Deployment::start(Shape::Embedded).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    picas.node_mut("match", 0).kill().await;
    picas.node_mut("match", 0).restart().await;

    let mut b = picas.connect(&duel.b.guest(), 0).await;
    let paused = eventually("the absence", async || {
        Some(b.watch(&duel.id).await)
            .filter(|view| view["seats"][duel.seat_a]["grace_left_ms"].is_u64())
    })
    .await;
    assert_eq!(paused["running"], json!([false, false]));
    assert!(paused["seats"][duel.seat_a]["grace_left_ms"].as_u64() > Some(30_000), "{paused}");
    tokio::time::sleep(Duration::from_secs(2)).await;
    assert_eq!(b.watch(&duel.id).await["clocks_ms"], paused["clocks_ms"]);

    duel.a = picas.connect(&duel.a.guest(), 0).await;
    let is_a = |kind: &'static str| {
        move |message: &Value| message["type"] == kind && message["seat"] == duel.seat_a
    };
    let back = b.expect_that("back", is_a("back")).await;
    b.expect_that("clocks", is_a("clocks")).await;
    let clock = |message: &Value| message["clocks_ms"][duel.seat_a].as_u64().unwrap();
    assert!(clock(&back) + 500 >= clock(&paused), "{paused} then {back}");
    assert_eq!(back["running"][duel.seat_a], true);
}

#[tokio::test]
async fn a_crash_during_a_long_think_gives_back_little_more_than_it_took_and_says_how_much() {
    let folder = TempDir::new().unwrap();
    let plan =
        DeploymentBuilder::new(Shape::Embedded).with("data-dir", folder.path().to_str().unwrap());
    let mut picas = plan.start().await;
    let mut duel = Duel::playing(&picas, terms()).await;
    let (id, seat) = (duel.id.clone(), duel.seat_a);
    let clock = |message: &Value| message["clocks_ms"][seat].as_i64().unwrap();
    let ms_since = |instant: Instant| instant.elapsed().as_millis() as i64;
    tokio::time::sleep(Duration::from_secs(8)).await;

    let (asked, before) = (Instant::now(), clock(&duel.a.watch(&id).await));
    let answered = Instant::now();
    picas.node_mut("match", 0).kill().await;
    let least_at_the_kill = before - ms_since(asked);
    tokio::time::sleep(Duration::from_millis(300)).await;
    picas.node_mut("match", 0).restart().await;

    // The mover comes back well after the rival, so that the wait for them is a part of the credit.
    duel.b = picas.connect(&duel.b.guest(), 0).await;
    duel.b.view(&id).await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    let returning = Instant::now();
    duel.a = picas.connect(&duel.a.guest(), 0).await;
    let after = clock(&duel.a.view(&id).await);
    assert!(
        after + ms_since(returning) >= least_at_the_kill && after <= before + CRASH_TOLERANCE_MS,
        "the clock went from {before} to {after} ms"
    );

    // Without a credit the clock would have run all along. The moment at which it was read is known
    // only within a range.
    let shortest = ms_since(answered);
    duel.a.ok(duel.guess(0, Duel::SECRET_B)).await;
    let longest = ms_since(asked);
    let gained = clock(&duel.both("guessed").await) - before;
    let given = gained + shortest - TOLERANCE_MS..=gained + longest + TOLERANCE_MS;

    duel.both("ended").await;
    let timeline = picas.get(&format!("matches/{id}/timeline")).await.json(200);
    let entries = timeline["entries"].as_array().unwrap();
    let in_timeline = credit_in(entries, seat);
    assert!(given.contains(&in_timeline), "{given:?} ms were given, but {timeline}");

    let report = picas.tool(&["inspect", &id]).await.1.stdout();
    let row = report.lines().find(|line| line.contains(duel.a.guest().id())).unwrap();
    let credited = format!("{}.{:03}s", in_timeline / 1000, in_timeline % 1000);
    assert_eq!(row.split_whitespace().nth(4), Some(&*credited), "{report}");

    let counted = picas.node("match", 0).metric("picas_time_given_back_seconds_total").await;
    let of_both = in_timeline + credit_in(entries, duel.seat_b);
    assert_eq!((counted * 1000.0).round() as i64, of_both, "the metric, against {timeline}");

    // What was given before a player had a socket is in their first view.
    let told = [&duel.a, &duel.b].map(|socket| {
        let first = socket.received().iter().find(|message| message["type"] == "match").unwrap();
        let missed = first["view"]["seats"][seat]["credited_ms"].as_object().unwrap();
        missed.values().map(|ms| ms.as_i64().unwrap()).sum::<i64>()
            + credit_in(socket.received(), seat)
    });
    assert_eq!(told, [in_timeline; 2], "the mover and the rival, against {timeline}");
}

/// The sum of a seat's credits, in frames or in the entries of a timeline.
fn credit_in(events: &[Value], seat: usize) -> i64 {
    let credits = events.iter().filter(|event| event["type"] == "clocks" && event["seat"] == seat);
    credits.map(|credit| credit["credit_ms"].as_i64().unwrap()).sum()
}

#[tokio::test]
async fn a_result_and_an_offer_outlive_sigkill() {
    let mut picas = Deployment::start(Shape::Embedded).await;
    let mut duel = Duel::ended(&picas).await;
    let offer = duel.a.ok(json!({"type": "offer", "terms": terms()})).await;
    picas.node_mut("match", 0).kill().await;
    picas.node_mut("match", 0).restart().await;

    let (a, mut b) =
        (picas.connect(&duel.a.guest(), 0).await, picas.connect(&duel.b.guest(), 0).await);
    assert_eq!((&a.welcome["match"], &a.welcome["last_match"]), (&Value::Null, &json!(duel.id)));
    b.ok(duel.command("resign")).await;
    assert_eq!(b.watch(&duel.id).await["result"]["reason"], "resigned");
    b.ok(json!({"type": "accept", "offer": offer["offer"]})).await;
}

#[tokio::test]
async fn a_match_goes_on_when_its_node_is_replaced_and_redis_is_restarted() {
    let mut picas = Deployment::start(Shape::THREE_SERVICES).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    picas.node_mut("match", 0).kill().await;
    picas.redis().restart();
    picas.add("match").await;

    eventually("the guess to be taken", async || {
        let mut b = Socket::open(&picas.socket_url(duel.node_b)).await;
        b.send(json!({"type": "hello", "token": duel.b.guest().token}));
        let id = b.ask(duel.guess(0, Duel::SECRET_A));
        b.reply_or_close(id).await.filter(|reply| reply["code"] != "unavailable")
    })
    .await;
    let view = picas.get(&format!("matches/{}", duel.id)).await.json(200);
    assert_eq!(view["result"], json!({"winner": duel.seat_b, "reason": "cracked"}));
    assert_eq!(view["seats"][duel.seat_a]["rows"][0]["digits"], Duel::MISS);
}
