//! Relays what a match's owner sends to the sockets. A socket gets every event in order, or a new
//! view in place of those that it has missed.

use picas_cluster::NodeId;
use picas_protocol::{Done, Failure, MatchId, Message};
use picas_rules::{ActionError, Announcement, BySeat, Millis, Outcome, Phase, PublicEvent, Seat};
use picas_schema::message::{GuessOrigin, NOTICEABLE, ReportReply};
use picas_store::Head;
use rustc_hash::FxHashSet;
use tokio::time::Instant;

use super::delivery;
use super::reports::report_nobody;
use super::state::{LastUpdate, Subscription};
use super::table::Subscriptions;
use crate::context::NodeContext;
use crate::metrics;
use crate::socket::{Caller, Sockets, encode};

/// One new entry of a match's log, as its owner announces it.
pub struct Update<'a> {
    pub head: Head,
    /// The match time of the entry.
    pub time: Millis,
    /// How long after `time` it reached us.
    pub delay: Millis,
    pub news: &'a [Announcement],
    pub origin: Option<GuessOrigin>,
    /// How long it spent on the bus.
    pub age: Millis,
}

impl Subscriptions {
    /// Relays an update if it is the next one. If one was skipped, asks for a view instead.
    pub fn on_update(
        &mut self,
        cx: &mut NodeContext,
        from: NodeId,
        id: MatchId,
        Update { head, time, delay, news, origin, age }: Update,
    ) {
        let (now, instant) = (cx.now(), Instant::now());
        let Some(subscription) =
            self.by_id.get_mut(&id).filter(|subscription| !subscription.has_ended())
        else {
            return;
        };
        let Some(last_update) = subscription.last_update else { return };
        // A match is aborted when the store has lost the end of its log, so the abort's index may be
        // lower than the last one that we saw.
        let is_abort = matches!(
            news,
            [Announcement { news: PublicEvent::Ended { outcome: Outcome::ABORTED, .. }, .. }]
        );
        if head.index != last_update.head.index.saturating_add(1) && !is_abort {
            if head.index > last_update.head.index && subscription.unanswered.is_none() {
                self.report(cx, id);
            }
            return;
        }
        let last_update = LastUpdate {
            head,
            by: from,
            anchor: last_update.next_anchor(from, time + delay, instant),
            ..last_update
        };
        subscription.last_update = Some(last_update);
        for announcement in news {
            subscription.relay(
                LastUpdate { timing: announcement.timing, time, ..last_update },
                BySeat::default(),
                now,
            );
            broadcast(&cx.sockets, subscription, announcement);
        }
        if let Some(origin) = &origin {
            let was_sent_to = |seat| {
                let mut viewers = subscription.viewers.iter().filter(|viewer| viewer.has_view);
                viewers.any(|viewer| subscription.seat_of(viewer.player) == Some(seat))
            };
            delivery::observe(&cx.node, news, was_sent_to, origin, age.duration());
        }
        // The update came from a node other than the one that we take for the owner. That one may
        // not know that it has been replaced, and a report makes it find out.
        if !subscription.has_ended()
            && subscription.owner != Some(from)
            && subscription.unanswered.is_none()
        {
            self.report(cx, id);
        }
        self.compare_clocks(cx, id, instant, now);
    }

