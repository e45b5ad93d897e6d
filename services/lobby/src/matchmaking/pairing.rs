//! Chooses pairs among the players who seek the same terms.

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
}

/// Takes a queue with the longest wait first, and returns pairs of indices into it. Each player in
/// turn is paired with the nearest rating within their window. Ties go to whoever waited longest.
pub fn pairs(queue: impl Iterator<Item = Candidate>) -> Vec<[usize; 2]> {
    let mut free: std::collections::VecDeque<_> = queue.enumerate().collect();
    let mut pairs = Vec::new();
    while let Some((place, candidate)) = free.pop_front() {
        let mut best = None;
        let mut window = FIRST_WINDOW + WIDENING_PER_SECOND * candidate.waited.as_secs_f64();
        for (index, (_, other)) in free.iter().enumerate() {
            let gap = candidate
                .rating
                .zip(other.rating)
                .map_or(0.0, |(ours, theirs)| (ours - theirs).abs());
            if gap < window {
                (best, window) = (Some(index), gap);
            }
            if gap == 0.0 {
                break;
            }
        }
        pairs.extend(best.and_then(|index| free.remove(index)).map(|(rival, _)| [place, rival]));
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each seeker is a rating, or 0 for none, and the seconds waited.
    fn check(queue: &[(u32, u64)], expected: &[[usize; 2]]) {
        let candidate = |&(rating, seconds): &(u32, u64)| Candidate {
            rating: (rating > 0).then_some(rating.into()),
            waited: Duration::from_secs(seconds),
        };
        assert_eq!(pairs(queue.iter().map(candidate)), expected, "{queue:?}");
    }

    #[test]
    fn casual_seekers_meet_in_the_order_they_came() {
        check(&[(0, 4), (0, 3), (0, 2), (0, 1), (0, 0)], &[[0, 1], [2, 3]]);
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
}
