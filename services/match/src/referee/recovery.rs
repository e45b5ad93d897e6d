//! A referee's first round. It either creates the match, or works out when the previous owner
//! stopped and what time the players are owed.

use picas_cluster::NodeId;
use picas_rules::{BySeat, Cause, Event, Millis, Seat};
use picas_schema::log::ReplayedLog;
use picas_schema::message::{LastSeen, SeatPresence};
use picas_schema::timekeeping::{ClockMark, SeatNode, SeatRecord, Timekeeping};
use picas_store::Head;

use super::inbox::Inbox;
use super::{Environment, Referee, Round};

/// We estimate the match's time from the time of day, unless that differs from the presence nodes'
/// estimates by more than this. The margin is wide because theirs can be seconds off after a stall.
const DATE_ERROR: Millis = Millis(10_000);

/// What a referee needs, besides the log, to start or take over a live match.
#[derive(Default)]
pub struct Recovery {
    /// The nodes that the directory lists for each player, dead ones included.
    pub listed: BySeat<Vec<NodeId>>,
    /// The previous owner's clock mark, which says when it last ran.
    pub mark: Option<ClockMark>,
    /// Entries that were known to be stored before the log was read. If the log lacks one, the
    /// store has lost history.
    pub known_heads: Vec<Head>,
}

