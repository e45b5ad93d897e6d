//! Subscribes to a pub/sub channel. Redis Cluster uses sharded pub/sub, and other deployments use
//! the ordinary kind.

use std::rc::Rc;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::{self, LocalBoxStream};
use redis::aio::{AsyncPushSender, SendError};
use redis::{PushInfo, PushKind, Value};
use tokio::sync::mpsc::{self, error::TrySendError};

use crate::Error::{self, Unavailable};
use crate::Metrics;
use crate::rejection::{self, Rejection};
use crate::router::{self, KnownTopology, REDIRECTIONS, Router};
use crate::slots::hash_slot;

/// How many unread messages a subscription buffers. A healthy reader never comes close. If the
/// buffer fills, the subscription is ended, so that the reader knows that it missed messages.
const INBOX_BATCHES: usize = 16_384;

/// Subscribes on a new connection to the channel's primary. The stream ends if the connection is
/// lost, or if another server becomes the channel's primary.
pub async fn open(
    router: Rc<Router>,
    channel: String,
) -> Result<LocalBoxStream<'static, Bytes>, Error> {
    let slot = hash_slot(&channel);
    let verb = if router.dialer.is_cluster() { "SSUBSCRIBE" } else { "SUBSCRIBE" };
    let mut topology = router.watch();
    for _ in 0..REDIRECTIONS {
        let node = match topology.wait_for(Option::is_some).await.as_deref() {
            Ok(Some(Ok(map))) => map.primary(slot).ok_or_else(router::no_primary)?.clone(),
            Ok(Some(Err(error))) => return Err(error.clone()),
            Ok(None) | Err(_) => break,
        };
        let (sender, mut batches) = mpsc::channel(INBOX_BATCHES);
        let inbox =
            Arc::new(Inbox { sender: Mutex::new(Some(sender)), metrics: router.dialer.metrics });
        let connection = router.dialer.primary(&node, Some(inbox)).await;
        let mut connection = connection.inspect_err(|_| router.request_refresh())?;
        if let Value::ServerError(error) =
            connection.send_one(redis::cmd(verb).arg(&channel)).await?
        {
            let Rejection::Moved(primary) = Rejection::of(&error, &node) else {
                return Err(rejection::explain(&error, &node));
            };
            router.relocate(slot, primary);
            continue;
        }
        let deposed = async move {
            let elsewhere = |known: &KnownTopology| matches!(known, Some(Ok(map)) if map.primary(slot) != Some(&node));
            let _ = topology.wait_for(elsewhere).await;
            // Naming these here makes the stream own them. The connection carries the subscription,
            // and the router keeps the slot map up to date.
            drop((connection, router));
        };
        let batches = stream::poll_fn(move |context| batches.poll_recv(context));
        return Ok(batches.take_until(deposed).boxed_local());
    }
    Err(Unavailable("the nodes of the Redis Cluster disagree on who serves a slot".into()))
}

/// Receives a connection's push messages and forwards them to the subscription's stream. Clearing
/// `sender` ends the stream once the buffered messages have been read.
struct Inbox {
    sender: Mutex<Option<mpsc::Sender<Bytes>>>,
    metrics: &'static Metrics,
}

impl AsyncPushSender for Inbox {
    fn send(&self, mut push: PushInfo) -> Result<(), SendError> {
        let mut sender = self.sender.lock().map_err(|_| SendError)?;
        match (push.kind, push.data.pop(), &*sender) {
            (
                PushKind::Message | PushKind::SMessage,
                Some(Value::BulkString(batch)),
                Some(open),
            ) => {
                if let Err(TrySendError::Full(_)) = open.try_send(batch.into()) {
                    self.metrics.overflowed.inc();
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
