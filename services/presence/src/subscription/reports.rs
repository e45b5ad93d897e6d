//! Reports, which tell a match's owner who is connected here and what their clocks read.

use std::time::Duration;

use picas_cluster::{Node, NodeId, Progress};
use picas_protocol::{Failure, MatchId};
use picas_rules::Millis;
use picas_schema::message::{MatchMessage, PresenceReport, ToMatch};
use rustc_hash::FxHashMap;
use tokio::time::Instant;

use super::state::{Subscription, closing_cause};
use super::table::Subscriptions;
use crate::context::{GIVE_UP_AFTER, NodeContext, RESEND_AFTER};

/// Queued reports are sent at 5,000 a second, or faster if that would take over 1.5 s.
const MIN_REPORTS_PER_TICK: usize = 250;
const MAX_RESYNC_TICKS: usize = 30;
const REPORTS_PER_TICK_IN_OVERLOAD: usize = 25;

/// The most by which a match can hold back our [`Progress`]. All delayed matches share one instant
/// there, so without a limit one match that never answers would hold the others back for ever. The
/// match service waits no longer than this for a player anyway.
const MOST_BEHIND: Duration = Duration::from_secs(60);

impl Subscriptions {
    /// Sends the match's owner a report, which is repeated until it is answered.
    pub fn report(&mut self, cx: &mut NodeContext, id: MatchId) {
        let version = cx.next_number();
        let Some(subscription) = self.by_id.get_mut(&id) else { return };
        subscription.begin_report(version);
        self.waiting.insert(id);
        self.send_to_owner(cx, id);
    }

    /// Sends a report for each match that `is_due`, because messages may have been lost `since` that
    /// instant. A report that someone is waiting for is sent at once. The rest are queued, as
    /// thousands at once would stall this node and the owners, and a stall causes another resync.
    pub fn resync(
        &mut self,
        cx: &mut NodeContext,
        since: Instant,
        is_due: impl Fn(&Subscription, &Node) -> bool,
    ) {
        let mut urgent = Vec::new();
        for subscription in
            self.by_id.values_mut().filter(|subscription| is_due(subscription, &cx.node))
        {
            subscription.note_unconfirmed(since);
            let is_misdirected = subscription.is_waiting()
                && subscription.owner != cx.node.owner(subscription.id.as_str());
            let is_unshown = subscription.viewers.iter().any(|viewer| !viewer.has_view);
            if is_misdirected || is_unshown || !subscription.pending.is_empty() {
                urgent.push(subscription.id);
            } else if !std::mem::replace(&mut subscription.is_queued, true) {
                self.to_report.push_back(subscription.id);
            }
        }
        urgent.into_iter().for_each(|id| self.report(cx, id));
        self.report_queued(cx);
    }

    /// Begins a tick, in which a new share of the queued reports may be sent.
    pub fn begin_tick(&mut self, cx: &mut NodeContext) {
        self.reports_left = match cx.node.is_overloaded() {
            true => REPORTS_PER_TICK_IN_OVERLOAD,
            false => self.by_id.len().div_ceil(MAX_RESYNC_TICKS).max(MIN_REPORTS_PER_TICK),
        };
        self.report_queued(cx);
    }

    /// How many matches wait for an answer, or for their report to be sent.
    pub fn unconfirmed_count(&self) -> usize {
        self.waiting.len() + self.to_report.len()
    }

    /// Sends what is left of this tick's share of reports.
    fn report_queued(&mut self, cx: &mut NodeContext) {
        while self.reports_left > 0
            && !cx.has_just_woken()
            && let Some(id) = self.to_report.pop_front()
        {
            if self.by_id.get(&id).is_some_and(|subscription| subscription.is_queued) {
                self.reports_left -= 1;
                self.report(cx, id);
            }
        }
    }

    /// Answers a probe, with which an owner asks for a report before it enforces a deadline.
    pub fn answer_probe(
        &mut self,
        cx: &mut NodeContext,
        from: NodeId,
        id: MatchId,
        token: u64,
        now: Millis,
    ) {
        let version = cx.next_number();
        let Some(subscription) = self.by_id.get_mut(&id) else {
            return report_nobody(&cx.node, from, id, Some(token));
        };
        if !subscription.is_waiting() {
            (subscription.owner, subscription.sent) = (cx.node.owner(id.as_str()), Instant::now());
        }
        subscription.asked_by = Some(from);
        subscription.begin_report(version);
        subscription.send(&cx.node, from, Some(token), now);
        self.waiting.insert(id);
    }

