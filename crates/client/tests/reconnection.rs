//! The client against a scripted server, for what a real one can't be made to do on cue.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use picas_client::{Client, Error, Settings};
use picas_protocol::{Command, ErrorCode};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;

const ID: &str = "AAAAAAAAAAAAAAAAAAAAAA";
const PATIENCE: Duration = Duration::from_secs(20);

struct Server(TcpListener);

impl Server {
    async fn start() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").await.unwrap())
    }

    fn url(&self) -> String {
        format!("ws://{}/ws/v1", self.0.local_addr().unwrap())
    }

    async fn greeted_with(&self, token: &str) -> Line {
        let (tcp, _) = timeout(PATIENCE, self.0.accept()).await.unwrap().unwrap();
        let mut line = Line(tokio_tungstenite::accept_async(tcp).await.unwrap());
        assert_eq!(line.read().await, json!({"type": "hello", "token": token}));
        line
    }

    async fn welcome(&self, token: &str) -> Line {
        let mut line = self.greeted_with(token).await;
        line.write(json!({"type": "welcome", "player": {"id": ID, "name": "Ana"},
            "match": null, "last_match": null, "offers": [], "token": "fresh"}))
            .await;
        line
    }
}

struct Line(WebSocketStream<TcpStream>);

impl Line {
    async fn read(&mut self) -> Value {
        let frame = timeout(PATIENCE, self.0.next()).await.unwrap().unwrap().unwrap();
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

    let mut line = first.welcome("old").await;
    let sent = line.read().await;
    line.0.close(Some(CloseFrame { code: 1012.into(), reason: "".into() })).await.unwrap();

    let mut line = second.welcome("fresh").await;
    assert_eq!(line.read().await, sent);
    line.write(json!({"type": "ok", "id": sent["id"]})).await;
    answer.await.unwrap().unwrap();
    assert_eq!(client.read(|state| state.connections), 2);
}

#[tokio::test]
async fn a_command_is_sent_again_after_unavailable_and_rate_limited_but_not_after_a_refusal() {
    let server = Server::start().await;
    let client = Client::start(Settings::new([server.url()], "old".into()));
    let answer = call(&client, Command::Resign { r#match: ID.into() });
    let mut line = server.welcome("old").await;
    let sent = line.read().await;
    let error =
        |code: &str| json!({"type": "error", "id": sent["id"], "code": code, "message": ""});

    line.write(error("unavailable")).await;
    assert_eq!(line.read().await, sent);

    let (mut limited, asked) = (error("rate_limited"), Instant::now());
    limited["retry_after_ms"] = 400.into();
    line.write(limited).await;
    assert_eq!(line.read().await, sent);
    assert!(asked.elapsed() >= Duration::from_millis(400));

    line.write(error("match_over")).await;
    assert_eq!(answer.await.unwrap().unwrap_err().code(), Some(ErrorCode::MatchOver));
}

#[tokio::test]
async fn a_socket_that_answers_no_ping_is_replaced() {
    let server = Server::start().await;
    let mut settings = Settings::new([server.url()], "old".into());
    (settings.ping_after, settings.patience) = (Duration::from_millis(20), Duration::from_secs(2));
    let client = Client::start(settings);
    let mut silent = server.welcome("old").await;
    assert_eq!(silent.read().await["type"], "ping");
    let _line = server.welcome("fresh").await;
    client.until(|state| (state.connections == 2).then_some(())).await.unwrap();
}

#[tokio::test]
async fn a_watch_is_renewed_on_a_new_socket() {
    let server = Server::start().await;
    let client = Client::start(Settings::new([server.url()], "old".into()));
    let answer = call(&client, Command::Watch { r#match: ID.into() });
    let mut line = server.welcome("old").await;
    let id = line.read().await["id"].clone();
    line.write(json!({"type": "ok", "id": id})).await;
    answer.await.unwrap().unwrap();

    drop(line);
    let renewed = server.welcome("fresh").await.read().await;
    assert_eq!((&renewed["type"], &renewed["match"]), (&json!("watch"), &json!(ID)));
}

#[tokio::test]
async fn a_refused_token_or_an_unusable_url_stops_the_client() {
    let server = Server::start().await;
    let client = Client::start(Settings::new([server.url()], "old".into()));
    let mut line = server.greeted_with("old").await;
    line.write(json!({"type": "error", "code": "unauthorized", "message": ""})).await;
    let error = client.call(Command::Ping).await.unwrap_err();
    assert_eq!(error.code(), Some(ErrorCode::Unauthorized));

    let client = Client::start(Settings::new([server.url().replace("ws:", "http:")], "old".into()));
    assert!(matches!(client.call(Command::Ping).await, Err(Error::Url)));
}

#[tokio::test]
async fn dropping_the_client_closes_its_socket() {
    let server = Server::start().await;
    let client = Client::start(Settings::new([server.url()], "old".into()));
    let mut line = server.welcome("old").await;
    drop(client);
    assert!(timeout(PATIENCE, line.0.next()).await.unwrap().unwrap().unwrap().is_close());
}
