use std::io;
use std::net::SocketAddr;

use tokio::net::TcpStream;

use super::{Protocol, Proxy};

pub type Balancer = Proxy<Unchanged>;

pub struct Unchanged;

impl Balancer {
    pub fn start(servers: &[SocketAddr]) -> Self {
        Self::in_front_of(servers, Unchanged)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Protocol for Unchanged {
    async fn relay(&self, mut client: TcpStream, mut server: TcpStream) -> io::Result<()> {
        tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
    }
}