    /// Sends again what is unanswered, and refuses the callers who have waited too long.
    pub fn resend(&mut self, cx: &mut NodeContext) {
        let now = Instant::now();
        let is_due = |id: &MatchId| {
            self.by_id.get(id).is_some_and(|subscription| now - subscription.sent > RESEND_AFTER)
        };
        for id in self.waiting.iter().copied().filter(is_due).collect::<Vec<_>>() {
            let Some(subscription) = self.by_id.get_mut(&id) else { continue };
            let callers = subscription.pending.iter_mut().map(|pending| &mut pending.callers);
            for callers in callers.chain([&mut subscription.watches]) {
                for (caller, _) in callers.extract_if(.., |(_, since)| now - *since > GIVE_UP_AFTER)
                {
                    cx.sockets.answer(caller, Err(Failure::unavailable()));
                }
            }
            // A player's command is kept even after its callers have been refused. If the client
            // repeats it, the first clock reading still counts, however long our outage lasts.
            let knows_players = subscription.players.is_some();
            subscription.pending.retain(|pending| knows_players || !pending.callers.is_empty());
            if !knows_players && subscription.viewers.is_empty() {
                subscription.unanswered = None;
            }
            let (sent, owner) = (subscription.sent, cx.node.owner(id.as_str()));
            let is_only_ahead =
                subscription.unanswered.is_none() && subscription.pending.is_empty();
            // Nobody waits for a report that only corrects a clock. It would add to an overload, so
            // it is only sent while the owner acknowledges messages promptly.
            let is_quick = |owner| cx.node.has_acknowledged(owner, now - RESEND_AFTER);
            match is_only_ahead {
                true if subscription.is_ahead && owner.is_some_and(is_quick) => self.report(cx, id),
                false if cx.is_overdue(owner, sent, now) => self.send_to_owner(cx, id),
                _ => {}
            }
            self.release_finished(cx, id);
        }
    }

    /// After a message from the owner, notes whether a player has more time left by our count.
    pub(super) fn compare_clocks(
        &mut self,
        cx: &mut NodeContext,
        id: MatchId,
        instant: Instant,
        now: Millis,
    ) {
        let Some(subscription) = self.by_id.get_mut(&id) else { return };
        let lead = subscription.lead(instant, now);
        if let Some(lead) = lead {
            subscription.sent = if subscription.is_waiting() { subscription.sent } else { instant };
            subscription.note_unconfirmed(instant.checked_sub(lead.duration()).unwrap_or(instant));
            self.waiting.insert(id);
        }
        subscription.is_ahead = lead.is_some();
        self.release_finished(cx, id);
    }

    /// Tells each owner the instant up to which it has received all that this node knows. If this
    /// node dies, the owner stops our players' clocks from that instant.
    pub fn confirm_to_owners(&self, cx: &NodeContext, now: Instant) {
        let mut progress: FxHashMap<NodeId, Progress> = FxHashMap::default();
        for subscription in
            self.waiting.iter().chain(&self.to_report).filter_map(|id| self.by_id.get(id))
        {
            let Some(since) = subscription.unconfirmed_since.filter(|_| subscription.has_players())
            else {
                continue;
            };
            let since = now - (now - since).min(MOST_BEHIND);
            let owners = [
                cx.node.owner(subscription.id.as_str()),
                subscription.last_update.map(|last_update| last_update.by),
                subscription.asked_by,
            ];
            for owner in owners.into_iter().flatten() {
                progress.entry(owner).or_insert(Progress::until(now)).hold_back(
                    subscription.id.as_str(),
                    since,
                    now,
                );
            }
        }
        cx.node.confirm_until(|peer| progress.get(&peer).copied().unwrap_or(Progress::until(now)));
    }

    fn send_to_owner(&mut self, cx: &mut NodeContext, id: MatchId) {
        let (now, has_just_woken) = (cx.now(), cx.has_just_woken());
        let Some(subscription) = self.by_id.get_mut(&id) else { return };
        (subscription.owner, subscription.sent) = (cx.node.owner(id.as_str()), Instant::now());
        if has_just_woken {
            if !std::mem::replace(&mut subscription.is_queued, true) {
                self.to_report.push_front(id);
            }
        } else if let Some(owner) = subscription.owner {
            subscription.send(&cx.node, owner, None, now);
            // The node that sent the last update gets a copy. It may be the real owner, if it has
            // heard of a node's death before we have.
            let updater = subscription
                .last_update
                .map(|last_update| last_update.by)
                .filter(|&by| by != owner && cx.node.is_serving(by));
            updater.into_iter().for_each(|updater| subscription.send(&cx.node, updater, None, now));
        }
    }
}

/// Tells an owner that this node has no viewer of the match.
pub(super) fn report_nobody(node: &Node, to: NodeId, id: MatchId, probe: Option<u64>) {
    let report =
        PresenceReport { probe, closing: closing_cause(node), ..PresenceReport::default() };
    node.send(to, &ToMatch { id, payload: MatchMessage::Report(report) });
}
