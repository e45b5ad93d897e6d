//! From matches to sockets. A socket gets each event in order, or a view in place of those it missed.

use picas_cluster::NodeId;
use picas_protocol::{Done, Failure, MatchId, Message};
use picas_rules::{ActionError, Announcement, BySeat, Millis, Outcome, Phase, PublicEvent, Seat};
use picas_schema::message::{NOTICEABLE, RequestId, Synced};
use picas_store::Head;
use tokio::time::Instant;

use super::Hub;
use super::socket::{Sockets, encode};
use crate::metrics;
use crate::subscription::{LastUpdate, Subscription};

impl Hub {
    pub(super) fn take_update(
        &mut self,
        from: NodeId,
        id: MatchId,
        head: Head,
        time: Millis,
        delay: Millis,
        news: &[Announcement],
    ) {
        let (now, instant) = (self.fair_now(), Instant::now());
        let Some(subscription) = self.subscriptions.get_mut(&id).filter(|it| !it.has_ended())
        else {
            return;
        };
        let Some(last_update) = subscription.last_update else { return };
        // An abort follows a log that was cut, so it may not come next.
        let is_abort = matches!(
            news,
            [Announcement { news: PublicEvent::Ended { outcome: Outcome::ABORTED, .. }, .. }]
        );
        if head.index != last_update.head.index.saturating_add(1) && !is_abort {
            if head.index > last_update.head.index && subscription.unanswered.is_none() {
                self.report(id);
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
            broadcast(&self.sockets, subscription, announcement);
        }
        // The node that we take for the owner may not know that it has been fenced.
        if !subscription.has_ended()
            && subscription.owner != Some(from)
            && subscription.unanswered.is_none()
        {
            self.report(id);
        }
        self.compare_clocks(id, instant, now);
    }

    pub(super) fn take_sync(&mut self, from: NodeId, age: Millis, synced: &Synced) {
        let Synced { id, version, head, timing, .. } = *synced;
        let (now, instant) = (self.fair_now(), Instant::now());
        let Some(subscription) = self.subscriptions.get_mut(&id) else {
            // The match has acted on a report that was overtaken.
            if synced.admitted != BySeat::default() && timing.phase != Phase::Ended {
                self.report_nobody(from, id, None);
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
                self.report(id)
            };
        }

        let players = BySeat::from_fn(|seat| synced.seating.players[seat].id);
        subscription.players = Some(players);
        subscription.viewers.iter_mut().for_each(|viewer| viewer.has_view &= !is_behind);
        for view in &synced.views {
            let mut text = None;
            for viewer in &mut subscription.viewers {
                if !viewer.has_view && players.find(|&it| it == viewer.player) == view.you {
                    let message =
                        || Message::Match { view: Box::new(synced.seating.show(id, view)) };
                    self.sockets
                        .send_text(viewer.socket, text.get_or_insert_with(|| encode(&message())));
                    viewer.has_view = true;
                }
            }
        }
        let has_view =
            |socket| subscription.viewers.iter().all(|it| it.socket != socket || it.has_view);
        for (caller, _) in
            subscription.watches.extract_if(.., |(caller, _)| has_view(caller.socket))
        {
            self.sockets.answer(caller, Ok(Done::default()));
        }

        subscription.unanswered = subscription.unanswered.filter(|_| !is_latest);
        let mut has_more_to_say =
            is_latest && subscription.viewers.iter().any(|viewer| !viewer.has_view);
        for seat in Seat::BOTH {
            let theirs =
                || subscription.viewers.iter().filter(|viewer| viewer.player == players[seat]);
            let clock = &mut subscription.seats[seat];
            clock.acknowledge(is_latest, synced.admitted[seat], now);
            if theirs().any(|viewer| viewer.has_view) {
                // A slow answer is stale, so the match must hear from when the player's clock has run.
                has_more_to_say |= clock.show(timing.running[seat], now) && timing.running[seat];
            } else if theirs().next().is_some() && !clock.is_connected() {
                // They came by `watch`, before we knew that the match is theirs.
                clock.connect(now);
                has_more_to_say = true;
            } else if !clock.is_connected() {
                has_more_to_say |=
                    synced.admitted[seat].is_some() && subscription.unanswered.is_none();
            }
        }
        // A prompt answer sets the count afresh, so that two machines' clocks can't drift apart.
        let time_now = synced.now + synced.delay + age;
        let is_prompt = is_latest && instant - subscription.reported <= NOTICEABLE.duration();
        let anchor = subscription
            .last_update
            .filter(|_| !is_prompt)
            .map(|last_update| last_update.next_anchor(from, time_now, instant));
        let anchor = anchor.unwrap_or((instant, time_now));
        subscription.relay(
            LastUpdate { head, by: from, timing, time: synced.now, anchor },
            synced.unseen,
            now,
        );
        // A lead that is left after a prompt answer was declined, as the player has a newer node.
        if is_prompt && !has_more_to_say {
            subscription.is_ahead = false;
            return self.release_finished(id);
        }
        if has_more_to_say {
            self.report(id);
        }
        self.compare_clocks(id, instant, now);
    }

    pub(super) fn take_command_result(
        &mut self,
        id: MatchId,
        request: RequestId,
        refusal: Option<Failure>,
    ) {
        let Some(subscription) = self.subscriptions.get_mut(&id) else { return };
        for pending in subscription.pending.extract_if(.., |pending| pending.request == request) {
            metrics::MOVE.observe(pending.arrived.elapsed().as_secs_f64());
            for (caller, _) in pending.callers {
                self.sockets.answer(caller, refusal.clone().map_or(Ok(Done::default()), Err));
            }
        }
        if subscription.pending.is_empty() {
            subscription.pending.shrink_to_fit();
        }
        self.release_finished(id);
    }

    /// The store has no such match. If players were seated at it, its history is lost.
    pub(super) fn take_unknown_match(&mut self, id: MatchId) {
        let Some(subscription) = self.subscriptions.remove(&id) else { return };
        self.waiting_subscriptions.remove(&id);
        let mut failure = Failure::no_such_match();
        if subscription.players.is_some() && !subscription.has_ended() {
            metrics::LOST.inc();
            tracing::error!(r#match = %id, node = %self.node.id(), "the store has lost this match");
            // Those who have had no view on this socket may hold one from another.
            let text = encode(&Message::event(
                id,
                &Announcement::abort(subscription.last_update.map(|it| it.timing)),
            ));
            subscription
                .viewers
                .iter()
                .for_each(|viewer| self.sockets.send_text(viewer.socket, &text));
            failure = ActionError::MatchOver.into();
        }
        for (caller, _) in subscription.pending.into_iter().flat_map(|pending| pending.callers) {
            self.sockets.answer(caller, Err(failure.clone()));
        }
        for (caller, _) in subscription.watches {
            self.recall(caller, id);
        }
        for viewer in subscription.viewers {
            if let Some(socket) = self.sockets.0.get_mut(&viewer.socket) {
                socket.subscriptions.retain(|&followed| followed != id);
            }
        }
    }
}

/// An event is the same for every viewer, so it is encoded once.
fn broadcast(sockets: &Sockets, subscription: &Subscription, announcement: &Announcement) {
    let text = encode(&Message::event(subscription.id, announcement));
    for viewer in subscription.viewers.iter().filter(|viewer| viewer.has_view) {
        sockets.send_text(viewer.socket, &text);
    }
}
