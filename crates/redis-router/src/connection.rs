//! One connection to a Redis server: its login, and commands with a time limit.

use std::sync::Arc;
use std::time::Duration;

use redis::aio::{AsyncPushSender, MultiplexedConnection};
use redis::{
    AsyncConnectionConfig, Cmd, ErrorKind, Pipeline, ProtocolVersion, RedisConnectionInfo,
    RedisError, RedisResult, ServerError, Value,
};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::Error::{self, Misconfigured, Unavailable};
use crate::address::{Login, Node};
use crate::rejection;
use crate::task::Task;
use crate::timeout::{RESPONSE_TIMEOUT, with_timeout};

/// The oldest supported major version. Redis 7 introduced sharded pub/sub and script flags.
const OLDEST_VERSION: u32 = 7;

/// The receiver, if any, of a connection's RESP3 push messages, such as pub/sub messages.
pub type Pushes = Option<Arc<dyn AsyncPushSender>>;

/// An open connection to one server, which is closed when dropped. It must be discarded once `send`
/// or `send_one` has returned an error.
pub struct Connection {
    node: Node,
    client: MultiplexedConnection,
    driver: Task,
}

impl Connection {
    pub async fn over(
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
    pub async fn check_server(&mut self, expected_mode: &str) -> Result<Value, Error> {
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
            "Redis at {node} wants a client certificate; give --redis-cert and --redis-key"
        ))
    } else if message.contains("received fatal alert") {
        Misconfigured(format!("Redis at {node} refused the client certificate: {message}"))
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

pub fn timed_out(node: &Node) -> Error {
    Unavailable(format!("Redis at {node} does not answer"))
}
