//! Describes how up to date a presence node's reports to a match node are. If the presence node
//! dies, its players are treated as having lost their connection at that point.
//!
//! A single instant for the whole link would let one delayed match hold back all the others. So
//! matches that are far behind are put in a 64-bit Bloom filter, with an instant of their own. A
//! false positive makes a match look further behind than it is. If the node then dies, that match
//! pauses its players' clocks from too early an instant. This gives them extra time, and uses up
//! some of the limited pause time that each player has in a match.

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::ORDINARY_LATENCY;
use crate::placement;

/// The instant up to which a presence node has told a match node everything that it knows about its
/// players, with an earlier instant for matches that are delayed. `T` is the type of an instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress<T = Instant> {
    /// The instant that applies to every match that is not in `delayed`.
    pub until: T,
    /// A Bloom filter of the matches that are further behind, and the earliest instant among them.
    pub(super) delayed: Option<(u64, T)>,
}

impl<T: Copy + Ord> Progress<T> {
    pub fn until(until: T) -> Self {
        Self { until, delayed: None }
    }

    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Progress<U> {
        let delayed = self.delayed.map(|(bits, earliest)| (bits, convert(earliest)));
        Progress { until: convert(self.until), delayed }
    }

    /// The instant up to which the match with id `key` is up to date.
    pub fn of_key(self, key: &str) -> T {
        Self {
            delayed: self.delayed.filter(|(bits, _)| bits & bits_of(key) == bits_of(key)),
            ..self
        }
        .of_all()
    }

    /// The instant up to which every match is up to date.
    pub fn of_all(self) -> T {
        self.delayed.map_or(self.until, |(_, earliest)| earliest.min(self.until))
    }
}

impl Progress {
    /// Records that the match with id `key` may not yet have been told of events after `since`. A
    /// short delay moves `until` back for all matches, and a longer one puts this match in the
    /// filter.
    pub fn hold_back(&mut self, key: &str, since: Instant, now: Instant) {
        if now - since <= ORDINARY_LATENCY {
            self.until = self.until.min(since);
        } else {
            let (bits, earliest) = self.delayed.unwrap_or((0, since));
            self.delayed = Some((bits | bits_of(key), earliest.min(since)));
        }
    }
}

fn bits_of(key: &str) -> u64 {
    // Use high bits of the hash. The low bits choose the shard, so they are correlated among the
    // matches of one owner.
    let hash = placement::hash(key);
    [40, 46, 52].into_iter().fold(0, |bits, shift| bits | 1 << ((hash >> shift) % 64))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_match_that_is_far_behind_holds_back_no_other() {
        let [slow, other] = ["A", "B"].map(|letter| letter.repeat(22));
        let since = Instant::now();
        let now = since + Duration::from_secs(2);
        let mut progress = Progress::until(now);
        progress.hold_back(&slow, since, now);
        assert_eq!([progress.of_key(&slow), progress.of_key(&other)], [since, now]);
        assert_eq!(progress.of_all(), since);
    }
}
