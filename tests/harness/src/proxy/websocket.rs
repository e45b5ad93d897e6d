//! Changes the messages on a WebSocket, so that a real server appears to break its promises.

use std::io;
use std::net::SocketAddr;
use std::sync::Mutex;
use std::time::Duration;

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::{Message as Frame, Utf8Bytes};
use tokio_tungstenite::{WebSocketStream, accept_async, client_async};

use super::{Protocol, Proxy, delay};

/// Changes a command or a message. If it becomes null, it is dropped. The second argument holds the
/// secrets that any socket has sent so far.
pub type Tamper = fn(&mut Value, &[String]);

pub type TamperingProxy = Proxy<Tampering>;

pub struct Tampering {
    tamper: Tamper,
    delay: Duration,
    secrets: Mutex<Vec<String>>,
}

impl TamperingProxy {
    /// Each message takes `delay` to pass, in either direction. The proxy answers pings itself.
    pub fn start(presence: SocketAddr, tamper: Tamper, delay: Duration) -> Self {
        Self::in_front_of(&[presence], Tampering { tamper, delay, secrets: Mutex::default() })
    }
}

impl Protocol for Tampering {
    async fn relay(&self, client: TcpStream, server: TcpStream) -> io::Result<()> {
        let url = format!("ws://{}/ws/v1", server.peer_addr()?);
        let client = accept_async(client).await.map_err(io::Error::other)?;
        let (server, _) = client_async(url, server).await.map_err(io::Error::other)?;
        let ((to_client, from_client), (to_server, from_server)) = (client.split(), server.split());
        tokio::select! {
            ended = self.forward(from_client, to_server) => ended,
            ended = self.forward(from_server, to_client) => ended,
        }
    }
}

impl Tampering {
    async fn forward(
        &self,
        mut from: SplitStream<WebSocketStream<TcpStream>>,
        mut to: SplitSink<WebSocketStream<TcpStream>, Frame>,
    ) -> io::Result<()> {
        let (queue, mut due) = delay::queue::<Utf8Bytes>();
        let read = async {
            while let Some(frame) = from.next().await {
                if let Frame::Text(text) = frame.map_err(io::Error::other)? {
                    queue.send(text, self.delay).await?;
                    // This lets the writer send a message that is due before a close is read.
                    tokio::task::yield_now().await;
                }
            }
            Ok(())
        };
        let write = async {
            while let Some(text) = due.next().await {
                if let Some(frame) = self.rewrite(&text) {
                    to.send(frame).await.map_err(io::Error::other)?;
                }
            }
            Ok(())
        };
        tokio::select! {
            biased;
            ended = write => ended,
            ended = read => ended,
        }
    }

    fn rewrite(&self, text: &str) -> Option<Frame> {
        let mut message: Value = serde_json::from_str(text).unwrap();
        let mut secrets = self.secrets.lock().unwrap();
        secrets.extend(message["secret"].as_str().map(String::from));
        (self.tamper)(&mut message, &secrets);
        (!message.is_null()).then(|| Frame::text(message.to_string()))
    }
}
