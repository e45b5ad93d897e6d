//! What a client that takes all it can, or a crowd of spectators, costs the other players of a node.
//!
//! The other players are `picas load`. The greedy client has an address of its own, to which the
//! default limits apply.

use std::net::SocketAddr;
use std::time::Duration;

use clap::ValueEnum;
use futures_util::future::{join, join_all};
use futures_util::{SinkExt, StreamExt};
use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::player::command;
use picas_harness::process::ProcessBuilder;
use picas_protocol::MatchId;
use serde_json::{Value, json};
use tokio::net::TcpSocket;
use tokio::time::{MissedTickBehavior, interval, sleep};
use tokio_tungstenite::client_async_with_config;
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use crate::protocol::{CLOCK_MS, SECRET, ServerKind, Socket, call, send, start_match, until};
use crate::server::target;
use crate::usage::median;

const GREEDY: &str = "127.0.0.2:0";
const FLOODING_SOCKETS: usize = 1_950;
const FLOOD_EVERY: Duration = Duration::from_millis(25);
const FLOOD_AFTER: Duration = Duration::from_secs(3);

/// A flooding socket that is closed tries to come back after about this long.
const RETURN_AFTER: Duration = Duration::from_secs(4);
const HARD_MATCHES: usize = 490;
const SPECTATORS: usize = 10_000;
const WATCHED_MOVE_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Neighbour {
    /// Sockets that each send 40 `watch` a second for one live match
    WatchOne,
    /// The same, for matches that don't exist
    WatchUnknown,
    /// The same, with `watch` and `unwatch` in turn
    WatchAndUnwatch,
    /// The same, with WebSocket pings
    Pings,
    /// Matches against the hard bot, with no time to think
    HardBots,
    /// Two players who guess as fast as they can
    FastGuesses,
    /// Spectators of one match
    Spectators,
}

/// Returns whether every target is met.
pub async fn run(mut neighbours: Vec<Neighbour>, rounds: u8) -> bool {
    if neighbours.is_empty() {
        neighbours = Neighbour::value_variants().to_vec();
    }
    println!(
        "| Beside | Others' p99 of a move, ms | Alone | Ratio | p99 of a bot's move | Others' errors | Target |"
    );
    println!("|---|--:|--:|--:|--:|--:|---|");
    let mut has_passed = true;
    for neighbour in neighbours {
        let mut runs = Vec::new();
        for _ in 0..rounds {
            runs.push(measure(neighbour).await);
        }
        let figure =
            |side: usize, pointer| {
                median(runs.iter().map(|run| {
                    run[side].pointer(pointer).and_then(Value::as_f64).unwrap_or(f64::NAN)
                }))
            };
        let [alone, beside] = [0, 1].map(|side| figure(side, "/latency_ms/move/p99"));
        let bots = figure(1, "/latency_ms/bot_move/p99") / figure(0, "/latency_ms/bot_move/p99");
        let errors: u64 = runs
            .iter()
            .flat_map(|run| ["errors", "violations"].map(|kind| run[1][kind].as_u64().unwrap()))
            .sum();
        let most = if neighbour == Neighbour::Spectators { 1.5 } else { 2.0 };
        let is_met = beside / alone <= most && bots <= most && errors == 0;
        has_passed &= is_met;
        let verdict = if is_met { "met" } else { "MISSED" };
        println!(
            "| {neighbour:?} | {beside:.1} | {alone:.1} | {:.2}× | {bots:.2}× | {errors} | ≤ {most:.1}×, {verdict} |",
            beside / alone
        );
    }
    has_passed
}

/// Returns the other players' reports, first alone and then beside this neighbour.
async fn measure(neighbour: Neighbour) -> [Value; 2] {
    let plan = DeploymentBuilder::new(Shape::Cluster { lobbies: 1, presences: 1, matches: 1 });
    let picas = plan.with("unlimited-from", "127.0.0.1/32").start().await;
    let alone = play_others(&picas).await;
    let mut pair = [target(&picas).guest(0).await, target(&picas).guest(0).await];
    if neighbour == Neighbour::FastGuesses {
        pair = connect_all(&picas, 2, 1, GREEDY).await.try_into().unwrap();
    }
    let id = begin_duel(&mut pair).await;
    let mut crowd = match neighbour {
        Neighbour::FastGuesses => Vec::new(),
        Neighbour::HardBots => connect_all(&picas, HARD_MATCHES, 1, GREEDY).await,
        Neighbour::Spectators => connect_all(&picas, SPECTATORS, 1_000, "127.0.0.1:0").await,
        _ => connect_all(&picas, FLOODING_SOCKETS, 15, GREEDY).await,
    };
    if neighbour == Neighbour::Spectators {
        join_all(
            crowd.iter_mut().map(|socket| call(socket, json!({"type": "watch", "match": id}))),
        )
        .await;
    }
    let (count, presence) = (crowd.len() as u32, picas.node("presence", 0).public_address());
    let returning = join_all((0..FLOODING_SOCKETS / 15).map(|_| picas.guest("Eve"))).await;
    let act = |(socket, number): (Socket, u32)| {
        let (id, token) = (id.clone(), returning[number as usize % returning.len()].token.clone());
        tokio::task::spawn_local(async move {
            // A flood is at its worst as it begins, so that must be while the others are being timed.
            let is_flood = !matches!(neighbour, Neighbour::HardBots | Neighbour::Spectators);
            sleep(FLOOD_EVERY * number / count + FLOOD_AFTER * u32::from(is_flood)).await;
            match neighbour {
                Neighbour::HardBots => play_hard_bots(socket).await,
                Neighbour::Spectators => socket.for_each(async |_| {}).await,
                _ => {
                    flood(socket, neighbour, &id).await;
                    loop {
                        sleep(RETURN_AFTER.mul_f64(0.5 + rand::random::<f64>())).await;
                        if let Some(mut socket) = open(presence, GREEDY).await {
                            send(&mut socket, command::hello(&token)).await;
                            flood(socket, neighbour, &id).await;
                        }
                    }
                }
            }
        })
    };
    let mut tasks: Vec<_> = crowd.into_iter().zip(0..).map(act).collect();
    let think =
        if neighbour == Neighbour::FastGuesses { Duration::ZERO } else { WATCHED_MOVE_EVERY };
    tasks.push(tokio::task::spawn_local(keep_guessing(pair, id.clone(), think)));
    let beside = play_others(&picas).await;
    assert!(!tasks.iter().any(|task| task.is_finished()), "a neighbour has stopped early");
    tasks.iter().for_each(|task| task.abort());
    [alone, beside]
}

