//! Both releases read the same from a log, whichever of them wrote it.

use std::collections::BTreeSet;
use std::time::Duration;

use picas_harness::deployment::Deployment;
use picas_harness::player::{Duel, terms};
use picas_harness::wait::eventually;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::release::{self, NODES, Release};

/// This is long enough to show on a clock, and much shorter than the grace period.
const ABSENCE: Duration = Duration::from_millis(500);
/// This is long enough for every node to notice.
const REDIS_PAUSE: Duration = Duration::from_secs(2);

/// Plays a match with one fault in each round, and returns its `ended` event.
pub async fn play_through_faults(picas: &mut Deployment) -> Value {
    let mut duel = Duel::playing(picas, terms()).await;
    let (mover, rival) = (duel.a.guest(), duel.b.guest());

    // The player on turn leaves by choice.
    duel.a.close().await;
    duel.b.expect("away").await;
    sleep(ABSENCE).await;
    duel.a = picas.connect(&mover, duel.node_a).await;
    play_round(&mut duel, 0).await;

    // Their presence node dies.
    let node = picas.node_mut("presence", duel.node_a);
    release::kill(node).await;
    duel.b.expect("away").await;
    node.restart().await;
    duel.a = picas.connect(&mover, duel.node_a).await;
    play_round(&mut duel, 1).await;

    // Their presence node drains.
    let node = picas.node_mut("presence", duel.node_a);
    release::drain(node).await;
    node.restart().await;
    duel.a = picas.connect(&mover, duel.node_a).await;
    play_round(&mut duel, 2).await;

    // The match's owner dies.
    let owner = find_owner(picas).await;
    release::kill(picas.node_mut("match", owner)).await;
    play_round(&mut duel, 3).await;
    picas.node_mut("match", owner).restart().await;

    // Redis stops for a while.
    picas.redis().pause_primary();
    sleep(REDIS_PAUSE).await;
    picas.redis().recover();
    play_round(&mut duel, 4).await;

    // Every node that knows of the match dies.
    let nodes = ["match", "presence"].map(|service| (0..NODES).map(move |node| (service, node)));
    for (service, number) in nodes.clone().into_iter().flatten() {
        release::kill(picas.node_mut(service, number)).await;
    }
    for (service, number) in nodes.into_iter().flatten() {
        picas.node_mut(service, number).restart().await;
    }
    (duel.a, duel.b) =
        tokio::join!(picas.connect(&mover, duel.node_a), picas.connect(&rival, duel.node_b));
    play_round(&mut duel, 5).await;

    duel.a.ok(duel.guess(6, Duel::SECRET_B)).await;
    let ended = duel.a.expect("ended").await;
    assert_eq!(ended["result"], json!({"winner": duel.seat_a, "reason": "cracked"}));
    ended
}

async fn play_round(duel: &mut Duel, index: u64) {
    let guess = duel.guess(index, Duel::MISS);
    for player in [&mut duel.a, &mut duel.b] {
        let reply = eventually("a guess to be answered", async || {
            Some(player.call(guess.clone()).await).filter(|reply| reply["code"] != "unavailable")
        })
        .await;
        assert_eq!(reply["type"], "ok", "{guess} got {reply}");
    }
}

/// The match node that runs the only live match.
async fn find_owner(picas: &Deployment) -> usize {
    eventually("one owner of one live match", async || {
        let mut live = Vec::new();
        for number in 0..NODES {
            live.push(picas.node("match", number).metric("picas_matches_live").await as u64);
        }
        live.iter().position(|count| *count == 1).filter(|_| live.iter().sum::<u64>() == 1)
    })
    .await
}

/// Everything that a release reports about an ended match.
#[derive(Debug, PartialEq)]
struct MatchReading {
    view: Value,
    socket_view: Value,
    timeline: Value,
}

/// A view without the fields that the last release lacks. The timelines hold the same credits as `credited_ms`.
fn without_new_fields(mut view: Value) -> Value {
    release::remove_unset(&mut view, &["tournament"]);
    for seat in view["seats"].as_array_mut().expect("two seats") {
        seat.as_object_mut().expect("a seat").remove("credited_ms");
    }
    view
}

/// Has each release read the matches whose `ended` events are given. Every node is started again
/// before each reading, so that it comes from the log and not from memory.
pub async fn check(picas: &mut Deployment, writer: Release, endings: &[Value], pairing: &str) {
    let by_other = read_as(picas, writer.other(), endings).await;
    let by_writer = read_as(picas, writer, endings).await;
    release::assert_every_node_could_read(picas).await;

    let (mut kinds, mut causes) = (BTreeSet::new(), BTreeSet::new());
    for ((other, own), ended) in by_other.iter().zip(&by_writer).zip(endings) {
        assert_eq!(other, own, "{pairing}: {} nodes, on the left, differ", writer.other());
        for field in ["result", "clocks_ms", "seq"] {
            assert_eq!(own.view[field], ended[field], "{pairing}: players heard another {field}");
        }
        assert_eq!(own.timeline["next"], Value::Null);
        for entry in own.timeline["entries"].as_array().unwrap() {
            kinds.extend(entry["type"].as_str());
            causes.extend(entry["cause"].as_str());
        }
    }
    for kind in ["away", "back", "clocks", "takeover"] {
        assert!(kinds.contains(kind), "{pairing}: the faults left no `{kind}` to compare");
    }
    println!("{pairing}: both releases read the same, with credits for {causes:?}");
}

async fn read_as(picas: &mut Deployment, reader: Release, endings: &[Value]) -> Vec<MatchReading> {
    hand_over_a_live_match(picas, reader).await;
    for service in ["lobby", "presence"] {
        for number in 0..NODES {
            release::replace(picas.node_mut(service, number), reader).await;
        }
    }
    let mut spectator = picas.player("Eva", 0).await;
    let mut readings = Vec::new();
    for ended in endings {
        let id = ended["match"].as_str().unwrap();
        readings.push(MatchReading {
            view: without_new_fields(picas.get(&format!("matches/{id}")).await.json(200)),
            socket_view: without_new_fields(spectator.watch(id).await),
            timeline: picas.get(&format!("matches/{id}/timeline")).await.json(200),
        });
    }
    readings
}

/// Replaces the match nodes under a live match, whose rows and stopped clock must not change.
async fn hand_over_a_live_match(picas: &mut Deployment, reader: Release) {
    let mut duel = Duel::playing(picas, terms()).await;
    play_round(&mut duel, 0).await;
    let before = without_new_fields(duel.b.watch(&duel.id).await);
    for number in 0..NODES {
        release::replace(picas.node_mut("match", number), reader).await;
    }
    let after = without_new_fields(duel.b.watch(&duel.id).await);
    assert_eq!(after["seats"], before["seats"], "after a handover to {reader} nodes");
    assert_eq!(after["clocks_ms"][duel.seat_b], before["clocks_ms"][duel.seat_b]);
    play_round(&mut duel, 1).await;
    duel.a.ok(duel.command("resign")).await;
}
