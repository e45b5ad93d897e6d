//! A TCP proxy that causes network faults.
//!
//! [`Proxy`] accepts connections and owns their tasks. Its [`Protocol`] says what happens to the
//! traffic on each connection:
//!
//! - [`RedisProxy`] holds, drops and delays what passes between a node and Redis.
//! - [`TamperingProxy`] changes and delays the messages on a player's WebSocket.
//! - [`Balancer`] spreads connections over several nodes, and passes over one that is down.
//! - [`IdleTimeoutProxy`] closes a connection on which the server is silent, as a load balancer does.

mod balancer;
mod delay;
mod idle;
mod redis;
mod websocket;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

pub use self::balancer::Balancer;
pub use self::idle::IdleTimeoutProxy;
pub use self::redis::{OneShotFault, RedisProxy};
pub use self::websocket::{Tamper, TamperingProxy};

pub trait Protocol: Send + Sync + 'static {
    /// Passes the traffic of one connection in both directions, until it ends.
    fn relay(
        &self,
        client: TcpStream,
        server: TcpStream,
    ) -> impl Future<Output = io::Result<()>> + Send;
}

/// A running proxy. Dropping it closes its ports and connections.
pub struct Proxy<P> {
    protocol: Arc<P>,
    /// The address of its first listener.
    address: SocketAddr,
    _listeners: JoinSet<()>,
}

impl<P: Protocol> Proxy<P> {
    /// Returns the URL for a player, if the server behind the proxy is a presence node.
    pub fn socket_url(&self) -> String {
        format!("ws://{}/ws/v1", self.address)
    }

    /// Listens on a free port, in front of these servers.
    fn in_front_of(servers: &[SocketAddr], protocol: P) -> Self {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        Self::listen(vec![(listener, servers.to_vec())], protocol)
    }

    /// Relays the connections of each listener to the servers that come with it, in turn.
    fn listen(routes: Vec<(std::net::TcpListener, Vec<SocketAddr>)>, protocol: P) -> Self {
        let (protocol, address) = (Arc::new(protocol), routes[0].0.local_addr().unwrap());
        let mut listeners = JoinSet::new();
        for (listener, servers) in routes {
            listener.set_nonblocking(true).unwrap();
            listeners.spawn(accept(
                TcpListener::from_std(listener).unwrap(),
                servers,
                protocol.clone(),
            ));
        }
        Self { protocol, address, _listeners: listeners }
    }
}

async fn accept<P: Protocol>(
    listener: TcpListener,
    mut servers: Vec<SocketAddr>,
    protocol: Arc<P>,
) {
    let mut connections = JoinSet::new();
    while let Ok((client, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        servers.rotate_left(1);
        let (protocol, servers) = (protocol.clone(), servers.clone());
        connections.spawn(async move {
            let server = TcpStream::connect(&servers[..]).await?;
            client.set_nodelay(true).and(server.set_nodelay(true))?;
            protocol.relay(client, server).await
        });
    }
}
