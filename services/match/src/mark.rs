//! Writes this node's [`ClockMark`], from which the next owner of its matches learns when it stopped.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::time::Duration;

use picas_cluster::record::encode;
use picas_cluster::store::{Change, Write};
use picas_cluster::timekeeping::ClockMark;
use picas_cluster::{BEAT, Role};
use tokio::time::{Instant, sleep, timeout};

use crate::service::Service;

/// Longer than anyone would leave a server stopped and still want its matches back.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

/// By this long after a presence node fell silent or a match was handed over, the log says all that
/// the mark would.
const NEEDED_FOR: Duration = Duration::from_secs(10);

/// The appends that are under way. A turn that one of them begins has not reached its player, so the
/// mark must not pass the oldest.
#[derive(Default)]
pub struct Appends(RefCell<VecDeque<Weak<Instant>>>);

impl Appends {
    /// The append counts for as long as the returned value is held.
    pub fn begin(&self) -> Rc<Instant> {
        let began = Rc::new(Instant::now());
        self.0.borrow_mut().push_back(Rc::downgrade(&began));
        began
    }

    fn oldest(&self) -> Option<Instant> {
        let mut appends = self.0.borrow_mut();
        appends.retain(|began| began.strong_count() > 0);
        appends.front()?.upgrade().map(|began| *began)
    }
}

pub async fn keep_marking(service: Rc<Service>) {
    let Service { node, clock, census, appends, .. } = &*service;
    let (slot, cell) = ClockMark::place(node, node.id());
    let mut had_matches = false;
    loop {
        // What this node knows is freshest just after a beat, but a slow beat must not hold up the mark.
        sleep(BEAT / 2).await;
        let _ = timeout(BEAT * 3 / 4, node.next_beat()).await;
        let has_matches = !census.borrow().is_empty();
        let at = node.last_up().min(appends.oldest().unwrap_or_else(Instant::now));
        if node.is_down() || !(has_matches || had_matches) {
            continue;
        }
        let is_silent = |&(_, answered): &(_, Instant)| {
            let silence = at - answered;
            silence > 2 * BEAT && silence < NEEDED_FOR + node.downtime_since(answered)
        };
        let silent = node.last_answers(Role::Presence).into_iter().filter(is_silent);
        let mark = ClockMark {
            at: clock.read(at),
            downtime: (node.downtime() - node.downtime_since(at)).into(),
            silent: silent.map(|(peer, answered)| (peer, clock.read(answered))).collect(),
        };
        let life = if has_matches { KEPT_FOR } else { NEEDED_FOR };
        let changes = vec![Change::PutFor(cell.clone(), encode(&mark), life)];
        // The next mark does not wait for this one, or a slow store would make them stale.
        drop(node.store().write(slot, Write { guards: Vec::new(), changes }));
        had_matches = has_matches;
    }
}
