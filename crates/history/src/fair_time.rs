//! Checks the rules of fair time (`docs/promises.md`): players are charged neither too much nor too
//! little.
//!
//! For each turn we compute a lower bound, the time that must be charged, and an upper bound, the
//! time that may be. The turn's cost must lie between them. The match must end once the lower bound
//! has used up a clock or a grace period, and must not end before the upper bound has.

use std::ops::Range;
use std::time::Duration;

use picas_protocol::{Message, Reason, View};

use crate::connection::Connection;
use crate::faults::{Faults, RECOVERY, TOLERANCE, affects_match};
use crate::history::Record;
use crate::seat_time::SeatTime;
use crate::spans::{ALWAYS, Ms, Spans};
use crate::turns::{Turn, Turns};
use crate::{Assessment, Conditions, Fault, Violation};

/// How late a timeout or a forfeit may come when a node that the match depends on is unhealthy.
const UNHEALTHY_TOLERANCE: Ms = 4_000;

/// How long the recording process takes to catch up with its sockets after a stall.
const RECORDER_RECOVERY: Ms = 50;

struct Checker<'a> {
    view: &'a View,
    turns: Turns<'a>,
    seats: [SeatTime; 2],
    faults: Faults,
    conditions: &'a Conditions,
    /// When a client first heard that the match had ended, or the time of the check if none has.
    end: Ms,
}

pub fn check(
    records: &[&Record],
    view: &View,
    faults: Vec<(Fault, Range<Ms>)>,
    conditions: &Conditions,
    now: Ms,
    assessment: &mut Assessment,
) {
    let (faults, turns) = (Faults(faults), Turns::new(records, view));
    let mut seats = [0, 1].map(|seat: u8| {
        let connection =
            Connection::new(records, view.seats[usize::from(seat)].player.id, seat, turns.began);
        SeatTime::new(connection, &faults, conditions)
    });
    // While the match waits for an answer from the rival's unhealthy node, it can't record a
    // departure or a return. So that time need not be charged.
    for seat in 0..2 {
        let waits = seats[seat].connection.absences.iter().flat_map(|absence| {
            let Range { start, end } = absence.span;
            [start..absence.announced.unwrap_or(start), absence.returned..end]
        });
        let waits: Spans = waits.collect();
        let held_up = &waits & &seats[1 - seat].node_effects;
        seats[seat].must_charge_away = &seats[seat].must_charge_away - &held_up;
    }
    let end = turns.ended.unwrap_or(now);
    let checker = Checker { view, turns, seats, faults, conditions, end };
    // We can't check the time of a bot, or of a player whose sockets are not in this history.
    let recorded = || (0..2).filter(|&seat| !checker.seats[seat].connection.sockets.is_empty());
    let unspent: Vec<_> =
        recorded().map(|seat| (seat, checker.check_turns(seat, assessment))).collect();
    recorded().for_each(|seat| checker.check_absences(seat, assessment));

    let Some(result) = assessment.result else { return };
    let is_loser = |seat: usize| result.winner != Some(seat as u8);
    let losers = unspent.iter().filter(|(seat, _)| is_loser(*seat));
    let shortfall = match result.reason {
        Reason::Timeout => losers.map(|(_, unspent)| *unspent).min(),
        Reason::Void if unspent.len() == 2 => {
            // A tournament's match is also void once neither player has come within the grace period.
            let no_show =
                view.tournament.map(|_| checker.unspent_grace(0).max(checker.unspent_grace(1)));
            losers.map(|(_, unspent)| *unspent).chain(no_show).min()
        }
        Reason::Forfeit => losers.map(|(seat, _)| checker.unspent_grace(*seat)).min(),
        _ => None,
    };
    if exceeds(shortfall.unwrap_or(0), TOLERANCE, &mut assessment.overcharge) {
        let detail = format!("{result:?} came {} ms early", shortfall.unwrap_or(0));
        assessment.add(Violation::UnearnedTimeout, detail);
    }
}

/// Returns whether `figure` is over `tolerance`, and raises `worst` to it if it is the largest so
/// far.
fn exceeds(figure: Ms, tolerance: Ms, worst: &mut Duration) -> bool {
    *worst = Duration::from_millis(figure.max(0) as u64).max(*worst);
    figure > tolerance
}

fn credit_in<'a>(events: impl IntoIterator<Item = &'a Message>, seat: usize) -> Ms {
    let credit = |event: &Message| match event {
        Message::Clocks { seat: to, credit_ms, .. } if usize::from(*to) == seat => *credit_ms as Ms,
        _ => 0,
    };
    events.into_iter().map(credit).sum()
}

