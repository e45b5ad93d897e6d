//! The seeks of one lobby's queues, in memory. The store has the truth, and this is only an index of
//! it, so that finding a rival takes no read of the other seeks.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use picas_protocol::PlayerId;
use picas_protocol::http::Queue;
use picas_rules::Terms;
use picas_schema::message::queue_name;
use picas_schema::seek::Seek;
use tokio::time::Instant;

use super::pairing::{self, Candidate};

/// The seekers of each set of terms.
#[derive(Default)]
pub struct Pools {
    seekers: BTreeMap<PlayerId, Seeker>,
    /// The connected seekers, by the name of their queue.
    pools: BTreeMap<String, Pool>,
    /// The names of the pools, by their number of seekers.
    by_size: BTreeSet<(usize, String)>,
    /// The pools that have gained a seeker since pairs were last looked for.
    changed: BTreeSet<String>,
    /// The connected seekers and the absent ones, each in the order in which they were last checked.
    to_check: [BTreeMap<u64, PlayerId>; 2],
    checks: u64,
    /// For a seeker, those who have turned out to block them or to be blocked by them.
    kept_apart: BTreeMap<PlayerId, BTreeSet<PlayerId>>,
}

struct Seeker {
    terms: Terms,
    /// When the seek was made, in microseconds since 1970.
    at: u64,
    away_since: Option<Instant>,
    /// Their key in `to_check`.
    checked: u64,
}

struct Pool {
    terms: Terms,
    /// Each seeker's rating, with the longest wait first.
    waiting: BTreeMap<(u64, PlayerId), Option<f64>>,
}

impl Pools {
    pub fn len(&self) -> usize {
        self.seekers.len()
    }

    pub fn connected(&self) -> usize {
        self.to_check[0].len()
    }

    pub fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.seekers.keys().copied()
    }

    pub fn has(&self, seek: &Seek) -> bool {
        self.seekers
            .get(&seek.player.id)
            .is_some_and(|known| (known.terms, known.at) == (seek.terms, seek.at))
    }

    /// Adds a seek as it has just been read, in place of any earlier one of its player. Returns since
    /// when they have been away, if they are.
    pub fn put(&mut self, seek: &Seek, is_online: bool, now: Instant) -> Option<Instant> {
        let (player, &Seek { terms, at, rating, .. }) = (seek.player.id, seek);
        let was_known = self.has(seek);
        let kept_apart = self.kept_apart.remove(&player).filter(|_| was_known);
        let was_away_since = self.remove(player).filter(|_| was_known);
        self.kept_apart.extend(kept_apart.map(|others| (player, others)));
        let away_since = (!is_online).then(|| was_away_since.unwrap_or(now));
        self.checks += 1;
        self.to_check[usize::from(!is_online)].insert(self.checks, player);
        self.seekers.insert(player, Seeker { terms, at, away_since, checked: self.checks });
        if is_online {
            self.change_pool(terms, |pool| _ = pool.waiting.insert((at, player), rating));
            self.changed.insert(queue_name(&terms));
        }
        away_since
    }

    /// Removes a player's seek, if they have one. Returns since when they had been away, if they had.
    pub fn remove(&mut self, player: PlayerId) -> Option<Instant> {
        let Seeker { terms, at, away_since, checked } = self.seekers.remove(&player)?;
        self.kept_apart.remove(&player);
        self.to_check[usize::from(away_since.is_some())].remove(&checked);
        self.change_pool(terms, |pool| _ = pool.waiting.remove(&(at, player)));
        away_since
    }

    /// Keeps two seekers from being paired with each other, for as long as their seeks last.
    pub fn keep_apart(&mut self, [one, other]: [PlayerId; 2]) {
        for (player, other) in [(one, other), (other, one)] {
            if let Some(seeker) = self.seekers.get(&player) {
                self.changed.insert(queue_name(&seeker.terms));
                self.kept_apart.entry(player).or_default().insert(other);
            }
        }
    }

    fn change_pool(&mut self, terms: Terms, change: impl FnOnce(&mut Pool)) {
        let name = queue_name(&terms);
        let mut pool = self.pools.remove(&name).unwrap_or(Pool { terms, waiting: BTreeMap::new() });
        self.by_size.remove(&(pool.waiting.len(), name.clone()));
        change(&mut pool);
        if !pool.waiting.is_empty() {
            self.by_size.insert((pool.waiting.len(), name.clone()));
            self.pools.insert(name, pool);
        }
    }

    /// The `most` connected seekers who were checked longest ago, and as many of the absent ones.
    pub fn longest_unchecked(&self, most: usize) -> impl Iterator<Item = PlayerId> {
        self.to_check.iter().flat_map(move |players| players.values().take(most).copied())
    }

    /// Has the next [`Self::take_pairs`] look at every pool with two seekers, whose windows have widened.
    pub fn reconsider(&mut self) {
        self.changed.extend(self.by_size.range((2, String::new())..).map(|(_, name)| name.clone()));
    }

    /// Chooses up to `most` pairs in the pools that have changed. `now` is the time since 1970. The
    /// players stay in their pools.
    pub fn take_pairs(&mut self, now: Duration, most: usize) -> Vec<(Terms, [PlayerId; 2])> {
        let mut found = Vec::new();
        while found.len() < most
            && let Some(name) = self.changed.pop_first()
        {
            let Some(Pool { terms, waiting }) = self.pools.get(&name) else { continue };
            let queue: Vec<_> = waiting.keys().copied().collect();
            let place_of = |player: &PlayerId| {
                queue.binary_search(&(self.seekers.get(player)?.at, *player)).ok()
            };
            let pairs = pairing::pairs(waiting.iter().map(|(&(at, player), &rating)| {
                Candidate {
                    kept_apart: self
                        .kept_apart
                        .get(&player)
                        .into_iter()
                        .flatten()
                        .filter_map(place_of)
                        .collect(),
                    rating,
                    waited: now.saturating_sub(Duration::from_micros(at)),
                }
            }));
            let room = most - found.len();
            if pairs.len() > room {
                self.changed.insert(name);
            }
            found.extend(
                pairs.into_iter().take(room).map(|pair| (*terms, pair.map(|place| queue[place].1))),
            );
        }
        found
    }

    pub fn has_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    /// The fullest pools, first to last.
    pub fn longest(&self, most: usize) -> Vec<Queue> {
        let queue = |(count, name): &(usize, String)| Queue {
            terms: self.pools[name].terms.into(),
            count: *count as u64,
        };
        self.by_size.iter().rev().take(most).map(queue).collect()
    }
}

