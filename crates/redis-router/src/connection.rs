//! Opens connections to Redis servers, and verifies that each server is of the kind that the URL
//! names: standalone, sentinel or cluster node.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use redis::aio::{AsyncPushSender, MultiplexedConnection};
use redis::{
    AsyncConnectionConfig, Cmd, ErrorKind, Pipeline, ProtocolVersion, RedisConnectionInfo,
    RedisError, RedisResult, ServerError, Value,
};
use rustls::pki_types::ServerName;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use crate::Error::{self, Misconfigured, Unavailable};
use crate::address::{Address, Login, Node, Topology};
use crate::task::Task;
use crate::{Metrics, Scripts, rejection, tls};

/// How long to wait for a reply. This is many times what a full batch takes, yet short enough that
/// we notice a dead primary and find its successor within seconds.
pub const RESPONSE_TIMEOUT: Duration = Duration::from_secs(1);

/// Extra time granted after a time-out fires. If this process was paused, the reply may already be
/// waiting in the socket, and Redis should not be blamed.
const STALL_ALLOWANCE: Duration = Duration::from_millis(20);

/// The idle time before TCP keepalive probes start. It is shorter than the time after which load
/// balancers and NAT gateways drop an idle connection.
const KEEPALIVE: Duration = Duration::from_secs(15);

/// The oldest supported major version. Redis 7 introduced sharded pub/sub and script flags.
const OLDEST_VERSION: u32 = 7;

/// The receiver, if any, of a connection's RESP3 push messages, such as pub/sub messages.
pub type Pushes = Option<Arc<dyn AsyncPushSender>>;

/// Opens connections. It holds the settings that all of a client's connections share.
pub struct Dialer {
    pub address: Address,
    pub tls: Option<TlsConnector>,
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
        let mut connection = self.open(node, self.address.login.as_ref(), pushes).await?;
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
        let mut connection = self.open(node, self.address.login.as_ref(), None).await?;
        connection.check_server("cluster").await?;
        Ok(connection)
    }

    /// Connects to a sentinel. Sentinels have their own user list, which may match the primary's
    /// but is often empty. So if the URL's login is refused, this tries again without one.
    pub async fn sentinel(&self, node: &Node) -> Result<Connection, Error> {
        let login = self.address.login.as_ref();
        let mut connection = match self.open(node, login, None).await {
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
        let socket = dial(node).await?;
        let Some(connector) = &self.tls else {
            return Connection::over(socket, node, login, pushes).await;
        };
        let name = ServerName::try_from(node.host.to_string())
            .map_err(|_| Misconfigured(format!("no certificate can name {node}; use another")))?;
        let stream = with_timeout(RESPONSE_TIMEOUT, connector.connect(name, socket))
            .await
            .ok_or_else(|| Unavailable(format!("Redis at {node} does not answer to TLS")))?
            .map_err(|error| tls::explain(node, &error))?;
        Connection::over(stream, node, login, pushes).await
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

/// An open connection to one server, which is closed when dropped. It must be discarded once `send`
/// or `send_one` has returned an error.
pub struct Connection {
    node: Node,
    client: MultiplexedConnection,
    driver: Task,
}

impl Connection {
    async fn over(
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        node: &Node,
        login: Option<&Login>,
        pushes: Pushes,
    ) -> Result<Self, Error> {
        let mut info = RedisConnectionInfo::default().set_protocol(ProtocolVersion::RESP3);
        info = info.set_skip_set_lib_name();
        if let Some(Login { user, password }) = login {
            info = info.set_username(if user.is_empty() { "default" } else { user });
            info = info.set_password(password);
        }
        let mut config = AsyncConnectionConfig::new().set_response_timeout(None);
        if let Some(pushes) = pushes {
            config = config.set_push_sender(pushes);
        }
        let opening = MultiplexedConnection::new_with_config(&info, stream, config);
        let opened =
            with_timeout(RESPONSE_TIMEOUT, opening).await.ok_or_else(|| timed_out(node))?;
        let (client, driver) = opened.map_err(|error| login_error(node, error))?;
        Ok(Self { node: node.clone(), client, driver: Task::spawn(driver) })
    }

    /// Checks the server's version and mode, and returns its reply to `HELLO`. That command is used
    /// because an ACL cannot deny it.
    async fn check_server(&mut self, expected_mode: &str) -> Result<Value, Error> {
        let hello = self.query(redis::cmd("HELLO").arg(3)).await?;
        let major = field(&hello, "version").and_then(|version| version.split('.').next());
        if major
            .and_then(|major| major.parse().ok())
            .is_some_and(|major: u32| major < OLDEST_VERSION)
        {
            return Err(too_old(&self.node));
        }
        let (kind, scheme) = match field(&hello, "mode").unwrap_or(expected_mode) {
            mode if mode == expected_mode => return Ok(hello),
            "cluster" => ("part of a Redis Cluster", "redis+cluster://"),
            "sentinel" => ("a sentinel", "redis+sentinel://"),
            _ => ("a single Redis", "redis://"),
        };
        Err(Misconfigured(format!("{} is {kind}; use a {scheme} URL", self.node)))
    }

    /// Sends a batch and returns one reply for each command. An error reply from Redis is returned
    /// as a value; `Err` means that the connection failed.
    pub async fn send(
        &mut self,
        commands: &Pipeline,
        limit: Duration,
    ) -> Result<Vec<Value>, Error> {
        let replies = self.client.send_packed_commands(commands, 0, commands.len());
        flatten_reply(&self.node, with_timeout(limit, replies).await)
    }

    /// Sends one command. An error reply from Redis is returned as a value; `Err` means that the
    /// connection failed.
    pub async fn send_one(&mut self, command: &Cmd) -> Result<Value, Error> {
        let reply = self.client.send_packed_command(command);
        flatten_reply(&self.node, with_timeout(RESPONSE_TIMEOUT, reply).await)
    }

    /// Like [`Self::send_one`], but also turns an error reply from Redis into `Err`.
    pub async fn query(&mut self, command: &Cmd) -> Result<Value, Error> {
        let reply = self.send_one(command).await?;
        self.check_reply(reply)
    }

    pub fn check_reply(&self, reply: Value) -> Result<Value, Error> {
        match reply {
            Value::ServerError(error) => Err(rejection::explain(&error, &self.node)),
            reply => Ok(reply),
        }
    }

    pub fn is_closed(&self) -> bool {
        self.driver.has_ended()
    }

    pub async fn closed(&mut self) -> Error {
        self.driver.ended().await;
        Unavailable(format!("Redis at {} closed the connection", self.node))
    }
}

/// Looks up a string field in a reply of the map type.
pub fn field<'a>(map: &'a Value, name: &str) -> Option<&'a str> {
    map.as_map_iter()?.find(|(key, _)| text(key) == Some(name)).and_then(|(_, value)| text(value))
}

