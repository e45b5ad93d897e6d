//! Which presence nodes hold each player, and their readings of the clocks.
//!
//! Rule 1 of fair time is here: while a player is connected, their node's reading is believed.

use picas_cluster::NodeId;
use picas_rules::{Cause, Millis, Seat};
use picas_schema::message::{NOTICEABLE, PresenceReport, SeatPresence, ToPresence};
use picas_schema::timekeeping::SeatNode;

use super::departure::Departure;
use super::inbox::{Inbox, Received};
use super::probe::Probe;
use super::{Effect, Referee, Round};

impl Referee {
    pub(super) fn holders(&self, seat: Seat) -> impl Iterator<Item = NodeId> {
        self.record.seats[seat].holders.iter().map(|holder| holder.node)
    }

    pub(super) fn holder(&self, seat: Seat, node: NodeId) -> Option<SeatNode> {
        self.record.seats[seat].holders.iter().find(|holder| holder.node == node).copied()
    }

    pub(super) fn is_held(&self, seat: Seat) -> bool {
        self.holders(seat).next().is_some()
    }

    /// The nodes that must be asked before a player is taken in at a new node, or moves, each with how
    /// recent its word must be. Another node of theirs may have died unnoticed, or have an earlier copy
    /// of the move, and time can't be given back once they have moved.
    pub(super) fn nodes_in_doubt(&self, inbox: &Inbox) -> Vec<(NodeId, Millis)> {
        let mut doubts = Vec::new();
        for seat in Seat::BOTH.into_iter().filter(|&seat| !self.is_bot(seat)) {
            let is_new = |node| self.holder(seat, node).is_none();
            let claims = inbox.reports.iter().filter_map(|report| {
                let presence = report.body.seats[seat];
                Some((report.from, report.span_before(waited(presence)?), is_old(presence)))
            });
            // A command that is sent again comes before the report that says how long it has waited.
            let player = self.history.seating.players[seat].id;
            let commands = inbox.commands.iter().filter(|command| command.body.player == player);
            let commands = commands
                .map(|command| (command.from, command.span_before(command.body.held), false));
            // A node that has died since may have sent its claim before the player's last known step.
            let arrivals = inbox.reports.iter().filter_map(|report| {
                let waited = waited(report.body.seats[seat]).filter(|&ms| ms > Millis::ZERO)?;
                Some(report.sent - waited)
            });
            let departure = self.seats[seat].departure.iter();
            let departures = departure.map(|last| self.record.zero + last.ended.end);
            let last_step = arrivals.chain(departures).max();
            for (from, came, is_old) in
                claims.clone().filter(|claim| is_new(claim.0)).chain(commands)
            {
                // An old socket is dated by its latest report. If that put other claims in doubt, two
                // such nodes would each make the other's answer too old, without end.
                let claimants = claims.clone().map(|(node, ..)| node).filter(|_| !is_old);
                let theirs = self.holders(seat).chain(claimants);
                doubts.extend(theirs.filter(|&node| node != from).map(|node| (node, came.end)));
                let since = last_step.map_or(came.start, |step| step.max(came.start));
                doubts.extend(is_new(from).then_some((from, since)));
            }
        }
        let has_spoken = |node, since| {
            inbox.reports.iter().any(|report| report.from == node && report.sent >= since)
        };
        doubts.retain(|&(node, since)| !has_spoken(node, since));
        doubts
    }

    /// Lets go of the nodes that have died, or have not answered the probe.
    pub(super) fn drop_silent_nodes(
        &mut self,
        round: &Round,
        inbox: &Inbox,
        probe: Option<&Probe>,
    ) {
        let is_silent = |node| probe.is_some_and(|probe| probe.silent_since(node).is_some());
        let is_gone = |node| is_silent(node) || !round.env.is_alive(node);
        for node in self.followers.extract_if(.., |node| is_gone(*node)) {
            let dismissed = Effect::Send(node, ToPresence::Unsubscribed { id: self.id });
            self.effects.extend(round.env.is_alive(node).then_some(dismissed));
        }
        for seat in Seat::BOTH {
            let holders = self.record.seats[seat].holders.clone();
            for holder in holders.into_iter().filter(|holder| is_gone(holder.node)) {
                let answered = self.last_answered(round, &holder, probe);
                self.drop_holder(round, inbox, seat, holder, answered);
            }
        }
    }

    /// Lets go of a node that has said nothing of this player since `answered`.
    pub(super) fn drop_holder(
        &mut self,
        round: &Round,
        inbox: &Inbox,
        seat: Seat,
        holder: SeatNode,
        answered: Millis,
    ) {
        // A move that got through is an answer too, with a reading that is believed.
        let move_number = self.history.state.move_number(seat);
        let player = self.history.seating.players[seat].id;
        let moves = inbox.commands.iter().filter(|command| {
            (command.from, command.body.player) == (holder.node, player)
                && command.body.reading.is_some_and(|reading| reading.move_number == move_number)
        });
        let answered = moves.map(|command| self.happened(command)).fold(answered, Millis::max);
        self.depart(seat, Departure::silent(holder, answered, round.now));
    }

    /// The last instant at which the match's clock is known to have agreed with the holder's.
    pub(super) fn last_answered(
        &self,
        round: &Round,
        holder: &SeatNode,
        probe: Option<&Probe>,
    ) -> Millis {
        let unanswered = probe.and_then(|probe| probe.silent_since(holder.node));
        let answered = round.env.last_answered(holder.node, self.id).unwrap_or(self.record.zero);
        let answered = answered.min(unanswered.unwrap_or(answered)) - self.record.zero;
        // While an entry was being stored, the node could not know that it lacked anything.
        let slow_commit = self.slow_commits.iter().find(|commit| commit.contains(&answered));
        slow_commit.map_or(answered, |commit| commit.start).max(holder.synced)
    }

