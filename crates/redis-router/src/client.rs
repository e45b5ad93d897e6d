//! The crate's public interface.

use std::path::PathBuf;
use std::rc::Rc;

use bytes::Bytes;
use futures_util::stream::LocalBoxStream;
use redis::Cmd;
use tokio::task::spawn_local;

use crate::dialer::Dialer;
use crate::job::Job;
use crate::router::{Router, no_primary};
use crate::slots::hash_slot;
use crate::tls::Tls;
use crate::{Address, Error, Metrics, Primary, Reply, Scripts, TlsFiles, subscription, survey};

/// Everything that is needed to create a [`Client`].
pub struct Settings {
    pub address: Address,
    /// The file that the URL came from, if any. Each new connection takes its login from there.
    pub address_file: Option<PathBuf>,
    /// How many replicas must hold a durable call's writes before it is answered.
    pub replicas: u32,
    pub tls: TlsFiles,
    pub scripts: Scripts,
    pub metrics: &'static Metrics,
}

/// A handle for sending commands to Redis. Clones share the same connections.
///
/// Calls must be made inside a tokio `LocalSet`. A command is queued as soon as its method is
/// called, whether or not the returned future is ever polled.
#[derive(Clone)]
pub struct Client(Rc<Router>);

impl Client {
    /// Validates the settings without connecting. Connections are opened when they are first
    /// needed.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        let Settings { address, address_file, replicas, tls, scripts, metrics } = settings;
        let tls = Tls::new(&address, tls)?;
        Ok(Self(Router::new(Dialer { address, address_file, tls, scripts, metrics }, replicas)))
    }

    /// Sends a command and returns its reply. `key` only selects the primary, so it may be any name
    /// in the same hash slot as the command's keys.
    ///
    /// A `durable` call fails unless the required number of replicas confirm it. The exception is a
    /// reply of integer 0, by which a script reports that it wrote nothing.
    pub fn call(
        &self,
        key: &str,
        command: Cmd,
        durable: bool,
    ) -> impl Future<Output = Result<Reply, Error>> + use<> {
        let router = self.0.clone();
        let (job, reply) = Job::call(command, hash_slot(key), durable, router.dialer.metrics);
        router.send(job);
        async move {
            let reply = reply.await;
            // Keep the router alive until the reply arrives, so that dropping the client does not
            // cancel calls that are in progress.
            drop(router);
            reply.map_err(|_| stopping())?
        }
    }

    /// Publishes a message without waiting for Redis. If Redis is unreachable or the queue is full,
    /// the message is dropped and counted in [`Metrics::unsent`].
    pub fn publish(&self, channel: &str, message: &[u8]) {
        let command = self.publish_command(channel, message);
        self.0.send(Job::publish(command, hash_slot(channel), self.0.dialer.metrics));
    }

    /// Publishes a message, and returns how many subscribers the channel's primary gave it to.
    pub fn publish_and_count(
        &self,
        channel: &str,
        message: &[u8],
    ) -> impl Future<Output = Result<i64, Error>> + use<> {
        let reply = self.call(channel, self.publish_command(channel, message), false);
        async move {
            match reply.await?.value {
                redis::Value::Int(count) => Ok(count),
                _ => Err(crate::unreadable()),
            }
        }
    }

    fn publish_command(&self, channel: &str, message: &[u8]) -> Cmd {
        let verb = if self.0.dialer.is_cluster() { "SPUBLISH" } else { "PUBLISH" };
        let mut command = Cmd::with_capacity(3, verb.len() + channel.len() + message.len());
        command.arg(verb).arg(channel).arg(message);
        command
    }

    /// Subscribes to a channel and returns its messages. The stream ends if the subscription is
    /// lost, and dropping the stream unsubscribes.
    pub fn subscribe(
        &self,
        channel: String,
    ) -> impl Future<Output = Result<LocalBoxStream<'static, Bytes>, Error>> + use<> {
        let metrics = self.0.dialer.metrics;
        let opening = spawn_local(subscription::open(self.0.clone(), channel));
        async move {
            let opened = opening.await.map_err(|_| stopping())?;
            opened.inspect_err(|error| metrics.count_error(error))
        }
    }

    /// Returns one number for each primary. A key that has that number as its hash tag is routed to
    /// that primary, which lets a caller send a command to every primary.
    pub async fn tag_for_each_primary(&self) -> Result<Vec<u32>, Error> {
        self.0.map().await?.tag_for_each_primary().ok_or_else(no_primary)
    }

    /// Asks each primary for its version and settings.
    pub async fn survey(&self) -> Result<Vec<Primary>, Error> {
        survey::survey(&self.0).await
    }
}

fn stopping() -> Error {
    Error::Unavailable("the process is stopping".into())
}
