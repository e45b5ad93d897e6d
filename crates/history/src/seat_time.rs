//! Works out which spans of time can be charged to one player, regardless of whose turn it was.
//!
//! The records are not exact to the millisecond. So there are two sets of spans: the time that may
//! be charged, and the time that must be.

use crate::connection::{Absence, Connection};
use crate::faults::{Faults, RECOVERY, affects_match, affects_node};
use crate::spans::{ALWAYS, Ms, Spans};
use crate::{Conditions, Fault};

/// How long the server waits for a dropped player over a whole match. `DRAIN_ALLOWANCE` is the
/// limit for one planned shutdown.
const ALLOWANCE: Ms = 60_000;
const DRAIN_ALLOWANCE: Ms = 2_000;

/// Upper (`may_`) and lower (`must_`) bounds on the time that can be charged to one player, both
/// while connected and while away.
pub struct SeatTime {
    pub connection: Connection,
    /// The player had a view of the match, and their node was running.
    pub may_charge_connected: Spans,
    /// The player was away, and the server did not have to wait for them.
    pub may_charge_away: Spans,
    pub must_charge_connected: Spans,
    pub must_charge_away: Spans,
    /// The time affected by faults of the presence nodes that the player used.
    pub node_effects: Spans,
    /// `node_effects`, plus the time in which the player was away and a slow node that they had
    /// left may still have been listed for them in the directory. A deadline waits for such a node.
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
            must_charge_connected =
                &must_charge_connected | &(&shown - &faults.unhealthy_time(*node));
        }
        let mut listed_node_effects = Spans::default();
        for (node, span) in &connection.sockets {
            let effects = faults.effects(|fault| affects_node(fault, *node));
            node_effects = &node_effects | &effects.within(span.start..span.end + RECOVERY);
            let slow = faults.effects(|fault| fault == Fault::Impaired(*node));
            let lasting: Spans = slow.iter().filter(|effect| effect.contains(&span.end)).collect();
            listed_node_effects = &listed_node_effects | &lasting.within(span.end..ALWAYS.end);
        }
        let away: Spans = connection.absences.iter().map(|absence| absence.span.clone()).collect();
        let listed_node_effects = &listed_node_effects & &away.widened(0, RECOVERY);
        let left_open = unhealthy_time_of_old_sockets(&connection, faults);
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

/// The time affected by faults of a node on which the player left a socket open when they changed
/// nodes. The server still counts that node as theirs.
fn unhealthy_time_of_old_sockets(connection: &Connection, faults: &Faults) -> Spans {
    let overlaps = connection.absences.iter().filter(|absence| absence.is_overlap);
    overlaps.fold(Spans::default(), |all, Absence { node, span, .. }| {
        &all | &faults.unhealthy_time(*node).within(span.start..span.start + RECOVERY)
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
        // Time spent trying to reconnect through a node that is unhealthy, or has not yet answered,
        // is charged to the player.
        let answered = absence.welcomed.unwrap_or(*returned).max(*returned);
        let tried = connection.sockets.iter().find(|(_, socket)| socket.start == *returned);
        let unhealthy = tried.map(|(node, _)| faults.unhealthy_time(*node)).unwrap_or_default();
        let away = &Spans::from(span.start..answered) | &unhealthy.within(*returned..span.end);
        // If the player left the old socket open, their clock runs even though they don't read from
        // it.
        let mut away = if absence.is_overlap { span.clone().into() } else { &away - &outages };
        // If the new socket's node fails, the node of the old socket keeps counting their clock.
        let overlap = span.start..span.start + RECOVERY;
        if absence.is_overlap && unhealthy.overlaps(overlap.clone()) {
            away = &away | &overlap.into();
        }
        if was_dropped_by_server(absence, connection, faults) {
            // The server may already have used up some of the allowance while the player's socket
            // was open but their node was silent.
            let silent = connection.times_connected().map(|(node, time)| {
                let silences =
                    faults.effects(|fault| affects_node(fault, node) || affects_match(fault));
                (&silences.within(time.start..time.end.min(span.start)) - &outages).total()
            });
            let left = allowance - silent.sum::<Ms>();
            // After a planned shutdown the wait is shorter. That also holds if the shutdown closed
            // a new socket before it got its view.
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
            // The server did not have to wait for the player, but it may have, and that would have
            // used up some of the allowance.
            let during_match = away.within(connection.began..ALWAYS.end).total();
            allowance -= during_match.min(longest_wait(absence, faults, left_open, conditions));
        }
        let unheard = absence.unheard_return.filter(|_| !absence.is_by_choice);
        let unheard = Spans::from(unheard.unwrap_or(span.start)..span.start);
        charged = &(&charged | &away) | &(&unheard - &outages);
    }
    charged
}

/// Whether the server certainly had to treat this absence as its own fault, and wait for the
/// player.
///
/// That is not so if the socket was lost before the match began, unless its node was still down
/// after the start. Nor is it so just after the player changed nodes, since the old socket may
/// still have been open.
fn was_dropped_by_server(absence: &Absence, connection: &Connection, faults: &Faults) -> bool {
    let (node, lost, began) = (absence.node, absence.span.start, connection.began);
    let is_recent =
        |overlap: &Absence| (overlap.span.start..overlap.span.start + RECOVERY).contains(&lost);
    let may_have_another =
        connection.absences.iter().any(|other| other.is_overlap && is_recent(other));
    let lasts = |wanted: Fault| {
        let spans = faults.spans(|fault| fault == wanted);
        spans.iter().any(|span| span.start <= lost && span.end > began + RECOVERY)
    };
    let was_drained =
        lasts(Fault::Draining(node)) && !faults.unhealthy_time(node).overlaps(lost..lost + 1);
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
    // Until the match has heard why a socket closed, any fault can make it look as if the server
    // dropped the player.
    let unheard = span.start..absence.announced.unwrap_or(span.end) + 1;
    let is_in_doubt = |spans: &Spans| spans.overlaps(unheard.clone());
    let has_node_fault =
        absence.has_failed_try || is_in_doubt(&(&faults.unhealthy_time(*node) | left_open));
    let is_drained = is_in_doubt(&faults.effects(|fault| fault == Fault::Draining(*node)));
    let is_clear = conditions.lists_every_fault && !is_in_doubt(&faults.effects(affects_match));
    match () {
        () if has_node_fault => ALLOWANCE,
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
    let excused = faults.effects(affects_match);
    let (mut charged, mut allowance, mut wait_left) = (Spans::default(), ALLOWANCE, 0);
    for absence in &connection.absences {
        let Absence { span, is_by_choice, .. } = absence;
        let longest = longest_wait(absence, faults, left_open, conditions);
        let away = &Spans::from(span.start.max(connection.began)..span.end) - &excused;
        let wait =
            longest.max(if absence.may_continue_last { wait_left } else { 0 }).min(allowance);
        wait_left = wait - away.total();
        // Only an absence that the player did not choose is known to have used up allowance.
        allowance -= if *is_by_choice { 0 } else { away.total().min(wait) };
        charged = &charged | &away.skip(wait);
    }
    charged
}
