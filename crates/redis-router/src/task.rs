//! Ties the life of a background task to the value that owns it.

use tokio::task::{JoinHandle, spawn_local};

/// A spawned task that is aborted when this handle is dropped.
pub struct Task(JoinHandle<()>);

impl Task {
    pub fn spawn(future: impl Future<Output = ()> + 'static) -> Self {
        Self(spawn_local(future))
    }

    pub fn has_ended(&self) -> bool {
        self.0.is_finished()
    }

    pub async fn ended(&mut self) {
        if !self.has_ended() {
            let _ = (&mut self.0).await;
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}
