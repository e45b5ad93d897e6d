//! Who is connected through which node, and the time that is given back to them.
//!
//! A connected player's presence node keeps their time, and its reading is believed. An absent
//! player is owed the time in which they could not have come back.

use picas_cluster::message::{Attendance, NOTICEABLE, Reading, Report, ToPresence};
use picas_cluster::{Node, NodeId};
use picas_rules::{BySeat, Cause, Event, Excuse, Millis, Seat};
use tokio::time::Instant;

use super::mail::{Received, Tray};
use super::{Referee, Round};

/// How long a player has, over a whole match, to come back after going down with their node.
const RECONNECT_BUDGET: Millis = Millis(60_000);

/// After a drain the client is told to come back at once, and other nodes are there to take it.
const DRAIN_ALLOWANCE: Millis = Millis(1_000);

/// A client that found the door shut tries again after a pause that has grown to at most this.
const RETRY_ALLOWANCE: Millis = Millis(2_000);

/// While the bus is in trouble, a knock or a move may go unheard for this long, and die with its node.
const UNHEARD_ALLOWANCE: Millis = Millis(3_000);

/// A node that is well answers within two beats.
const ANSWERS_WITHIN: Millis = Millis(450);

/// A presence node that is told of each entry.
pub struct Follower {
    pub node: NodeId,
    /// For each player whose sockets it holds: their clock when it began to.
    holds: BySeat<Option<Reading>>,
}

/// What is known of the time owed to one seat.
pub struct Ledger {
    /// Faults before this instant are accounted for.
    pub mark: Instant,
    /// When a node last let go of the player.
    pub last_held: Instant,
    /// When they closed a socket, if they have held another since before that.
    closed: Option<Instant>,
    /// The directory's word on the player, until the match is taken up.
    listed: Vec<NodeId>,
    pub takeover_debt: Millis,
    /// Their last socket went down with its node.
    pub went_down: bool,
    /// What else excuses the absence that has just begun.
    excuse: Option<Excuse>,
}

impl Ledger {
    pub fn new(listed: Vec<NodeId>, mark: Instant) -> Self {
        Self {
            mark,
            last_held: mark,
            closed: None,
            listed,
            takeover_debt: Millis::ZERO,
            went_down: false,
            excuse: None,
        }
    }

    /// Works out, from the directory's word, why the player may be missing as the match is taken up.
    pub fn settle_listed(&mut self, node: &Node) {
        let gone = std::mem::take(&mut self.listed).into_iter().filter(|&it| !node.is_alive(it));
        let (drained, dead): (Vec<_>, Vec<_>) = gone.partition(|&it| node.has_left(it));
        self.went_down = !dead.is_empty();
        // The drain may be long past, and their retries far apart.
        self.excuse =
            drained.first().map(|_| Excuse { up_to: RETRY_ALLOWANCE, cause: Cause::Drain });
    }
}

impl Referee {
    pub(super) fn holders(&self, seat: Seat) -> impl Iterator<Item = NodeId> {
        self.followers.iter().filter(move |it| it.holds[seat].is_some()).map(|it| it.node)
    }

    pub(super) fn is_held(&self, seat: Seat) -> bool {
        self.holders(seat).next().is_some()
    }

    pub(super) fn hold(&mut self, node: NodeId, seat: Seat, left: Millis) {
        let spell = self.history.state.spell(seat);
        self.follower(node).holds[seat] = Some(Reading { spell, left });
    }

    /// The seat's clock as its player has lived it through this node, if that can be told.
    pub(super) fn lived_clock(
        &self,
        node: NodeId,
        seat: Seat,
        reading: Option<Reading>,
    ) -> Option<Millis> {
        let state = &self.history.state;
        let is_current = |reading: &Reading| reading.spell == state.spell(seat);
        if let Some(reading) = reading.filter(is_current) {
            return Some(reading.left);
        }
        // They have not been shown this spell, so none of it was theirs since the node took them in.
        let hold = self.followers.iter().find(|it| it.node == node)?.holds[seat]?;
        Some(if is_current(&hold) { hold.left } else { state.spell_began_with(seat) })
    }

