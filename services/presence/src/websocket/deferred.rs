//! Serves spectators, pings and floods a few sockets at a time. Each read or write is a system call, so
//! thousands in a row would hold up the players' moves.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::task::{spawn_local, yield_now};

/// How many sockets are written before the node looks for other work.
const SOCKETS_AT_ONCE: usize = 8;

/// The other work of an overloaded node takes long, so it serves more sockets at once: one for each
/// such interval since its last turn. Otherwise pings would wait until their sockets counted as silent.
const AT_LEAST_EVERY: Duration = Duration::from_micros(100);

/// A socket that has frames which it has put off.
pub trait Flush {
    fn flush(&self);
}

/// The sockets that wait for their turn. Frames that come for one in the meantime share its write.
#[derive(Clone, Default)]
pub struct Deferred(Rc<RefCell<Option<Queue>>>);

type Queue = VecDeque<Rc<dyn Flush>>;

impl Deferred {
    pub fn push(&self, socket: Rc<dyn Flush>) {
        // There is a queue for as long as the task that empties it runs.
        let start = || {
            spawn_local(self.clone().run());
            VecDeque::new()
        };
        self.0.borrow_mut().get_or_insert_with(start).push_back(socket);
    }

    async fn run(self) {
        let mut due = 0;
        loop {
            for _ in 0..SOCKETS_AT_ONCE.max(due) {
                let next = self.0.borrow_mut().as_mut().and_then(VecDeque::pop_front);
                match next {
                    Some(socket) => socket.flush(),
                    None => return drop(self.0.take()),
                }
            }
            let yielded = Instant::now();
            yield_now().await;
            due = yielded.elapsed().div_duration_f32(AT_LEAST_EVERY) as usize;
        }
    }
}
