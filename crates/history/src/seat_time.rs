//! Whose time it was, for one seat, whether or not their clock was running.
//!
//! The records don't tell that to the millisecond. So there are two sets of spans: the time that may
//! be charged, and the time that must be.

use crate::connection::{Absence, Connection};
use crate::faults::{Faults, RECOVERY, is_of_match, is_of_node};
use crate::spans::{ALWAYS, Ms, Spans};
use crate::{Conditions, Fault};

/// How long a seat is waited for in one match, and after one drain.
const ALLOWANCE: Ms = 60_000;
const DRAIN_ALLOWANCE: Ms = 2_000;

pub struct SeatTime {
    pub connection: Connection,
    /// They were shown the match, on a node that ran.
    pub may_charge_connected: Spans,
    /// They were away, on their own time.
    pub may_charge_away: Spans,
    pub must_charge_connected: Spans,
    pub must_charge_away: Spans,
    /// The effects of the faults of the nodes that they used.
    pub node_effects: Spans,
    /// The same, and while they are away, those of a node that may be too slow to have taken them out
    /// of the directory.
    pub listed_node_effects: Spans,
}

impl SeatTime {
    pub fn new(connection: Connection, faults: &Faults, conditions: &Conditions) -> Self {
        let (mut may_charge_connected, mut must_charge_connected, mut node_effects) =
            Default::default();
        for (node, span) in &connection.shown {
            let shown = Spans::from(span.clone());
            let stopped = faults.owed(|fault| fault == Fault::Stopped(*node));
            may_charge_connected = &may_charge_connected | &(&shown - &stopped);
            must_charge_connected = &must_charge_connected | &(&shown - &faults.sickness(*node));
        }
        let mut listed_node_effects = Spans::default();
        for (node, span) in &connection.sockets {
            let effects = faults.effects(|fault| is_of_node(fault, *node));
            node_effects = &node_effects | &effects.within(span.start..span.end + RECOVERY);
            let slow = faults.effects(|fault| fault == Fault::Impaired(*node));
            let lasting: Spans = slow.iter().filter(|effect| effect.contains(&span.end)).collect();
            listed_node_effects = &listed_node_effects | &lasting.within(span.end..ALWAYS.end);
        }
        let away: Spans = connection.absences.iter().map(|absence| absence.span.clone()).collect();
        let listed_node_effects = &listed_node_effects & &away.widened(0, RECOVERY);
        let left_open = sickness_of_sockets_left_open(&connection, faults);
        Self {
            may_charge_connected,
            may_charge_away: may_charge_away(&connection, faults, &left_open, conditions),
            must_charge_connected: &must_charge_connected - &left_open,
            must_charge_away: &must_charge_away(&connection, faults, &left_open, conditions)
                - &node_effects,
            listed_node_effects: &listed_node_effects | &node_effects,
            node_effects,
            connection,
        }
    }
}

/// A socket that a player leaves open as they change nodes is theirs too, and so are its node's faults.
fn sickness_of_sockets_left_open(connection: &Connection, faults: &Faults) -> Spans {
    let overlaps = connection.absences.iter().filter(|absence| absence.is_overlap);
    overlaps.fold(Spans::default(), |all, Absence { node, span, .. }| {
        &all | &faults.sickness(*node).within(span.start..span.start + RECOVERY)
    })
}

