//! The rules of fair time, checked from both sides.
//!
//! The records don't tell to the millisecond whose time it was. So each seat gets two sets of spans:
//! the time that may be charged, and the time that must be. Each turn's cost must lie between them,
//! and a match must end once the second has used up a clock or a grace period.

use std::ops::Range;
use std::time::Duration;

use picas_protocol::{Message, Reason, View};

use crate::connection::{Absence, Connection};
use crate::history::Record;
use crate::spans::{ALWAYS, Ms, Spans};
use crate::turns::{Turn, Turns};
use crate::{Conditions, Fault, Verdict, Violation};

const TOLERANCE: Ms = crate::TOLERANCE.as_millis() as Ms;

/// How late a deadline may fall when one of the match's own nodes is sick.
const SICK_TOLERANCE: Ms = 4_000;

/// How long a seat is waited for in one match, and after one drain.
const ALLOWANCE: Ms = 60_000;
const DRAIN_ALLOWANCE: Ms = 2_000;

/// How long play may take to resume after a fault, and how much too much a full crash may give.
const RECOVERY: Ms = 3_000;

/// A recorder that has stalled has caught up with its sockets after this long.
const RECORDER_RECOVERY: Ms = 50;

struct Faults(Vec<(Fault, Range<Ms>)>);

impl Faults {
    fn spans(&self, is_wanted: impl Fn(Fault) -> bool) -> Spans {
        self.0.iter().filter(|(fault, _)| is_wanted(*fault)).map(|(_, span)| span.clone()).collect()
    }

    /// The time in which these faults may have cost a player something.
    fn effects(&self, is_wanted: impl Fn(Fault) -> bool) -> Spans {
        let before = |fault| if fault == Fault::Crash { RECOVERY } else { TOLERANCE };
        let wanted = self.0.iter().filter(|(fault, _)| is_wanted(*fault));
        wanted.map(|(fault, span)| span.start - before(*fault)..span.end + RECOVERY).collect()
    }

    /// The time that these faults must give back: all of each, but for the tolerance.
    fn owed(&self, is_wanted: impl Fn(Fault) -> bool) -> Spans {
        self.spans(is_wanted).widened(-TOLERANCE / 2, -TOLERANCE / 2)
    }
}

fn is_of_match(fault: Fault) -> bool {
    matches!(fault, Fault::Outage | Fault::Delay | Fault::Crash)
}

fn is_of_node(fault: Fault, node: usize) -> bool {
    matches!(fault, Fault::Stopped(of) | Fault::Impaired(of) | Fault::Draining(of) if of == node)
}

/// Whose time it was, for one seat, whether or not their clock was running.
struct SeatTime {
    connection: Connection,
    /// They were shown the match, on a node that ran.
    may_charge_connected: Spans,
    /// They were away, on their own time.
    may_charge_away: Spans,
    must_charge_connected: Spans,
    must_charge_away: Spans,
    /// The effects of the faults of the nodes that they used.
    node_effects: Spans,
}

impl SeatTime {
    fn new(connection: Connection, faults: &Faults, conditions: &Conditions) -> Self {
        let (mut may_charge_connected, mut must_charge_connected, mut node_effects) =
            Default::default();
        for (node, span) in &connection.shown {
            let shown = Spans::from(span.clone());
            let stopped = faults.owed(|fault| fault == Fault::Stopped(*node));
            may_charge_connected = &may_charge_connected | &(&shown - &stopped);
            // A drain takes nothing from a player whose socket is still open.
            let sick = faults.effects(|it| is_of_node(it, *node) && it != Fault::Draining(*node));
            must_charge_connected = &must_charge_connected | &(&shown - &sick);
        }
        // A socket that they left open is theirs too, and its node's reading may be believed.
        for Absence { node, span, .. } in connection.absences.iter().filter(|it| it.is_overlap) {
            let sick = faults.effects(|it| is_of_node(it, *node) && it != Fault::Draining(*node));
            must_charge_connected =
                &must_charge_connected - &sick.within(span.start..span.start + RECOVERY);
        }
        for (node, span) in &connection.sockets {
            let effects = faults.effects(|fault| is_of_node(fault, *node));
            node_effects = &node_effects | &effects.within(span.start..span.end + RECOVERY);
        }
        let may_charge_away = Self::may_charge_away(&connection, faults);
        let must_charge_away =
            &Self::must_charge_away(&connection, faults, conditions) - &node_effects;
        Self {
            connection,
            may_charge_connected,
            may_charge_away,
            must_charge_connected,
            must_charge_away,
            node_effects,
        }
    }

