//! Up to when a presence node has told a match's owner all that it knows of the players.
//!
//! One value would do for a link, but a match that waits for some other node would then hold it back
//! for all. So each match that is far behind is put in a Bloom filter of 64 bits. Another
//! match that the filter seems to hold counts as behind too. If the node then dies, that match waits
//! for its players from too early, which adds to their clocks and draws on their allowance.

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::ORDINARY_LATENCY;
use crate::placement;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress<T = Instant> {
    pub until: T,
    /// The bits of the matches that are further behind, and the earliest instant among them.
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

    pub fn of_key(self, key: &str) -> T {
        Self {
            delayed: self.delayed.filter(|(bits, _)| bits & bits_of(key) == bits_of(key)),
            ..self
        }
        .of_all()
    }

    pub fn of_all(self) -> T {
        self.delayed.map_or(self.until, |(_, earliest)| earliest.min(self.until))
    }
}

impl Progress {
    /// Notes that this match may lack something from after `since`.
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
    // The low bits choose the shard, and so are alike among the matches of one owner.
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