impl Checker<'_> {
    /// Checks the cost of each of the seat's turns. Returns the least time that can have been left
    /// on its clock at the end.
    fn check_turns(&self, seat: usize, assessment: &mut Assessment) -> Ms {
        // If no client saw the clock after a turn, that turn is checked together with the next one.
        let (mut clock, mut most, mut least, mut is_single) =
            (self.view.terms.clock_ms, 0, 0, true);
        for (number, turn) in self.turns.of(seat).iter().enumerate() {
            most += self.may_charge(seat, turn).total();
            let (certain, credit) =
                (self.must_charge(seat, turn), self.announced_credit(seat, turn));
            let accepted = match credit {
                _ if self.conditions.lists_every_fault => 0,
                Some(credit) => credit,
                None => certain.total() + TOLERANCE,
            };
            if turn.ending.heard.is_none() {
                let due = certain
                    .reaches(clock - least + accepted)
                    .filter(|_| turn.ending.sent.is_none());
                self.check_deadline(due, self.end, format!("seat {seat}'s clock"), assessment);
                break;
            }
            least += certain.total() - accepted;
            let Some(left) = turn.ending.clock else {
                is_single = false;
                continue;
            };
            let charge = clock - left;
            let detail = |bound: &str, ms: Ms| {
                format!(
                    "move {number} of seat {seat} cost {charge} ms, and should have cost {bound} {ms}"
                )
            };
            if exceeds(charge - most, TOLERANCE, &mut assessment.overcharge) {
                assessment.add(Violation::Overcharge, detail("at most", most));
            }
            let tolerance = self.conditions.undercharge_tolerance.as_millis() as Ms;
            if exceeds(least - charge, tolerance, &mut assessment.over_credit) || charge < 0 {
                assessment.add(Violation::OverCredit, detail("at least", least));
            }
            if let Some(credit) = credit.filter(|_| is_single) {
                self.check_announcement(seat, turn, charge, credit, assessment);
            }
            (clock, most, least, is_single) = (left, 0, 0, true);
        }
        clock - most
    }

    fn may_charge(&self, seat: usize, turn: &Turn) -> Spans {
        let (time, end) = (&self.seats[seat], turn.ending.heard.unwrap_or(self.end));
        let thinking = turn.seen..turn.ending.sent.unwrap_or(end);
        let theirs = &time.may_charge_connected.within(thinking)
            | &time.may_charge_away.within(turn.earliest_start..end);
        // While the recording process is stalled, frames wait in its sockets, and the server
        // rightly charges the player for that time.
        &theirs
            | &self
                .recorder_stalls()
                .within(turn.earliest_start.max(self.turns.began - RECOVERY)..end)
    }

    fn must_charge(&self, seat: usize, turn: &Turn) -> Spans {
        let time = &self.seats[seat];
        let span = turn.latest_start..turn.ending.sent.unwrap_or(self.end).min(self.end);
        // A fault of the match node or the store can delay a turn on its way to a connected player,
        // but does not stop them from thinking once they have it. The exception is when their own
        // node is dropped, because its count of their clock is then lost.
        let awaited = span.start..turn.ending.heard.unwrap_or(self.end);
        let was_dropped = time.node_effects.overlaps(awaited.clone())
            || self.was_announced_away(seat, turn)
            || time.connection.absences.iter().any(|absence| awaited.contains(&absence.span.start));
        let exposed = if was_dropped { span.clone() } else { span.start..turn.seen };
        let connected =
            &time.must_charge_connected - &self.faults.effects(affects_match).within(exposed);
        (&(&connected | &time.must_charge_away) - &self.recorder_stalls()).within(span)
    }

    fn recorder_stalls(&self) -> Spans {
        self.faults.spans(|fault| fault == Fault::RecorderStalled).widened(0, RECORDER_RECOVERY)
    }

    /// The events of a turn, starting with the one that began it. Returns `None` if any was not
    /// recorded.
    fn events_of(&self, turn: &Turn) -> Option<Vec<&Message>> {
        let last = match turn.ending.heard {
            Some(_) => turn.ending.seq?,
            None => self.turns.events.last_key_value().map_or(0, |(seq, _)| *seq),
        };
        (turn.start_seq?.max(1)..=last).map(|seq| self.turns.events.get(&seq).copied()).collect()
    }

    fn was_announced_away(&self, seat: usize, turn: &Turn) -> bool {
        let is_away = |event: &&Message| {
            event.moment().is_some_and(|moment| moment.grace_left[seat].is_some())
        };
        self.events_of(turn).is_none_or(|events| events.iter().any(is_away))
    }

    fn announced_credit(&self, seat: usize, turn: &Turn) -> Option<Ms> {
        Some(credit_in(self.events_of(turn)?, seat))
    }

    /// Checks the credit that was announced for a turn. It must equal the turn's real duration
    /// minus what was charged for it.
    fn check_announcement(
        &self,
        seat: usize,
        turn: &Turn,
        charge: Ms,
        credit: Ms,
        assessment: &mut Assessment,
    ) {
        let Some((sent, heard)) = turn.ending.sent.zip(turn.ending.heard) else { return };
        let (least, most) =
            (sent - turn.latest_start - charge, heard - turn.earliest_start - charge);
        // If they were away as the turn began, a credit may be for their grace period too.
        let first = self.events_of(turn).and_then(|events| events.first()?.moment().copied());
        let began_away = first.is_some_and(|moment| moment.grace_left[seat].is_some());
        if credit < least - TOLERANCE || credit > most + TOLERANCE && !began_away {
            let detail =
                format!("seat {seat} was told of {credit} ms, and was given {least} to {most}");
            assessment.add(Violation::MisreportedCredit, detail);
        }
    }

    fn check_absences(&self, seat: usize, assessment: &mut Assessment) {
        // Until either player has chosen a secret, a grace period runs only while the rival is
        // connected (rule 19 in `docs/rules.md`).
        let rival = &self.seats[1 - seat];
        let unready = ALWAYS.start..self.turns.first_ready().unwrap_or(self.end);
        let rival_is_away = match self.view.seats[1 - seat].player.bot {
            Some(_) => Spans::default(),
            None => {
                &Spans::from(ALWAYS)
                    - &(&rival.must_charge_connected - &self.faults.effects(affects_match))
            }
        };
        let suspended = rival_is_away.within(unready);
        for absence in &self.seats[seat].connection.absences {
            let end = absence.returned.min(self.end);
            let restart = suspended.within(absence.span.start..end).iter().next_back();
            let start = restart.map_or(absence.span.start, |span| span.end).max(self.turns.began);
            let certain =
                &self.seats[seat].must_charge_away.within(start..end) - &self.recorder_stalls();
            let accepted = if self.conditions.lists_every_fault {
                0
            } else {
                credit_in(self.turns.events.values().copied(), seat)
            };
            let due = certain.reaches(self.view.grace_ms as Ms + accepted);
            self.check_deadline(due, end, format!("seat {seat}'s grace"), assessment);
        }
    }

    /// The least that can have been left of the seat's grace period at the end.
    fn unspent_grace(&self, seat: usize) -> Ms {
        let time = &self.seats[seat];
        // A player who comes back too late may be shown the match, and leave again, before it ends.
        let recorded = time.connection.last_away.map_or(self.end, |(_, at)| at);
        let last = time.connection.absences.iter().rfind(|absence| absence.span.start <= recorded);
        let span = last.map_or(ALWAYS.start, |absence| absence.span.start)..self.end;
        self.view.grace_ms as Ms
            - (&time.may_charge_away | &self.recorder_stalls()).within(span).total()
    }

    /// Checks that the match did not go on for too long after `due`, when a clock or a grace period
    /// ran out. `live_until` is the last instant at which it is known to have been live.
    fn check_deadline(
        &self,
        due: Option<Ms>,
        live_until: Ms,
        what: String,
        assessment: &mut Assessment,
    ) {
        let Some(due) = due else { return };
        let effects = &(&self.seats[0].listed_node_effects | &self.seats[1].listed_node_effects)
            | &self.faults.effects(affects_match);
        let is_healthy = self.conditions.lists_every_fault && !effects.overlaps(due..live_until);
        let stopped = &self.faults.spans(affects_match) | &self.recorder_stalls();
        let delay = (&Spans::from(due..live_until) - &stopped).total();
        if exceeds(
            delay,
            if is_healthy { TOLERANCE } else { UNHEALTHY_TOLERANCE },
            &mut assessment.deadline_delay,
        ) {
            assessment.add(
                Violation::MissedDeadline,
                format!("{what} ran out at {due}, and the match went on for {delay} ms"),
            );
        }
    }
}
