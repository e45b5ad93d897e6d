//! Tracks which presence nodes each player is connected through, and applies those nodes' readings
//! of the clocks.
//!
//! This implements rule 1 of fair time (`docs/promises.md`): while a player is connected, the match
//! trusts their presence node's count of their clock.

use picas_cluster::NodeId;
use picas_rules::{Cause, Millis, Seat};
use picas_schema::message::{NOTICEABLE, PresenceReport, SeatPresence, ToPresence};
use picas_schema::timekeeping::SeatNode;

use super::departure::Departure;
use super::inbox::{Inbox, Received};
use super::probe::Probe;
use super::{Effect, Referee, Round};

impl Referee {
    pub(super) fn node_ids(&self, seat: Seat) -> impl Iterator<Item = NodeId> {
        self.timekeeping.seats[seat].nodes.iter().map(|seat_node| seat_node.node)
    }

    pub(super) fn seat_node(&self, seat: Seat, node: NodeId) -> Option<SeatNode> {
        self.timekeeping.seats[seat].nodes.iter().find(|seat_node| seat_node.node == node).copied()
    }

    pub(super) fn has_connection(&self, seat: Seat) -> bool {
        self.node_ids(seat).next().is_some()
    }

    /// Lists the nodes to probe before we accept a player's move, or their connection through a new
    /// node. Each comes with an instant, and only a report sent at or after it counts as an answer.
    ///
    /// Another of the player's nodes may have died unnoticed, or may hold an earlier copy of the
    /// move. We must find out first, because time can't be given back once the player has moved.
    pub(super) fn nodes_to_probe(&self, inbox: &Inbox) -> Vec<(NodeId, Millis)> {
        let mut to_probe = Vec::new();
        for seat in Seat::BOTH.into_iter().filter(|&seat| !self.is_bot(seat)) {
            let is_new = |node| self.seat_node(seat, node).is_none();
            let reported = inbox.reports.iter().filter_map(|report| {
                let presence = report.body.seats[seat];
                Some((report.from, report.span_before(waited(presence)?), is_established(presence)))
            });
            // A resent command arrives before the report that says how long the player has waited,
            // so a command also counts as a sign of a connection.
            let player = self.history.seating.players[seat].id;
            let commands = inbox.commands.iter().filter(|command| command.body.player == player);
            let commands = commands
                .map(|command| (command.from, command.span_before(command.body.held), false));
            // A new node's report may be older than the player's latest known connect or
            // disconnect, and the node may have died since. So we require a report from after that
            // change.
            let arrivals = inbox.reports.iter().filter_map(|report| {
                let waited = waited(report.body.seats[seat]).filter(|&ms| ms > Millis::ZERO)?;
                Some(report.sent - waited)
            });
            let departure = self.seats[seat].departure.iter();
            let departures = departure.map(|last| self.timekeeping.zero + last.ended.end);
            let last_change = arrivals.chain(departures).max();
            for (from, came, is_established) in
                reported.clone().filter(|connection| is_new(connection.0)).chain(commands)
            {
                // A long-standing socket has no known opening time, so it is dated by its latest
                // report. We don't probe the other reporting nodes on its account: two such nodes
                // would keep making each other's answers out of date.
                let reporters = reported.clone().map(|(node, ..)| node).filter(|_| !is_established);
                let theirs = self.node_ids(seat).chain(reporters);
                to_probe.extend(theirs.filter(|&node| node != from).map(|node| (node, came.end)));
                let since = last_change.map_or(came.start, |change| change.max(came.start));
                to_probe.extend(is_new(from).then_some((from, since)));
            }
        }
        let has_reported = |node, since| {
            inbox.reports.iter().any(|report| report.from == node && report.sent >= since)
        };
        to_probe.retain(|&(node, since)| !has_reported(node, since));
        to_probe
    }

