//! Writes this node's [`ClockMark`], from which the next owner of its matches learns when it stopped.

use std::rc::Rc;
use std::time::Duration;

use picas_cluster::record::encode;
use picas_cluster::store::{Change, Write};
use picas_cluster::timekeeping::ClockMark;
use picas_cluster::{BEAT, Role};
use tokio::time::{Instant, sleep};

use crate::service::Service;

/// Longer than anyone would leave a server stopped and still want its matches back.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

/// By this long after a presence node fell silent or a match was handed over, the log says all that
/// the mark would.
const NEEDED_FOR: Duration = Duration::from_secs(10);

pub async fn keep_marking(service: Rc<Service>) {
    let Service { node, clock, census, .. } = &*service;
    let (slot, cell) = ClockMark::place(node, node.id());
    let mut had_matches = false;
    loop {
        sleep(BEAT).await;
        let has_matches = !census.borrow().is_empty();
        if node.is_down() || !(has_matches || had_matches) {
            continue;
        }
        let at = node.last_up();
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
