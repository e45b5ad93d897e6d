//! Tests the client against a scripted server, which can misbehave on cue in ways that a real one
//! cannot.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use picas_client::{Client, Error, Settings, Update};
use picas_protocol::{Command, ErrorCode};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::time::{Instant, advance, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;

const ID: &str = "AAAAAAAAAAAAAAAAAAAAAA";
const TIMEOUT: Duration = Duration::from_secs(20);

struct Server(TcpListener);

impl Server {
    async fn start() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").await.unwrap())
    }

    fn url(&self) -> String {
        format!("ws://{}/ws/v1", self.0.local_addr().unwrap())
    }

    async fn expect_hello(&self, token: &str) -> ServerSocket {
        let (tcp, _) = timeout(TIMEOUT, self.0.accept()).await.unwrap().unwrap();
        let mut socket = ServerSocket(tokio_tungstenite::accept_async(tcp).await.unwrap());
        assert_eq!(socket.read().await, json!({"type": "hello", "token": token}));
        socket
    }

    async fn welcome(&self, token: &str) -> ServerSocket {
        let mut socket = self.expect_hello(token).await;
        socket
            .write(json!({"type": "welcome", "player": {"id": ID, "name": "Ana"},
            "match": null, "last_match": null, "offers": [], "token": "fresh"}))
            .await;
        socket
    }
}

/// The server's end of one WebSocket.
struct ServerSocket(WebSocketStream<TcpStream>);

impl ServerSocket {
    async fn read(&mut self) -> Value {
        let frame = timeout(TIMEOUT, self.0.next()).await.unwrap().unwrap().unwrap();
        serde_json::from_str(frame.to_text().unwrap()).unwrap()
    }

    async fn write(&mut self, message: Value) {
        self.0.send(Frame::text(message.to_string())).await.unwrap();
    }
}

fn call(client: &Client, command: Command) -> tokio::task::JoinHandle<Result<(), Error>> {
    let client = client.clone();
    tokio::spawn(async move { client.call(command).await.map(drop) })
}

