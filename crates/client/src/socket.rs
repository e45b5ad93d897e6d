use std::net::{IpAddr, SocketAddr};

use futures_util::{SinkExt, StreamExt};
use picas_protocol::{Command, Message, Request, close};
use tokio::net::{TcpSocket, TcpStream};
use tokio::time::Instant;
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream};

use crate::{Error, tls};

/// Enough for a few events. The library's default of 128 KiB would be most of a client's memory.
const READ_BUFFER_BYTES: usize = 1024;
/// A generous limit. The largest real message is a match view with 400 guesses, of about 40 KiB.
const MAX_MESSAGE_BYTES: usize = 1 << 20;

/// A single WebSocket connection, with no reconnection or retries. It answers the server's pings
/// only while [`Socket::receive`] is being awaited.
#[derive(Debug)]
pub struct Socket {
    stream: WebSocketStream<MaybeTlsStream<TcpStream>>,
    last_heard: Instant,
    last_text: String,
}

impl Socket {
    /// Connects from the local address `from`, if one is given.
    pub async fn connect(url: &str, from: Option<IpAddr>) -> Result<Self, Error> {
        let request = url.into_client_request().map_err(|_| Error::Url)?;
        let uri = request.uri();
        let (Some(scheme @ ("ws" | "wss")), Some(host)) = (uri.scheme_str(), uri.host()) else {
            return Err(Error::Url);
        };
        let (port, connector) = match scheme {
            "ws" => (80, Connector::Plain),
            _ => (443, Connector::Rustls(tls::config(url))),
        };
        let tcp = dial(&format!("{host}:{}", uri.port_u16().unwrap_or(port)), from).await?;
        tcp.set_nodelay(true)?;
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .write_buffer_size(0)
            .max_frame_size(Some(MAX_MESSAGE_BYTES))
            .max_message_size(Some(MAX_MESSAGE_BYTES));
        let handshake = tokio_tungstenite::client_async_tls_with_config(
            request,
            tcp,
            Some(config),
            Some(connector),
        );
        // Boxed, because the handshake's future is several times larger than everything that the
        // task keeps afterwards.
        let (stream, _) = Box::pin(handshake).await?;
        Ok(Self { stream, last_heard: Instant::now(), last_text: String::new() })
    }

    /// Says `hello`, and returns the `welcome`.
    pub async fn hello(&mut self, token: &str) -> Result<Message, Error> {
        let command = Command::Hello { token: token.to_owned() };
        self.send(&Request { id: None, command }).await?;
        loop {
            match self.receive().await? {
                welcome @ Message::Welcome { .. } => return Ok(welcome),
                Message::Error { failure, .. } => return Err(failure.into()),
                _ => {}
            }
        }
    }

    pub async fn send(&mut self, request: &Request) -> Result<(), Error> {
        let text = serde_json::to_string(request).expect("a request is plain data");
        Ok(self.stream.send(Frame::text(text)).await?)
    }

    /// Returns the next message. It is cancel-safe: dropping the future loses no message.
    pub async fn receive(&mut self) -> Result<Message, Error> {
        while let Some(frame) = self.stream.next().await.transpose()? {
            self.last_heard = Instant::now();
            match frame {
                Frame::Text(text) => {
                    self.last_text = text.as_str().into();
                    // Do not pass on serde's error message. It would quote the frame, which may
                    // hold a token or a secret code.
                    return serde_json::from_str(&text).map_err(|error| {
                        Error::Unreadable(format!("{:?} error in a frame", error.classify()))
                    });
                }
                Frame::Close(Some(frame)) if frame.reason == close::DRAINING => {
                    return Err(Error::Drained);
                }
                Frame::Close(close) => {
                    return Err(Error::Closed(close.map(|frame| frame.code.into())));
                }
                _ => {}
            }
        }
        Err(Error::Closed(None))
    }

    /// When the last frame of any kind arrived.
    pub fn last_heard(&self) -> Instant {
        self.last_heard
    }

    /// Takes the raw text of the last message, leaving an empty string.
    pub fn take_text(&mut self) -> String {
        std::mem::take(&mut self.last_text)
    }

    /// Sends a close frame, or answers the server's.
    pub async fn close(mut self) {
        // Ignore errors, since a socket that cannot be written to is already closed.
        let _ = SinkExt::close(&mut self.stream).await;
    }
}

async fn dial(host: &str, from: Option<IpAddr>) -> Result<TcpStream, Error> {
    let Some(from) = from else { return Ok(TcpStream::connect(host).await?) };
    let mut addresses = tokio::net::lookup_host(host).await?;
    let address =
        addresses.find(|address| address.is_ipv4() == from.is_ipv4()).ok_or(Error::Url)?;
    let socket = if from.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.bind(SocketAddr::new(from, 0))?;
    Ok(socket.connect(address).await?)
}