    /// Handles the owner's answer to a report: sends out its views, and updates the seats' clocks.
    pub fn on_report_reply(
        &mut self,
        cx: &mut NodeContext,
        from: NodeId,
        age: Millis,
        reply: &ReportReply,
    ) {
        let ReportReply { id, version, head, timing, .. } = *reply;
        let (now, instant) = (cx.now(), Instant::now());
        let Some(subscription) = self.by_id.get_mut(&id) else {
            // The owner believes that a player is here, from a report that was delayed. Correct it.
            if reply.admitted != BySeat::default() && timing.phase != Phase::Ended {
                report_nobody(&cx.node, from, id, None);
            }
            return;
        };
        let known = subscription.last_update.map(|last_update| last_update.head);
        let is_behind = known != Some(head);
        let is_news =
            timing.phase == Phase::Ended || known.is_none_or(|known| known.index < head.index);
        let is_latest =
            subscription.unanswered == Some(version) && subscription.owner == Some(from);
        if is_behind && !is_news {
            return if is_latest {
                self.report(cx, id)
            };
        }

        let players = BySeat::from_fn(|seat| reply.seating.players[seat].id);
        subscription.players = Some(players);
        subscription.viewers.iter_mut().for_each(|viewer| viewer.has_view &= !is_behind);
        // A player is shown a live match only once its owner knows of their socket. Otherwise they
        // could see it and leave again, and the owner would go on waiting for them.
        let is_known = |seat: Seat| {
            is_latest || timing.phase == Phase::Ended || reply.admitted[seat].is_some()
        };
        for view in reply.views.iter().filter(|view| view.you.is_none_or(is_known)) {
            let mut text = None;
            for viewer in &mut subscription.viewers {
                if !viewer.has_view && players.find(|&seated| seated == viewer.player) == view.you {
                    let message =
                        || Message::Match { view: Box::new(reply.seating.show(id, view)) };
                    let text = text.get_or_insert_with(|| encode(&message()));
                    match view.you {
                        Some(_) => cx.sockets.send_text(viewer.socket, text),
                        None => cx.sockets.send_later(viewer.socket, text),
                    }
                    viewer.has_view = true;
                }
            }
        }
        let unshown = subscription.viewers.iter().filter(|viewer| !viewer.has_view);
        let unshown: FxHashSet<_> = unshown.map(|viewer| viewer.socket).collect();
        for (caller, _) in
            subscription.watches.extract_if(.., |(caller, _)| !unshown.contains(&caller.socket))
        {
            cx.sockets.answer_later(caller, Ok(Done::default()));
        }
        subscription.unanswered = subscription.unanswered.filter(|_| !is_latest);
        let mut needs_report =
            is_latest && subscription.viewers.iter().any(|viewer| !viewer.has_view);
        for seat in Seat::BOTH {
            let theirs =
                || subscription.viewers.iter().filter(|viewer| viewer.player == players[seat]);
            let clock = &mut subscription.seats[seat];
            clock.acknowledge(is_latest, reply.admitted[seat], now);
            if theirs().any(|viewer| viewer.has_view) {
                // If the view was slow in coming, the owner must be told when the player's clock
                // really started.
                needs_report |= clock.show(timing.running[seat], now) && timing.running[seat];
            } else if theirs().next().is_some() && !clock.is_connected() {
                // The player subscribed with `watch`, before we knew that they have a seat.
                clock.connect(now);
                needs_report = true;
            } else if !clock.is_connected() {
                needs_report |= reply.admitted[seat].is_some() && subscription.unanswered.is_none();
            }
        }
        // A prompt answer resets our count of match time, so that it can't drift from the owner's.
        let time_now = reply.now + reply.delay + age;
        let is_prompt = is_latest && instant - subscription.reported <= NOTICEABLE.duration();
        let anchor = subscription
            .last_update
            .filter(|_| !is_prompt)
            .map(|last_update| last_update.next_anchor(from, time_now, instant));
        let anchor = anchor.unwrap_or((instant, time_now));
        subscription.relay(
            LastUpdate { head, by: from, timing, time: reply.now, anchor },
            reply.unseen,
            now,
        );
        // If our clock is still ahead after a prompt answer, the owner has ignored our reading because
        // the player has moved to another node. Reporting it again would change nothing.
        if is_prompt && !needs_report {
            subscription.is_ahead = false;
            return self.release_finished(cx, id);
        }
        if needs_report {
            self.report(cx, id);
        }
        self.compare_clocks(cx, id, instant, now);
    }

    /// Handles the answer that the store has no such match. If we knew it to be live, the store has
    /// lost it, and it is aborted. Returns the `watch` commands, which the database may yet answer.
    pub fn on_unknown_match(&mut self, cx: &mut NodeContext, id: MatchId) -> Vec<Caller> {
        let Some(subscription) = self.by_id.remove(&id) else { return Vec::new() };
        self.waiting.remove(&id);
        let mut failure = Failure::no_such_match();
        if subscription.players.is_some() && !subscription.has_ended() {
            metrics::LOST.inc();
            tracing::error!(r#match = %id, node = %cx.node.id(), "the store has lost this match");
            // Even viewers without a view are told, as the client may have one from an earlier socket.
            let text = encode(&Message::event(
                id,
                &Announcement::abort(subscription.last_update.map(|update| update.timing)),
            ));
            subscription
                .viewers
                .iter()
                .for_each(|viewer| cx.sockets.send_text(viewer.socket, &text));
            failure = ActionError::MatchOver.into();
        }
        for (caller, _) in subscription.pending.into_iter().flat_map(|pending| pending.callers) {
            cx.sockets.answer(caller, Err(failure.clone()));
        }
        subscription.viewers.iter().for_each(|viewer| cx.sockets.unsubscribe(viewer.socket, id));
        subscription.watches.into_iter().map(|(caller, _)| caller).collect()
    }
}

/// An event is the same for every viewer, so it is encoded once.
fn broadcast(sockets: &Sockets, subscription: &Subscription, announcement: &Announcement) {
    let text = encode(&Message::event(subscription.id, announcement));
    for viewer in subscription.viewers.iter().filter(|viewer| viewer.has_view) {
        match subscription.seat_of(viewer.player) {
            Some(_) => sockets.send_text(viewer.socket, &text),
            None => sockets.send_later(viewer.socket, &text),
        }
    }
}