async fn play_others(picas: &Deployment) -> Value {
    let args = format!(
        "load --url {} --socket-url {} --mix invite=9,bot=1 --matches 300 --think 500ms --guesses 100 --ramp 1s \
         --warm-up 0s --duration 8s --max-lag 1h --json out.json",
        picas.node("lobby", 0).url(""),
        picas.socket_url(0)
    );
    serde_json::from_str(&ProcessBuilder::from_line(&args).finish().await.1.read("out.json"))
        .unwrap()
}

/// Opens `count` sockets from one local address, with a guest for each `shared_by` of them.
async fn connect_all(
    picas: &Deployment,
    count: usize,
    shared_by: usize,
    from: &str,
) -> Vec<Socket> {
    let guests = join_all((0..count.div_ceil(shared_by)).map(|_| picas.guest("Eve"))).await;
    let connect = async |number: usize| {
        let mut socket = open(picas.node("presence", 0).public_address(), from).await.unwrap();
        call(&mut socket, command::hello(&guests[number / shared_by].token)).await;
        socket
    };
    futures_util::stream::iter(0..count).map(connect).buffered(100).collect().await
}

/// Returns `None` if the handshake is refused.
async fn open(presence: SocketAddr, from: &str) -> Option<Socket> {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(from.parse().unwrap()).unwrap();
    let stream = socket.connect(presence).await.ok()?;
    stream.set_nodelay(true).unwrap();
    let config = WebSocketConfig::default().read_buffer_size(1024).write_buffer_size(0);
    Some(
        client_async_with_config(format!("ws://{presence}/ws/v1"), stream, Some(config))
            .await
            .ok()?
            .0,
    )
}

/// Starts a match, and puts the first mover's socket first.
async fn begin_duel(pair: &mut [Socket; 2]) -> String {
    let id = start_match(pair).await;
    call(&mut pair[0], command::ready(&id, SECRET)).await;
    send(&mut pair[1], command::ready(&id, SECRET)).await;
    let turn = until(&mut pair[1], |message| message["phase"] == "playing").await["turn"].take();
    pair.rotate_left(usize::from(turn == 1));
    id
}

async fn keep_guessing(mut pair: [Socket; 2], id: String, think: Duration) {
    for index in 0.. {
        for socket in &mut pair {
            if !think.is_zero() {
                sleep(think).await;
            }
            socket.send(ServerKind::Picas.guess(&id, index)).await.unwrap();
            until(socket, |message| message["type"] == "ok" && message["id"] == index).await;
        }
    }
}

/// Sends until the server closes the socket.
async fn flood(socket: Socket, neighbour: Neighbour, id: &str) {
    let (mut sink, stream) = socket.split();
    let write = async {
        let mut ticks = interval(FLOOD_EVERY);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
        for is_odd in [false, true].into_iter().cycle() {
            ticks.tick().await;
            let (kind, id) = match neighbour {
                Neighbour::WatchUnknown => ("watch", MatchId::random(&mut rand::rng()).to_string()),
                Neighbour::WatchAndUnwatch if is_odd => ("unwatch", id.into()),
                _ => ("watch", id.into()),
            };
            let frame = match neighbour {
                Neighbour::Pings => Frame::Ping(Default::default()),
                _ => Frame::text(format!(r#"{{"type":"{kind}","match":"{id}"}}"#)),
            };
            if sink.send(frame).await.is_err() {
                return;
            }
        }
    };
    join(
        write,
        stream.take_while(|frame| std::future::ready(frame.is_ok())).for_each(async |_| {}),
    )
    .await;
}

async fn play_hard_bots(mut socket: Socket) {
    let terms = json!({"length": 5, "repeats": true, "format": "totals", "clock_ms": CLOCK_MS});
    loop {
        send(&mut socket, json!({"type": "practice", "terms": terms, "level": "hard"})).await;
        let view = until(&mut socket, |message| message["type"] == "match").await["view"].take();
        let id = view["id"].as_str().unwrap();
        send(&mut socket, command::ready(id, SECRET)).await;
        for index in 0.. {
            let is_over = |message: &Value| message["type"] == "ended";
            if is_over(
                &until(&mut socket, |message| message["turn"] == 0 || is_over(message)).await,
            ) {
                break;
            }
            socket.send(ServerKind::Picas.guess(id, index)).await.unwrap();
        }
    }
}
