//! The metrics, log lines and spans for each entry that a match stores.

use std::time::Duration;

use picas_cluster::NodeId;
use picas_protocol::MatchId;
use picas_rules::PublicEvent;
use picas_trace::Span;

use crate::metrics;
use crate::referee::{Referee, RoundOutcome};

/// If the round holds a guess that is being traced, records the time that the referee took over it,
/// and starts the span of its append.
pub fn appending(outcome: &RoundOutcome) -> Option<Span> {
    let (origin, waited) = outcome.guess.as_ref()?;
    let trace = origin.trace.as_deref()?;
    drop(Span::child("referee", trace, waited.duration()));
    Span::child("store.append", trace, Duration::ZERO)
}

pub fn stored(node: NodeId, id: MatchId, referee: &Referee, outcome: &RoundOutcome) {
    let players = &referee.history.seating.players;
    if let Some(overdue) = outcome.overdue {
        metrics::OVERDUE.observe(overdue.duration().as_secs_f64());
    }
    if referee.is_lost {
        tracing::error!(r#match = %id, %node, "the store has lost part of this match's history");
    }
    for announcement in &outcome.news {
        match announcement.news {
            PublicEvent::Guessed { .. } => metrics::GUESSES.inc(),
            PublicEvent::Credit { seat, ms, cause } => {
                let seconds = ms.duration().as_secs_f64();
                metrics::CREDITED.with_label_values(&[cause.name()]).inc_by(seconds);
                let player = players[seat].id;
                tracing::debug!(r#match = %id, %player, %node, ms = ms.0, cause = cause.name(), "time given back");
            }
            PublicEvent::Ended { outcome, .. } => {
                metrics::ENDED.with_label_values(&[outcome.reason.name()]).inc();
                let winner = outcome.winner.map(|seat| players[seat].id.as_str());
                tracing::info!(r#match = %id, winner, %node, reason = outcome.reason.name(), "match ended");
            }
            _ => {}
        }
    }
}
