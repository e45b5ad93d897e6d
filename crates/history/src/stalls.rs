//! Records the periods in which something, such as the test's own thread, was stalled.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep};

const TICK: Duration = Duration::from_millis(10);

/// A longer gap between two ticks is a stall.
const LONGEST_GAP: Duration = Duration::from_millis(50);

/// When the list grows past this length, its two oldest stalls are merged. That bounds memory
/// without forgetting any stalled time.
const MOST_KEPT: usize = 256;

/// A bounded list of stalls, in order and without overlaps. Clones share the same list.
#[derive(Clone, Default)]
pub struct Stalls(Arc<Mutex<VecDeque<Range<Instant>>>>);

impl Stalls {
    /// Notes the stalls of this thread's runtime, until the last clone is dropped.
    ///
    /// The watcher is spawned on the runtime, and not on a `LocalSet`, so that it waits in the same
    /// queue as the tasks that read sockets. A `LocalSet` runs ahead of that queue, and would see a
    /// stall end while frames were still waiting to be read.
    pub fn of_this_thread() -> Self {
        let stalls = Self::default();
        let (list, mut ticked) = (Arc::downgrade(&stalls.0), Instant::now());
        tokio::spawn(async move {
            loop {
                sleep(TICK).await;
                let Some(list) = list.upgrade() else { return };
                let before = std::mem::replace(&mut ticked, Instant::now());
                if ticked - before > LONGEST_GAP {
                    Self(list).add(before);
                }
            }
        });
        stalls
    }

    /// Notes a stall that began at `start`, and has just ended.
    pub fn add(&self, mut start: Instant) {
        let mut list = self.list();
        while let Some(earlier) = list.pop_back_if(|earlier| earlier.end >= start) {
            start = start.min(earlier.start);
        }
        list.push_back(start..Instant::now());
        if list.len() > MOST_KEPT {
            list[1].start = list[0].start;
            list.pop_front();
        }
    }

    /// The stalls that ended at or after `instant`.
    pub fn since(&self, instant: Instant) -> Vec<Range<Instant>> {
        let list = self.list();
        list.range(list.partition_point(|stall| stall.end < instant)..).cloned().collect()
    }

    fn list(&self) -> MutexGuard<'_, VecDeque<Range<Instant>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
