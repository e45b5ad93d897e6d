//! Closes a connection on which the server has been silent for too long.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::{Protocol, Proxy};

pub type IdleTimeoutProxy = Proxy<IdleTimeout>;

pub struct IdleTimeout(Duration);

impl IdleTimeoutProxy {
    pub fn start(server: SocketAddr, limit: Duration) -> Self {
        Self::in_front_of(&[server], IdleTimeout(limit))
    }
}

impl Protocol for IdleTimeout {
    async fn relay(&self, mut client: TcpStream, mut server: TcpStream) -> io::Result<()> {
        let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
            (client.split(), server.split());
        let downstream = async {
            let mut bytes = Vec::new();
            while timeout(self.0, from_server.read_buf(&mut bytes)).await?? > 0 {
                to_client.write_all(&std::mem::take(&mut bytes)).await?;
            }
            Ok(())
        };
        tokio::select! {
            ended = downstream => ended,
            ended = tokio::io::copy(&mut from_client, &mut to_server) => ended.map(drop),
        }
    }
}
