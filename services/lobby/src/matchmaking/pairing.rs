//! Chooses pairs among the players who seek the same terms.

use std::collections::BTreeSet;
use std::time::Duration;

/// The largest rating gap that a player accepts at first. At this gap the stronger player wins
/// about two matches in three.
const FIRST_WINDOW: f64 = 100.0;

/// How fast the accepted gap grows while a player waits. After half a minute it covers almost anyone.
const WIDENING_PER_SECOND: f64 = 25.0;

/// A player who waits to be paired.
pub struct Candidate {
    /// A player without a rating can be paired with anyone.
    pub rating: Option<f64>,
    pub waited: Duration,
    /// The places in the queue of those whom they must not meet.
    pub kept_apart: Vec<usize>,
}

/// Takes a queue with the longest wait first, and returns pairs of indices into it. Each player in
/// turn is paired with the nearest rating within their window. Ties go to whoever waited longest.
pub fn pairs(queue: impl Iterator<Item = Candidate>) -> Vec<[usize; 2]> {
    // Ratings are compared in thousandths, since floats have no total order.
    let thousandths = |rating: f64| (rating * 1000.0).round() as i64;
    let queue: Vec<_> =
        queue.map(|one| (one.rating.map(thousandths), one.waited, one.kept_apart)).collect();
    let mut free: BTreeSet<usize> = (0..queue.len()).collect();
    let mut by_rating: BTreeSet<_> = queue.iter().map(|one| one.0).zip(0..).collect();
    let mut pairs = Vec::new();
    while let Some(place) = free.pop_first() {
        let (rating, waited, ref kept_apart) = queue[place];
        by_rating.remove(&(rating, place));
        let hidden: Vec<_> = kept_apart
            .iter()
            .filter(|other| free.remove(other))
            .map(|&other| (queue[other].0, other))
            .collect();
        hidden.iter().for_each(|other| _ = by_rating.remove(other));
        let rival = match rating {
            None => free.first().copied(),
            Some(rating) => {
                let window = FIRST_WINDOW + WIDENING_PER_SECOND * waited.as_secs_f64();
                nearest(&by_rating, rating, thousandths(window))
            }
        };
        free.extend(hidden.iter().map(|(_, other)| other));
        by_rating.extend(hidden);
        if let Some(rival) = rival {
            free.remove(&rival);
            by_rating.remove(&(queue[rival].0, rival));
            pairs.push([place, rival]);
        }
    }
    pairs
}

/// The place of the player whose rating is nearest, if the gap is less than `window`.
fn nearest(by_rating: &BTreeSet<(Option<i64>, usize)>, rating: i64, window: i64) -> Option<usize> {
    let first_from = |lowest| by_rating.range((lowest, 0)..).next();
    let below =
        by_rating.range(..(Some(rating), 0)).next_back().and_then(|(their, _)| first_from(*their));
    let rivals = [first_from(None), below, first_from(Some(rating))].into_iter().flatten();
    let gaps =
        rivals.map(|&(their, place)| (their.map_or(0, |their| their.abs_diff(rating)), place));
    gaps.min().filter(|(gap, _)| *gap < window.unsigned_abs()).map(|(_, place)| place)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each seeker is a rating, or 0 for none, and the seconds waited.
    fn check(queue: &[(u32, u64)], expected: &[[usize; 2]]) {
        let candidate = |&(rating, seconds): &(u32, u64)| Candidate {
            rating: (rating > 0).then_some(rating.into()),
            waited: Duration::from_secs(seconds),
            kept_apart: Vec::new(),
        };
        assert_eq!(pairs(queue.iter().map(candidate)), expected, "{queue:?}");
    }

    #[test]
    fn casual_seekers_meet_in_the_order_they_came() {
        check(&[(0, 4), (0, 3), (0, 2), (0, 1), (0, 0)], &[[0, 1], [2, 3]]);
    }

    #[test]
    fn two_who_are_kept_apart_each_meet_somebody_else() {
        for rating in [None, Some(1500.0)] {
            let queue = [vec![1], vec![0], vec![], vec![]];
            let queue =
                queue.map(|kept_apart| Candidate { rating, waited: Duration::ZERO, kept_apart });
            assert_eq!(pairs(queue.into_iter()), [[0, 2], [1, 3]]);
        }
    }

    #[test]
    fn the_nearest_rating_wins() {
        check(&[(1500, 0), (1590, 0), (1480, 0), (1520, 0)], &[[0, 2], [1, 3]]);
    }

    #[test]
    fn the_window_widens_with_the_wait() {
        check(&[(1500, 0), (1900, 0)], &[]);
        check(&[(1500, 11), (1900, 0)], &[]);
        check(&[(1500, 13), (1900, 0)], &[[0, 1]]);
    }

    #[test]
    fn a_player_without_a_rival_does_not_block_the_queue() {
        check(&[(2400, 5), (1500, 1), (1510, 0)], &[[1, 2]]);
    }

    #[test]
    fn a_player_without_a_rating_is_as_near_as_any_and_ties_go_to_the_earlier() {
        check(&[(1500, 0), (1510, 0), (0, 0), (1500, 0)], &[[0, 2], [1, 3]]);
        check(&[(1500, 0), (1490, 0), (1510, 0), (1490, 0)], &[[0, 1], [2, 3]]);
    }
}