impl Referee {
    pub(super) fn recover<'a>(
        &mut self,
        env: &'a dyn Environment,
        recovery: &Recovery,
        inbox: &Inbox,
    ) -> Round<'a> {
        let is_new = self.history.head().is_none();
        let before = self.history.timekeeping.clone();
        let mark = before.as_ref().zip(recovery.mark.as_ref());
        if !is_new {
            self.ownerless = self.time_without_owner(env, inbox, mark);
        }
        let now = self.ownerless.end;
        (self.timekeeping.zero, self.timekeeping.epoch) =
            (env.now() - now, env.time_of_day() - now);
        let mut round = self.round(env);
        if is_new {
            for seat in Seat::BOTH {
                self.begin_absence(seat, now, cause_of_drop(env, inbox, &recovery.listed[seat]));
            }
            return round;
        }

        self.apply(&mut round, Event::Resumed);
        for seat in Seat::BOTH {
            let mut record = match &before {
                Some(before) => before.seats[seat].clone(),
                None => self.record_of_first_release(inbox, seat),
            };
            let last_answered = |seat_node: &SeatNode| {
                let marked = mark.map(|(before, mark)| {
                    mark.last_answered(seat_node.node, self.id) - before.zero
                });
                seat_node
                    .answered
                    .or(marked)
                    .unwrap_or_default()
                    .clamp(seat_node.synced.min(now), now)
            };
            let is_reported = |seat_node: &&SeatNode| {
                let report = inbox.report_from(seat_node.node);
                report.is_some_and(|report| report.seats[seat] != SeatPresence::Absent)
            };
            let silent = record.nodes.iter().filter(|seat_node| !is_reported(seat_node));
            let silent: Vec<_> =
                silent.map(|seat_node| (*seat_node, last_answered(seat_node))).collect();
            record.nodes.iter_mut().for_each(|seat_node| seat_node.answered = None);
            self.timekeeping.seats[seat] = record;

            let state = &self.history.state;
            if self.has_connection(seat) || state.is_away(seat) || self.is_bot(seat) {
                self.seats[seat].credited_until =
                    state.paused_since(seat).unwrap_or(self.history.at);
            } else {
                // Only a log of the first release gets here: it shows the player as connected, but
                // no node reports them. We treat them as dropped when the previous owner stopped.
                self.begin_absence(seat, self.ownerless.start, Some(Cause::Reconnect));
            }
            for (seat_node, answered) in silent {
                self.drop_silent_node(&round, inbox, seat, seat_node, answered);
            }
        }
        round
    }

    /// Rebuilds a seat's record from the presence nodes' reports, because the first release did not
    /// store where players were connected.
    fn record_of_first_release(&self, inbox: &Inbox, seat: Seat) -> SeatRecord {
        let state = &self.history.state;
        let seat_nodes = inbox.reports.iter().filter(|report| {
            let has_seen_them = matches!(
                report.body.seats[seat],
                SeatPresence::Here { .. } | SeatPresence::Left { .. }
            );
            has_seen_them && !state.is_away(seat)
        });
        let seat_nodes = seat_nodes.map(|report| SeatNode::new(report.from, Millis::ZERO));
        SeatRecord {
            nodes: seat_nodes.collect(),
            waited: state.credited_to_reconnect(seat),
            lost: None,
        }
    }

    /// Returns the span of match time from when the previous owner last ran the match until now.
    ///
    /// Only the start affects the clocks. Absent players get the whole span back, and connected
    /// players' clocks come from their presence nodes. So an error in the end changes only the
    /// amount of credit that is shown.
    fn time_without_owner(
        &self,
        env: &dyn Environment,
        inbox: &Inbox,
        mark: Option<(&Timekeeping, &ClockMark)>,
    ) -> std::ops::Range<Millis> {
        let history = &self.history;
        let is_known = |seen: &LastSeen| history.contains(seen.head);
        let last_seen = || {
            let reports = inbox.reports.iter();
            reports.filter_map(|report| Some((report, report.body.seen.filter(is_known)?)))
        };
        let start = match (mark, &history.timekeeping) {
            _ if history.was_handed_over => None,
            (Some((before, mark)), _) => {
                Some(mark.at - before.zero - (mark.downtime - before.downtime).max(Millis::ZERO))
            }
            (None, Some(_)) => None,
            (None, None) => last_seen().map(|(_, seen)| seen.now - seen.since_owner_heard).max(),
        };
        let start = start.unwrap_or(history.at).max(history.at);

        // After a silence, a link can seem far slower than it is, which makes `estimate` too high.
        // `least` assumes no delay at all.
        let least = last_seen().map(|(report, seen)| seen.now + (env.now() - report.arrived)).max();
        let estimate = last_seen().map(|(report, seen)| seen.now + (env.now() - report.sent)).max();
        let is_plausible = |date: &Millis| {
            let bounds = least.zip(estimate);
            bounds.is_none_or(|(low, high)| (low - DATE_ERROR..=high + DATE_ERROR).contains(date))
        };
        let by_date = history.timekeeping.as_ref().map(|before| env.time_of_day() - before.epoch);
        let by_clocks = Seat::BOTH.map(|seat| self.time_by_clock(env, inbox, seat));
        let ends = by_clocks.into_iter().chain([by_date.filter(is_plausible).or(estimate)]);
        start..ends.flatten().fold(start, Millis::max)
    }

    /// A lower bound on the current match time, from the running clock of a connected player. If we
    /// resumed at an earlier time, that player would gain the difference.
    fn time_by_clock(&self, env: &dyn Environment, inbox: &Inbox, seat: Seat) -> Option<Millis> {
        let ReplayedLog { state, at, timekeeping, .. } = &self.history;
        let runs_out = *at + state.clock_left(seat, *at);
        let times = timekeeping.as_ref()?.seats[seat].nodes.iter().map(|seat_node| {
            let report = inbox.reports.iter().find(|report| report.from == seat_node.node)?;
            let reading = report.body.reading(seat, state.move_number(seat), seat_node.admitted)?;
            Some(runs_out - reading.left + (env.now() - report.arrived))
        });
        times.flatten().min().filter(|_| state.awaits(seat))
    }
}

/// Decides whether the server is to blame if a player has no socket as their match begins. It is if
/// the directory lists at least one node for them, and all of those are dead, silent or shutting
/// down.
fn cause_of_drop(env: &dyn Environment, inbox: &Inbox, listed: &[NodeId]) -> Option<Cause> {
    let cause_at = |node: &NodeId| match inbox.report_from(*node) {
        Some(report) => report.closing,
        None if env.has_left(*node) => Some(Cause::Drain),
        None => Some(Cause::Reconnect),
    };
    listed.iter().map(cause_at).collect::<Option<Vec<_>>>()?.pop()
}
