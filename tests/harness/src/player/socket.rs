//! One WebSocket, driven by a test.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

use super::command;
use crate::wait::within;

/// A guest's or an account's credentials.
#[derive(Clone, Debug)]
pub struct Credentials {
    pub token: String,
    pub player: Value,
}

impl Credentials {
    /// Reads any JSON object that has a `token` and a `player`.
    pub fn from_json(credentials: &Value) -> Self {
        let token = credentials["token"].as_str().expect("a token").to_owned();
        Self { token, player: credentials["player"].clone() }
    }

    pub fn id(&self) -> &str {
        self.player["id"].as_str().expect("an id")
    }
}

/// How long a wait may go on while the server only sends pings. It is longer than any deadline that a
/// test waits for.
const ONLY_PINGS_FOR: std::time::Duration = std::time::Duration::from_secs(90);

static ALLOWS_LAST_RELEASE: AtomicBool = AtomicBool::new(false);

/// Lets every socket of this process accept the last release's views, which have no `tournament`.
pub fn allow_last_release() {
    ALLOWS_LAST_RELEASE.store(true, Ordering::Relaxed);
}

pub type RawSocket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// Opens a socket for frames that break the protocol. It does not even answer a ping unless the
/// test reads from it.
pub async fn raw_socket(url: &str) -> RawSocket {
    let connecting = tokio_tungstenite::connect_async_with_config(url, None, true);
    within("a WebSocket", connecting).await.expect("a WebSocket").0
}

/// One connection, which never reconnects. It answers pings by itself. It also checks every message
/// against the protocol: the shape must be known, an id gets one reply, and `seq` is in order.
/// Dropping it cuts the connection without a close frame.
pub struct Socket {
    /// This is null until [`Socket::hello`] is called.
    pub welcome: Value,
    outgoing: mpsc::UnboundedSender<Frame>,
    incoming: mpsc::UnboundedReceiver<Frame>,
    io_task: JoinHandle<()>,
    received: Vec<Value>,
    /// The messages that no `expect` has taken yet, oldest first.
    unread: Vec<Value>,
    pongs: Vec<Vec<u8>>,
    /// This is set once the socket has closed, and holds the server's close code if it sent one.
    closed: Option<Option<u16>>,
    last_id: i64,
    answered: HashSet<i64>,
    seqs: HashMap<String, u64>,
}

impl Socket {
    pub async fn open(url: &str) -> Self {
        let (outgoing, to_send) = mpsc::unbounded_channel();
        let (received, incoming) = mpsc::unbounded_channel();
        Self {
            welcome: Value::Null,
            outgoing,
            incoming,
            io_task: tokio::spawn(read_and_write(raw_socket(url).await, to_send, received)),
            received: Vec::new(),
            unread: Vec::new(),
            pongs: Vec::new(),
            closed: None,
            last_id: 0,
            answered: HashSet::new(),
            seqs: HashMap::new(),
        }
    }

    /// Opens a socket, and waits until the server has welcomed the token.
    pub async fn connect(url: &str, token: &str) -> Self {
        let mut socket = Self::open(url).await;
        socket.hello(token).await;
        socket
    }

    pub async fn hello(&mut self, token: &str) {
        self.send(command::hello(token));
        self.welcome = self.expect("welcome").await;
    }

    /// Returns the player's credentials, with the fresh token from their `welcome`.
    pub fn guest(&self) -> Credentials {
        Credentials::from_json(&self.welcome)
    }

    pub fn send_frame(&self, frame: Frame) {
        // If the socket is closed, whatever the test waits for next will say so.
        let _ = self.outgoing.send(frame);
    }

    pub fn send(&self, command: Value) {
        self.send_frame(Frame::text(command.to_string()));
    }

    /// Sends a command under a new id, and returns the id.
    pub fn ask(&mut self, mut command: Value) -> i64 {
        self.last_id += 1;
        command["id"] = self.last_id.into();
        self.send(command);
        self.last_id
    }

    pub async fn reply(&mut self, id: i64) -> Value {
        self.expect_that(&format!("the reply to {id}"), |message| message["id"] == id).await
    }

    /// Returns `None` if the socket closes before the reply.
    pub async fn reply_or_close(&mut self, id: i64) -> Option<Value> {
        while self.closed.is_none() && !self.answered.contains(&id) {
            self.receive("a reply or a close").await;
        }
        if self.answered.contains(&id) { Some(self.reply(id).await) } else { None }
    }

    pub async fn call(&mut self, command: Value) -> Value {
        let id = self.ask(command);
        self.reply(id).await
    }

    /// Sends a command that must succeed, and returns the `ok` without its `id`.
    pub async fn ok(&mut self, command: Value) -> Value {
        let mut reply = self.call(command.clone()).await;
        assert_eq!(reply["type"], "ok", "{command} got {reply}");
        reply.as_object_mut().unwrap().remove("id");
        reply
    }

    /// Sends an `offer` command that must succeed, and returns the offer's id.
    pub async fn make_offer(&mut self, command: Value) -> String {
        self.ok(command).await["offer"].as_str().expect("an offer's id").to_owned()
    }

    /// Sends a command that must fail with this code.
    pub async fn refused(&mut self, command: Value, code: &str) -> Value {
        let reply = self.call(command.clone()).await;
        assert!(
            reply["type"] == "error" && reply["code"] == code,
            "{command} got {reply}, not {code}"
        );
        reply
    }