    fn may_charge_away(connection: &Connection, faults: &Faults) -> Spans {
        let outages = faults.owed(|fault| fault == Fault::Outage);
        let (mut charged, mut allowance) = (Spans::default(), ALLOWANCE);
        for absence in &connection.absences {
            let Absence { span, node, returned, .. } = absence;
            // Time spent on a sick node is the player's own, even if that node lets them in at last.
            let tried = connection.sockets.iter().find(|(_, socket)| socket.start == *returned);
            let sick = faults.spans(|fault| tried.is_some_and(|it| is_of_node(fault, it.0)));
            let away = &Spans::from(span.start..*returned) | &sick.within(*returned..span.end);
            // A turn that is queued on a socket which they don't read is charged all the same.
            let mut away = if absence.is_overlap { span.clone().into() } else { &away - &outages };
            // A player who has no socket as the match begins is already away, unless their node is gone.
            let lasts = |fault: Fault| {
                let covers = |gone: Range<Ms>| {
                    gone.start <= span.start && gone.end > connection.began + RECOVERY
                };
                faults.spans(|it| it == fault).iter().any(covers)
            };
            let was_sick = faults
                .effects(|it| is_of_node(it, *node) && it != Fault::Draining(*node))
                .overlaps(span.start..span.start + 1);
            let stays_gone =
                lasts(Fault::Stopped(*node)) || lasts(Fault::Draining(*node)) && !was_sick;
            let was_away = span.start < connection.began && !stays_gone;
            if !absence.is_by_choice && !was_away {
                // The wait began when the node last answered, which may be well before the socket ended.
                let silence =
                    faults.effects(|fault| is_of_node(fault, *node) || is_of_match(fault));
                let silence = silence.iter().find(|silence| silence.contains(&span.start));
                let since = silence.map_or(span.start, |silence| silence.start);
                allowance -= (&Spans::from(since..span.start) - &outages).total();
                let was_drained = faults
                    .spans(|fault| fault == Fault::Draining(*node))
                    .overlaps(ALWAYS.start..span.start + 1);
                let wait =
                    allowance.clamp(0, if was_drained { DRAIN_ALLOWANCE } else { ALLOWANCE });
                allowance -= away.total().min(wait);
                away = away.skip(wait);
            }
            charged = &charged | &away;
        }
        charged
    }

    fn must_charge_away(
        connection: &Connection,
        faults: &Faults,
        conditions: &Conditions,
    ) -> Spans {
        let excused = faults.effects(is_of_match);
        let (mut charged, mut allowance) = (Spans::default(), ALLOWANCE);
        for absence in &connection.absences {
            // Until the match has heard why a socket ended, a fault can make it look like ours.
            let unheard = absence.span.start..absence.announced.unwrap_or(absence.span.end) + 1;
            let node = absence.node;
            let is_in_doubt = |is_wanted: &dyn Fn(Fault) -> bool| {
                faults.effects(is_wanted).overlaps(unheard.clone())
            };
            let is_troubled = absence.has_failed_try
                || is_in_doubt(&|fault| is_of_node(fault, node) && fault != Fault::Draining(node));
            let is_drained = is_in_doubt(&|fault| fault == Fault::Draining(node));
            let longest = match () {
                () if is_troubled => ALLOWANCE,
                () if is_drained && conditions.lists_every_fault && !is_in_doubt(&is_of_match) => {
                    DRAIN_ALLOWANCE
                }
                () if is_drained || !absence.is_by_choice => ALLOWANCE,
                () => 0,
            };
            let away =
                &Spans::from(absence.span.start.max(connection.began)..absence.span.end) - &excused;
            let wait = longest.min(allowance);
            // Only an absence that was certainly our doing is known to have drawn on the allowance.
            allowance -= if absence.is_by_choice { 0 } else { away.total().min(wait) };
            charged = &charged | &away.skip(wait);
        }
        charged
    }
}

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
    verdict: &mut Verdict,
) {
    let (faults, turns) = (Faults(faults), Turns::new(records, view));
    let seats = [0, 1].map(|seat: u8| {
        let connection =
            Connection::new(records, view.seats[usize::from(seat)].player.id, seat, turns.began);
        SeatTime::new(connection, &faults, conditions)
    });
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
    fn check_turns(&self, seat: usize, verdict: &mut Verdict) -> Ms {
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
        verdict: &mut Verdict,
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

    fn check_absences(&self, seat: usize, verdict: &mut Verdict) {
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
    fn check_deadline(&self, due: Option<Ms>, live_until: Ms, what: String, verdict: &mut Verdict) {
        let Some(due) = due else { return };
        let effects = &(&self.seats[0].node_effects | &self.seats[1].node_effects)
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
