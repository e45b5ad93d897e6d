//! Writes this node's [`ClockMark`], from which the next owner of its matches learns when it
//! stopped.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::time::Duration;

use picas_cluster::record::encode;
use picas_cluster::{HEARTBEAT_INTERVAL, Progress, Role};
use picas_schema::message::NOTICEABLE;
use picas_schema::timekeeping::ClockMark;
use picas_store::{Change, Write};
use tokio::time::{Instant, sleep, timeout};

use crate::service::Service;

/// How long a mark is kept. It is longer than anyone would leave a server stopped and still want
/// its matches back.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

/// How long the mark matters after a presence node has gone silent or a match has been handed over.
/// By then the match's own log has recorded the same facts.
const NEEDED_FOR: Duration = Duration::from_secs(10);

/// Tracks this node's log appends, so that the mark can be dated before any that was in flight.
///
/// An append may start a player's turn, but neither the player nor their presence node hears of
/// that until it completes. If the mark were dated during the append, the next owner would charge
/// the player for time in which they could not have moved.
#[derive(Default)]
pub struct AppendTracker {
    /// When each append in flight began.
    open: RefCell<VecDeque<Weak<Instant>>>,
    /// The spans of recent slow appends. Appends that began at about the same time share one span.
    slow: RefCell<VecDeque<Range<Instant>>>,
}

impl AppendTracker {
    /// Records the start of an append. It counts as in flight until the returned value is dropped.
    pub fn begin(&self) -> Rc<Instant> {
        let began = Rc::new(Instant::now());
        self.open.borrow_mut().push_back(Rc::downgrade(&began));
        began
    }

    pub fn finish(&self, began: Rc<Instant>) {
        let (now, latency) = (Instant::now(), NOTICEABLE.duration());
        if now - *began <= latency {
            return;
        }
        let mut slow = self.slow.borrow_mut();
        match slow.back_mut().filter(|last| *began - last.start < latency) {
            Some(last) => *last = last.start.min(*began)..now + latency,
            None => slow.push_back(*began..now + latency),
        }
    }

    fn forget_old(&self) {
        self.open.borrow_mut().retain(|began| began.strong_count() > 0);
        self.slow.borrow_mut().retain(|span| span.end.elapsed() < NEEDED_FOR);
    }

    /// The start of the oldest append that was under way at `instant`, or else `instant`.
    fn before(&self, instant: Instant) -> Instant {
        let open = self.open.borrow().iter().find_map(Weak::upgrade).map(|began| *began);
        let slow = self.slow.borrow();
        let slow = slow.iter().filter(|span| span.contains(&instant)).map(|span| span.start);
        slow.chain(open).fold(instant, Instant::min)
    }
}

/// Writes the mark about once per heartbeat, while the node has matches and is not in an outage.
pub async fn keep_writing(service: Rc<Service>) {
    let Service { node, clock, counts, appends, .. } = &*service;
    let (slot, key) = ClockMark::place(node, node.id());
    let mut had_matches = false;
    loop {
        // We prefer to write just after a heartbeat, when the node's view of the cluster is
        // freshest. The timeout keeps a slow heartbeat from delaying the mark.
        sleep(HEARTBEAT_INTERVAL / 2).await;
        let _ = timeout(HEARTBEAT_INTERVAL * 3 / 4, node.next_beat()).await;
        let has_matches = !counts.borrow().is_empty();
        appends.forget_old();
        let at = appends.before(node.last_up());
        if node.is_down() || !(has_matches || had_matches) {
            continue;
        }
        let is_silent = |&(_, answered): &(_, Progress)| {
            (at - answered.until > 2 * HEARTBEAT_INTERVAL || answered.of_all() < answered.until)
                && at - answered.until < NEEDED_FOR + node.downtime_since(answered.until)
        };
        let silent = node
            .last_answers(Role::Presence)
            .into_iter()
            .map(|(peer, answered)| (peer, answered.map(|instant| appends.before(instant))))
            .filter(is_silent);
        let mark = ClockMark {
            at: clock.read(at),
            downtime: (node.downtime() - node.downtime_since(at)).into(),
            silent: silent
                .map(|(peer, answered)| (peer, answered.map(|instant| clock.read(instant))))
                .collect(),
        };
        let life = if has_matches { KEPT_FOR } else { NEEDED_FOR };
        let changes = vec![Change::PutFor(key.clone(), encode(&mark), life)];
        // We don't wait for the write. Otherwise a slow store would delay the next mark.
        drop(node.store().write(slot, Write { guards: Vec::new(), changes }));
        had_matches = has_matches;
    }
}
