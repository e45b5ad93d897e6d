//! A server that misbehaves: a real one, behind a proxy that changes what it says.

use futures_util::{SinkExt, StreamExt};
use picas_system_tests::raw_socket;
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::tungstenite::Message as Frame;

/// Changes a message, which is dropped if it becomes null. It is also given the secrets that any
/// socket has sent. Commands are shown to it too.
pub type Meddle = fn(&mut Value, &[String]);

type Secrets = std::sync::Arc<std::sync::Mutex<Vec<String>>>;

/// Returns the socket's URL.
pub async fn start(upstream: String, meddle: Meddle) -> String {
    let (listener, secrets) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Secrets::default());
    let url = format!("ws://{}/ws/v1", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(relay(stream, upstream.clone(), meddle, secrets.clone()));
        }
    });
    url
}

async fn relay(
    stream: TcpStream,
    upstream: String,
    meddle: Meddle,
    secrets: Secrets,
) -> Option<()> {
    stream.set_nodelay(true).unwrap();
    let mut client = tokio_tungstenite::accept_async(stream).await.ok()?;
    let mut server = raw_socket(&upstream).await;
    loop {
        let (frame, is_command) = tokio::select! {
            frame = client.next() => (frame?.ok()?, true),
            frame = server.next() => (frame?.ok()?, false),
        };
        let Frame::Text(text) = frame else { continue };
        let mut message: Value = serde_json::from_str(&text).unwrap();
        secrets.lock().unwrap().extend(message["secret"].as_str().map(String::from));
        meddle(&mut message, &secrets.lock().unwrap());
        match (Frame::text(message.to_string()), is_command) {
            _ if message.is_null() => {}
            (frame, true) => server.send(frame).await.ok()?,
            (frame, false) => client.send(frame).await.ok()?,
        }
    }
}
