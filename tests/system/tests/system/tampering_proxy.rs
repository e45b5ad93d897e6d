//! A server that misbehaves: a real one, behind a proxy that changes what it says.

use std::collections::VecDeque;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use picas_system_tests::raw_socket;
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, sleep_until};
use tokio_tungstenite::tungstenite::Message as Frame;

/// Changes a message, which is dropped if it becomes null. It is also given the secrets that any
/// socket has sent. Commands are shown to it too.
pub type Tamper = fn(&mut Value, &[String]);

type Secrets = std::sync::Arc<std::sync::Mutex<Vec<String>>>;

/// Returns the socket's URL.
pub async fn start(upstream: String, tamper: Tamper) -> String {
    start_far_away(upstream, tamper, Duration::ZERO).await
}

/// The same, but each frame takes this long to pass, in either direction.
pub async fn start_far_away(upstream: String, tamper: Tamper, delay: Duration) -> String {
    let (listener, secrets) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Secrets::default());
    let url = format!("ws://{}/ws/v1", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(relay(stream, upstream.clone(), tamper, delay, secrets.clone()));
        }
    });
    url
}

async fn relay(
    stream: TcpStream,
    upstream: String,
    tamper: Tamper,
    delay: Duration,
    secrets: Secrets,
) -> Option<()> {
    stream.set_nodelay(true).unwrap();
    let mut client = tokio_tungstenite::accept_async(stream).await.ok()?;
    let mut server = raw_socket(&upstream).await;
    let mut on_the_way = VecDeque::new();
    loop {
        let due = on_the_way.front().map(|(due, _, _)| *due);
        let arrived = tokio::select! {
            biased;
            () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => None,
            frame = client.next() => Some((frame?.ok()?, true)),
            frame = server.next() => Some((frame?.ok()?, false)),
        };
        if let Some((frame, is_command)) = arrived {
            on_the_way.push_back((Instant::now() + delay, frame, is_command));
            continue;
        }
        let (_, frame, is_command) = on_the_way.pop_front()?;
        let Frame::Text(text) = frame else { continue };
        let mut message: Value = serde_json::from_str(&text).unwrap();
        secrets.lock().unwrap().extend(message["secret"].as_str().map(String::from));
        tamper(&mut message, &secrets.lock().unwrap());
        match (Frame::text(message.to_string()), is_command) {
            _ if message.is_null() => {}
            (frame, true) => server.send(frame).await.ok()?,
            (frame, false) => client.send(frame).await.ok()?,
        }
    }
}
