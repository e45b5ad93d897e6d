//! Who meets whom, among those who seek the same terms.

use std::time::Duration;

/// A gap at which the stronger player wins about two games in three.
const FIRST_WINDOW: f64 = 100.0;

/// After half a minute, almost anyone will do.
const WIDENING_PER_SECOND: f64 = 25.0;

pub struct Candidate {
    /// Without one, anyone will do.
    pub rating: Option<f64>,
    pub waited: Duration,
}

/// Takes a queue, longest wait first, and gives pairs of places in it. Each player in turn gets the
/// nearest rating within their window, and of equals the one who came first.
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
    fn one_who_finds_nobody_holds_nobody_up() {
        check(&[(2400, 5), (1500, 1), (1510, 0)], &[[1, 2]]);
    }
}
