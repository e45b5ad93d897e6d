//! An actor's first round. It creates the match, or works out where the last owner left it.

use picas_cluster::NodeId;
use picas_rules::{BySeat, Cause, Event, Millis, Seat};
use picas_schema::log::ReplayedLog;
use picas_schema::message::{LastSeen, SeatPresence};
use picas_schema::timekeeping::{ClockMark, SeatNode, SeatRecord, Timekeeping};
use picas_store::Head;

use super::inbox::Inbox;
use super::{Environment, Referee, Round};

/// The presence nodes' estimates of a match's time can be seconds out after a stall, so the date is
/// believed unless it is further than this from them.
const DATE_ERROR: Millis = Millis(10_000);

/// What was read from the store with a live match's log, or remembered from before.
#[derive(Default)]
pub struct Recovery {
    /// The nodes that the directory lists for each player, dead ones included.
    pub listed: BySeat<Vec<NodeId>>,
    /// That of the last owner.
    pub mark: Option<ClockMark>,
    /// Entries that were known to be stored before the log was read.
    pub witnessed: Vec<Head>,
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
        (self.record.zero, self.record.epoch) = (env.now() - now, env.time_of_day() - now);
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
            let last_answered = |holder: &SeatNode| {
                let marked = mark
                    .map(|(before, mark)| mark.last_answered(holder.node, self.id) - before.zero);
                holder.answered.or(marked).unwrap_or_default().clamp(holder.synced.min(now), now)
            };
            let is_spoken_for = |holder: &&SeatNode| {
                let report = inbox.report_from(holder.node);
                report.is_some_and(|report| report.seats[seat] != SeatPresence::Absent)
            };
            let silent = record.holders.iter().filter(|holder| !is_spoken_for(holder));
            let silent: Vec<_> = silent.map(|holder| (*holder, last_answered(holder))).collect();
            record.holders.iter_mut().for_each(|holder| holder.answered = None);
            self.record.seats[seat] = record;

            let state = &self.history.state;
            if self.is_held(seat) || state.is_away(seat) || self.is_bot(seat) {
                self.seats[seat].settled = state.paused_since(seat).unwrap_or(self.history.at);
            } else {
                // The first release's log says that the player was here, and no node speaks for them.
                self.begin_absence(seat, self.ownerless.start, Some(Cause::Reconnect));
            }
            for (holder, answered) in silent {
                self.drop_holder(&round, inbox, seat, holder, answered);
            }
        }
        round
    }

    /// The first release did not store who held a player, so their nodes' word is taken.
    fn record_of_first_release(&self, inbox: &Inbox, seat: Seat) -> SeatRecord {
        let state = &self.history.state;
        let holders = inbox.reports.iter().filter(|report| {
            let has_seen_them = matches!(
                report.body.seats[seat],
                SeatPresence::Here { .. } | SeatPresence::Left { .. }
            );
            has_seen_them && !state.is_away(seat)
        });
        let holders = holders.map(|report| SeatNode::new(report.from, Millis::ZERO));
        SeatRecord {
            holders: holders.collect(),
            waited: state.credited_to_reconnect(seat),
            lost: None,
        }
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
        let is_known = |seen: &LastSeen| history.contains(seen.head);
        let witnesses = || {
            let reports = inbox.reports.iter();
            reports.filter_map(|report| Some((report, report.body.seen.filter(is_known)?)))
        };
        let start = match (mark, &history.timekeeping) {
            _ if history.was_handed_over => None,
            (Some((before, mark)), _) => {
                Some(mark.at - before.zero - (mark.downtime - before.downtime).max(Millis::ZERO))
            }
            (None, Some(_)) => None,
            (None, None) => witnesses().map(|(_, seen)| seen.now - seen.orphaned).max(),
        };
        let start = start.unwrap_or(history.at).max(history.at);

        // After a silence a link can seem far slower than it is, so the estimate may be too high.
        let least = witnesses().map(|(report, seen)| seen.now + (env.now() - report.arrived)).max();
        let estimate = witnesses().map(|(report, seen)| seen.now + (env.now() - report.sent)).max();
        let is_plausible = |date: &Millis| {
            let bounds = least.zip(estimate);
            bounds.is_none_or(|(low, high)| (low - DATE_ERROR..=high + DATE_ERROR).contains(date))
        };
        let by_date = history.timekeeping.as_ref().map(|before| env.time_of_day() - before.epoch);
        let by_clocks = Seat::BOTH.map(|seat| self.time_by_clock(env, inbox, seat));
        let ends = by_clocks.into_iter().chain([by_date.filter(is_plausible).or(estimate)]);
        start..ends.flatten().fold(start, Millis::max)
    }

    /// The least that the match's time can be, by the clock of a connected player. With an earlier
    /// time, they would gain the difference.
    fn time_by_clock(&self, env: &dyn Environment, inbox: &Inbox, seat: Seat) -> Option<Millis> {
        let ReplayedLog { state, at, timekeeping, .. } = &self.history;
        let runs_out = *at + state.clock_left(seat, *at);
        let times = timekeeping.as_ref()?.seats[seat].holders.iter().map(|holder| {
            let report = inbox.reports.iter().find(|report| report.from == holder.node)?;
            let reading = report.body.reading(seat, state.move_number(seat), holder.admitted)?;
            Some(runs_out - reading.left + (env.now() - report.arrived))
        });
        times.flatten().min().filter(|_| state.awaits(seat))
    }
}

/// Why a player has no socket as their match begins. It is our doing if all the nodes that the
/// directory lists for them are gone, or are going.
fn cause_of_drop(env: &dyn Environment, inbox: &Inbox, listed: &[NodeId]) -> Option<Cause> {
    let cause_at = |node: &NodeId| match inbox.report_from(*node) {
        Some(report) => report.closing,
        None if env.has_left(*node) => Some(Cause::Drain),
        None => Some(Cause::Reconnect),
    };
    listed.iter().map(cause_at).collect::<Option<Vec<_>>>()?.pop()
}