    /// Removes the presence nodes that have died or did not answer the probe, both as subscribers
    /// and as the players' connections.
    pub(super) fn drop_silent_nodes(
        &mut self,
        round: &Round,
        inbox: &Inbox,
        probe: Option<&Probe>,
    ) {
        let is_silent = |node| probe.is_some_and(|probe| probe.silent_since(node).is_some());
        let is_gone = |node| is_silent(node) || !round.env.is_alive(node);
        for node in self.subscribers.extract_if(.., |node| is_gone(*node)) {
            let unsubscribed = Effect::Send(node, ToPresence::Unsubscribed { id: self.id });
            self.effects.extend(round.env.is_alive(node).then_some(unsubscribed));
        }
        for seat in Seat::BOTH {
            let seat_nodes = self.timekeeping.seats[seat].nodes.clone();
            for seat_node in seat_nodes.into_iter().filter(|seat_node| is_gone(seat_node.node)) {
                let answered = self.last_answered(round, &seat_node, probe);
                self.drop_silent_node(round, inbox, seat, seat_node, answered);
            }
        }
    }

    /// Ends the player's connection through a node that has not answered since `answered`.
    pub(super) fn drop_silent_node(
        &mut self,
        round: &Round,
        inbox: &Inbox,
        seat: Seat,
        seat_node: SeatNode,
        answered: Millis,
    ) {
        // A move that arrived from the node shows that it still worked then, so it counts as an
        // answer.
        let move_number = self.history.state.move_number(seat);
        let player = self.history.seating.players[seat].id;
        let moves = inbox.commands.iter().filter(|command| {
            (command.from, command.body.player) == (seat_node.node, player)
                && command.body.reading.is_some_and(|reading| reading.move_number == move_number)
        });
        let answered = moves.map(|command| self.happened(command)).fold(answered, Millis::max);
        self.depart(seat, Departure::silent(seat_node, answered, round.now));
    }

    /// The last instant at which the match's count of the player's clock is known to have agreed
    /// with this node's.
    pub(super) fn last_answered(
        &self,
        round: &Round,
        seat_node: &SeatNode,
        probe: Option<&Probe>,
    ) -> Millis {
        let unanswered = probe.and_then(|probe| probe.silent_since(seat_node.node));
        let answered =
            round.env.last_answered(seat_node.node, self.id).unwrap_or(self.timekeeping.zero);
        let answered = answered.min(unanswered.unwrap_or(answered)) - self.timekeeping.zero;
        // An answer during a slow append does not count, because the node had not yet been told of
        // the entry. We use the start of that append.
        let slow_commit = self.slow_commits.iter().find(|commit| commit.contains(&answered));
        slow_commit.map_or(answered, |commit| commit.start).max(seat_node.synced)
    }

    pub(super) fn take_reports(&mut self, round: &mut Round, inbox: &mut Inbox) {
        let reports = std::mem::take(&mut inbox.reports);
        let is_live = !self.has_ended();
        for seat in Seat::BOTH.into_iter().filter(|_| is_live) {
            // We handle departures first, so that the credit due to a player is known when we
            // accept their new connection.
            reports.iter().for_each(|report| self.apply_seat_report(round, report, seat));
            reports.iter().for_each(|report| self.admit(round, report, seat));
        }
        for Received { from, body: report, .. } in reports {
            self.subscribers.retain(|&subscriber| subscriber != from);
            if report.spectators || report.seats.0.into_iter().any(is_connected) {
                self.subscribers.push(from);
            }
            round.outcome.reports.push((from, report));
        }
    }

