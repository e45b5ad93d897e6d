//! From matches to sockets. A socket gets each event in order, or a view in place of those it missed.

use picas_cluster::NodeId;
use picas_cluster::message::{NOTICEABLE, RequestId, Synced};
use picas_cluster::store::Head;
use picas_protocol::{Done, Failure, MatchId, Message};
use picas_rules::{Announcement, BySeat, Millis, News, Outcome, Phase, Refusal, Seat};
use tokio::time::Instant;

use super::Hub;
use super::socket::{Sockets, encode};
use crate::follow::{Follow, Told};
use crate::metrics;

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
        let Some(follow) = self.follows.get_mut(&id).filter(|it| !it.has_ended()) else { return };
        let Some(told) = follow.told else { return };
        // An abort follows a log that was cut, so it may not come next.
        let is_abort = matches!(
            news,
            [Announcement { news: News::Ended { outcome: Outcome::ABORTED, .. }, .. }]
        );
        if head.index != told.head.index.saturating_add(1) && !is_abort {
            if head.index > told.head.index && follow.unanswered.is_none() {
                self.report(id);
            }
            return;
        }
        let told =
            Told { head, by: from, anchor: told.next_anchor(from, time + delay, instant), ..told };
        follow.told = Some(told);
        for announcement in news {
            follow.relay(
                Told { timing: announcement.timing, time, ..told },
                BySeat::default(),
                now,
            );
            broadcast(&self.sockets, follow, announcement);
        }
        // The node that we take for the owner may not know that it has been fenced.
        if !follow.has_ended() && follow.owner != Some(from) && follow.unanswered.is_none() {
            self.report(id);
        }
        self.compare_clocks(id, instant, now);
    }

    pub(super) fn take_sync(&mut self, from: NodeId, age: Millis, synced: &Synced) {
        let Synced { id, version, head, timing, .. } = *synced;
        let (now, instant) = (self.fair_now(), Instant::now());
        let Some(follow) = self.follows.get_mut(&id) else {
            // The match has acted on a report that was overtaken.
            if synced.admitted != BySeat::default() && timing.phase != Phase::Ended {
                self.report_nobody(from, id, None);
            }
            return;
        };
        let known = follow.told.map(|told| told.head);
        let is_behind = known != Some(head);
        let is_news =
            timing.phase == Phase::Ended || known.is_none_or(|known| known.index < head.index);
        let is_latest = follow.unanswered == Some(version) && follow.owner == Some(from);
        if is_behind && !is_news {
            return if is_latest {
                self.report(id)
            };
        }

        let players = BySeat::from_fn(|seat| synced.seating.players[seat].id);
        follow.players = Some(players);
        follow.viewers.iter_mut().for_each(|viewer| viewer.has_view &= !is_behind);
        for view in &synced.views {
            let mut text = None;
            for viewer in &mut follow.viewers {
                if !viewer.has_view && players.find(|&it| it == viewer.player) == view.you {
                    let message =
                        || Message::Match { view: Box::new(synced.seating.show(id, view)) };
                    self.sockets
                        .send_text(viewer.socket, text.get_or_insert_with(|| encode(&message())));
                    viewer.has_view = true;
                }
            }
        }
        let has_view = |socket| follow.viewers.iter().all(|it| it.socket != socket || it.has_view);
        for (caller, _) in follow.watches.extract_if(.., |(caller, _)| has_view(caller.socket)) {
            self.sockets.answer(caller, Ok(Done::default()));
        }

        follow.unanswered = follow.unanswered.filter(|_| !is_latest);
        let mut has_more_to_say = is_latest && follow.viewers.iter().any(|viewer| !viewer.has_view);
        for seat in Seat::BOTH {
            let theirs = || follow.viewers.iter().filter(|viewer| viewer.player == players[seat]);
            let clock = &mut follow.seats[seat];
            clock.acknowledge(is_latest, synced.admitted[seat], now);
            if theirs().any(|viewer| viewer.has_view) {
                // A slow answer is stale, so the match must hear from when the player's clock has run.
                has_more_to_say |= clock.show(timing.running[seat], now) && timing.running[seat];
            } else if theirs().next().is_some() && !clock.is_connected() {
                // They came by `watch`, before we knew that the match is theirs.
                clock.connect(now);
                has_more_to_say = true;
            } else if !clock.is_connected() {
                has_more_to_say |= synced.admitted[seat].is_some() && follow.unanswered.is_none();
            }
        }
        // A prompt answer sets the count afresh, so that two machines' clocks can't drift apart.
        let time_now = synced.now + synced.delay + age;
        let is_prompt = is_latest && instant - follow.reported <= NOTICEABLE.duration();
        let anchor = follow
            .told
            .filter(|_| !is_prompt)
            .map(|told| told.next_anchor(from, time_now, instant));
        let anchor = anchor.unwrap_or((instant, time_now));
        follow.relay(Told { head, by: from, timing, time: synced.now, anchor }, synced.unseen, now);
        // A lead that is left after a prompt answer was declined, as the player has a newer node.
        if is_prompt && !has_more_to_say {
            follow.is_ahead = false;
            return self.tidy(id);
        }
        if has_more_to_say {
            self.report(id);
        }
        self.compare_clocks(id, instant, now);
    }

    pub(super) fn take_verdict(
        &mut self,
        id: MatchId,
        request: RequestId,
        refusal: Option<Failure>,
    ) {
        let Some(follow) = self.follows.get_mut(&id) else { return };
        for pending in follow.pending.extract_if(.., |pending| pending.request == request) {
            metrics::MOVE.observe(pending.arrived.elapsed().as_secs_f64());
            for (caller, _) in pending.callers {
                self.sockets.answer(caller, refusal.clone().map_or(Ok(Done::default()), Err));
            }
        }
        if follow.pending.is_empty() {
            follow.pending.shrink_to_fit();
        }
        self.tidy(id);
    }

    /// The store has no such match. If players were seated at it, its history is lost.
    pub(super) fn take_denial(&mut self, id: MatchId) {
        let Some(follow) = self.follows.remove(&id) else { return };
        self.waiting_follows.remove(&id);
        let mut failure = Failure::no_such_match();
        if follow.players.is_some() && !follow.has_ended() {
            metrics::LOST.inc();
            tracing::error!(r#match = %id, node = %self.node.id(), "the store has lost this match");
            // Those who have had no view on this socket may hold one from another.
            let text =
                encode(&Message::event(id, &Announcement::abort(follow.told.map(|it| it.timing))));
            follow.viewers.iter().for_each(|viewer| self.sockets.send_text(viewer.socket, &text));
            failure = Refusal::MatchOver.into();
        }
        for (caller, _) in follow.pending.into_iter().flat_map(|pending| pending.callers) {
            self.sockets.answer(caller, Err(failure.clone()));
        }
        for (caller, _) in follow.watches {
            self.recall(caller, id);
        }
        for viewer in follow.viewers {
            if let Some(socket) = self.sockets.0.get_mut(&viewer.socket) {
                socket.follows.retain(|&followed| followed != id);
            }
        }
    }
}

/// An event is the same for every viewer, so it is encoded once.
fn broadcast(sockets: &Sockets, follow: &Follow, announcement: &Announcement) {
    let text = encode(&Message::event(follow.id, announcement));
    for viewer in follow.viewers.iter().filter(|viewer| viewer.has_view) {
        sockets.send_text(viewer.socket, &text);
    }
}