fn may_charge_away(
    connection: &Connection,
    faults: &Faults,
    left_open: &Spans,
    conditions: &Conditions,
) -> Spans {
    let outages = faults.owed(|fault| fault == Fault::Outage);
    let (mut charged, mut allowance) = (Spans::default(), ALLOWANCE);
    for absence in &connection.absences {
        let Absence { span, returned, .. } = absence;
        // Time spent on a node that is sick, or has yet to answer, is the player's own.
        let answered = absence.welcomed.unwrap_or(*returned).max(*returned);
        let tried = connection.sockets.iter().find(|(_, socket)| socket.start == *returned);
        let sick = tried.map(|(node, _)| faults.sickness(*node)).unwrap_or_default();
        let away = &Spans::from(span.start..answered) | &sick.within(*returned..span.end);
        // A turn that is queued on a socket which they don't read is charged all the same.
        let mut away = if absence.is_overlap { span.clone().into() } else { &away - &outages };
        // If the new socket's node fails, the one that they left open goes on counting.
        let overlap = span.start..span.start + RECOVERY;
        if absence.is_overlap && sick.overlaps(overlap.clone()) {
            away = &away | &overlap.into();
        }
        if is_surely_a_drop(absence, connection, faults) {
            // The match may also have waited for them while they had a socket to a silent node.
            let silent = connection.times_connected().map(|(node, time)| {
                let silences =
                    faults.effects(|fault| is_of_node(fault, node) || is_of_match(fault));
                (&silences.within(time.start..time.end.min(span.start)) - &outages).total()
            });
            let left = allowance - silent.sum::<Ms>();
            // A drain shortens the wait, also if it closes a socket that was about to show the match.
            let drained = connection.sockets.iter().find(|(node, socket)| {
                let draining = faults.spans(|fault| fault == Fault::Draining(*node));
                span.contains(&socket.end) && draining.overlaps(ALWAYS.start..socket.end + 1)
            });
            let longest = drained.map_or(ALLOWANCE, |(_, socket)| {
                away.within(span.start..socket.end).total() + DRAIN_ALLOWANCE
            });
            let wait = left.clamp(0, longest);
            allowance -= away.total().min(wait);
            away = away.skip(wait);
        } else {
            // The match need not have waited for them, but if it did, that drew on the allowance.
            let during_match = away.within(connection.began..ALWAYS.end).total();
            allowance -= during_match.min(longest_wait(absence, faults, left_open, conditions));
        }
        let unheard = absence.unheard_return.filter(|_| !absence.is_by_choice);
        let unheard = Spans::from(unheard.unwrap_or(span.start)..span.start);
        charged = &(&charged | &away) | &(&unheard - &outages);
    }
    charged
}

/// A player who has no socket as the match begins is already away, unless their last node is still
/// gone. One who has just changed nodes may have had their old socket yet.
fn is_surely_a_drop(absence: &Absence, connection: &Connection, faults: &Faults) -> bool {
    let (node, lost, began) = (absence.node, absence.span.start, connection.began);
    let is_recent =
        |overlap: &Absence| (overlap.span.start..overlap.span.start + RECOVERY).contains(&lost);
    let may_have_another = connection.absences.iter().any(|it| it.is_overlap && is_recent(it));
    let lasts = |wanted: Fault| {
        let spans = faults.spans(|fault| fault == wanted);
        spans.iter().any(|span| span.start <= lost && span.end > began + RECOVERY)
    };
    let was_drained =
        lasts(Fault::Draining(node)) && !faults.sickness(node).overlaps(lost..lost + 1);
    let has_moved_on =
        connection.sockets.iter().any(|(_, next)| (lost..began).contains(&next.start));
    !absence.is_by_choice
        && absence.unheard_return.is_none()
        && !may_have_another
        && (lost >= began || !has_moved_on && (lasts(Fault::Stopped(node)) || was_drained))
}

/// The longest that the match may rightly wait for the player in this absence.
fn longest_wait(
    absence: &Absence,
    faults: &Faults,
    left_open: &Spans,
    conditions: &Conditions,
) -> Ms {
    let Absence { span, node, is_by_choice, .. } = absence;
    // Until the match has heard why a socket ended, a fault can make it look like ours.
    let unheard = span.start..absence.announced.unwrap_or(span.end) + 1;
    let is_in_doubt = |spans: &Spans| spans.overlaps(unheard.clone());
    let is_troubled = absence.has_failed_try || is_in_doubt(&(&faults.sickness(*node) | left_open));
    let is_drained = is_in_doubt(&faults.effects(|fault| fault == Fault::Draining(*node)));
    let is_clear = conditions.lists_every_fault && !is_in_doubt(&faults.effects(is_of_match));
    match () {
        () if is_troubled => ALLOWANCE,
        () if is_drained && is_clear => DRAIN_ALLOWANCE,
        () if is_drained || !is_by_choice => ALLOWANCE,
        () => 0,
    }
}

fn must_charge_away(
    connection: &Connection,
    faults: &Faults,
    left_open: &Spans,
    conditions: &Conditions,
) -> Spans {
    let excused = faults.effects(is_of_match);
    let (mut charged, mut allowance, mut wait_left) = (Spans::default(), ALLOWANCE, 0);
    for absence in &connection.absences {
        let Absence { span, is_by_choice, .. } = absence;
        let longest = longest_wait(absence, faults, left_open, conditions);
        let away = &Spans::from(span.start.max(connection.began)..span.end) - &excused;
        let wait =
            longest.max(if absence.may_continue_last { wait_left } else { 0 }).min(allowance);
        wait_left = wait - away.total();
        // Only an absence that was certainly our doing is known to have drawn on the allowance.
        allowance -= if *is_by_choice { 0 } else { away.total().min(wait) };
        charged = &charged | &away.skip(wait);
    }
    charged
}
