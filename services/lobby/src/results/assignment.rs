//! Decides which results in the backlog this lobby records.
//!
//! Each result is assigned to one lobby. A long backlog is no reason to take another's, since two
//! lobbies would then wait for each other to write the same rows. We take them only if that lobby has
//! stopped recording, for example because it alone can't reach the database.

use std::collections::BTreeMap;
use std::time::Duration;

use picas_cluster::NodeId;
use picas_protocol::MatchId;
use rustc_hash::FxHashSet;
use tokio::time::Instant;

/// A lobby has stopped if it has recorded none of its oldest results for this long.
const STOPPED_AFTER: Duration = Duration::from_secs(3);

/// How many of each lobby's oldest results are watched. There must be more than one, because a result
/// that the database refuses stays the oldest.
const WATCHED: usize = 200;

/// The oldest results of each other lobby, and since when all of them have been waiting.
#[derive(Default)]
pub struct Assignments(BTreeMap<NodeId, (Instant, Vec<MatchId>)>);

impl Assignments {
    /// Takes the backlog, oldest first and with each result's lobby. Returns the results to record.
    pub fn choose(
        &mut self,
        own: NodeId,
        backlog: &[(MatchId, Option<NodeId>)],
        now: Instant,
    ) -> FxHashSet<MatchId> {
        let mut by_lobby = BTreeMap::<_, Vec<_>>::new();
        for &(id, lobby) in backlog {
            by_lobby.entry(lobby.unwrap_or(own)).or_default().push(id);
        }
        let mut chosen: FxHashSet<_> = by_lobby.remove(&own).into_iter().flatten().collect();
        let mut earlier = std::mem::take(&mut self.0);
        for (lobby, theirs) in by_lobby {
            let waiting: FxHashSet<_> = theirs.iter().copied().collect();
            let unchanged = earlier
                .remove(&lobby)
                .filter(|(_, watched)| watched.iter().all(|id| waiting.contains(id)));
            let since = unchanged.map_or(now, |(since, _)| since);
            if now - since >= STOPPED_AFTER {
                chosen.extend(waiting);
            }
            self.0.insert(lobby, (since, theirs.into_iter().take(WATCHED).collect()));
        }
        chosen
    }
}

#[cfg(test)]
mod tests {
    use picas_cluster::Role;

    use super::*;

    /// Looks at a backlog once a second, and returns how many results were chosen each time.
    fn chosen(backlogs: [std::ops::Range<u32>; 6], stuck: Option<u32>) -> Vec<usize> {
        let [own, other] = [1, 2].map(|number| NodeId::new(Role::Lobby, number));
        let (mut assignments, began) = (Assignments::default(), Instant::now());
        let look = |(numbers, second): (std::ops::Range<u32>, u64)| {
            let result = |number: u32| (format!("{number:022}").parse().unwrap(), Some(other));
            let backlog: Vec<_> = stuck.into_iter().chain(numbers).map(result).collect();
            assignments.choose(own, &backlog, began + Duration::from_secs(second)).len()
        };
        backlogs.into_iter().zip(0..).map(look).collect()
    }

    #[test]
    fn a_lobby_that_is_behind_keeps_its_results_even_if_one_is_refused() {
        for stuck in [None, Some(0)] {
            assert_eq!(chosen([1, 2, 3, 4, 5, 6].map(|done| done..9000), stuck), [0; 6]);
        }
    }

    #[test]
    fn a_lobby_that_has_stopped_loses_them() {
        assert_eq!(chosen([1..5, 1..6, 1..7, 1..8, 8..9, 8..9], None), [0, 0, 0, 7, 0, 0]);
    }
}
