//! The rules of fair time, checked from both sides.
//!
//! Each turn's cost must lie between the time that must be charged and the time that may be. A match
//! must end once the first has used up a clock or a grace period, and not before the second has.

use std::ops::Range;
use std::time::Duration;

use picas_protocol::{Message, Reason, View};

use crate::connection::Connection;
use crate::faults::{Faults, RECOVERY, TOLERANCE, is_of_match};
use crate::history::Record;
use crate::seat_time::SeatTime;
use crate::spans::{ALWAYS, Ms, Spans};
use crate::turns::{Turn, Turns};
use crate::{Assessment, Conditions, Fault, Violation};

/// How late a deadline may fall when one of the match's own nodes is sick.
const SICK_TOLERANCE: Ms = 4_000;

/// A recorder that has stalled has caught up with its sockets after this long.
const RECORDER_RECOVERY: Ms = 50;

struct Checker<'a> {
    view: &'a View,
    turns: Turns<'a>,
    seats: [SeatTime; 2],
    faults: Faults,
    conditions: &'a Conditions,
    /// When the match was heard to end, or else the present.
    end: Ms,
}

pub fn check(
    records: &[&Record],
    view: &View,
    faults: Vec<(Fault, Range<Ms>)>,
    conditions: &Conditions,
    now: Ms,
    verdict: &mut Assessment,
) {
    let (faults, turns) = (Faults(faults), Turns::new(records, view));
    let mut seats = [0, 1].map(|seat: u8| {
        let connection =
            Connection::new(records, view.seats[usize::from(seat)].player.id, seat, turns.began);
        SeatTime::new(connection, &faults, conditions)
    });
    // While the match asks the rival's sick node, it records neither a departure nor a return.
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
    // Nothing is known of the time of a bot, or of a player whom somebody else records.
    let recorded = || (0..2).filter(|&seat| !checker.seats[seat].connection.sockets.is_empty());
    let unspent: Vec<_> =
        recorded().map(|seat| (seat, checker.check_turns(seat, verdict))).collect();
    recorded().for_each(|seat| checker.check_absences(seat, verdict));

    let Some(result) = verdict.result else { return };
    let is_loser = |seat: usize| result.winner != Some(seat as u8);
    let losers = unspent.iter().filter(|(seat, _)| is_loser(*seat));
    let shortfall = match result.reason {
        Reason::Timeout => losers.map(|(_, unspent)| *unspent).min(),
        Reason::Void if unspent.len() == 2 => losers.map(|(_, unspent)| *unspent).min(),
        Reason::Forfeit => losers.map(|(seat, _)| checker.unspent_grace(*seat)).min(),
        _ => None,
    };
    if exceeds(shortfall.unwrap_or(0), TOLERANCE, &mut verdict.overcharge) {
        let detail = format!("{result:?} came {} ms early", shortfall.unwrap_or(0));
        verdict.add(Violation::UnearnedTimeout, detail);
    }
}

