//! From matches to sockets. A socket gets each event in order, or a view in place of those it missed.

use picas_cluster::NodeId;
use picas_cluster::message::{RequestId, Synced};
use picas_cluster::store::Head;
use picas_protocol::{Done, Failure, MatchId, Message};
use picas_rules::{Announcement, BySeat, Millis, News, Outcome, Phase, Refusal, Seat};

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
        news: &[Announcement],
    ) {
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
        let now = self.clock.now();
        follow.told = Some(Told { head, by: from, offset: time - now, ..told });
        for announcement in news {
            follow.relay(
                Told { head, by: from, offset: time - now, timing: announcement.timing },
                now,
            );
            broadcast(&self.sockets, follow, announcement);
        }
        if follow.has_ended() {
            self.tidy(id);
        } else if follow.owner != Some(from) && follow.unanswered.is_none() {
            // The node that we take for the owner may not know that it has been fenced.
            self.report(id);
        }
    }

    pub(super) fn take_sync(&mut self, from: NodeId, synced: &Synced) {
        let Synced { id, version, head, timing, .. } = *synced;
        let Some(follow) = self.follows.get_mut(&id) else { return };
        let now = self.clock.now();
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
            let watch = &mut follow.seats[seat];
            watch.acknowledge(is_latest);
            if theirs().any(|viewer| viewer.has_view) {
                has_more_to_say |= watch.see(now);
            } else if theirs().next().is_some() && !watch.is_connected() {
                // They came by `watch`, before we knew that the match is theirs.
                watch.connect(now);
                has_more_to_say = true;
            }
        }
        follow.relay(Told { head, by: from, offset: synced.now - now, timing }, now);
        if has_more_to_say {
            self.report(id);
        }
        self.tidy(id);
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
