//! From sockets to matches: who views what, their commands, and the reports that say so.

use picas_cluster::{Node, NodeId};
use picas_protocol::{Done, ErrorCode, Failure, MatchId, PlayerId};
use picas_rules::{Action, BySeat, Cause, Millis};
use picas_schema::message::{MatchMessage, NOTICEABLE, PresenceReport, ToMatch};
use tokio::time::Instant;

use super::limits::too_many_waiting;
use super::socket::{Caller, Socket, SocketId};
use super::{GIVE_UP_AFTER, Hub, RESEND_AFTER};
use crate::subscription::{Pending, Subscription, Viewer, closing_cause};

impl Hub {
    /// Whether the socket follows a live match in which its player has a seat.
    pub(super) fn plays(&self, player: PlayerId, socket: &Socket) -> bool {
        socket
            .subscriptions
            .iter()
            .filter_map(|id| self.subscriptions.get(id))
            .any(|it| it.seat_of(player).is_some())
    }

    /// Makes the socket a viewer that has been waiting since `since`. False if it was one already.
    pub(super) fn attach(
        &mut self,
        socket: SocketId,
        player: PlayerId,
        id: MatchId,
        players: Option<BySeat<PlayerId>>,
        since: Millis,
    ) -> bool {
        let Some(subscriptions) = self.sockets.0.get_mut(&socket).map(|it| &mut it.subscriptions)
        else {
            return false;
        };
        let subscription = self.subscriptions.entry(id).or_insert_with(|| Subscription::new(id));
        subscription.players = subscription.players.or(players);
        let is_new = !subscriptions.contains(&id);
        if is_new {
            subscriptions.reserve_exact(1);
            subscriptions.push(id);
            subscription.viewers.push(Viewer { socket, player, has_view: false });
        }
        let newly_seated =
            subscription.seat_of(player).filter(|&seat| !subscription.seats[seat].is_connected());
        if let Some(seat) = newly_seated {
            subscription.seats[seat].connect(since);
        }
        is_new || newly_seated.is_some()
    }

    pub(super) fn detach(&mut self, socket: SocketId, id: MatchId, cause: Option<Cause>) {
        let now = self.fair_now();
        let Some(subscription) = self.subscriptions.get_mut(&id) else { return };
        let Some(index) = subscription.viewers.iter().position(|viewer| viewer.socket == socket)
        else {
            return;
        };
        let Viewer { player, .. } = subscription.viewers.swap_remove(index);
        let was_last = subscription.viewers.iter().all(|viewer| viewer.player != player);
        let vacated = subscription.seat_of(player).filter(|_| was_last);
        if let Some(seat) = vacated {
            subscription.seats[seat].leave(cause, now);
        }
        if vacated.is_some() || subscription.viewers.is_empty() {
            self.report(id);
        }
    }

    pub(super) fn watch(
        &mut self,
        caller: Caller,
        player: PlayerId,
        id: MatchId,
    ) -> Result<(), Failure> {
        let (max_waiting, max_watches) =
            (self.max_waiting(caller.socket), self.max_watches(caller.socket));
        let followed =
            self.sockets.0.get(&caller.socket).map_or(&[][..], |socket| &socket.subscriptions);
        if followed.len() >= max_watches && !followed.contains(&id) {
            let message = format!("a socket follows at most {max_watches} matches: unwatch one");
            return Err(Failure::new(ErrorCode::TooManyWatches, message));
        }
        let now = self.fair_now();
        let is_new = self.attach(caller.socket, player, id, None, now);
        let subscription = self.subscriptions.get_mut(&id).ok_or_else(Failure::unavailable)?;
        if subscription.watches.iter().filter(|(it, _)| it.socket == caller.socket).count()
            >= max_waiting
        {
            return Err(too_many_waiting());
        }
        subscription.watches.push((caller, Instant::now()));
        subscription
            .viewers
            .iter_mut()
            .filter(|it| it.socket == caller.socket)
            .for_each(|it| it.has_view = false);
        // Views are dear, so repeats share one. An answer that lacks theirs leads to another report.
        if is_new || subscription.unanswered.is_none() {
            self.report(id);
        }
        Ok(())
    }

    /// A player always follows their own live match.
    pub(super) fn unwatch(&mut self, socket: SocketId, player: PlayerId, id: MatchId) {
        let Some(subscription) =
            self.subscriptions.get_mut(&id).filter(|it| it.seat_of(player).is_none())
        else {
            return;
        };
        for (caller, _) in
            subscription.watches.extract_if(.., |(caller, _)| caller.socket == socket)
        {
            self.sockets.answer(caller, Ok(Done::default()));
        }
        if let Some(socket) = self.sockets.0.get_mut(&socket) {
            socket.subscriptions.retain(|&followed| followed != id);
        }
        self.detach(socket, id, None);
    }

