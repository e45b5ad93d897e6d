//! Times and traces a guess, from its arrival on the player's socket to its event on the rival's.

use std::time::Duration;

use picas_cluster::Node;
use picas_protocol::MatchId;
use picas_rules::{Announcement, PublicEvent, Seat};
use picas_schema::message::GuessOrigin;
use picas_trace::Span;

use crate::metrics;

/// The start of a guess's path. Its span, if it has one, ends when the guess is answered.
pub struct GuessTimer {
    pub origin: GuessOrigin,
    _span: Option<Span>,
}

impl GuessTimer {
    pub fn start(node: &Node, id: MatchId) -> Self {
        let span = Span::sample("guess", id.as_str());
        let (at, trace) =
            (node.time_of_day().as_micros() as u64, span.as_ref().map(Span::traceparent));
        Self { origin: GuessOrigin { at, trace }, _span: span }
    }
}

/// Records the end of the path, if this node has just sent the guess in `news` to the rival.
/// `was_sent_to` says whether it did so for a seat, and `age` is how long ago the match's owner sent it.
pub fn observe(
    node: &Node,
    news: &[Announcement],
    was_sent_to: impl Fn(Seat) -> bool,
    origin: &GuessOrigin,
    age: Duration,
) {
    let has_reached_rival = |announcement: &Announcement| matches!(announcement.news, PublicEvent::Guessed { seat, .. } if was_sent_to(seat.rival()));
    if news.iter().any(has_reached_rival) {
        let took = node.time_of_day().saturating_sub(Duration::from_micros(origin.at));
        metrics::DELIVERY.observe(took.as_secs_f64());
        drop(origin.trace.as_deref().and_then(|trace| Span::child("deliver", trace, age)));
    }
}
