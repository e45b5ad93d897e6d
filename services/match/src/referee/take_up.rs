//! The first round of an actor: it creates the match, or works out where the last owner left it.

use picas_cluster::message::Attendance;
use picas_rules::{Event, Millis, Seat};
use tokio::time::Instant;

use super::mail::Tray;
use super::{Referee, Round};

/// An owner that was heard this recently was still at work: three beats.
const STILL_AT_WORK: Millis = Millis(600);

impl Referee {
    pub(super) fn take_up(&mut self, tray: &Tray, instant: Instant) -> Round {
        // The log holds no time after its last entry, but those who saw that entry have counted on.
        let head = self.history.head();
        let counts = tray.reports.iter().filter_map(|report| {
            let seen = report.body.seen.filter(|seen| Some(seen.head) == head)?;
            let waited = Millis::from(instant - report.arrived);
            Some((seen.now + waited, seen.orphaned + waited))
        });
        let counted = counts.min();
        let now = counted.map_or(Millis::ZERO, |(now, _)| now).max(self.history.at);
        self.anchor = Some((instant, now));
        let mut round = self.round(instant);
        if head.is_some() {
            self.record(&mut round, Event::Resumed);
        }

        for seat in Seat::BOTH {
            let was_here = !self.history.state.is_away(seat);
            let saw_it = |attendance| {
                matches!(attendance, Attendance::Here { .. } | Attendance::Left { .. })
            };
            let reports = tray.reports.iter().filter(|it| self.node.is_alive(it.from));
            for report in
                reports.filter(|it| was_here && saw_it(it.body.seats[seat])).collect::<Vec<_>>()
            {
                self.hold(report.from, seat, self.history.state.spell_began_with(seat));
            }
            let ledger = &mut self.ledgers[seat];
            ledger.settle_listed(&self.node);
            // An absent player has been given back nothing since the last entry.
            let unsettled = if was_here { Millis::ZERO } else { now - self.history.at };
            ledger.mark = instant.checked_sub(unsettled.duration()).unwrap_or(instant);
            ledger.last_held = ledger.mark;
            // With nobody to ask, an open excuse means that the presence nodes stopped just before we did.
            let was_outage =
                !self.history.was_handed_over || self.history.state.excuse(seat, now).is_some();
            // Nobody has kept this player's time, so all that is in doubt goes to them.
            let in_doubt = match counted {
                _ if self.is_held(seat) || head.is_none() => Millis::ZERO,
                Some(_) if was_here => now,
                Some((_, orphaned)) if orphaned > STILL_AT_WORK => orphaned,
                None if was_outage && was_here => now,
                None if was_outage => self.history.seating.setup.grace,
                _ => Millis::ZERO,
            };
            self.ledgers[seat].takeover_debt = in_doubt;
        }
        round
    }
}