    pub(super) fn take_reports(&mut self, round: &mut Round, inbox: &mut Inbox) {
        let reports = std::mem::take(&mut inbox.reports);
        let is_live = !self.has_ended();
        for seat in Seat::BOTH.into_iter().filter(|_| is_live) {
            // Departures come first, so that what a newcomer is owed is known when they are taken in.
            reports.iter().for_each(|report| self.hear_holder(round, report, seat));
            reports.iter().for_each(|report| self.admit(round, report, seat));
        }
        for Received { from, body: report, .. } in reports {
            self.followers.retain(|&follower| follower != from);
            if report.spectators || report.seats.0.into_iter().any(is_connected) {
                self.followers.push(from);
            }
            round.outcome.reports.push((from, report));
        }
    }

    /// Brings the match's clock up to the holder's reading, and notes if the player has gone.
    fn hear_holder(&mut self, round: &mut Round, report: &Received<PresenceReport>, seat: Seat) {
        let sent = report.sent - self.record.zero;
        let Some(holder) = self.holder(seat, report.from) else {
            if let SeatPresence::Left { cause: None, blind, .. } = report.body.seats[seat] {
                self.stop_waiting(round, seat, report.from, sent - blind);
            }
            return;
        };
        let (blind, dropped) = match report.body.seats[seat] {
            SeatPresence::Here { blind, .. } => (blind, None),
            SeatPresence::Left { blind, cause, .. } => (blind, cause),
            SeatPresence::Waiting(_) | SeatPresence::Absent => (Millis::ZERO, None),
        };
        let state = &self.history.state;
        let reading = report.body.reading(seat, state.move_number(seat), holder.admitted);
        let closed = sent - blind;
        // A clock that has time left stops when its player leaves, until the match has heard of that.
        // One that had run out is read as of their leaving, so that leaving puts off no time-out.
        let (read_at, blind) = match report.body.seats[seat] {
            SeatPresence::Left { .. } if reading.is_some_and(|it| it.left <= Millis::ZERO) => {
                (closed, Millis::ZERO)
            }
            SeatPresence::Left { .. } => (round.now, blind),
            _ => (sent, blind),
        };
        let counted = state.clock_left(seat, read_at);
        // Time in which the node had not yet sent the player this turn was not theirs.
        let unsynced = read_at - holder.synced;
        let owed = reading.map_or(unsynced, |it| (it.left - counted).max(blind.min(unsynced)));
        let owed = state.clock_gain(seat, owed, read_at);
        let averts_timeout = counted <= Millis::ZERO && counted + owed > Millis::ZERO;

        // Time that a player lost at one node was not lost if they had moved on to another.
        let has_gone = !is_connected(report.body.seats[seat]);
        let others =
            self.record.seats[seat].holders.iter().filter(|other| other.node != holder.node);
        let newest_other = others.map(SeatNode::recency).max();
        let is_deciding = if has_gone {
            let departure = Departure::reported(holder, closed, owed, dropped, round.now);
            // Sockets that a new match takes in together have no known order.
            let was_newest = newest_other.is_some_and(|at| at + NOTICEABLE < holder.recency());
            self.depart(seat, departure) || was_newest
        } else {
            newest_other.is_none_or(|at| at <= holder.recency()) || averts_timeout
        };
        // If their node failed them, what they are owed is the start of our wait for them.
        if !is_deciding || dropped == Some(Cause::Reconnect) {
            return;
        }
        let is_credited = owed > NOTICEABLE || averts_timeout;
        if is_credited {
            let cause = dropped.unwrap_or_else(|| self.cause_of_delay(round, owed));
            self.credit(round, seat, owed, cause, None);
        }
        if !self.is_held(seat) {
            self.seats[seat].settled = round.now;
        } else if is_credited || reading.is_some() {
            for SeatNode { synced, .. } in &mut self.record.seats[seat].holders {
                // A node that has lost the player can't vouch for the others, which may be dead. But
                // what it gave back must not be given again on their word.
                let until = if has_gone { read_at.min(*synced + owed) } else { read_at };
                *synced = until.max(*synced);
            }
            if let Some(Departure { since, .. }) = &mut self.seats[seat].departure {
                *since = read_at.max(*since);
            }
        }
    }

    fn admit(&mut self, round: &mut Round, report: &Received<PresenceReport>, seat: Seat) {
        let Some(waited) = waited(report.body.seats[seat]) else { return };
        let returned = report.sent - self.record.zero - waited;
        let opened = if is_old(report.body.seats[seat]) { Millis::ZERO } else { returned };
        let mut holders = self.record.seats[seat].holders.iter_mut();
        if let Some(holder) = holders.find(|holder| holder.node == report.from) {
            holder.opened = Some(holder.recency().max(opened));
        } else if self.is_held(seat) || self.end_absence(round, seat, returned) {
            self.record.seats[seat]
                .holders
                .push(SeatNode { opened: Some(opened), ..SeatNode::new(report.from, round.now) });
        }
    }
}

fn is_connected(presence: SeatPresence) -> bool {
    waited(presence).is_some()
}

/// Whether their socket has been showing the match all along, and so is older than any that is new.
fn is_old(presence: SeatPresence) -> bool {
    matches!(presence, SeatPresence::Here { blind: Millis::ZERO, .. })
}

/// For how long a connected player has had nothing to see.
fn waited(presence: SeatPresence) -> Option<Millis> {
    match presence {
        SeatPresence::Waiting(waited) | SeatPresence::Here { blind: waited, .. } => Some(waited),
        SeatPresence::Left { .. } | SeatPresence::Absent => None,
    }
}
