//! Whether this node lags. It sends itself a batch at every beat, and one that comes back late
//! shows a stall of the process or a slow connection to Redis alike.

use std::time::Duration;

use tokio::time::Instant;

use super::BEAT;

/// How long after it was due a batch counts as late.
const LATE_AFTER: Duration = Duration::from_millis(250);

/// One late batch counts for at most this, so that a single long pause or outage proves nothing.
const MOST_PER_BATCH: Duration = Duration::from_secs(1);

/// The lag at which a node gives up its work. It then takes twice as long to work that off.
const DEGRADED_AT: Duration = Duration::from_secs(6);

/// How long a node has to work off a backlog that it was given.
const TOLERATED_FOR: Duration = Duration::from_secs(30);

pub(super) struct Health {
    /// When the latest batch that has come back was sent, and when it came.
    pub sent: Instant,
    pub arrived: Instant,
    /// Grows while batches are late, and shrinks while they are not.
    lag: Duration,
    is_sick: bool,
    tolerated_until: Instant,
}

impl Health {
    pub fn new(now: Instant) -> Self {
        Self { sent: now, arrived: now, lag: Duration::ZERO, is_sick: false, tolerated_until: now }
    }

    /// Takes in a batch that has come back. Returns for how long it shows the node to have lagged.
    pub fn note(&mut self, sent: Instant, now: Instant) -> Duration {
        let is_late = now - (self.sent + BEAT) > LATE_AFTER;
        let interval = (now - self.arrived).min(MOST_PER_BATCH);
        (self.sent, self.arrived) = (self.sent.max(sent), now);
        self.lag = match is_late {
            true => (self.lag + interval).min(DEGRADED_AT),
            false => self.lag.saturating_sub(interval / 2),
        };
        let is_proven = self.lag == DEGRADED_AT && now >= self.tolerated_until;
        self.is_sick = is_proven || self.is_sick && !self.lag.is_zero();
        if is_late { interval } else { Duration::ZERO }
    }

    /// Keeps lag from making it sick for a while. It still counts as lagging, and so is given no more.
    pub fn tolerate_lag(&mut self, now: Instant) {
        self.tolerated_until = now + TOLERATED_FOR;
    }

    /// How long the latest batch took, or how overdue the next is, whichever is more.
    pub fn delay(&self, now: Instant) -> Duration {
        (self.arrived - self.sent).max(now - (self.sent + BEAT))
    }

    /// Whether it has lagged too much to take over another node's work.
    pub fn is_lagging(&self) -> bool {
        self.is_sick || self.lag > DEGRADED_AT / 3
    }

    /// Whether it should give up its work. If most of its role lag too, the cause is one that they
    /// share, such as a slow Redis, and moving the work would only add to it.
    pub fn is_degraded(&self, well_peers: usize, nodes_in_role: usize) -> bool {
        self.is_sick && well_peers > 0 && 2 * well_peers >= nodes_in_role
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays `(gap between two sends, delay of each batch, how many)`, in milliseconds.
    fn after(stretches: &[(u64, u64, u32)]) -> Health {
        let mut sent = Instant::now();
        let mut health = Health::new(sent);
        for &(gap, delay, count) in stretches {
            for _ in 0..count {
                sent += Duration::from_millis(gap);
                health.note(sent, sent + Duration::from_millis(delay));
            }
        }
        health
    }

    #[test]
    fn a_node_is_degraded_by_lag_that_goes_on_and_by_nothing_else() {
        let stalls = [(1_050, 1, 1), (200, 1, 1)].repeat(8);
        let cases: [(&str, &[_], bool); 6] = [
            ("healthy", &[(200, 5, 100)], false),
            ("one long pause", &[(30_000, 1, 1), (200, 1, 1)], false),
            ("a short lag", &[(200, 800, 10)], false),
            ("a long lag", &[(200, 800, 35)], true),
            ("stall after stall", &stalls, true),
            ("well again", &[(200, 300, 35), (200, 100, 65)], false),
        ];
        for (name, stretches, is_degraded) in cases {
            assert_eq!(after(stretches).is_degraded(1, 2), is_degraded, "{name}");
        }
    }

    #[test]
    fn lag_after_a_large_takeover_is_excused_for_half_a_minute() {
        let began = Instant::now();
        let mut health = Health::new(began);
        health.tolerate_lag(began);
        for second in 1..=35 {
            let now = began + Duration::from_secs(second);
            health.note(now - Duration::from_millis(800), now);
            assert_eq!(health.is_degraded(1, 2), second >= 30, "after {second} s");
            assert_eq!(health.is_lagging(), second > 2, "after {second} s");
        }
    }

    #[test]
    fn a_sick_node_keeps_its_work_unless_half_of_its_role_is_well() {
        let sick = after(&[(200, 800, 35)]);
        let verdicts =
            [(0, 1), (0, 3), (1, 3), (2, 3), (4, 8)].map(|(well, all)| sick.is_degraded(well, all));
        assert_eq!(verdicts, [false, false, false, true, true]);
    }
}
