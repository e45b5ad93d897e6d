//! A task that ends with its owner.

use tokio::task::{JoinHandle, spawn_local};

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
