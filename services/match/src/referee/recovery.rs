//! An actor's first round. It creates the match, or works out where the last owner left it.

use picas_cluster::NodeId;
use picas_cluster::message::Attendance;
use picas_cluster::store::Head;
use picas_cluster::timekeeping::{ClockMark, Holder, Timekeeping};
use picas_rules::{BySeat, Cause, Event, Millis, Seat};

use super::inbox::Inbox;
use super::{Environment, Referee, Round};

/// What was read from the store with a live match's log, or remembered from before.
#[derive(Default)]
pub struct Recovery {
    /// The nodes that the directory lists for each player, dead ones included.
    pub listed: BySeat<Vec<NodeId>>,
    /// That of the last owner.
    pub mark: Option<ClockMark>,
    /// The nodes that followed the match before its log was read again.
    pub followers: Vec<NodeId>,
    /// Entries that were known to be stored before the log was read.
    pub witnessed: Vec<Head>,
}

impl Referee {
    /// `silent` are the nodes that did not answer the first probe.
    pub(super) fn recover<'a>(
        &mut self,
        env: &'a dyn Environment,
        recovery: &Recovery,
        inbox: &Inbox,
        silent: &[NodeId],
    ) -> Round<'a> {
        let is_new = self.history.head().is_none();
        let before = self.history.timekeeping.clone();
        let mark = before.as_ref().zip(recovery.mark.as_ref());
        if !is_new {
            self.ownerless = self.time_without_owner(env, inbox, mark);
        }
        let now = self.ownerless.end;
        (self.record.zero, self.record.epoch) = (env.now() - now, env.time_of_day() - now);
        let mut round = self.round(env);

        if is_new {
            // A player who has no socket was dropped if all of their nodes are gone, or are going.
            for seat in Seat::BOTH {
                let cause_at = |node: &NodeId| match () {
                    () if silent.contains(node) => Some(Cause::Reconnect),
                    () => (!env.is_serving(*node)).then_some(Cause::Drain),
                };
                let causes: Option<Vec<_>> = recovery.listed[seat].iter().map(cause_at).collect();
                let cause = causes.and_then(|causes| causes.last().copied());
                self.begin_absence(seat, now, cause);
            }
            return round;
        }
        self.apply(&mut round, Event::Resumed);
        for seat in Seat::BOTH {
            let state = &self.history.state;
            self.seats[seat].settled = state.excused_since(seat).unwrap_or(self.history.at);
            let record = &mut self.record.seats[seat];
            match &before {
                Some(before) => record.clone_from(&before.seats[seat]),
                // The first release did not store who held a player, so their nodes' word is taken.
                None => {
                    let holders = inbox.reports.iter().filter(|report| {
                        let attendance = report.body.seats[seat];
                        !state.is_away(seat)
                            && matches!(
                                attendance,
                                Attendance::Here { .. } | Attendance::Left { .. }
                            )
                    });
                    let holder =
                        |node| Holder { node, admitted: Millis::ZERO, synced: Millis::ZERO };
                    record.holders = holders.map(|report| holder(report.from)).collect();
                    record.waited = state.credited_to_reconnect(seat);
                }
            }

            // The log says that the player was here. If no node now speaks for them, we dropped them.
            let last_answered = |holder: &Holder| {
                let silence = mark.and_then(|(before, mark)| {
                    mark.silent
                        .iter()
                        .find(|(node, _)| *node == holder.node)
                        .map(|(_, at)| *at - before.zero)
                });
                silence.unwrap_or(now).min(self.ownerless.start).max(holder.synced)
            };
            let since = record.holders.iter().map(last_answered).max();
            record.holders.retain(|holder| {
                let report =
                    inbox.report_from(holder.node).filter(|_| !silent.contains(&holder.node));
                report.is_some_and(|report| report.seats[seat] != Attendance::Absent)
            });
            if record.holders.is_empty() && !state.is_away(seat) && !self.is_bot(seat) {
                self.begin_absence(
                    seat,
                    since.unwrap_or(self.ownerless.start),
                    Some(Cause::Reconnect),
                );
            }
        }
        round
    }

    /// From when the last owner last ran the match until now, in match time.
    ///
    /// Only the start moves a clock. All of the span is given back to absent players, and connected
    /// ones have their own nodes' readings, so an error in the end changes only the credit that is shown.
    fn time_without_owner(
        &self,
        env: &dyn Environment,
        inbox: &Inbox,
        mark: Option<(&Timekeeping, &ClockMark)>,
    ) -> std::ops::Range<Millis> {
        let history = &self.history;
        let witnesses = || {
            inbox.reports.iter().filter_map(|report| {
                let seen = report.body.seen.filter(|seen| history.contains(seen.head))?;
                Some((seen.now + (env.now() - report.sent), seen.now - seen.orphaned))
            })
        };
        let start = match (mark, &history.timekeeping) {
            _ if history.was_handed_over => None,
            (Some((before, mark)), _) => {
                Some(mark.at - before.zero - (mark.downtime - before.downtime).max(Millis::ZERO))
            }
            (None, Some(_)) => None,
            (None, None) => witnesses().map(|(_, last_heard)| last_heard).max(),
        };
        let start = start.unwrap_or(history.at).max(history.at);
        let by_date = history.timekeeping.as_ref().map(|before| env.time_of_day() - before.epoch);
        let end = witnesses().map(|(now, _)| now).max().or(by_date).unwrap_or(start);
        start..end.max(start)
    }
}
