use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use rand::rngs::StdRng;

use picas_store::Backend;

/// All that a node takes from its process: a backend, a way to run tasks, randomness and the date.
///
/// Services reach nothing else but tokio's clock, so a simulation can run them unchanged.
pub struct Host {
    pub backend: Backend,
    pub spawn: Rc<dyn Fn(LocalBoxFuture<'static, ()>)>,
    pub rng: RefCell<StdRng>,
    pub time_of_day: Box<dyn Fn() -> Duration>,
    /// Used only by the first node of a new cluster. After that the store's count holds.
    pub shards: u16,
}

impl Host {
    /// Enough to spread evenly over a hundred match nodes, and few enough to scan in one round trip.
    const SHARDS: u16 = 1024;

    /// Runs tasks on this thread's `LocalSet`, and seeds its randomness from the system.
    pub fn local(backend: Backend) -> Self {
        Self {
            backend,
            spawn: Rc::new(|task| drop(tokio::task::spawn_local(task))),
            rng: RefCell::new(rand::make_rng()),
            time_of_day: Box::new(crate::record::time_of_day),
            shards: Self::SHARDS,
        }
    }
}