    /// A player who comes in through a second node may have lost the first without our knowing yet.
    pub(super) fn doubted_for_newcomers(&self, tray: &Tray) -> Vec<NodeId> {
        let mut asked = Vec::new();
        for (report, seat) in tray.reports.iter().flat_map(|it| Seat::BOTH.map(|seat| (it, seat))) {
            let is_new = !self.holders(seat).any(|node| node == report.from);
            if is_new && is_connected(report.body.seats[seat]) && !self.has_ended() {
                asked.extend(self.holders(seat));
            }
        }
        // A command that is sent again comes ahead of the report that says how long it has waited.
        for act in tray.acts.iter().filter(|_| !self.has_ended()) {
            let seat = self.history.seating.seat_of(act.body.player);
            let Some(seat) = seat.filter(|&seat| !self.is_bot(seat)) else { continue };
            if !self.holders(seat).any(|node| node == act.from)
                && tray.reports.iter().all(|it| it.from != act.from)
            {
                asked.extend(self.holders(seat).chain([act.from]));
            }
        }
        asked
    }

    /// `silent` nodes have not answered in time. At a deadline, every millisecond of a reading counts.
    pub(super) fn take_attendance(
        &mut self,
        round: &mut Round,
        tray: &mut Tray,
        silent: &[NodeId],
        at_deadline: bool,
    ) {
        let mut reports = std::mem::take(&mut tray.reports);
        reports.retain(|report| self.node.is_alive(report.from));
        if !self.has_ended() {
            let is_gone = |node: &NodeId| silent.contains(node) || !self.node.is_alive(*node);
            for node in self.followers().filter(is_gone).collect::<Vec<_>>() {
                self.lose(round, node);
            }
            // Departures first, so that what a newcomer is owed is known when they are let in.
            for seat in Seat::BOTH {
                reports
                    .iter()
                    .for_each(|report| self.hear_holder(round, report, seat, at_deadline));
                reports.iter().for_each(|report| self.let_in(round, report, seat));
            }
            if self.node.is_door_open() {
                self.make_good_outages(round);
            }
        }
        for Received { from, body: report, .. } in reports {
            if report.spectators || report.seats.0.into_iter().any(is_connected) {
                self.follower(from);
            } else {
                self.followers.retain(|follower| follower.node != from);
            }
            round.reports.push((from, report));
        }
    }

    /// Gives absent players the time in which they could not have come back, and ends spent excuses.
    pub(super) fn make_good_outages(&mut self, round: &mut Round) {
        for seat in Seat::BOTH {
            if self.is_held(seat) {
                continue;
            }
            let (fault, cause) = self.take_debt(round, seat, Millis::ZERO);
            let retry = Some(retry_excuse(fault));
            let state = &self.history.state;
            match state.excuse(seat, round.now) {
                Some((open, used)) if fault > Millis::ZERO => {
                    let excuse = match open.cause {
                        // They left by choice. A short fault must not cut short what a long one allowed.
                        Cause::Outage => Some(retry_excuse(fault.max(open.up_to - used))),
                        _ => self.reconnect_excuse(seat).or(retry),
                    };
                    self.settle_excuse(round, seat, fault, cause, excuse);
                }
                Some((excuse, owed)) if owed >= excuse.up_to => {
                    self.settle_excuse(round, seat, Millis::ZERO, cause, None);
                }
                Some(_) => {}
                None if fault > Millis::ZERO && state.is_away(seat) => {
                    // A fault is noticed late. If the grace ran out as it began, they may have been knocking.
                    let was_over = state
                        .grace_left(seat, round.now - fault)
                        .is_some_and(|it| it <= Millis::ZERO);
                    let doubt = if was_over { UNHEARD_ALLOWANCE } else { Millis::ZERO };
                    let ms = state.usable_credit(seat, fault + doubt, round.now);
                    self.record(round, Event::Credit { seat, ms, cause, excuse: retry });
                }
                None => self.credit(round, seat, fault, cause),
            }
        }
    }

    /// Before the clocks are stored: a move that is held up at a player's node may never arrive.
    pub(super) fn make_good_silences(&mut self, round: &mut Round) {
        let is_troubled = self.node.was_troubled_since(round.instant);
        for seat in Seat::BOTH {
            let Some(in_touch) = self.holders(seat).filter_map(|it| self.node.in_touch(it)).min()
            else {
                continue;
            };
            let silent = Millis::from(round.instant - self.node.caught_up(in_touch));
            if is_troubled || silent > ANSWERS_WITHIN {
                self.credit(round, seat, silent + UNHEARD_ALLOWANCE, Cause::Stall);
            }
        }
    }