#[tokio::test]
async fn a_command_is_sent_again_on_the_next_url_with_the_fresh_token() {
    let (first, second) = (Server::start().await, Server::start().await);
    let client = Client::start(Settings::new([first.url(), second.url()], "old".into()));
    let answer = call(&client, Command::Resign { r#match: ID.into() });

    let mut socket = first.welcome("old").await;
    let sent = socket.read().await;
    socket.0.close(Some(CloseFrame { code: 1012.into(), reason: "".into() })).await.unwrap();

    let mut socket = second.welcome("fresh").await;
    assert_eq!(socket.read().await, sent);
    socket.write(json!({"type": "ok", "id": sent["id"]})).await;
    answer.await.unwrap().unwrap();
    assert_eq!(client.read(|state| state.connections), 2);
}

#[tokio::test]
async fn a_command_is_sent_again_after_unavailable_and_rate_limited_but_not_after_a_refusal() {
    let server = Server::start().await;
    let client = Client::start(Settings::new([server.url()], "old".into()));
    let answer = call(&client, Command::Resign { r#match: ID.into() });
    let mut socket = server.welcome("old").await;
    let sent = socket.read().await;
    let error =
        |code: &str| json!({"type": "error", "id": sent["id"], "code": code, "message": ""});

    socket.write(error("unavailable")).await;
    assert_eq!(socket.read().await, sent);

    let (mut limited, asked) = (error("rate_limited"), Instant::now());
    limited["retry_after_ms"] = 400.into();
    socket.write(limited).await;
    assert_eq!(socket.read().await, sent);
    assert!(asked.elapsed() >= Duration::from_millis(400));

    socket.write(error("match_over")).await;
    assert_eq!(answer.await.unwrap().unwrap_err().code(), Some(ErrorCode::MatchOver));
}

#[tokio::test]
async fn a_socket_that_answers_no_ping_is_replaced() {
    let server = Server::start().await;
    let mut settings = Settings::new([server.url()], "old".into());
    (settings.ping_after, settings.response_timeout) =
        (Duration::from_millis(20), Duration::from_secs(2));
    let client = Client::start(settings);
    let mut silent = server.welcome("old").await;
    assert_eq!(silent.read().await["type"], "ping");
    let _socket = server.welcome("fresh").await;
    client.until(|state| (state.connections == 2).then_some(())).await.unwrap();
}

#[tokio::test]
async fn a_watch_is_renewed_on_a_new_socket() {
    let server = Server::start().await;
    let client = Client::start(Settings::new([server.url()], "old".into()));
    let answer = call(&client, Command::Watch { r#match: ID.into() });
    let mut socket = server.welcome("old").await;
    let id = socket.read().await["id"].clone();
    socket.write(json!({"type": "ok", "id": id})).await;
    answer.await.unwrap().unwrap();

    drop(socket);
    let renewed = server.welcome("fresh").await.read().await;
    assert_eq!((&renewed["type"], &renewed["match"]), (&json!("watch"), &json!(ID)));
}

#[tokio::test]
async fn a_refused_token_or_an_unusable_url_stops_the_client() {
    let server = Server::start().await;
    let client = Client::start(Settings::new([server.url()], "old".into()));
    let mut socket = server.expect_hello("old").await;
    socket.write(json!({"type": "error", "code": "unauthorized", "message": ""})).await;
    let error = client.call(Command::Ping).await.unwrap_err();
    assert_eq!(error.code(), Some(ErrorCode::Unauthorized));

    let client = Client::start(Settings::new([server.url().replace("ws:", "http:")], "old".into()));
    assert!(matches!(client.call(Command::Ping).await, Err(Error::Url)));
}

#[tokio::test]
async fn dropping_the_client_closes_its_socket() {
    let server = Server::start().await;
    let client = Client::start(Settings::new([server.url()], "old".into()));
    let mut socket = server.welcome("old").await;
    drop(client);
    assert!(timeout(TIMEOUT, socket.0.next()).await.unwrap().unwrap().unwrap().is_close());
}

/// Runs real I/O without letting the paused clock advance. Tokio normally jumps to the next timer
/// whenever it is idle, but not while a blocking task is running, so this keeps one running.
async fn with_clock_frozen<T>(work: impl Future<Output = T>) -> T {
    let (_working, finished) = std::sync::mpsc::channel::<()>();
    tokio::task::spawn_blocking(move || finished.recv_timeout(TIMEOUT));
    let began = Instant::now();
    let done = work.await;
    assert_eq!(began.elapsed(), Duration::ZERO, "the client was still pausing");
    done
}

/// A client on a paused clock, with the channel on which it reports lost connections.
struct ObservedClient {
    client: Client,
    updates: mpsc::Receiver<Update>,
}

impl ObservedClient {
    /// The longest pause after an attempt that timed out, plus one tick of the timer.
    const SHORT_PAUSE: Duration = Duration::from_millis(101);
    /// The longest pause after any other failure, plus one tick of the timer.
    const LONG_PAUSE: Duration = Duration::from_millis(2_001);

    fn start(urls: impl IntoIterator<Item = String>) -> Self {
        let (sender, updates) = mpsc::channel(16);
        let settings = Settings { updates: Some(sender), ..Settings::new(urls, "old".into()) };
        Self { client: Client::start(settings), updates }
    }

    async fn loss(&mut self) -> Error {
        loop {
            if let Update::Lost(error) = self.updates.recv().await.unwrap() {
                return error;
            }
        }
    }

    /// Advances time until the current attempt times out, and then past the pause that follows.
    /// Returns how many seconds the attempt took to time out.
    async fn seconds_to_give_up(&mut self) -> u64 {
        let began = Instant::now();
        assert!(matches!(self.loss().await, Error::Silent));
        let waited = began.elapsed();
        assert!(waited.subsec_millis() <= 1, "{waited:?}");
        advance(Self::SHORT_PAUSE).await;
        waited.as_secs()
    }
}

#[tokio::test(start_paused = true)]
async fn a_node_that_never_answers_the_upgrade_gets_three_seconds_and_then_longer() {
    let server = Server::start().await;
    let mut observed = ObservedClient::start([server.url()]);
    for seconds in [3, 6, 12, 12, 12, 12] {
        let _silent = with_clock_frozen(server.0.accept()).await.unwrap();
        assert_eq!(observed.seconds_to_give_up().await, seconds);
    }
}

#[tokio::test(start_paused = true)]
async fn the_three_seconds_cover_the_upgrade_and_the_welcome_together() {
    let (slow, healthy) = (Server::start().await, Server::start().await);
    let mut observed = ObservedClient::start([slow.url(), healthy.url()]);
    let (tcp, _) = with_clock_frozen(slow.0.accept()).await.unwrap();
    advance(Duration::from_secs(2)).await;
    let mut silent =
        ServerSocket(with_clock_frozen(tokio_tungstenite::accept_async(tcp)).await.unwrap());
    assert_eq!(with_clock_frozen(silent.read()).await["type"], "hello");
    assert_eq!(observed.seconds_to_give_up().await, 1);

    let _socket = with_clock_frozen(healthy.welcome("old")).await;
    with_clock_frozen(observed.client.until(|state| state.connected.then_some(()))).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_welcome_brings_the_time_out_back_to_three_seconds() {
    let server = Server::start().await;
    let mut observed = ObservedClient::start([server.url()]);
    for seconds in [3, 6] {
        let _silent = with_clock_frozen(server.expect_hello("old")).await;
        assert_eq!(observed.seconds_to_give_up().await, seconds);
    }
    let socket = with_clock_frozen(server.welcome("old")).await;
    with_clock_frozen(observed.client.until(|state| state.connected.then_some(()))).await.unwrap();
    drop(socket);
    with_clock_frozen(observed.loss()).await;
    advance(ObservedClient::SHORT_PAUSE).await;

    let _silent = with_clock_frozen(server.expect_hello("fresh")).await;
    assert_eq!(observed.seconds_to_give_up().await, 3);
}

#[tokio::test(start_paused = true)]
async fn tries_that_fail_at_once_lengthen_neither_a_time_out_nor_the_pause_after_it() {
    let server = Server::start().await;
    let mut observed = ObservedClient::start([server.url()]);
    for _ in 0..6 {
        drop(with_clock_frozen(server.expect_hello("old")).await);
        with_clock_frozen(observed.loss()).await;
        advance(ObservedClient::LONG_PAUSE).await;
    }
    for seconds in [3, 6] {
        let _silent = with_clock_frozen(server.expect_hello("old")).await;
        assert_eq!(observed.seconds_to_give_up().await, seconds);
    }
}
