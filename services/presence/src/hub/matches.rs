//! From sockets to matches: who views what, their commands, and the reports that say so.

use picas_cluster::message::{Mail, NOTICEABLE, Report, ToMatch};
use picas_cluster::{Node, NodeId};
use picas_protocol::{Done, ErrorCode, Failure, MatchId, PlayerId};
use picas_rules::{Action, BySeat, Cause, Millis};
use tokio::time::Instant;

use super::limits::too_many_waiting;
use super::socket::{Caller, Socket, SocketId};
use super::{GIVE_UP_AFTER, Hub, RESEND_AFTER};
use crate::follow::{Follow, Pending, Viewer, closing_cause};

impl Hub {
    /// Whether the socket follows a live match in which its player has a seat.
    pub(super) fn plays(&self, player: PlayerId, socket: &Socket) -> bool {
        socket
            .follows
            .iter()
            .filter_map(|id| self.follows.get(id))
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
        let Some(follows) = self.sockets.0.get_mut(&socket).map(|it| &mut it.follows) else {
            return false;
        };
        let follow = self.follows.entry(id).or_insert_with(|| Follow::new(id));
        follow.players = follow.players.or(players);
        let is_new = !follows.contains(&id);
        if is_new {
            follows.reserve_exact(1);
            follows.push(id);
            follow.viewers.push(Viewer { socket, player, has_view: false });
        }
        let newly_seated =
            follow.seat_of(player).filter(|&seat| !follow.seats[seat].is_connected());
        if let Some(seat) = newly_seated {
            follow.seats[seat].connect(since);
        }
        is_new || newly_seated.is_some()
    }

