//! The socket itself: greetings, ids, fragments, sizes and bad input.

use std::time::{Duration, Instant};

use picas_harness::deployment::{Deployment, Shape};
use picas_harness::http::get;
use picas_harness::player::{Socket, terms};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::protocol::frame::Frame as Fragment;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

on_both_shapes!(
    a_socket_without_a_valid_hello_is_closed_with_1008,
    only_a_command_with_an_id_gets_an_ok,
    a_bad_message_is_answered_and_leaves_the_socket_open,
    fragments_are_joined,
    a_message_over_4096_bytes_is_closed_with_1009,
    commands_sent_right_behind_the_hello_are_all_answered,
);

fn fragment(kind: Data, bytes: &[u8], is_last: bool) -> Frame {
    Frame::Frame(Fragment::message(bytes.to_vec(), OpCode::Data(kind), is_last))
}

fn ping_of(length: usize, id: i64) -> String {
    format!("{:length$}", json!({"type": "ping", "id": id}).to_string())
}

#[tokio::test]
async fn a_socket_that_says_no_hello_for_10_s_is_closed_with_1008() {
    let picas = Deployment::start(Shape::Embedded).await;
    let opened = Instant::now();
    let mut mute = Socket::open(&picas.socket_url(0)).await;
    assert_eq!(mute.close_code().await, Some(1008));
    assert!(opened.elapsed() >= Duration::from_millis(9_900));
}

async fn a_socket_without_a_valid_hello_is_closed_with_1008(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let token = picas.guest("Ana").await.token;
    let mut altered = token.clone().into_bytes();
    altered[token.len() / 3] ^= 1;
    let altered = String::from_utf8(altered).unwrap();
    let hello = |token: &str| json!({"type": "hello", "token": token});
    let offer = json!({"type": "offer", "terms": terms()});
    for first in
        [hello(""), hello("é.é.é"), hello(&altered), hello(&token[..token.len() - 4]), offer]
    {
        let mut socket = Socket::open(&picas.socket_url(0)).await;
        socket.refused(first, "unauthorized").await;
        assert_eq!(socket.close_code().await, Some(1008));
        assert_eq!(socket.count("welcome"), 0);
    }
    assert_eq!(get(&picas.node("presence", 0).url("/ws/v1")).await.status / 100, 4);
}

async fn only_a_command_with_an_id_gets_an_ok(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut ana = Socket::open(&picas.socket_url(0)).await;
    ana.ok(json!({"type": "hello", "token": picas.guest("Ana").await.token})).await;
    ana.expect("welcome").await;
    for id in [0, -5, i64::MAX] {
        ana.send(json!({"type": "ping", "id": id, "later": "field"}));
        assert_eq!(ana.reply(id).await, json!({"type": "ok", "id": id}));
    }

    ana.send(json!({"type": "ping"}));
    ana.send(json!({"type": "offer", "terms": terms()}));
    ana.send(json!({"type": "accept", "offer": crate::UNKNOWN_ID}));
    let error = ana.expect("error").await;
    let message = error["message"].as_str().unwrap();
    assert_eq!(error, json!({"type": "error", "code": "offer_gone", "message": message}));
    ana.ok(json!({"type": "offer", "terms": terms()})).await;
    assert_eq!(ana.count("ok"), 5);
}

async fn a_bad_message_is_answered_and_leaves_the_socket_open(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut ana = picas.player("Ana", 0).await;
    for (frame, id) in [
        (Frame::text(""), Value::Null),
        (Frame::text("{"), Value::Null),
        (Frame::text("[1]"), Value::Null),
        (Frame::text("[".repeat(4_000)), Value::Null),
        (Frame::text(r#"{"type":"ping","id":"7"}"#), Value::Null),
        (Frame::text(r#"{"type":"dance","id":71}"#), json!(71)),
        (Frame::text(r#"{"id":72}"#), json!(72)),
        (Frame::text(r#"{"type":"guess","id":73}"#), json!(73)),
        (Frame::binary(vec![0xFF, 0]), Value::Null),
        (Frame::binary(&br#"{"type":"ping","id":74}"#[..]), json!(74)),
    ] {
        ana.send_frame(frame.clone());
        let error = ana.expect("error").await;
        assert_eq!((&error["code"], &error["id"]), (&json!("bad_message"), &id), "{frame:?}");
    }
    ana.settle().await;
}

async fn fragments_are_joined(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut ana = picas.player("Ana", 0).await;
    // The cut falls inside the ñ, and a ping comes between the pieces.
    let text = r#"{"ñ":1,"type":"ping","id":70}"#.as_bytes();
    ana.send_frame(fragment(Data::Text, &text[..3], false));
    ana.send_frame(Frame::Ping(b"still there?".to_vec().into()));
    ana.send_frame(fragment(Data::Continue, &text[3..9], false));
    ana.send_frame(fragment(Data::Continue, &text[9..], true));
    assert_eq!(ana.reply(70).await["type"], "ok");
    assert_eq!(ana.pong().await, b"still there?");

    ana.send_frame(fragment(Data::Binary, b"ab", false));
    ana.send_frame(fragment(Data::Continue, b"cd", true));
    assert_eq!(ana.expect("error").await["code"], "bad_message");
    ana.settle().await;

    // Text that is not UTF-8 breaks the WebSocket protocol itself.
    ana.send_frame(fragment(Data::Text, b"\xFF", true));
    assert_eq!(ana.close_code().await, Some(1002));
}

async fn a_message_over_4096_bytes_is_closed_with_1009(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let in_pieces = |socket: &Socket, text: String| {
        socket.send_frame(fragment(Data::Text, &text.as_bytes()[..3_000], false));
        socket.send_frame(fragment(Data::Continue, &text.as_bytes()[3_000..], true));
    };
    let mut ana = picas.player("Ana", 0).await;
    ana.send_frame(Frame::text(ping_of(4_096, 70)));
    in_pieces(&ana, ping_of(4_096, 71));
    for id in [70, 71] {
        assert_eq!(ana.reply(id).await["type"], "ok");
    }
    in_pieces(&ana, ping_of(4_097, 72));
    assert_eq!(ana.close_code().await, Some(1009));

    for length in [4_097, 60_000] {
        let mut bo = picas.player("Bo", 0).await;
        bo.send_frame(Frame::text(ping_of(length, 70)));
        assert_eq!(bo.close_code().await, Some(1009), "{length} bytes");
        assert_eq!(bo.count("ok"), 0);
    }
}

async fn commands_sent_right_behind_the_hello_are_all_answered(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let token = picas.guest("Ana").await.token;
    let mut ana = Socket::open(&picas.socket_url(0)).await;
    ana.send(json!({"type": "hello", "token": token}));
    for id in
        [ana.ask(json!({"type": "offer", "terms": terms()})), ana.ask(json!({"type": "ping"}))]
    {
        assert_eq!(ana.reply(id).await["type"], "ok");
    }
    ana.expect("welcome").await;
}