#[cfg(test)]
mod tests {
    use picas_protocol::{Name, Player};
    use picas_rules::{Format, Millis};

    use super::*;

    fn seek(number: u64, clock: i64) -> Seek {
        let player =
            Player::guest(format!("{number:022}").parse().unwrap(), Name::from_stored("Ana"));
        let terms = Terms::new(4, true, Format::Totals, Millis(clock)).unwrap();
        Seek { player, terms, at: number, rating: None }
    }

    fn take_pairs(pools: &mut Pools, most: usize) -> Vec<[u64; 2]> {
        let pairs = pools.take_pairs(Duration::ZERO, most).into_iter().map(|(_, pair)| pair);
        let pairs: Vec<_> = pairs.collect();
        pairs.iter().flatten().for_each(|player| _ = pools.remove(*player));
        pairs.into_iter().map(|pair| pair.map(|id| id.as_str().parse().unwrap())).collect()
    }

    #[test]
    fn an_absent_seeker_keeps_their_place_and_the_start_of_their_absence() {
        let (mut pools, began) = (Pools::default(), Instant::now());
        assert_eq!(pools.put(&seek(1, 9000), false, began), Some(began));
        assert_eq!(pools.put(&seek(1, 9000), false, began + Duration::from_secs(5)), Some(began));
        pools.put(&seek(2, 9000), true, began);
        assert!(take_pairs(&mut pools, 9).is_empty());
        pools.put(&seek(3, 9000), true, began);
        pools.put(&seek(1, 9000), true, began);
        assert_eq!(take_pairs(&mut pools, 9), [[1, 2]]);
        assert_eq!((pools.len(), pools.longest(9)[0].count), (1, 1));
    }

    #[test]
    fn a_crowd_is_paired_in_batches_and_checked_in_turn() {
        let mut pools = Pools::default();
        (1..=6).for_each(|number| _ = pools.put(&seek(number, 9000), true, Instant::now()));
        pools.put(&seek(1, 8000), true, Instant::now());
        assert!(pools.longest_unchecked(2).eq([2, 3].map(|number| seek(number, 9000).player.id)));
        assert_eq!(take_pairs(&mut pools, 1), [[2, 3]]);
        assert_eq!(take_pairs(&mut pools, 1), [[4, 5]]);
        assert!(!pools.has_changed());
    }
}