    /// Applies a report from a node that the player is connected through. If that node counted less
    /// time than the match did, the difference is given back. If the player has left it, their
    /// connection is ended.
    fn apply_seat_report(
        &mut self,
        round: &mut Round,
        report: &Received<PresenceReport>,
        seat: Seat,
    ) {
        let sent = report.sent - self.timekeeping.zero;
        let Some(seat_node) = self.seat_node(seat, report.from) else {
            if let SeatPresence::Left { cause: None, without_view, .. } = report.body.seats[seat] {
                self.stop_waiting(round, seat, report.from, sent - without_view);
            }
            return;
        };
        let (without_view, dropped) = match report.body.seats[seat] {
            SeatPresence::Here { without_view, .. } => (without_view, None),
            SeatPresence::Left { without_view, cause, .. } => (without_view, cause),
            SeatPresence::Waiting(_) | SeatPresence::Absent => (Millis::ZERO, None),
        };
        let state = &self.history.state;
        let reading = report.body.reading(seat, state.move_number(seat), seat_node.admitted);
        let closed = sent - without_view;
        // If the player left with time on their clock, it stands still until the match hears of the
        // departure. If it had already run out, we read it as of the departure, so that leaving
        // cannot postpone a timeout.
        let (read_at, without_view) = match report.body.seats[seat] {
            SeatPresence::Left { .. }
                if reading.is_some_and(|reading| reading.left <= Millis::ZERO) =>
            {
                (closed, Millis::ZERO)
            }
            SeatPresence::Left { .. } => (round.now, without_view),
            _ => (sent, without_view),
        };
        let counted = state.clock_left(seat, read_at);
        // A node with no reading has not yet sent the player this turn, so none of the time since
        // the last sync is charged.
        let unsynced = read_at - seat_node.synced;
        let owed = reading
            .map_or(unsynced, |reading| (reading.left - counted).max(without_view.min(unsynced)));
        let owed = state.clock_gain(seat, owed, read_at);
        let averts_timeout = counted <= Millis::ZERO && counted + owed > Millis::ZERO;

        // A delay at one node cost the player nothing if they had moved on to a newer one, so as a
        // rule only the newest node's reading counts.
        let has_gone = !is_connected(report.body.seats[seat]);
        let others =
            self.timekeeping.seats[seat].nodes.iter().filter(|other| other.node != seat_node.node);
        let newest_other = others.map(SeatNode::recency).max();
        let is_deciding = if has_gone {
            let departure = Departure::reported(seat_node, closed, owed, dropped, round.now);
            // Connections that were accepted at about the same time, as at the start of a match,
            // have no known order.
            let was_newest = newest_other.is_some_and(|at| at + NOTICEABLE < seat_node.recency());
            self.depart(seat, departure) || was_newest
        } else {
            newest_other.is_none_or(|at| at <= seat_node.recency()) || averts_timeout
        };
        // If the node dropped the player through a fault, this time is given back later as the
        // first part of their clock pause.
        if !is_deciding || dropped == Some(Cause::Reconnect) {
            return;
        }
        let is_credited = owed > NOTICEABLE || averts_timeout;
        if is_credited {
            let cause = dropped.unwrap_or_else(|| self.cause_of_delay(round, owed));
            self.credit(round, seat, owed, cause, None);
        }
        if !self.has_connection(seat) {
            self.seats[seat].credited_until = round.now;
        } else if is_credited || reading.is_some() {
            for SeatNode { synced, .. } in &mut self.timekeeping.seats[seat].nodes {
                // A node that the player has left says nothing about their other nodes, which may
                // be dead. So we advance those only by the time just given back, which keeps it
                // from being given twice.
                let until = if has_gone { read_at.min(*synced + owed) } else { read_at };
                *synced = until.max(*synced);
            }
            if let Some(Departure { since, .. }) = &mut self.seats[seat].departure {
                *since = read_at.max(*since);
            }
        }
    }

    /// Accepts the player's connection through the reporting node, unless their grace period has
    /// run out.
    fn admit(&mut self, round: &mut Round, report: &Received<PresenceReport>, seat: Seat) {
        let Some(waited) = waited(report.body.seats[seat]) else { return };
        let returned = report.sent - self.timekeeping.zero - waited;
        let opened = if is_established(report.body.seats[seat]) { Millis::ZERO } else { returned };
        let mut seat_nodes = self.timekeeping.seats[seat].nodes.iter_mut();
        if let Some(seat_node) = seat_nodes.find(|seat_node| seat_node.node == report.from) {
            seat_node.opened = Some(seat_node.recency().max(opened));
        } else if self.has_connection(seat) || self.end_absence(round, seat, returned) {
            self.timekeeping.seats[seat]
                .nodes
                .push(SeatNode { opened: Some(opened), ..SeatNode::new(report.from, round.now) });
        }
    }
}

fn is_connected(presence: SeatPresence) -> bool {
    waited(presence).is_some()
}

/// Whether the player's socket has been showing the match all along, which makes it older than any
/// newly opened one.
fn is_established(presence: SeatPresence) -> bool {
    matches!(presence, SeatPresence::Here { without_view: Millis::ZERO, .. })
}

/// How long a connected player has been waiting for a view of the match. `None` if they are not
/// connected.
fn waited(presence: SeatPresence) -> Option<Millis> {
    match presence {
        SeatPresence::Waiting(waited) | SeatPresence::Here { without_view: waited, .. } => {
            Some(waited)
        }
        SeatPresence::Left { .. } | SeatPresence::Absent => None,
    }
}
