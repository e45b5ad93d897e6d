use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use rand::rngs::StdRng;

use picas_store::Backend;

/// Everything that a node needs from its environment: a backend, a way to spawn tasks, a source of
/// randomness and the wall clock.
///
/// Apart from this, services use only tokio's clock. A simulation can therefore run them unchanged
/// by supplying its own `Host`.
pub struct Host {
    pub backend: Backend,
    pub spawn: Rc<dyn Fn(LocalBoxFuture<'static, ()>)>,
    pub rng: RefCell<StdRng>,
    pub time_of_day: Box<dyn Fn() -> Duration>,
    /// The number of shards to propose. Only the first node of a new cluster uses it; later nodes
    /// adopt the number that is in the store.
    pub shards: u16,
}

impl Host {
    /// The default number of shards. It is enough to spread load evenly over a hundred match nodes,
    /// and few enough to scan them all in one round trip.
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
