use std::cell::RefCell;
use std::future::poll_fn;

use tokio::task::{JoinError, JoinSet};

/// A set of tasks to which more can be added while it is being awaited.
#[derive(Default)]
pub struct Tasks(RefCell<JoinSet<()>>);

impl Tasks {
    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        let mut tasks = self.0.borrow_mut();
        while let Some(outcome) = tasks.try_join_next() {
            pass_on_panic(outcome);
        }
        tasks.spawn_local(task);
    }

    /// Waits until no task is left.
    pub async fn join(&self) {
        while let Some(outcome) =
            poll_fn(|context| self.0.borrow_mut().poll_join_next(context)).await
        {
            pass_on_panic(outcome);
        }
    }

    pub fn abort(&self) {
        self.0.borrow_mut().abort_all();
    }
}

fn pass_on_panic(outcome: Result<(), JoinError>) {
    if let Err(Ok(panic)) = outcome.map_err(JoinError::try_into_panic) {
        std::panic::resume_unwind(panic);
    }
}