    pub(super) fn detach(&mut self, socket: SocketId, id: MatchId, cause: Option<Cause>) {
        let now = self.fair_now();
        let Some(follow) = self.follows.get_mut(&id) else { return };
        let Some(index) = follow.viewers.iter().position(|viewer| viewer.socket == socket) else {
            return;
        };
        let Viewer { player, .. } = follow.viewers.swap_remove(index);
        let was_last = follow.viewers.iter().all(|viewer| viewer.player != player);
        let vacated = follow.seat_of(player).filter(|_| was_last);
        if let Some(seat) = vacated {
            follow.seats[seat].leave(cause, now);
        }
        if vacated.is_some() || follow.viewers.is_empty() {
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
        let followed = self.sockets.0.get(&caller.socket).map_or(&[][..], |socket| &socket.follows);
        if followed.len() >= max_watches && !followed.contains(&id) {
            let message = format!("a socket follows at most {max_watches} matches: unwatch one");
            return Err(Failure::new(ErrorCode::TooManyWatches, message));
        }
        let now = self.fair_now();
        let is_new = self.attach(caller.socket, player, id, None, now);
        let follow = self.follows.get_mut(&id).ok_or_else(Failure::unavailable)?;
        if follow.watches.iter().filter(|(it, _)| it.socket == caller.socket).count() >= max_waiting
        {
            return Err(too_many_waiting());
        }
        follow.watches.push((caller, Instant::now()));
        follow
            .viewers
            .iter_mut()
            .filter(|it| it.socket == caller.socket)
            .for_each(|it| it.has_view = false);
        // Views are dear, so repeats share one. An answer that lacks theirs leads to another report.
        if is_new || follow.unanswered.is_none() {
            self.report(id);
        }
        Ok(())
    }

    /// A player always follows their own live match.
    pub(super) fn unwatch(&mut self, socket: SocketId, player: PlayerId, id: MatchId) {
        let Some(follow) = self.follows.get_mut(&id).filter(|it| it.seat_of(player).is_none())
        else {
            return;
        };
        for (caller, _) in follow.watches.extract_if(.., |(caller, _)| caller.socket == socket) {
            self.sockets.answer(caller, Ok(Done::default()));
        }
        if let Some(socket) = self.sockets.0.get_mut(&socket) {
            socket.follows.retain(|&followed| followed != id);
        }
        self.detach(socket, id, None);
    }

    /// Stamps a command with the player's clock, and sends it on.
    pub(super) fn act(
        &mut self,
        caller: Caller,
        player: PlayerId,
        id: MatchId,
        action: Action,
    ) -> Result<(), Failure> {
        let max_waiting = self.max_waiting(caller.socket);
        let (request, now, arrived) = (self.next_number(), self.fair_now(), Instant::now());
        let follow = self.follows.entry(id).or_insert_with(|| Follow::new(id));
        let seat = follow.seat_of(player);
        if seat.is_none() && follow.players.is_some() {
            return Err(Failure::not_a_player());
        }
        let theirs = follow.pending.iter().filter(|pending| pending.player == player);
        if theirs.map(|pending| pending.callers.len().max(1)).sum::<usize>() >= max_waiting {
            return Err(too_many_waiting());
        }
        if let Some(first) =
            follow.pending.iter_mut().find(|it| it.player == player && it.action == action)
        {
            first.callers.push((caller, arrived));
            return Ok(());
        }
        let reading = seat.and_then(|seat| follow.seats[seat].reading(now));
        let pending =
            Pending { request, player, action, reading, arrived, callers: vec![(caller, arrived)] };
        if !follow.is_waiting() {
            (follow.owner, follow.sent) = (self.node.owner(id), arrived);
        }
        if let Some(owner) = follow.owner {
            follow.send_act(&self.node, owner, &pending);
        }
        follow.pending.push(pending);
        follow.note_unconfirmed(arrived);
        self.waiting_follows.insert(id);
        Ok(())
    }

    /// Tells the match's owner how things stand here, until it answers.
    pub(super) fn report(&mut self, id: MatchId) {
        let version = self.next_number();
        let Some(follow) = self.follows.get_mut(&id) else { return };
        follow.begin_report(version);
        self.waiting_follows.insert(id);
        self.send_to_owner(id);
    }

    /// Reports at once where somebody is waiting. The rest take turns, since thousands of reports
    /// at once would stall this node and their owners, and a stall calls for another resync.
    /// The matches may have been out of step `since` that instant.
    pub(super) fn resync(&mut self, since: Instant, is_due: impl Fn(&Follow, &Node) -> bool) {
        let mut urgent = Vec::new();
        for follow in self.follows.values_mut().filter(|follow| is_due(follow, &self.node)) {
            follow.note_unconfirmed(since);
            let is_misdirected = follow.is_waiting() && follow.owner != self.node.owner(follow.id);
            let is_unshown = follow.viewers.iter().any(|viewer| !viewer.has_view);
            if is_misdirected || is_unshown || !follow.pending.is_empty() {
                urgent.push(follow.id);
            } else if !std::mem::replace(&mut follow.is_queued, true) {
                self.to_report.push_back(follow.id);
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
            if self.follows.get(&id).is_some_and(|follow| follow.is_queued) {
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
        let Some(follow) = self.follows.get_mut(&id) else {
            return self.report_nobody(from, id, Some(token));
        };
        if !follow.is_waiting() {
            (follow.owner, follow.sent) = (self.node.owner(id), Instant::now());
        }
        follow.asked_by = Some(from);
        follow.begin_report(version);
        follow.send(&self.node, from, Some(token), now);
        self.waiting_follows.insert(id);
    }

    pub(super) fn report_nobody(&self, to: NodeId, id: MatchId, probe: Option<u64>) {
        let report = Report { probe, closing: closing_cause(&self.node), ..Report::default() };
        self.node.send(to, &ToMatch { id, mail: Mail::Report(report) });
    }

    /// Sends again what is unanswered, and tells those who have waited too long.
    pub(super) fn resend_to_matches(&mut self) {
        let now = Instant::now();
        let is_due =
            |id: &MatchId| self.follows.get(id).is_some_and(|it| now - it.sent > RESEND_AFTER);
        for id in self.waiting_follows.iter().copied().filter(is_due).collect::<Vec<_>>() {
            let Some(follow) = self.follows.get_mut(&id) else { continue };
            let callers = follow.pending.iter_mut().map(|pending| &mut pending.callers);
            for callers in callers.chain([&mut follow.watches]) {
                for (caller, _) in callers.extract_if(.., |(_, since)| now - *since > GIVE_UP_AFTER)
                {
                    self.sockets.answer(caller, Err(Failure::unavailable()));
                }
            }
            // A player's command outlives its callers, so that its stamp holds however long we take.
            let is_stamped = follow.players.is_some();
            follow.pending.retain(|pending| is_stamped || !pending.callers.is_empty());
            if !is_stamped && follow.viewers.is_empty() {
                follow.unanswered = None;
            }
            let (sent, owner) = (follow.sent, self.node.owner(id));
            let is_only_ahead = follow.unanswered.is_none() && follow.pending.is_empty();
            // A correction that nobody waits for would only add to an overload, so it waits for a quick link.
            let is_quick = |owner| self.node.has_got_through(owner, now - RESEND_AFTER);
            match is_only_ahead {
                true if follow.is_ahead && owner.is_some_and(is_quick) => self.report(id),
                false if self.is_overdue(owner, sent, now) => self.send_to_owner(id),
                _ => {}
            }
            self.tidy(id);
        }
    }

    /// After news from the match: notes whether a player's clock here is ahead of the match's.
    pub(super) fn compare_clocks(&mut self, id: MatchId, instant: Instant, now: Millis) {
        let Some(follow) = self.follows.get_mut(&id) else { return };
        let lead = follow.lead(instant, now);
        if let Some(lead) = lead {
            follow.sent = if follow.is_waiting() { follow.sent } else { instant };
            follow.note_unconfirmed(instant.checked_sub(lead.duration()).unwrap_or(instant));
            self.waiting_follows.insert(id);
        }
        follow.is_ahead = lead.is_some();
        self.tidy(id);
    }

    /// Lets go of viewers who have seen the end, and of a match that needs nothing more.
    pub(super) fn tidy(&mut self, id: MatchId) {
        let Some(follow) = self.follows.get_mut(&id) else { return };
        if follow.has_ended() {
            for viewer in follow.viewers.extract_if(.., |viewer| viewer.has_view) {
                if let Some(socket) = self.sockets.0.get_mut(&viewer.socket) {
                    socket.follows.retain(|&followed| followed != id);
                    if follow.players.is_some_and(|players| players.0.contains(&viewer.player)) {
                        socket.finished = Some(id);
                    }
                }
            }
            follow.unanswered = follow.unanswered.filter(|_| !follow.viewers.is_empty());
        }
        if !follow.is_waiting() {
            self.waiting_follows.remove(&id);
            follow.unconfirmed_since.take_if(|_| !follow.is_queued);
            if follow.viewers.is_empty() {
                self.follows.remove(&id);
            }
        }
    }

    fn send_to_owner(&mut self, id: MatchId) {
        let (now, has_just_woken) = (self.fair_now(), self.has_just_woken());
        let Some(follow) = self.follows.get_mut(&id) else { return };
        (follow.owner, follow.sent) = (self.node.owner(id), Instant::now());
        if has_just_woken {
            if !std::mem::replace(&mut follow.is_queued, true) {
                self.to_report.push_front(id);
            }
        } else if let Some(owner) = follow.owner {
            follow.send(&self.node, owner, None, now);
            // The node that last spoke for the match may have heard of a death before we have.
            let speaker = follow
                .told
                .map(|told| told.by)
                .filter(|&by| by != owner && self.node.is_serving(by));
            speaker.into_iter().for_each(|speaker| follow.send(&self.node, speaker, None, now));
        }
    }
}
