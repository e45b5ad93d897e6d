//! How a client starts a match and writes its frames on each of the three servers.
//!
//! This does not use the harness's `Socket`, which parses, checks and keeps every message. The
//! generator shares the CPU with the server, so that work would change the figures.

use clap::ValueEnum;
use futures_util::{SinkExt, StreamExt};
use picas_harness::http::post;
use picas_harness::player::command;
use picas_protocol::MatchId;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

pub const CLOCK_MS: u64 = 3_600_000;

/// Every player has this secret. No guess begins with its first digit, so no match ends.
pub const SECRET: &str = "01234";

/// Colyseus's codes for its two kinds of frame that matter here.
const JOIN_ROOM: u8 = 10;
const ROOM_DATA: u8 = 13;

pub type Socket = WebSocketStream<TcpStream>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
pub enum ServerKind {
    Picas,
    Colyseus,
    Floor,
}

/// Where a server listens. Each address is a host and a port.
#[derive(Clone, Serialize, Deserialize)]
pub struct Target {
    pub kind: ServerKind,
    pub http: String,
    /// The addresses to which a match's two players connect.
    pub sockets: [String; 2],
}

#[derive(PartialEq, Eq)]
pub enum FrameKind {
    Ok,
    Guessed,
    /// The whole match, which Picas sends in place of events that were lost between its nodes.
    View,
    Other,
}

impl Target {
    /// Starts a match and chooses its secrets. Returns its id and its sockets, with the first
    /// mover's socket first.
    pub async fn seat(&self) -> (String, [Socket; 2]) {
        match self.kind {
            ServerKind::Picas => {
                let mut sockets = [self.guest(0).await, self.guest(1).await];
                let id = start_match(&mut sockets).await;
                call(&mut sockets[0], command::ready(&id, SECRET)).await;
                send(&mut sockets[1], command::ready(&id, SECRET)).await;
                let turn =
                    until(&mut sockets[1], |message| message["phase"] == "playing").await["turn"]
                        .take();
                sockets.rotate_left(usize::from(turn == 1));
                (id, sockets)
            }
            ServerKind::Colyseus => {
                let (id, first) = self.join_room("create/duel").await;
                let (_, second) = self.join_room(&format!("joinById/{id}")).await;
                (id, [first, second])
            }
            ServerKind::Floor => {
                let id = MatchId::random(&mut rand::rng()).to_string();
                let join = async || {
                    let mut socket = connect(&self.http, &id).await;
                    next(&mut socket).await;
                    socket
                };
                let sockets = [join().await, join().await];
                (id, sockets)
            }
        }
    }

    pub async fn guest(&self, place: usize) -> Socket {
        let guest =
            post(&format!("http://{}/api/v1/guests", self.http), &json!({})).await.json(201);
        let mut socket = connect(&self.sockets[place], "ws/v1").await;
        call(&mut socket, command::hello(guest["token"].as_str().unwrap())).await;
        socket
    }

    async fn join_room(&self, how: &str) -> (String, Socket) {
        let seat =
            post(&format!("http://{}/matchmake/{how}", self.http), &json!({"secret": SECRET}))
                .await
                .json(200);
        let [process, room, session] =
            ["processId", "roomId", "sessionId"].map(|field| seat[field].as_str().unwrap());
        let mut socket =
            connect(&self.http, &format!("{process}/{room}?sessionId={session}")).await;
        assert_eq!(next(&mut socket).await.into_data()[0], JOIN_ROOM);
        socket.send(Frame::binary(vec![JOIN_ROOM])).await.unwrap();
        (room.into(), socket)
    }
}

impl ServerKind {
    pub fn guess(self, id: &str, index: u32) -> Frame {
        let digits = rand::random_range(10_000..100_000).to_string();
        if self != Self::Colyseus {
            let fields =
                format!(r#""id":{index},"match":"{id}","index":{index},"digits":"{digits}""#);
            return Frame::text(format!(r#"{{"type":"guess",{fields}}}"#));
        }
        // MessagePack: the type, and then a map of two 32-bit numbers and a string.
        let number = index.to_be_bytes();
        let parts: [&[u8]; 7] = [
            &[ROOM_DATA],
            b"\xA5guess\x83\xA2id\xCE",
            &number,
            b"\xA5index\xCE",
            &number,
            b"\xA6digits\xA5",
            digits.as_bytes(),
        ];
        Frame::binary(parts.concat())
    }
}

/// Whether a frame tells of the move that follows the first `moves` of its match.
pub fn tells_of_move(frame: &Frame, moves: u32) -> bool {
    match classify(frame) {
        FrameKind::Guessed => true,
        FrameKind::View => {
            let message: Value = serde_json::from_str(frame.to_text().unwrap()).unwrap();
            let rows = |seat: usize| message["view"]["seats"][seat]["row_count"].as_u64().unwrap();
            rows(0) + rows(1) > moves.into()
        }
        FrameKind::Ok | FrameKind::Other => false,
    }
}

/// Reads only a frame's type, so that the frames of every server cost the generator the same.
pub fn classify(frame: &Frame) -> FrameKind {
    let kind = match frame {
        Frame::Text(text) => text.as_bytes().strip_prefix(br#"{"type":""#),
        Frame::Binary(bytes) if bytes[0] == ROOM_DATA => bytes.get(2..),
        _ => None,
    };
    match kind.unwrap_or_default() {
        kind if kind.starts_with(b"ok") => FrameKind::Ok,
        kind if kind.starts_with(b"guessed") => FrameKind::Guessed,
        kind if kind.starts_with(b"match\"") => FrameKind::View,
        kind if kind.starts_with(b"error") || kind.starts_with(b"ended") => {
            panic!("the server sent {frame}")
        }
        _ => FrameKind::Other,
    }
}

/// Starts a match between two guests of Picas through a private offer, and returns its id.
pub async fn start_match([host, guest]: &mut [Socket; 2]) -> String {
    let terms = json!({"length": 5, "repeats": true, "format": "positional", "clock_ms": CLOCK_MS});
    let offer = call(host, command::private_offer(&terms)).await;
    send(guest, command::accept(offer["offer"].as_str().unwrap())).await;
    until(host, |message| message["type"] == "match").await;
    until(guest, |message| message["type"] == "match").await["view"]["id"].as_str().unwrap().into()
}

pub async fn call(socket: &mut Socket, mut command: Value) -> Value {
    command["id"] = 1.into();
    send(socket, command).await;
    until(socket, |message| message["type"] == "ok").await
}

pub async fn next(socket: &mut Socket) -> Frame {
    socket.next().await.expect("an open socket").expect("a frame")
}

pub async fn send(socket: &mut Socket, command: Value) {
    socket.send(Frame::text(command.to_string())).await.unwrap();
}

pub async fn until(socket: &mut Socket, test: impl Fn(&Value) -> bool) -> Value {
    loop {
        let Frame::Text(text) = next(socket).await else { continue };
        let message: Value = serde_json::from_str(&text).unwrap();
        assert_ne!(message["type"], "error", "{message}");
        if test(&message) {
            return message;
        }
    }
}

async fn connect(address: &str, path: &str) -> Socket {
    let stream = TcpStream::connect(address).await.unwrap();
    stream.set_nodelay(true).unwrap();
    let config = WebSocketConfig::default().read_buffer_size(1024).write_buffer_size(0);
    client_async_with_config(format!("ws://{address}/{path}"), stream, Some(config))
        .await
        .unwrap()
        .0
}
