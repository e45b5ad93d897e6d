//! A listening socket, which can answer health checks before its services have started.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{sleep, timeout};

use crate::admin::HEALTH_PATH;

/// The length of the accept queue. It allows for the burst of reconnections that follows the death
/// of another node.
const BACKLOG: u32 = 4096;

/// The pause after a failed accept, which usually means that the process has run out of file
/// descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// How many connections are held during the start. Later ones wait in the accept queue.
const MAX_HELD: usize = 256;

/// How long a new connection is given to show that it is a health check.
const PEEK_TIMEOUT: Duration = Duration::from_millis(100);

pub struct Listener {
    socket: TcpListener,
    held: Vec<(TcpStream, SocketAddr)>,
}

impl Listener {
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        Ok(Self { socket: socket.listen(BACKLOG)?, held: Vec::new() })
    }

    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Passes each health check to `refuse`, until the future is dropped. Other connections are
    /// held, and are the first that [`Self::accept`] returns afterwards.
    pub async fn hold_requests(&mut self, refuse: impl Fn(TcpStream)) -> Infallible {
        while self.held.len() < MAX_HELD {
            let accepted = self.accept_new().await;
            let (stream, _) = self.held.push_mut(accepted);
            if is_health_check(stream).await {
                self.held.pop().into_iter().for_each(|(stream, _)| refuse(stream));
            }
        }
        std::future::pending().await
    }

    pub(crate) async fn accept(&mut self) -> (TcpStream, SocketAddr) {
        match self.held.pop() {
            Some(held) => held,
            None => self.accept_new().await,
        }
    }

    async fn accept_new(&self) -> (TcpStream, SocketAddr) {
        loop {
            match self.socket.accept().await {
                Ok(accepted) => return accepted,
                Err(error) => tracing::warn!(%error, "can't accept a connection"),
            }
            sleep(ACCEPT_PAUSE).await;
        }
    }
}

async fn is_health_check(stream: &TcpStream) -> bool {
    let mut start = [0; 256];
    let Ok(Ok(length)) = timeout(PEEK_TIMEOUT, stream.peek(&mut start)).await else { return false };
    let line = String::from_utf8_lossy(&start[..length]);
    line.split([' ', '?']).nth(1).is_some_and(|path| path.ends_with(HEALTH_PATH))
}
