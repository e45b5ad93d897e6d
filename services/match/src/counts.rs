//! This node's live matches, as its statistics report them.

use std::collections::BTreeMap;

use picas_protocol::MatchId;
use picas_protocol::http::LiveMatch;
use picas_schema::log::Seating;
use picas_schema::stats::{MOST_LISTED, NodeStats};

use crate::metrics;

/// Counts this node's live matches and their human players, and lists the public matches.
#[derive(Default)]
pub struct MatchCounts {
    matches: usize,
    people: u64,
    /// The public matches, keyed by start time so that the oldest comes first.
    public: BTreeMap<(u64, MatchId), LiveMatch>,
}

/// What one match added to [`MatchCounts`]. Pass it to [`MatchCounts::remove`] to undo that.
pub struct CountedMatch {
    people: u64,
    key: (u64, MatchId),
}

impl MatchCounts {
    pub fn add(&mut self, id: MatchId, seating: &Seating) -> CountedMatch {
        let counted =
            CountedMatch { people: 2 - u64::from(seating.bot().is_some()), key: (seating.at, id) };
        self.people += counted.people;
        if seating.public {
            let (players, terms) = (seating.players.0.clone(), seating.setup.terms.into());
            self.public.insert(counted.key, LiveMatch { id, players, terms });
        }
        self.matches += 1;
        metrics::LIVE.inc();
        counted
    }

    pub fn is_empty(&self) -> bool {
        self.matches == 0
    }

    pub fn remove(&mut self, counted: CountedMatch) {
        self.people -= counted.people;
        self.public.remove(&counted.key);
        self.matches -= 1;
        metrics::LIVE.dec();
    }

    pub fn stats(&self, max_matches: usize, is_overloaded: bool) -> NodeStats {
        let newest = self.public.iter().rev().take(MOST_LISTED);
        NodeStats {
            playing: self.people,
            matches: self.matches as u64,
            is_full: self.matches >= max_matches || is_overloaded,
            public_count: self.public.len() as u64,
            public: newest.map(|((at, _), listed)| (*at, listed.clone())).collect(),
            ..NodeStats::default()
        }
    }
}
