//! Which presence nodes hold each player, and their readings of the clocks.
//!
//! Rule 1 of fair time is here: while a player is connected, their node's reading is believed. So is
//! the decision whether a player who has no node was dropped by us (rule 3) or left (rule 4).

use picas_cluster::NodeId;
use picas_cluster::message::{Attendance, NOTICEABLE, Report, ToPresence};
use picas_cluster::timekeeping::Holder;
use picas_rules::{Cause, Millis, Seat};

use super::inbox::{Inbox, Received};
use super::probe::Probe;
use super::{Effect, Referee, Round};

/// A healthy node's last answer may be this old.
const ANSWER_AGE: Millis = Millis(500);

impl Referee {
    pub(super) fn holders(&self, seat: Seat) -> impl Iterator<Item = NodeId> {
        self.record.seats[seat].holders.iter().map(|holder| holder.node)
    }

    pub(super) fn holder(&self, seat: Seat, node: NodeId) -> Option<Holder> {
        self.record.seats[seat].holders.iter().find(|holder| holder.node == node).copied()
    }

    pub(super) fn is_held(&self, seat: Seat) -> bool {
        self.holders(seat).next().is_some()
    }

    /// The nodes that must be asked before a player is taken in at a node that is new to them, each
    /// with how recent its word must be. The old one may have died unnoticed, and time can't be given
    /// back once the player has moved.
    pub(super) fn nodes_in_doubt(&self, inbox: &Inbox) -> Vec<(NodeId, Option<Millis>)> {
        let mut doubts = Vec::new();
        for seat in Seat::BOTH.into_iter().filter(|&seat| !self.is_bot(seat)) {
            let is_new = |node| self.holder(seat, node).is_none();
            let claims =
                || inbox.reports.iter().filter(|report| is_connected(report.body.seats[seat]));
            for newcomer in claims().filter(|report| is_new(report.from)) {
                let since = match newcomer.body.seats[seat] {
                    Attendance::Waiting(waited) => Some(newcomer.sent - waited),
                    _ => None,
                };
                doubts.extend(
                    self.holders(seat).chain(claims().map(|it| it.from)).map(|node| (node, since)),
                );
            }
            // A command that is sent again comes before the report that says how long it has waited.
            let player = self.history.seating.players[seat].id;
            let acts =
                inbox.acts.iter().filter(|act| act.body.player == player && is_new(act.from));
            doubts.extend(acts.map(|act| (act.from, None)));
        }
        let has_spoken = |node, since| {
            inbox.reports.iter().any(|it| it.from == node && Some(it.arrived) >= since)
        };
        doubts.retain(|&(node, since)| !has_spoken(node, since));
        doubts
    }

    /// Lets go of the nodes that have died, or have not answered the probe.
    pub(super) fn drop_silent_nodes(&mut self, round: &Round, probe: Option<&Probe>) {
        let is_silent = |node| probe.is_some_and(|probe| probe.silent_since(node).is_some());
        let is_gone = |node| is_silent(node) || !round.env.is_alive(node);
        for node in self.followers.extract_if(.., |node| is_gone(*node)) {
            let dismissed = Effect::Send(node, ToPresence::Dismissed { id: self.id });
            self.effects.extend(round.env.is_alive(node).then_some(dismissed));
        }
        for seat in Seat::BOTH {
            let gone = self.record.seats[seat].holders.iter().filter(|holder| is_gone(holder.node));
            let answered = gone.map(|holder| self.last_answered(round, holder, probe)).max();
            self.record.seats[seat].holders.retain(|holder| !is_gone(holder.node));
            if let Some(answered) = answered.filter(|_| !self.is_held(seat)) {
                // If they closed a newer socket after this node fell silent, that was their last.
                match self.seats[seat].left.filter(|&left| left > answered + ANSWER_AGE) {
                    Some(left) => self.begin_absence(seat, left, None),
                    None => self.begin_absence(seat, answered, Some(Cause::Reconnect)),
                }
            }
        }
    }

    /// The last instant at which the match's clock is known to have agreed with the holder's.
    pub(super) fn last_answered(
        &self,
        round: &Round,
        holder: &Holder,
        probe: Option<&Probe>,
    ) -> Millis {
        let unanswered = probe.and_then(|probe| probe.silent_since(holder.node));
        let answered = round.env.last_answered(holder.node).unwrap_or(self.record.zero);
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
    fn hear_holder(&mut self, round: &mut Round, report: &Received<Report>, seat: Seat) {
        let Some(holder) = self.holder(seat, report.from) else { return };
        let sent = report.sent - self.record.zero;
        let (reading, read_at, dropped) = match report.body.seats[seat] {
            Attendance::Here { reading, .. } => (reading, sent, None),
            // A node stops a player's clock when they leave, until the match has heard of that.
            Attendance::Left { reading, cause, .. } => (reading, round.now, cause),
            Attendance::Waiting(_) | Attendance::Absent => (None, sent, None),
        };
        let state = &self.history.state;
        let is_current =
            report.body.admitted[seat].is_none_or(|admitted| admitted == holder.admitted);
        let counted = state.clock_left(seat, read_at);
        let reading = reading.filter(|it| is_current && it.spell == state.spell(seat));
        let owed = match reading {
            Some(reading) => reading.left - counted,
            // The node had not yet sent the player this turn, so none of the time was theirs.
            None => read_at - holder.synced,
        };
        let owed = state.clock_gain(seat, owed, read_at);
        let averts_timeout = counted <= Millis::ZERO && counted + owed > Millis::ZERO;
        let has_gone = !is_connected(report.body.seats[seat]);
        // Time that they lost at a node which they have left was not lost if they had another.
        let had_another = has_gone && self.holders(seat).count() > 1;
        let is_credited = (owed > NOTICEABLE || averts_timeout) && !had_another;
        if is_credited {
            let cause = dropped.unwrap_or_else(|| self.cause_of_delay(round, owed));
            self.credit(round, seat, owed, cause, None);
        }

        let holders = &mut self.record.seats[seat].holders;
        if has_gone {
            let was_newest = holders.last() == Some(&holder);
            holders.retain(|holder| holder.node != report.from);
            self.seats[seat].left = (was_newest && dropped.is_none()).then_some(round.now);
            if !self.is_held(seat) {
                self.begin_absence(seat, round.now, dropped);
            }
        } else if is_credited || reading.is_some() {
            let theirs = holders.iter_mut().filter(|holder| holder.node == report.from);
            theirs.for_each(|holder| holder.synced = holder.synced.max(read_at));
        }
    }

    fn admit(&mut self, round: &mut Round, report: &Received<Report>, seat: Seat) {
        let (Attendance::Waiting(waited) | Attendance::Here { blind: waited, .. }) =
            report.body.seats[seat]
        else {
            return;
        };
        let returned = report.sent - self.record.zero - waited;
        if self.holder(seat, report.from).is_some()
            || !self.is_held(seat) && !self.end_absence(round, seat, returned)
        {
            return;
        }
        self.record.seats[seat].holders.push(Holder::new(report.from, round.now));
    }
}

fn is_connected(attendance: Attendance) -> bool {
    matches!(attendance, Attendance::Here { .. } | Attendance::Waiting(_))
}