/// Notes the worst figure, and tells whether this one is too large.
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
    /// Returns the least that can have been left on the seat's clock at the end.
    fn check_turns(&self, seat: usize, verdict: &mut Assessment) -> Ms {
        // Turns whose own cost nobody was told are judged together with the next.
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
                self.check_deadline(due, self.end, format!("seat {seat}'s clock"), verdict);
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
            if exceeds(charge - most, TOLERANCE, &mut verdict.overcharge) {
                verdict.add(Violation::Overcharge, detail("at most", most));
            }
            let tolerance = self.conditions.undercharge_tolerance.as_millis() as Ms;
            if exceeds(least - charge, tolerance, &mut verdict.over_credit) || charge < 0 {
                verdict.add(Violation::OverCredit, detail("at least", least));
            }
            if let Some(credit) = credit.filter(|_| is_single) {
                self.check_announcement(seat, turn, charge, credit, verdict);
            }
            (clock, most, least, is_single) = (left, 0, 0, true);
        }
        clock - most
    }

    fn may_charge(&self, seat: usize, turn: &Turn) -> Spans {
        let (time, end) = (&self.seats[seat], turn.ending.heard.unwrap_or(self.end));
        let thought = turn.seen..turn.ending.sent.unwrap_or(end);
        let theirs = &time.may_charge_connected.within(thought)
            | &time.may_charge_away.within(turn.earliest_start..end);
        // A frame that waits for a stalled recorder waits on the player's time.
        &theirs
            | &self
                .recorder_stalls()
                .within(turn.earliest_start.max(self.turns.began - RECOVERY)..end)
    }

    fn must_charge(&self, seat: usize, turn: &Turn) -> Spans {
        let time = &self.seats[seat];
        let span = turn.latest_start..turn.ending.sent.unwrap_or(self.end).min(self.end);
        // A fault elsewhere can keep a turn from reaching a connected player, but can't stop them from
        // thinking. That changes if their node is dropped, since its count is then lost.
        let awaited = span.start..turn.ending.heard.unwrap_or(self.end);
        let was_dropped = time.node_effects.overlaps(awaited.clone())
            || self.was_announced_away(seat, turn)
            || time.connection.absences.iter().any(|it| awaited.contains(&it.span.start));
        let exposed = if was_dropped { span.clone() } else { span.start..turn.seen };
        let connected =
            &time.must_charge_connected - &self.faults.effects(is_of_match).within(exposed);
        (&(&connected | &time.must_charge_away) - &self.recorder_stalls()).within(span)
    }

    fn recorder_stalls(&self) -> Spans {
        self.faults.spans(|fault| fault == Fault::RecorderStalled).widened(0, RECORDER_RECOVERY)
    }

    /// The events of a turn, from the one that began it, if none was missed.
    fn events_of(&self, turn: &Turn) -> Option<Vec<&Message>> {
        let last = match turn.ending.heard {
            Some(_) => turn.ending.seq?,
            None => self.turns.events.last_key_value().map_or(0, |(seq, _)| *seq),
        };
        (turn.start_seq?.max(1)..=last).map(|seq| self.turns.events.get(&seq).copied()).collect()
    }

    fn was_announced_away(&self, seat: usize, turn: &Turn) -> bool {
        let is_away =
            |event: &&Message| event.moment().is_some_and(|it| it.grace_left[seat].is_some());
        self.events_of(turn).is_none_or(|events| events.iter().any(is_away))
    }

    fn announced_credit(&self, seat: usize, turn: &Turn) -> Option<Ms> {
        Some(credit_in(self.events_of(turn)?, seat))
    }

    /// What a turn lasted beyond its cost was given back, and must have been announced.
    fn check_announcement(
        &self,
        seat: usize,
        turn: &Turn,
        charge: Ms,
        credit: Ms,
        verdict: &mut Assessment,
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
            verdict.add(Violation::MisreportedCredit, detail);
        }
    }

    fn check_absences(&self, seat: usize, verdict: &mut Assessment) {
        // While nobody is ready, a grace period runs only if the rival is there (rule 19).
        let rival = &self.seats[1 - seat];
        let unready = ALWAYS.start..self.turns.first_ready().unwrap_or(self.end);
        let rival_is_away = match self.view.seats[1 - seat].player.bot {
            Some(_) => Spans::default(),
            None => {
                &Spans::from(ALWAYS)
                    - &(&rival.must_charge_connected - &self.faults.effects(is_of_match))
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
            self.check_deadline(due, end, format!("seat {seat}'s grace"), verdict);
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

    /// `live_until` is the last instant at which the match is known to have gone on.
    fn check_deadline(
        &self,
        due: Option<Ms>,
        live_until: Ms,
        what: String,
        verdict: &mut Assessment,
    ) {
        let Some(due) = due else { return };
        let effects = &(&self.seats[0].listed_node_effects | &self.seats[1].listed_node_effects)
            | &self.faults.effects(is_of_match);
        let is_healthy = self.conditions.lists_every_fault && !effects.overlaps(due..live_until);
        let stopped = &self.faults.spans(is_of_match) | &self.recorder_stalls();
        let delay = (&Spans::from(due..live_until) - &stopped).total();
        if exceeds(
            delay,
            if is_healthy { TOLERANCE } else { SICK_TOLERANCE },
            &mut verdict.deadline_delay,
        ) {
            verdict.add(
                Violation::MissedDeadline,
                format!("{what} ran out at {due}, and the match went on for {delay} ms"),
            );
        }
    }
}
