//! A queue whose items come out in order, each after its own delay.

use std::io;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

/// The sender has to wait while this many items are in the queue.
const CAPACITY: usize = 4096;

pub struct Sender<T>(mpsc::Sender<(Instant, T)>);

pub struct Receiver<T>(mpsc::Receiver<(Instant, T)>);

pub fn queue<T>() -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = mpsc::channel(CAPACITY);
    (Sender(sender), Receiver(receiver))
}

impl<T> Sender<T> {
    pub async fn send(&self, item: T, delay: Duration) -> io::Result<()> {
        let sent = self.0.send((Instant::now() + delay, item)).await;
        sent.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl<T> Receiver<T> {
    /// Waits until the next item is due. Returns `None` once the sender is gone and none is left.
    pub async fn next(&mut self) -> Option<T> {
        let (due, item) = self.0.recv().await?;
        if due > Instant::now() {
            sleep_until(due).await;
        }
        Some(item)
    }
}
