use picas_protocol::TournamentId;
use picas_schema::tournament::log::Entry;
use picas_tournament::Event;

use crate::metrics;

/// What an entry adds to the metrics and the node's log, once it is stored.
pub struct Tally {
    results: usize,
    milestone: Option<&'static str>,
}

impl Tally {
    pub fn of(entry: &Entry) -> Self {
        let milestone = |event: &Event| match event {
            Event::Started => Some("tournament started"),
            Event::Round { .. } => Some("round paired"),
            Event::Ended => Some("tournament ended"),
            Event::Cancelled => Some("tournament cancelled"),
            _ => None,
        };
        let results = entry.events.iter().filter(|event| matches!(event, Event::Finished(..)));
        Self { results: results.count(), milestone: entry.events.iter().rev().find_map(milestone) }
    }

    pub fn observe(self, id: TournamentId) {
        metrics::TOURNAMENT_RESULTS.inc_by(self.results as u64);
        if let Some(milestone) = self.milestone {
            tracing::info!(tournament = %id, "{milestone}");
        }
    }
}
