//! The crate's public interface.

use std::path::PathBuf;
use std::rc::Rc;

use bytes::Bytes;
use futures_util::stream::LocalBoxStream;
use redis::Cmd;
use tokio::task::spawn_local;

use crate::connection::Dialer;
use crate::job::Job;
use crate::router::{Router, no_primary};
use crate::slots::hash_slot;
use crate::{Address, Error, Metrics, Primary, Reply, Scripts, subscription, survey, tls};

pub struct Settings {
    pub address: Address,
    /// How many replicas must hold a durable call's writes before it is answered.
    pub replicas: u32,
    /// PEM certificates to trust in place of the system's.
    pub ca_file: Option<PathBuf>,
    pub scripts: Scripts,
    pub metrics: &'static Metrics,
}

/// Its calls must be made inside a `LocalSet`. Each starts when it is made, not when it is first polled.
#[derive(Clone)]
pub struct Client(Rc<Router>);

impl Client {
    /// Checks the settings and returns at once. The first call connects.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        let Settings { address, replicas, ca_file, scripts, metrics } = settings;
        let tls = tls::connector(address.tls, ca_file.as_deref())?;
        Ok(Self(Router::new(Dialer { address, tls, scripts, metrics }, replicas)))
    }

    /// `key` is any name in the command's hash slot. A `durable` call waits for the replicas, unless
    /// its reply is the integer 0, which says that it wrote nothing.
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
            // The router is held until here, so that a call outlives the client that it was made on.
            drop(router);
            reply.map_err(|_| stopping())?
        }
    }

    /// Never waits. If Redis is away or the queue is full, the message is dropped and counted.
    pub fn publish(&self, channel: &str, message: &[u8]) {
        let dialer = &self.0.dialer;
        let verb = if dialer.is_cluster() { "SPUBLISH" } else { "PUBLISH" };
        let mut command = Cmd::with_capacity(3, verb.len() + channel.len() + message.len());
        command.arg(verb).arg(channel).arg(message);
        self.0.send(Job::publish(command, hash_slot(channel), dialer.metrics));
    }

    /// The stream ends when the subscription is lost. Dropping it unsubscribes.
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

    /// For each primary, a number that leads to it when it is used as a hash tag.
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
