//! Pub/sub: sharded on Redis Cluster, and plain elsewhere.

use std::rc::Rc;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::{self, LocalBoxStream};
use redis::aio::{AsyncPushSender, SendError};
use redis::{Cmd, PushInfo, PushKind, Value};
use tokio::sync::mpsc::{self, error::TrySendError};
use tokio::task::spawn_local;

use super::job::Job;
use super::refusal::{self, Refusal};
use super::router::{self, REDIRECTIONS, Router, Whereabouts};
use super::slots::hash_slot;
use super::store::Redis;
use crate::store::StoreError::{self, Unavailable};
use crate::store::{Call, Transport, metrics};

/// Far more than arrive between two turns of a working reader. One that falls this far behind
/// loses its subscription.
const INBOX_BATCHES: usize = 16_384;

impl Transport for Redis {
    fn publish(&self, inbox: &str, batch: Bytes) {
        let dialer = &self.router.dialer;
        let channel = dialer.keys.channel(inbox);
        let verb = if dialer.is_cluster() { "SPUBLISH" } else { "PUBLISH" };
        let mut command = Cmd::with_capacity(3, verb.len() + channel.len() + batch.len());
        command.arg(verb).arg(&channel).arg(&batch[..]);
        self.router.send(Job::publish(command, hash_slot(&channel)));
    }

    fn subscribe(&self, inbox: &str) -> Call<LocalBoxStream<'static, Bytes>> {
        let channel = self.router.dialer.keys.channel(inbox);
        let opening = spawn_local(open(self.router.clone(), channel));
        Box::pin(async move {
            let opened =
                opening.await.map_err(|_| Unavailable("the process is stopping".into()))?;
            opened.inspect_err(metrics::count_error)
        })
    }
}

async fn open(
    router: Rc<Router>,
    channel: String,
) -> Result<LocalBoxStream<'static, Bytes>, StoreError> {
    let slot = hash_slot(&channel);
    let verb = if router.dialer.is_cluster() { "SSUBSCRIBE" } else { "SUBSCRIBE" };
    let mut whereabouts = router.watch();
    for _ in 0..REDIRECTIONS {
        let node = match whereabouts.wait_for(Option::is_some).await.as_deref() {
            Ok(Some(Ok(map))) => map.primary(slot).ok_or_else(router::unserved)?.clone(),
            Ok(Some(Err(error))) => return Err(error.clone()),
            Ok(None) | Err(_) => break,
        };
        let (sender, mut batches) = mpsc::channel(INBOX_BATCHES);
        let inbox = Arc::new(Inbox(Mutex::new(Some(sender))));
        let connection = router.dialer.primary(&node, Some(inbox)).await;
        let mut connection = connection.inspect_err(|_| router.doubt())?;
        if let Value::ServerError(error) = connection.ask(redis::cmd(verb).arg(&channel)).await? {
            let Refusal::Moved(primary) = Refusal::of(&error, &node) else {
                return Err(refusal::explain(&error, &node));
            };
            router.relocate(slot, primary);
            continue;
        }
        let deposed = async move {
            let elsewhere = |known: &Whereabouts| matches!(known, Some(Ok(map)) if map.primary(slot) != Some(&node));
            let _ = whereabouts.wait_for(elsewhere).await;
            // The stream owns these: one is the subscription, and the other keeps the map fresh.
            drop((connection, router));
        };
        let batches = stream::poll_fn(move |context| batches.poll_recv(context));
        return Ok(batches.take_until(deposed).boxed_local());
    }
    Err(Unavailable("the nodes of the Redis Cluster disagree on who serves a slot".into()))
}

/// Takes what Redis pushes. Dropping the sender ends the stream, after what is in it.
struct Inbox(Mutex<Option<mpsc::Sender<Bytes>>>);

impl AsyncPushSender for Inbox {
    fn send(&self, mut push: PushInfo) -> Result<(), SendError> {
        let mut sender = self.0.lock().map_err(|_| SendError)?;
        match (push.kind, push.data.pop(), &*sender) {
            (
                PushKind::Message | PushKind::SMessage,
                Some(Value::BulkString(batch)),
                Some(open),
            ) => {
                if let Err(TrySendError::Full(_)) = open.try_send(batch.into()) {
                    metrics::count_full_inbox();
                    *sender = None;
                }
            }
            (PushKind::Disconnection | PushKind::Unsubscribe | PushKind::SUnsubscribe, ..) => {
                *sender = None;
            }
            _ => {}
        }
        Ok(())
    }
}
