//! Opens connections to Redis servers, and verifies that each server is of the kind that the URL
//! names: standalone, sentinel or cluster node.

use std::path::PathBuf;
use std::time::Duration;

use redis::Value;
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpStream, lookup_host};

use crate::Error::{self, Misconfigured, Unavailable};
use crate::address::{Address, Login, Node, Topology};
use crate::connection::{Connection, Pushes, field, timed_out};
use crate::timeout::{RESPONSE_TIMEOUT, with_timeout};
use crate::tls::{self, Tls};
use crate::{Metrics, Scripts};

/// The idle time before TCP keepalive probes start. It is shorter than the time after which load
/// balancers and NAT gateways drop an idle connection.
const KEEPALIVE: Duration = Duration::from_secs(15);

/// Opens connections. It holds the settings that all of a client's connections share.
pub struct Dialer {
    pub address: Address,
    pub address_file: Option<PathBuf>,
    pub tls: Option<Tls>,
    pub scripts: Scripts,
    pub metrics: &'static Metrics,
}

impl Dialer {
    pub fn is_cluster(&self) -> bool {
        self.address.topology == Topology::Cluster
    }

    /// Connects to a server and checks that it is a primary. Push messages from the server go to
    /// `pushes`.
    pub async fn primary(&self, node: &Node, pushes: Pushes) -> Result<Connection, Error> {
        let mut connection = self.open(node, self.login().as_ref(), pushes).await?;
        let mode = if self.is_cluster() { "cluster" } else { "standalone" };
        if field(&connection.check_server(mode).await?, "role") == Some("replica") {
            return Err(Unavailable(format!("Redis at {node} is a replica, not a primary")));
        }
        if self.address.db != 0 {
            match connection.send_one(redis::cmd("SELECT").arg(self.address.db)).await? {
                Value::ServerError(error) if error.code() == "ERR" => {
                    let db = self.address.db;
                    let why = format!("Redis at {node} has no database {db}; correct the URL");
                    return Err(Misconfigured(why));
                }
                reply => connection.check_reply(reply)?,
            };
        }
        Ok(connection)
    }

    pub async fn cluster_node(&self, node: &Node) -> Result<Connection, Error> {
        let mut connection = self.open(node, self.login().as_ref(), None).await?;
        connection.check_server("cluster").await?;
        Ok(connection)
    }

    /// Connects to a sentinel. Sentinels have their own user list, which may match the primary's
    /// but is often empty. So if the URL's login is refused, this tries again without one.
    pub async fn sentinel(&self, node: &Node) -> Result<Connection, Error> {
        let login = self.login();
        let mut connection = match self.open(node, login.as_ref(), None).await {
            Err(refused @ Misconfigured(_)) if login.is_some() => {
                self.open(node, None, None).await.map_err(|error| match error {
                    Misconfigured(_) => refused,
                    Unavailable(_) => error,
                })?
            }
            opened => opened?,
        };
        connection.check_server("sentinel").await?;
        Ok(connection)
    }

    async fn open(
        &self,
        node: &Node,
        login: Option<&Login>,
        pushes: Pushes,
    ) -> Result<Connection, Error> {
        let Some(tls) = &self.tls else {
            return Connection::over(dial(node).await?, node, login, pushes).await;
        };
        let mut failure = Misconfigured(format!("no certificate can name {node}; use another"));
        for name in tls::server_names(&self.address, node) {
            let socket = dial(node).await?;
            let handshake = with_timeout(RESPONSE_TIMEOUT, tls.connector().connect(name, socket))
                .await
                .ok_or_else(|| Unavailable(format!("Redis at {node} does not answer to TLS")))?;
            match handshake {
                Ok(stream) => return Connection::over(stream, node, login, pushes).await,
                Err(error) if tls::is_wrong_name(&error) => failure = tls::explain(node, &error),
                Err(error) => return Err(tls::explain(node, &error)),
            }
        }
        Err(failure)
    }

    /// The user name and password for a new connection. An open connection outlives its password,
    /// so the file is read each time.
    fn login(&self) -> Option<Login> {
        let reread = |file: &PathBuf| {
            let text = std::fs::read_to_string(file).map_err(|cause| cause.to_string())?;
            text.trim_start_matches('\u{FEFF}')
                .parse::<Address>()
                .map_err(|cause| cause.to_string())
        };
        match self.address_file.as_ref().map(reread) {
            Some(Ok(address)) => return address.login,
            Some(Err(cause)) => {
                tracing::warn!(%cause, "can't read the file with Redis's URL again")
            }
            None => {}
        }
        self.address.login.clone()
    }
}

/// Opens a TCP connection. All of the host name's addresses are tried in parallel, so that an
/// unreachable one causes no delay.
async fn dial(node: &Node) -> Result<TcpStream, Error> {
    let attempt = async {
        let addresses = lookup_host((&*node.host, node.port)).await?;
        let attempts: Vec<_> = addresses.map(|to| Box::pin(TcpStream::connect(to))).collect();
        if attempts.is_empty() {
            return Err(std::io::Error::other("its name has no address"));
        }
        let (socket, _) = futures_util::future::select_ok(attempts).await?;
        socket.set_nodelay(true)?;
        SockRef::from(&socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))?;
        Ok(socket)
    };
    let socket = with_timeout(RESPONSE_TIMEOUT, attempt).await.ok_or_else(|| timed_out(node))?;
    socket.map_err(|error| Unavailable(format!("cannot reach Redis at {node}: {error}")))
}
