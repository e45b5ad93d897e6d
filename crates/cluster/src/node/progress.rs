//! Up to when a presence node has told a match's owner all that it knows of the players.
//!
//! One value would do for a link, but a match that waits for some other node would then hold it back
//! for all. So the matches that are far behind are named apart, by one bit of a hash each.

use picas_protocol::MatchId;
use tokio::time::Instant;

use crate::message::NOTICEABLE;
use crate::placement;

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub(super) until: Instant,
    /// The bits of the matches that are further behind, and the earliest instant among them.
    pub(super) delayed: Option<(u64, Instant)>,
}

impl Progress {
    pub fn until(until: Instant) -> Self {
        Self { until, delayed: None }
    }

    /// Notes that this match may lack something from after `since`.
    pub fn hold_back(&mut self, id: MatchId, since: Instant, now: Instant) {
        if now - since <= NOTICEABLE.duration() {
            self.until = self.until.min(since);
        } else {
            let (bits, earliest) = self.delayed.unwrap_or((0, since));
            self.delayed = Some((bits | bit(id), earliest.min(since)));
        }
    }

    pub fn of_match(self, id: MatchId) -> Instant {
        Self { delayed: self.delayed.filter(|(bits, _)| bits & bit(id) != 0), ..self }.of_all()
    }

    pub fn of_all(self) -> Instant {
        self.delayed.map_or(self.until, |(_, earliest)| earliest.min(self.until))
    }
}

fn bit(id: MatchId) -> u64 {
    1 << (placement::hash(id.as_str()) % 64)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_match_that_is_far_behind_holds_back_no_other() {
        let [slow, other] = ["A", "B"].map(|letter| letter.repeat(22).parse().unwrap());
        let since = Instant::now();
        let now = since + Duration::from_secs(2);
        let mut progress = Progress::until(now);
        progress.hold_back(slow, since, now);
        assert_eq!([progress.of_match(slow), progress.of_match(other)], [since, now]);
        assert_eq!(progress.of_all(), since);
    }
}
