//! Guests, their tokens, and HTTP's errors.

use picas_harness::deployment::{Deployment, DeploymentBuilder, PASSWORD, Shape};
use picas_harness::http::{Response, get, post, request};
use picas_harness::player::command::{offer, private_offer};
use picas_harness::player::{Socket, terms};
use picas_harness::process::ProcessBuilder;
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::UNKNOWN_ID;

on_both_shapes!(
    a_guest_gets_a_token_and_a_tidied_name,
    a_guests_token_renames_that_guest,
    a_new_name_reaches_open_offers_and_the_seek,
    http_errors_are_problems_with_a_code,
    the_lobby_serves_the_page_with_the_sockets_url,
);

async fn a_guest_gets_a_token_and_a_tidied_name(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let url = picas.api_url("guests");
    let guest = picas.guest("  Jose\u{301} <b> ").await;
    let id = guest.player["id"].as_str().unwrap();
    assert_eq!(guest.player, json!({"id": id, "name": "Jos\u{E9} <b>"}));
    assert_ne!(picas.guest("Jos\u{E9} <b>").await.player["id"], id);

    let socket = picas.connect(&guest, 0).await;
    assert_eq!(socket.welcome["player"], guest.player);
    assert_eq!(socket.welcome.get("match"), Some(&Value::Null));
    assert_eq!(socket.welcome.get("last_match"), Some(&Value::Null));
    assert_eq!(picas.connect(&socket.guest(), 1).await.welcome["player"], guest.player);

    for nameless in [post(&url, &json!({})).await, Response::fetch(request("POST", &url)).await] {
        assert_ne!(nameless.json(201)["player"]["name"].as_str().unwrap(), "");
    }
    for name in ["", "  ", "A\u{0}na", "A\u{202E}na", "\u{17B4}", &"a".repeat(200)] {
        assert_eq!(post(&url, &json!({"name": name})).await.problem(400), "invalid_name");
    }
}

async fn a_guests_token_renames_that_guest(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let guest = picas.guest("Ana").await;
    let rename = request("POST", &picas.api_url("guests")).bearer_auth(&guest.token);
    let renamed = Response::fetch(rename.json(&json!({"name": "Anita"}))).await.json(201);
    assert_eq!(renamed["player"], json!({"id": guest.player["id"], "name": "Anita"}));

    let mut socket = Socket::open(&picas.socket_url(1)).await;
    socket.hello(renamed["token"].as_str().unwrap()).await;
    assert_eq!(socket.welcome["player"], renamed["player"]);

    let forged = request("POST", &picas.api_url("guests")).bearer_auth("no token");
    assert_eq!(Response::fetch(forged).await.problem(401), "unauthorized");
}

async fn a_new_name_reaches_open_offers_and_the_seek(shape: Shape) {
    let picas = DeploymentBuilder::recorded(shape).start().await;
    let mut ana = picas.player("Ana", 0).await;
    ana.make_offer(offer(&terms())).await;
    let invitation = ana.make_offer(private_offer(&terms())).await;
    let seek = json!({"type": "seek", "terms": terms()});
    ana.ok(seek.clone()).await;

    let mut player = Value::Null;
    for (line, body) in [
        ("POST guests", json!({"name": "Anita"})),
        ("POST accounts", json!({"name": "Ana María", "password": PASSWORD})),
    ] {
        player = picas.call(&ana.guest().token, line, body).await.json(201)["player"].take();
        assert_eq!(picas.get(&format!("offers/{invitation}")).await.json(200)["player"], player);
        let is_listed = async || {
            (picas.get("offers").await.json(200)["offers"][0]["player"] == player).then_some(())
        };
        eventually("the new name in the list", is_listed).await;
    }
    // Bo must stay connected, because a seeker who has left is not paired.
    let mut bo = picas.player("Bo", 1).await;
    bo.ok(seek).await;
    let view = ana.expect("match").await["view"].take();
    assert_eq!(view["seats"][view["you"].as_u64().unwrap() as usize]["player"], player);
}

async fn http_errors_are_problems_with_a_code(shape: Shape) {
    let picas = Deployment::start(shape).await;
    for id in [UNKNOWN_ID, "short", "%00%FF"] {
        for (route, code) in
            [("offers", "offer_gone"), ("matches", "no_such_match"), ("other", "not_found")]
        {
            assert_eq!(picas.get(&format!("{route}/{id}")).await.problem(404), code);
        }
    }
    assert_eq!(picas.get("offers?page=x").await.problem(400), "bad_request");

    let guests = picas.api_url("guests");
    assert_eq!(
        Response::fetch(request("DELETE", &guests)).await.problem(405),
        "method_not_allowed"
    );
    for body in [&b"{"[..], b"7", b"{\"name\":7}", b"\xFF\xFE"] {
        let sent = request("POST", &guests).header("content-type", "application/json").body(body);
        assert_eq!(Response::fetch(sent).await.problem(400), "bad_request");
    }
    assert_eq!(post(&guests, &json!({"name": "a".repeat(20_000)})).await.problem(413), "too_large");
}

#[tokio::test]
async fn a_cluster_without_a_database_says_so() {
    let picas = Deployment::start(Shape::THREE_SERVICES).await;
    let account = json!({"name": "ana", "password": "a long enough password"});
    for route in ["accounts", "tokens"] {
        assert_eq!(post(&picas.api_url(route), &account).await.problem(501), "no_database");
    }
    for route in [format!("players/{UNKNOWN_ID}"), format!("players/{UNKNOWN_ID}/matches")] {
        assert_eq!(picas.get(&route).await.problem(501), "no_database");
    }
}

async fn the_lobby_serves_the_page_with_the_sockets_url(shape: Shape) {
    let socket_url = "ws://127.0.0.1:1/ws/v1";
    let picas = DeploymentBuilder::new(shape).with("socket-url", socket_url).start().await;
    let page = get(&picas.node("lobby", 0).url("/")).await;
    assert_eq!(page.status, 200);
    assert!(page.header("content-type").starts_with("text/html"), "{page:?}");
    assert!(page.text.contains(socket_url), "{page:?}");
}

#[tokio::test]
async fn the_first_key_signs_tokens_and_every_key_verifies_them() {
    let (old, new) = ("o".repeat(32), "n".repeat(32));
    let serve = async |keys: &str| {
        let process = ProcessBuilder::new(&["serve"]).env("PICAS_TOKEN_SECRET", keys).start().await;
        process.await_ready().await;
        process
    };
    let (before, during, after) =
        (serve(&old).await, serve(&format!("{new},{old}")).await, serve(&new).await);
    let guest = post(&before.url("/api/v1/guests"), &json!({})).await.json(201);

    let mut refused = Socket::open(&after.socket_url()).await;
    refused.refused(json!({"type": "hello", "token": guest["token"]}), "unauthorized").await;
    let mut carried = Socket::open(&during.socket_url()).await;
    carried.hello(guest["token"].as_str().unwrap()).await;
    let mut renewed = Socket::open(&after.socket_url()).await;
    renewed.hello(&carried.guest().token).await;
    assert_eq!(renewed.welcome["player"], guest["player"]);
}