    /// Starts the grace of players whom no node holds.
    pub(super) fn note_absences(&mut self, round: &mut Round) {
        for seat in Seat::BOTH {
            if self.is_held(seat)
                || self.is_bot(seat)
                || self.history.state.is_away(seat)
                || self.has_ended()
            {
                continue;
            }
            let Ledger { went_down, excuse, .. } = self.ledgers[seat];
            let excuse = if went_down { self.reconnect_excuse(seat) } else { excuse };
            self.record(round, Event::Away { seat, excuse });
        }
    }

    fn follower(&mut self, node: NodeId) -> &mut Follower {
        let known = self.followers.iter().position(|follower| follower.node == node);
        let index = known.unwrap_or_else(|| {
            self.followers.push(Follower { node, holds: BySeat::default() });
            self.followers.len() - 1
        });
        &mut self.followers[index]
    }

    /// A follower has died, or is too slow to be told from dead.
    fn lose(&mut self, round: &mut Round, node: NodeId) {
        let holds = self.follower(node).holds;
        self.followers.retain(|follower| follower.node != node);
        if self.node.is_alive(node) {
            self.node.send(node, &ToPresence::Dismissed { id: self.id });
        }
        for seat in Seat::BOTH {
            if holds[seat].is_none() || self.is_held(seat) {
                continue;
            }
            let ledger = &mut self.ledgers[seat];
            let in_touch = self.node.in_touch(node).unwrap_or(ledger.mark);
            // If they closed a socket elsewhere after this node fell silent, that was their last.
            ledger.went_down = ledger.closed.is_none_or(|closed| in_touch >= closed);
            let blind = round.instant - self.node.caught_up(in_touch).max(ledger.mark);
            (ledger.mark, ledger.last_held) = (round.instant, round.instant);
            self.credit(round, seat, blind.into(), Cause::Stall);
        }
    }

    fn hear_holder(
        &mut self,
        round: &mut Round,
        report: &Received<Report>,
        seat: Seat,
        at_deadline: bool,
    ) {
        if !self.holders(seat).any(|node| node == report.from) {
            return;
        }
        let attendance = report.body.seats[seat];
        let (reading, cause) = match attendance {
            Attendance::Here { reading, .. } => (reading, None),
            Attendance::Left { reading, cause, .. } => (reading, cause),
            Attendance::Waiting(_) | Attendance::Absent => (None, None),
        };
        let state = &self.history.state;
        let lived = self.lived_clock(report.from, seat, reading);
        if let Some(lived) =
            lived.filter(|&it| it > Millis::ZERO && attendance != Attendance::Absent)
        {
            // A clock that was running has run on while the report lay here.
            let was_running = matches!(attendance, Attendance::Here { blind: Millis::ZERO, .. })
                && reading.is_some_and(|it| it.spell == state.spell(seat));
            let waited =
                if was_running { (round.instant - report.arrived).into() } else { Millis::ZERO };
            let counted = state.clock_left(seat, round.now);
            let owed = lived - waited - counted;
            if owed > NOTICEABLE || at_deadline && counted <= Millis::ZERO {
                self.credit(round, seat, owed, round.cause_of_delay());
            }
        }
        if !is_connected(attendance) {
            self.follower(report.from).holds[seat] = None;
            let ledger = &mut self.ledgers[seat];
            (ledger.mark, ledger.last_held) = (round.instant, round.instant);
            ledger.closed = Some(round.instant);
            ledger.went_down = cause.is_some_and(|cause| cause != Cause::Drain);
            ledger.excuse = match attendance {
                Attendance::Left { blind, .. } if blind > DRAIN_ALLOWANCE => {
                    Some(retry_excuse(blind))
                }
                _ => cause.map(|cause| Excuse { up_to: DRAIN_ALLOWANCE, cause }),
            };
        }
    }

