//! The limits on a player, an address and a node.

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::http::{Response, get, post, request};
use picas_harness::player::{Duel, Socket, terms};
use picas_harness::process::raise_file_limit;
use picas_harness::wait::{eventually, within};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

async fn hits(picas: &Deployment, service: &str, limit: &str) -> f64 {
    picas.node(service, 0).metric(&format!("picas_limit_hits_total{{limit=\"{limit}\"")).await
}

/// The status of a WebSocket handshake that a proxy makes for this address, and its connection.
async fn handshake(picas: &Deployment, address: &str) -> (String, TcpStream) {
    let mut stream = TcpStream::connect(picas.node("presence", 0).public_address()).await.unwrap();
    let head = format!(
        "GET /ws/v1 HTTP/1.1\r\nHost: picas\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
         Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\
         X-Forwarded-For: {address}\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    let mut line = [0; 12];
    within("a handshake", stream.read_exact(&mut line)).await.unwrap();
    (String::from_utf8_lossy(&line[9..]).into(), stream)
}

/// Makes guests for these addresses in turn, and returns the first refusal and how many came before.
async fn guests_until_refused(picas: &Deployment, addresses: &[&str]) -> (usize, Option<Response>) {
    let template = request("POST", &picas.api_url("guests"));
    for (made, address) in addresses.iter().cycle().take(1_000).enumerate() {
        let asked = template.try_clone().unwrap().header("x-forwarded-for", *address);
        let answer = Response::fetch(asked).await;
        if answer.status != 201 {
            return (made, Some(answer));
        }
    }
    (1_000, None)
}

#[tokio::test]
async fn guests_are_limited_by_address_or_ipv6_prefix_behind_a_trusted_proxy() {
    let picas = DeploymentBuilder::limited(Shape::Embedded)
        .with("trusted-proxies", "127.0.0.0/8")
        .start()
        .await;
    let one_home = ["2001:db8:0:100::1", "2001:db8:0:1ff::2"];
    let (made, refusal) = guests_until_refused(&picas, &one_home).await;
    let refusal = refusal.expect("a refusal");
    assert!(made >= 500, "{made}");
    assert_eq!((&*refusal.problem(429), refusal.header("retry-after")), ("rate_limited", "1"));
    assert_eq!(hits(&picas, "lobby", "guests_per_address").await, 1.0);

    assert!(guests_until_refused(&picas, &["2001:db8:0:200::1"]).await.0 >= 500);
    assert_eq!(guests_until_refused(&picas, &["192.0.2.9"]).await.0, 1_000);
}

#[tokio::test]
async fn nobody_escapes_a_limit_by_naming_another_address() {
    let picas = DeploymentBuilder::limited(Shape::Embedded).start().await;
    let (_, refusal) = guests_until_refused(&picas, &["192.0.2.9"]).await;
    assert_eq!(refusal.expect("a refusal").problem(429), "rate_limited");
}

#[tokio::test]
async fn an_address_holds_2000_sockets_on_a_node() {
    raise_file_limit();
    let picas = DeploymentBuilder::limited(Shape::Embedded)
        .with("trusted-proxies", "127.0.0.0/8")
        .start()
        .await;
    let mut held = Vec::new();
    // On a slow machine the first ones are closed meanwhile, for want of a hello.
    while hits(&picas, "presence", "sockets_per_address").await == 0.0 {
        let handshakes = (0..250).map(|_| handshake(&picas, "192.0.2.1"));
        held.extend(futures_util::future::join_all(handshakes).await);
        assert!(held.len() < 10_000, "no socket was refused");
    }
    assert!(held[..2_000].iter().all(|(status, _)| status == "101"));
    assert!(held.iter().any(|(status, _)| status == "429"));
    assert_eq!(handshake(&picas, "192.0.2.2").await.0, "101");

    drop(held);
    eventually("room", async || (handshake(&picas, "192.0.2.1").await.0 == "101").then_some(()))
        .await;
}

#[tokio::test]
async fn a_player_holds_16_sockets_on_a_node() {
    let picas = DeploymentBuilder::limited(Shape::Embedded).start().await;
    let guest = picas.guest("Ana").await;
    let mut tabs = Vec::new();
    for _ in 0..16 {
        tabs.push(picas.connect(&guest, 0).await);
    }
    let hello = json!({"type": "hello", "token": guest.token});
    let mut extra = Socket::open(&picas.socket_url(0)).await;
    assert!(extra.refused(hello.clone(), "rate_limited").await["retry_after_ms"].is_u64());
    assert_eq!(hits(&picas, "presence", "sockets_per_player").await, 1.0);

    tabs[0].close().await;
    eventually("room", async || (extra.call(hello.clone()).await["type"] == "ok").then_some(()))
        .await;
}

#[tokio::test]
async fn a_full_node_turns_newcomers_away_and_lets_its_players_back() {
    let picas = DeploymentBuilder::new(Shape::Embedded).with("max-sockets", "10").start().await;
    let mut duel = Duel::playing(&picas, terms()).await;
    let mut others = Vec::new();
    for _ in 0..7 {
        others.push(picas.player("Cy", 0).await);
    }
    let mut newcomer = Socket::open(&picas.socket_url(0)).await;
    newcomer
        .refused(json!({"type": "hello", "token": picas.guest("Di").await.token}), "server_full")
        .await;
    assert_eq!(newcomer.close_code().await, Some(1013));

    let mut second_tab = picas.connect(&duel.a.guest(), 0).await;
    second_tab.ok(duel.guess(0, Duel::MISS)).await;
    duel.both("guessed").await;
    assert_eq!(handshake(&picas, "192.0.2.1").await.0, "503");
    assert_eq!(hits(&picas, "presence", "sockets_per_node").await, 2.0);
    assert_eq!(get(&picas.node("presence", 0).admin_url("/livez")).await.status, 200);
}

#[tokio::test]
async fn a_full_match_node_starts_no_match_until_one_ends() {
    let picas =
        DeploymentBuilder::new(Shape::THREE_SERVICES).with("max-matches", "1").start().await;
    let mut duel = Duel::playing(&picas, terms()).await;
    let playing = async |count: u64| {
        let is_so = async || picas.get("lobby").await.json(200)["playing"] == count;
        eventually("the count", async || is_so().await.then_some(())).await;
    };
    playing(2).await;
    let (mut cy, mut di) = (picas.player("Cy", 0).await, picas.player("Di", 1).await);
    let offer = cy.ok(json!({"type": "offer", "terms": terms()})).await;
    let accept = json!({"type": "accept", "offer": offer["offer"]});
    di.refused(accept.clone(), "server_full").await;
    assert_eq!(hits(&picas, "lobby", "matches_per_node").await, 1.0);

    duel.a.ok(duel.guess(0, Duel::SECRET_B)).await;
    playing(0).await;
    di.ok(accept).await;
}

#[tokio::test]
async fn a_node_with_too_many_connections_refuses_the_next_at_once() {
    let picas = Deployment::start(Shape::Embedded).await;
    let lobby = picas.node("lobby", 0);
    let mut held = Vec::new();
    // A connection that sends no request is closed after five seconds, so more are opened until then.
    let refusal = eventually("a refusal", async || {
        for _ in 0..64 {
            held.push(TcpStream::connect(lobby.admin_address()).await.unwrap());
        }
        Some(get(&lobby.admin_url("/livez")).await).filter(|answer| answer.status != 200)
    })
    .await;
    assert_eq!(refusal.problem(503), "server_full");
    assert_eq!(post(&picas.api_url("guests"), &json!({})).await.status, 201);
    drop(held);
    let url = lobby.admin_url("/livez");
    eventually("room", async || (get(&url).await.status == 200).then_some(())).await;
    assert!(hits(&picas, "lobby", "connections_per_node").await >= 1.0);
}

#[tokio::test]
async fn an_address_that_floods_loses_its_watches_and_offers_but_never_a_move() {
    let picas = DeploymentBuilder::limited(Shape::Embedded).start().await;
    let mut duel = Duel::playing(&picas, terms()).await;
    let mut crowd = Vec::new();
    // No socket goes over its own limit. The address's budget refills, so we go on until it is spent.
    while hits(&picas, "presence", "frames_per_address").await == 0.0 {
        let eve = picas.guest("Eve").await;
        for _ in 0..16 {
            let mut socket = picas.connect(&eve, 0).await;
            (0..70).for_each(|_| _ = socket.ask(json!({"type": "watch", "match": "no id"})));
            crowd.push(socket);
        }
        assert!(crowd.len() < 1_000, "nothing was refused");
    }
    assert_eq!(hits(&picas, "presence", "frames_per_socket").await, 0.0);
    duel.a.ok(duel.guess(0, Duel::MISS)).await;

    while hits(&picas, "presence", "offers_per_address").await == 0.0 {
        let mut eve = picas.player("Eve", 0).await;
        let asked: Vec<_> = (0..100).map(|_| eve.ask(json!({"type": "offer", "terms": {"length": 9, "repeats": true, "format": "totals", "clock_ms": 9000}}))).collect();
        eve.reply_or_close(asked[99]).await;
    }
    duel.b.ok(duel.guess(0, Duel::MISS)).await;
}

#[tokio::test]
async fn guesses_past_a_burst_are_slowed_and_never_refused() {
    for is_limited in [true, false] {
        let plan = DeploymentBuilder::new(Shape::Embedded);
        let picas = if is_limited { plan.with_limits() } else { plan }.start().await;
        let mut duel = Duel::playing(&picas, terms()).await;
        let mut index = 0;
        while index < 260 || is_limited && hits(&picas, "presence", "guess_pace").await < 20.0 {
            duel.a.ok(duel.guess(index, Duel::MISS)).await;
            duel.b.ok(duel.guess(index, Duel::MISS)).await;
            index += 1;
            if index == 190 {
                assert_eq!(hits(&picas, "presence", "guess_pace").await, 0.0);
            }
        }
        let held = hits(&picas, "presence", "guess_pace").await;
        assert_eq!(held > 0.0, is_limited);
        duel.a.ok(duel.guess(index, Duel::SECRET_B)).await;
        // A guess that is held waits for 60 ms or more, and must not be charged for that.
        let route = format!("matches/{}/timeline?from={}", duel.id, 2 * index - 20);
        let timeline = eventually("the timeline", async || {
            Some(picas.get(&route).await).filter(|answer| answer.status == 200)
        })
        .await
        .json(200);
        let charges = timeline["entries"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|entry| entry["charged_ms"].as_u64());
        assert!(charges.min().unwrap() < 60, "{timeline}");
    }
}

#[tokio::test]
async fn control_frames_beyond_a_sockets_reserve_count_against_its_address() {
    let picas = DeploymentBuilder::limited(Shape::Embedded).start().await;
    let mut crowd = Vec::new();
    while hits(&picas, "presence", "frames_per_address").await == 0.0 {
        let eve = picas.player("Eve", 0).await;
        (0..350).for_each(|_| {
            eve.send_frame(tokio_tungstenite::tungstenite::Message::Pong(Default::default()))
        });
        crowd.push(eve);
        assert!(crowd.len() < 400, "nothing was refused");
    }
    assert_eq!(hits(&picas, "presence", "frames_per_socket").await, 0.0);
}
