//! Clients that flood, stop reading or break the protocol, on a node whose memory is capped.

use futures_util::SinkExt;
use futures_util::future::{join, join_all};
use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::player::{Duel, RawSocket, raw_socket, terms};
use picas_harness::wait::{eventually, within};
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio_tungstenite::tungstenite::Message as Frame;

/// A node that queued everything for these clients would need several times this much memory.
const MOST_GROWTH: u64 = 32 << 20;

/// This only protects the machine. It limits address space, which the allocator reserves in large steps.
const MEMORY_CAP: u64 = 512 << 20;

const CLIENTS: usize = 8;

async fn capped(plan: fn(Shape) -> DeploymentBuilder) -> Deployment {
    // The allocator would reserve a gibibyte before the cap is set, and never ask for more.
    let plan = plan(Shape::Cluster { lobbies: 1, presences: 1, matches: 1 });
    let picas = plan.env("MIMALLOC_ARENA_RESERVE", "32MiB").start().await;
    picas.node("presence", 0).cap_memory(MEMORY_CAP);
    picas
}

async fn greeted(picas: &Deployment) -> RawSocket {
    let hello = json!({"type": "hello", "token": picas.guest("Eve").await.token});
    let mut socket = raw_socket(&picas.socket_url(0)).await;
    socket.send(Frame::text(hello.to_string())).await.unwrap();
    socket
}

/// Plays a match to its end while `abuse` goes on, and checks that the abusers were dropped for it.
async fn play_during(picas: &Deployment, reasons: &[&str], abuse: impl AsyncFn()) {
    let mut duel = Duel::playing(picas, terms()).await;
    let memory_before = picas.node("presence", 0).peak_memory();
    let play = async {
        for index in 0..20 {
            duel.a.ok(duel.guess(index, Duel::MISS)).await;
            duel.b.ok(duel.guess(index, Duel::MISS)).await;
        }
    };
    join(play, join_all((0..CLIENTS).map(|_| abuse()))).await;
    duel.a.ok(duel.guess(20, Duel::SECRET_B)).await;
    assert_eq!(duel.both("ended").await["result"]["reason"], "cracked");
    assert_eq!(duel.a.count("away") + duel.b.count("away"), 0);
    let growth = picas.node("presence", 0).peak_memory() - memory_before;
    assert!(growth < MOST_GROWTH, "the node grew by {growth} bytes");
    eventually("the count of closed sockets", async || {
        let mut closed = 0.0;
        for reason in reasons {
            let series = format!("picas_sockets_closed_total{{reason=\"{reason}\"");
            closed += picas.node("presence", 0).metric(&series).await;
        }
        (closed == CLIENTS as f64).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_client_that_floods_is_told_to_slow_down_and_then_closed_with_1008() {
    let picas = capped(DeploymentBuilder::limited).await;
    play_during(&picas, &["flooding"], async || {
        let mut eve = picas.player("Eve", 0).await;
        (0..2_000).for_each(|_| _ = eve.ask(json!({"type": "ping"})));
        assert_eq!(eve.close_code().await, Some(1008));
        assert!(eve.count("ok") >= 199);
        let refusal = eve.expect("error").await;
        assert_eq!(refusal["code"], "rate_limited");
        assert!(refusal["retry_after_ms"].is_u64() && refusal["id"].is_u64(), "{refusal}");
    })
    .await;
}

#[tokio::test]
async fn a_flood_of_control_frames_counts_too() {
    let picas = capped(DeploymentBuilder::limited).await;
    play_during(&picas, &["flooding"], async || {
        let mut eve = picas.player("Eve", 0).await;
        (0..2_000).for_each(|_| eve.send_frame(Frame::Pong(vec![].into())));
        assert_eq!(eve.close_code().await, Some(1008));
    })
    .await;
}

#[tokio::test]
async fn a_client_that_stops_reading_is_dropped() {
    // The clients are exempt from the rate limit, so that only the limit on a socket's queue can
    // stop them.
    let picas = capped(DeploymentBuilder::new).await;
    let mut long = Duel::playing(&picas, terms()).await;
    for index in 0..200 {
        long.a.ok(long.guess(index, Duel::MISS)).await;
        long.b.ok(long.guess(index, Duel::MISS)).await;
    }
    let watch = Frame::text(long.command("watch").to_string());
    play_during(&picas, &["not_reading", "silent"], async || {
        let mut eve = greeted(&picas).await;
        let ask_for_views = async {
            while eve.send(watch.clone()).await.is_ok() {
                tokio::time::sleep(std::time::Duration::from_millis(10)).await;
            }
        };
        within("the socket to be dropped", ask_for_views).await;
    })
    .await;
}

#[tokio::test]
async fn an_endless_frame_is_not_buffered() {
    let picas = capped(DeploymentBuilder::limited).await;
    play_during(&picas, &["too_big"], async || {
        let mut eve = greeted(&picas).await;
        // A masked text frame of one gibibyte.
        let head = [0x81, 0xFF, 0, 0, 0, 0, 0x40, 0, 0, 0, 0, 0, 0, 0];
        eve.get_mut().write_all(&head).await.unwrap();
        let pour = async { while eve.get_mut().write_all(&[b' '; 1 << 16]).await.is_ok() {} };
        within("the socket to be dropped", pour).await;
    })
    .await;
}

#[tokio::test]
async fn a_malformed_frame_closes_only_its_own_socket() {
    let picas = capped(DeploymentBuilder::limited).await;
    let frames: [&[u8]; 4] = [
        // The frames are unmasked, of an unknown opcode, a continuation without a start, and a
        // fragmented ping.
        &[0x81, 0x01, b'x'],
        &[0x83, 0x80, 0, 0, 0, 0],
        &[0x80, 0x80, 0, 0, 0, 0],
        &[0x09, 0x80, 0, 0, 0, 0],
    ];
    let turn = std::cell::Cell::new(0);
    play_during(&picas, &["malformed"], async || {
        let frame = frames[turn.replace(turn.get() + 1) % frames.len()];
        let mut eve = greeted(&picas).await;
        eve.get_mut().write_all(frame).await.unwrap();
        let mut sink = tokio::io::sink();
        let _ = within("the socket to close", tokio::io::copy(eve.get_mut(), &mut sink)).await;
    })
    .await;
}