    /// Stamps a command with the player's clock, and sends it on.
    pub(super) fn command(
        &mut self,
        caller: Caller,
        player: PlayerId,
        id: MatchId,
        action: Action,
    ) -> Result<(), Failure> {
        let max_waiting = self.max_waiting(caller.socket);
        let (request, now, arrived) = (self.next_number(), self.fair_now(), Instant::now());
        let subscription = self.subscriptions.entry(id).or_insert_with(|| Subscription::new(id));
        let seat = subscription.seat_of(player);
        if seat.is_none() && subscription.players.is_some() {
            return Err(Failure::not_a_player());
        }
        let theirs = subscription.pending.iter().filter(|pending| pending.player == player);
        if theirs.map(|pending| pending.callers.len().max(1)).sum::<usize>() >= max_waiting {
            return Err(too_many_waiting());
        }
        if let Some(first) =
            subscription.pending.iter_mut().find(|it| it.player == player && it.action == action)
        {
            first.callers.push((caller, arrived));
            return Ok(());
        }
        let reading = seat.and_then(|seat| subscription.seats[seat].reading(now));
        let pending =
            Pending { request, player, action, reading, arrived, callers: vec![(caller, arrived)] };
        if !subscription.is_waiting() {
            (subscription.owner, subscription.sent) = (self.node.owner(id.as_str()), arrived);
        }
        if let Some(owner) = subscription.owner {
            subscription.send_command(&self.node, owner, &pending);
        }
        subscription.pending.push(pending);
        subscription.note_unconfirmed(arrived);
        self.waiting_subscriptions.insert(id);
        Ok(())
    }

    /// Tells the match's owner how things stand here, until it answers.
    pub(super) fn report(&mut self, id: MatchId) {
        let version = self.next_number();
        let Some(subscription) = self.subscriptions.get_mut(&id) else { return };
        subscription.begin_report(version);
        self.waiting_subscriptions.insert(id);
        self.send_to_owner(id);
    }

    /// Reports at once where somebody is waiting. The rest take turns, since thousands of reports
    /// at once would stall this node and their owners, and a stall calls for another resync.
    /// The matches may have been out of step `since` that instant.
    pub(super) fn resync(&mut self, since: Instant, is_due: impl Fn(&Subscription, &Node) -> bool) {
        let mut urgent = Vec::new();
        for subscription in
            self.subscriptions.values_mut().filter(|subscription| is_due(subscription, &self.node))
        {
            subscription.note_unconfirmed(since);
            let is_misdirected = subscription.is_waiting()
                && subscription.owner != self.node.owner(subscription.id.as_str());
            let is_unshown = subscription.viewers.iter().any(|viewer| !viewer.has_view);
            if is_misdirected || is_unshown || !subscription.pending.is_empty() {
                urgent.push(subscription.id);
            } else if !std::mem::replace(&mut subscription.is_queued, true) {
                self.to_report.push_back(subscription.id);
            }
        }
        urgent.into_iter().for_each(|id| self.report(id));
        self.report_queued();
    }

    /// Sends what is left of this tick's share of reports.
    pub(super) fn report_queued(&mut self) {
        while self.reports_left > 0
            && !self.has_just_woken()
            && let Some(id) = self.to_report.pop_front()
        {
            if self.subscriptions.get(&id).is_some_and(|subscription| subscription.is_queued) {
                self.reports_left -= 1;
                self.report(id);
            }
        }
    }

    pub(super) fn answer_probe(
        &mut self,
        from: NodeId,
        id: MatchId,
        token: u64,
        players: BySeat<PlayerId>,
    ) {
        let now = self.fair_now();
        for player in players.0 {
            // An owner that has been replaced may ask about a match that has since ended.
            let sockets = self.sockets_of(player).filter(|(_, socket)| socket.finished != Some(id));
            let sockets: Vec<_> =
                sockets.map(|(id, it)| (id, it.is_welcomed(), it.since)).collect();
            for &(socket, ..) in sockets.iter().filter(|(_, is_welcomed, _)| *is_welcomed) {
                self.attach(socket, player, id, Some(players), now);
            }
            if sockets.iter().any(|(_, is_welcomed, _)| !is_welcomed) {
                self.recheck(player);
                // This player is waiting for the store, so we can't yet say that they are away.
                if sockets
                    .iter()
                    .all(|&(_, is_welcomed, since)| !is_welcomed && now - since > NOTICEABLE)
                {
                    return;
                }
            }
        }
        let version = self.next_number();
        let Some(subscription) = self.subscriptions.get_mut(&id) else {
            return self.report_nobody(from, id, Some(token));
        };
        if !subscription.is_waiting() {
            (subscription.owner, subscription.sent) =
                (self.node.owner(id.as_str()), Instant::now());
        }
        subscription.asked_by = Some(from);
        subscription.begin_report(version);
        subscription.send(&self.node, from, Some(token), now);
        self.waiting_subscriptions.insert(id);
    }