    /// Takes the oldest unread message of a type, waiting for one if need be.
    pub async fn expect(&mut self, kind: &str) -> Value {
        self.expect_that(kind, |message| message["type"] == kind).await
    }

    /// Takes the oldest unread view of a match.
    pub async fn view(&mut self, id: &str) -> Value {
        self.expect_that("a view", |message| message["view"]["id"] == id).await["view"].take()
    }

    /// Asks for a view of a match as it is now.
    pub async fn watch(&mut self, id: &str) -> Value {
        self.settle().await;
        self.unread.retain(|message| message["view"]["id"] != id);
        self.ok(json!({"type": "watch", "match": id})).await;
        self.view(id).await
    }

    pub async fn expect_that(&mut self, what: &str, test: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(place) = self.unread.iter().position(&test) {
                return self.unread.remove(place);
            }
            assert_eq!(self.closed, None, "the socket closed before {what}");
            self.receive(what).await;
        }
    }

    /// Receives everything that the presence node has sent so far, by waiting for the reply to a
    /// ping.
    pub async fn settle(&mut self) {
        self.ok(json!({"type": "ping"})).await;
    }

    /// Returns every message received so far, whether or not an `expect` has taken it.
    pub fn received(&self) -> &[Value] {
        &self.received
    }

    /// Counts the messages of a type that have been received so far.
    pub fn count(&self, kind: &str) -> usize {
        self.received.iter().filter(|message| message["type"] == kind).count()
    }

    /// Waits for a pong frame, and returns its payload.
    pub async fn pong(&mut self) -> Vec<u8> {
        while self.pongs.is_empty() {
            assert_eq!(self.closed, None, "the socket closed before a pong");
            self.receive("a pong").await;
        }
        self.pongs.remove(0)
    }

    /// Waits for the socket to close, and returns the server's code if it sent one.
    pub async fn close_code(&mut self) -> Option<u16> {
        loop {
            match self.closed {
                Some(code) => return code,
                None => self.receive("the socket to close").await,
            }
        }
    }

    /// Sends a close frame, and waits for the server to close too.
    pub async fn close(&mut self) {
        self.send_frame(Frame::Close(None));
        self.close_code().await;
    }

    async fn receive(&mut self, what: &str) {
        let past_pings = async {
            loop {
                match within(what, self.incoming.recv()).await {
                    Some(Frame::Ping(_)) => {}
                    frame => return frame,
                }
            }
        };
        let frame = tokio::time::timeout(ONLY_PINGS_FOR, past_pings).await;
        match frame.unwrap_or_else(|_| panic!("got only pings while waiting for {what}")) {
            Some(Frame::Text(text)) => {
                let message = serde_json::from_str(&text).expect("a frame is JSON");
                self.received.push(Value::clone(&message));
                self.check(&message);
                self.unread.push(message);
            }
            Some(Frame::Pong(payload)) => self.pongs.push(payload.to_vec()),
            Some(Frame::Close(close)) => self.closed = Some(close.map(|frame| frame.code.into())),
            Some(other) => panic!("the server sent {other:?}"),
            None => self.closed = Some(None),
        }
    }

    fn check(&mut self, message: &Value) {
        let typed = serde_json::from_value::<picas_protocol::Message>(message.clone());
        let mut expected = json!(typed.expect("a message of the protocol"));
        if ALLOWS_LAST_RELEASE.load(Ordering::Relaxed)
            && message["view"].get("tournament").is_none()
            && let Some(Value::Object(view)) = expected.get_mut("view")
        {
            view.remove("tournament");
        }
        assert_eq!(&expected, message);
        if let Some(id) = message["id"].as_i64() {
            assert!(self.answered.insert(id), "a second reply: {message}");
        }
        let view = &message["view"];
        if let (Some(id), Some(seq)) = (view["id"].as_str(), view["seq"].as_u64()) {
            let before = self.seqs.insert(id.to_owned(), seq);
            assert!(before <= Some(seq), "after seq {before:?} came {message}");
        }
        if let (Some(id), Some(seq)) = (message["match"].as_str(), message["seq"].as_u64()) {
            let before = self.seqs.insert(id.to_owned(), seq);
            // An abort's number is far ahead of any that the lost history had.
            let is_abort = message["result"]["reason"] == "aborted" && before < Some(seq);
            assert!(
                is_abort || before.map(|last| last + 1) == Some(seq),
                "a gap or a repeat before {message}"
            );
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.io_task.abort();
        if std::thread::panicking() {
            println!("---- a socket of {} heard, latest first ----", self.welcome["player"]);
            self.received.iter().rev().take(12).for_each(|message| println!("{message}"));
        }
    }
}

async fn read_and_write(
    mut socket: RawSocket,
    mut to_send: mpsc::UnboundedReceiver<Frame>,
    received: mpsc::UnboundedSender<Frame>,
) {
    loop {
        tokio::select! {
            // After a failed write, what the server said before it left can still be read.
            Some(frame) = to_send.recv() => drop(socket.send(frame).await),
            frame = socket.next() => match frame {
                Some(Ok(frame)) => _ = received.send(frame),
                _ => return,
            },
        }
    }
}