pub fn text(value: &Value) -> Option<&str> {
    match value {
        Value::BulkString(bytes) => str::from_utf8(bytes).ok(),
        Value::SimpleString(text) => Some(text),
        _ => None,
    }
}

async fn with_timeout<T>(limit: Duration, future: impl Future<Output = T>) -> Option<T> {
    let mut future = pin!(future);
    match timeout(limit, &mut future).await {
        Ok(value) => Some(value),
        Err(_) => timeout(STALL_ALLOWANCE, future).await.ok(),
    }
}

fn flatten_reply<T>(node: &Node, outcome: Option<RedisResult<T>>) -> Result<T, Error> {
    outcome.ok_or_else(|| timed_out(node))?.map_err(|error| {
        // Only the text of an I/O error is safe to pass on. Other errors may quote data from Redis,
        // which can include secrets.
        if error.is_io_error() {
            Unavailable(format!("lost Redis at {node}: {error}"))
        } else {
            rejection::unreadable()
        }
    })
}

/// Explains why the handshake with a server failed. The original error is not passed on as it is,
/// because it may quote the password.
fn login_error(node: &Node, error: RedisError) -> Error {
    let message = error.to_string();
    if error.kind() == ErrorKind::RESP3NotSupported {
        too_old(node)
    } else if message.contains("CertificateRequired") {
        Misconfigured(format!(
            "Redis at {node} wants a client certificate; set tls-auth-clients no"
        ))
    } else if error.is_io_error() {
        Unavailable(format!("Redis at {node} hung up at once; if it expects TLS, use rediss"))
    } else if let Ok(error) = ServerError::try_from(error) {
        rejection::explain(&error, node)
    } else {
        Unavailable(format!("{node} does not answer like Redis"))
    }
}

fn too_old(node: &Node) -> Error {
    Misconfigured(format!("Redis at {node} is too old; use Redis 7.0 or later, or Valkey"))
}

fn timed_out(node: &Node) -> Error {
    Unavailable(format!("Redis at {node} does not answer"))
}