    fn let_in(&mut self, round: &mut Round, report: &Received<Report>, seat: Seat) {
        let attendance = report.body.seats[seat];
        if !is_connected(attendance) || self.holders(seat).any(|node| node == report.from) {
            return;
        }
        // An earlier owner let them in here, so this node has kept their time, whatever the other says.
        if self.is_held(seat) && matches!(attendance, Attendance::Here { .. }) {
            self.hold(report.from, seat, self.history.state.spell_began_with(seat));
            return self.hear_holder(round, report, seat, false);
        }
        if !self.is_held(seat) {
            let waited = match attendance {
                Attendance::Waiting(ms) | Attendance::Here { blind: ms, .. } => {
                    ms + (round.instant - report.arrived).into()
                }
                _ => Millis::ZERO,
            };
            let (mut fault, cause) = self.take_debt(round, seat, waited);
            let left = self.ledgers[seat].last_held;
            if self.node.was_troubled_since(left) {
                fault += (Millis::from(round.instant - left) - fault)
                    .clamp(Millis::ZERO, UNHEARD_ALLOWANCE);
            }
            let state = &self.history.state;
            match state.excuse(seat, round.now) {
                _ if !state.awaits(seat) => {}
                Some(_) => self.settle_excuse(round, seat, fault, cause, None),
                None => self.credit(round, seat, fault, cause),
            }
            if self.history.state.is_away(seat) {
                self.record(round, Event::Back { seat });
            }
            let ledger = &mut self.ledgers[seat];
            (ledger.went_down, ledger.excuse, ledger.closed) = (false, None, None);
            ledger.mark = ledger.mark.min(self.node.in_touch(report.from).unwrap_or(ledger.mark));
        }
        self.hold(report.from, seat, self.history.state.clock_left(seat, round.now));
    }

    /// What an absent player is owed for faults since the mark, the last `waited` of which they
    /// spent connected with nothing to see.
    fn take_debt(&mut self, round: &Round, seat: Seat, waited: Millis) -> (Millis, Cause) {
        let ledger = &mut self.ledgers[seat];
        let mark = std::mem::replace(&mut ledger.mark, round.instant);
        let takeover = std::mem::take(&mut ledger.takeover_debt);
        let waited = if waited > NOTICEABLE { waited.duration() } else { Default::default() };
        // The wait may reach back past the mark, which moves on while their knock is unheard.
        let knocked = round.instant.checked_sub(waited).unwrap_or(mark);
        let shut =
            self.node.door_shut_since(mark).saturating_sub(self.node.door_shut_since(knocked));
        let fault = Millis::from(shut + (round.instant - knocked));
        match () {
            () if takeover > Millis::ZERO => (takeover + fault, Cause::Takeover),
            () if shut.is_zero() => (fault, Cause::Stall),
            () => (fault, Cause::Outage),
        }
    }

    fn reconnect_excuse(&self, seat: Seat) -> Option<Excuse> {
        let up_to = RECONNECT_BUDGET - self.history.state.credited_to_reconnect(seat);
        (up_to > Millis::ZERO).then_some(Excuse { up_to, cause: Cause::Reconnect })
    }

    /// Pays what the open excuse has earned, and a `fault` that has just ended, without paying twice.
    fn settle_excuse(
        &mut self,
        round: &mut Round,
        seat: Seat,
        fault: Millis,
        cause: Cause,
        next: Option<Excuse>,
    ) {
        let state = &self.history.state;
        let Some((excuse, earned)) = state.excuse(seat, round.now) else { return };
        let before = state.excuse(seat, round.now - fault).map_or(Millis::ZERO, |(_, owed)| owed);
        let owed = before.max(Millis::ZERO) + fault;
        let cause = if owed > earned || next.is_some() { cause } else { excuse.cause };
        let ms = state.usable_credit(seat, owed.max(earned), round.now);
        self.record(round, Event::Credit { seat, ms, cause, excuse: next });
    }

    pub(super) fn credit(&mut self, round: &mut Round, seat: Seat, ms: Millis, cause: Cause) {
        let ms = self.history.state.usable_credit(seat, ms.max(Millis::ZERO), round.now);
        if ms > Millis::ZERO {
            self.record(round, Event::Credit { seat, ms, cause, excuse: None });
        }
    }
}

fn retry_excuse(fault: Millis) -> Excuse {
    Excuse { up_to: fault.min(RETRY_ALLOWANCE), cause: Cause::Outage }
}

fn is_connected(attendance: Attendance) -> bool {
    matches!(attendance, Attendance::Here { .. } | Attendance::Waiting(_))
}
