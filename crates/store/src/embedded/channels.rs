//! Pub/sub within one process.

use std::cell::RefCell;
use std::future::ready;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::{self, LocalBoxStream};
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::mpsc::{self, Sender};

use crate::{Call, Transport, metrics};

/// How many unread batches a subscription buffers. A healthy reader never comes close. If the
/// buffer fills, the subscription is ended, as it would be on Redis.
const INBOX_BATCHES: usize = 16_384;

/// A [`Transport`] that delivers batches through in-memory channels.
#[derive(Default)]
pub struct Channels {
    /// Each subscriber's inbox name and channel. There is only one for each service, so a linear
    /// search is as fast as a map.
    subscribers: RefCell<Vec<(String, Sender<Bytes>)>>,
}

impl Transport for Channels {
    fn publish(&self, inbox: &str, batch: Bytes) {
        self.subscribers.borrow_mut().retain(|(name, sender)| {
            if name != inbox {
                return true;
            }
            let sent = sender.try_send(batch.clone());
            if let Err(TrySendError::Full(_)) = sent {
                metrics::METRICS.overflowed.inc();
            }
            sent.is_ok()
        });
    }

    fn reaches(&self, inbox: &str, batch: Bytes) -> Call<bool> {
        self.publish(inbox, batch);
        Box::pin(ready(Ok(self.subscribers.borrow().iter().any(|(name, _)| name == inbox))))
    }

    fn subscribe(&self, inbox: &str) -> Call<LocalBoxStream<'static, Bytes>> {
        let (sender, mut batches) = mpsc::channel(INBOX_BATCHES);
        let mut subscribers = self.subscribers.borrow_mut();
        subscribers.retain(|(_, sender)| !sender.is_closed());
        subscribers.push((inbox.into(), sender));
        let stream = stream::poll_fn(move |context| batches.poll_recv(context));
        Box::pin(ready(Ok(stream.boxed_local())))
    }
}
