//! Keeps players apart in an arena if one has blocked the other.
//!
//! Blocks are rare, so they are looked up only for the pairs that a draw proposes. A blocked pair is
//! dropped before anyone hears of it, and the next draw avoids it.

use std::collections::BTreeMap;

use futures_util::{StreamExt, stream};
use picas_cluster::Node;
use picas_protocol::Player;
use picas_rules::BySeat;
use picas_schema::revision;
use picas_tournament::{Entrant, Event};

const LOOKUPS_AT_ONCE: usize = 256;

/// The blocked pairs that have been found so far.
#[derive(Default)]
pub struct KnownBlocks(BTreeMap<usize, Vec<Entrant>>);

impl KnownBlocks {
    pub fn of(&self, entrant: Entrant) -> Vec<Entrant> {
        self.0.get(&entrant.index()).cloned().unwrap_or_default()
    }

    /// Returns the events without the pairs that are blocked, or that can't be looked up now.
    pub async fn remove_from(
        &mut self,
        node: &Node,
        players: &[Player],
        events: Vec<Event>,
    ) -> Vec<Event> {
        let look_up = async |event: Event| match event {
            Event::Paired(BySeat(pair)) => {
                let ids = pair.map(|entrant| players[entrant.index()].id);
                (revision::is_blocked(node, ids).await, event)
            }
            _ => (Ok(false), event),
        };
        let found: Vec<_> =
            stream::iter(events).map(look_up).buffered(LOOKUPS_AT_ONCE).collect().await;
        let mut allowed = Vec::new();
        for found in found {
            match found {
                (Ok(false), event) => allowed.push(event),
                (Ok(true), Event::Paired(BySeat([one, other]))) => {
                    self.0.entry(one.index()).or_default().push(other)
                }
                _ => {}
            }
        }
        allowed
    }
}