    pub(super) fn report_nobody(&self, to: NodeId, id: MatchId, probe: Option<u64>) {
        let report = PresenceReport {
            probe,
            closing: closing_cause(&self.node),
            ..PresenceReport::default()
        };
        self.node.send(to, &ToMatch { id, payload: MatchMessage::Report(report) });
    }

    /// Sends again what is unanswered, and tells those who have waited too long.
    pub(super) fn resend_to_matches(&mut self) {
        let now = Instant::now();
        let is_due = |id: &MatchId| {
            self.subscriptions.get(id).is_some_and(|it| now - it.sent > RESEND_AFTER)
        };
        for id in self.waiting_subscriptions.iter().copied().filter(is_due).collect::<Vec<_>>() {
            let Some(subscription) = self.subscriptions.get_mut(&id) else { continue };
            let callers = subscription.pending.iter_mut().map(|pending| &mut pending.callers);
            for callers in callers.chain([&mut subscription.watches]) {
                for (caller, _) in callers.extract_if(.., |(_, since)| now - *since > GIVE_UP_AFTER)
                {
                    self.sockets.answer(caller, Err(Failure::unavailable()));
                }
            }
            // A player's command outlives its callers, so that its stamp holds however long we take.
            let is_stamped = subscription.players.is_some();
            subscription.pending.retain(|pending| is_stamped || !pending.callers.is_empty());
            if !is_stamped && subscription.viewers.is_empty() {
                subscription.unanswered = None;
            }
            let (sent, owner) = (subscription.sent, self.node.owner(id.as_str()));
            let is_only_ahead =
                subscription.unanswered.is_none() && subscription.pending.is_empty();
            // A correction that nobody waits for would only add to an overload, so it waits for a quick link.
            let is_quick = |owner| self.node.has_acknowledged(owner, now - RESEND_AFTER);
            match is_only_ahead {
                true if subscription.is_ahead && owner.is_some_and(is_quick) => self.report(id),
                false if self.is_overdue(owner, sent, now) => self.send_to_owner(id),
                _ => {}
            }
            self.release_finished(id);
        }
    }

    /// After news from the match: notes whether a player's clock here is ahead of the match's.
    pub(super) fn compare_clocks(&mut self, id: MatchId, instant: Instant, now: Millis) {
        let Some(subscription) = self.subscriptions.get_mut(&id) else { return };
        let lead = subscription.lead(instant, now);
        if let Some(lead) = lead {
            subscription.sent = if subscription.is_waiting() { subscription.sent } else { instant };
            subscription.note_unconfirmed(instant.checked_sub(lead.duration()).unwrap_or(instant));
            self.waiting_subscriptions.insert(id);
        }
        subscription.is_ahead = lead.is_some();
        self.release_finished(id);
    }

    /// Lets go of viewers who have seen the end, and of a match that needs nothing more.
    pub(super) fn release_finished(&mut self, id: MatchId) {
        let Some(subscription) = self.subscriptions.get_mut(&id) else { return };
        if subscription.has_ended() {
            for viewer in subscription.viewers.extract_if(.., |viewer| viewer.has_view) {
                if let Some(socket) = self.sockets.0.get_mut(&viewer.socket) {
                    socket.subscriptions.retain(|&followed| followed != id);
                    if subscription
                        .players
                        .is_some_and(|players| players.0.contains(&viewer.player))
                    {
                        socket.finished = Some(id);
                    }
                }
            }
            subscription.unanswered =
                subscription.unanswered.filter(|_| !subscription.viewers.is_empty());
        }
        if !subscription.is_waiting() {
            self.waiting_subscriptions.remove(&id);
            subscription.unconfirmed_since.take_if(|_| !subscription.is_queued);
            if subscription.viewers.is_empty() {
                self.subscriptions.remove(&id);
            }
        }
    }

    fn send_to_owner(&mut self, id: MatchId) {
        let (now, has_just_woken) = (self.fair_now(), self.has_just_woken());
        let Some(subscription) = self.subscriptions.get_mut(&id) else { return };
        (subscription.owner, subscription.sent) = (self.node.owner(id.as_str()), Instant::now());
        if has_just_woken {
            if !std::mem::replace(&mut subscription.is_queued, true) {
                self.to_report.push_front(id);
            }
        } else if let Some(owner) = subscription.owner {
            subscription.send(&self.node, owner, None, now);
            // The node that last spoke for the match may have heard of a death before we have.
            let speaker = subscription
                .last_update
                .map(|last_update| last_update.by)
                .filter(|&by| by != owner && self.node.is_serving(by));
            speaker
                .into_iter()
                .for_each(|speaker| subscription.send(&self.node, speaker, None, now));
        }
    }
}
