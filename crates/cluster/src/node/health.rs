//! Detects that this node is lagging. The node sends itself a batch at every beat. If that batch
//! comes back late, either the process is stalling or its connection to Redis is slow.

use std::time::Duration;

use tokio::time::Instant;

use super::HEARTBEAT_INTERVAL;

/// A batch counts as late if it arrives more than this after it was due to be sent.
const LATE_AFTER: Duration = Duration::from_millis(250);

/// The most lag that one late batch can add, so that a single long pause or outage does not make
/// the node degraded.
const MAX_LAG_PER_BATCH: Duration = Duration::from_secs(1);

/// The accumulated lag at which a node should hand over its work. Lag decays at half speed, so
/// recovery takes twice this long.
const DEGRADED_AT: Duration = Duration::from_secs(6);

/// Overload is measured like lag, but it must end soon after the load does, so it has a lower cap. One
/// batch adds little, so that a pause or a short outage does not count.
const OVERLOADED_AT: Duration = Duration::from_millis(1500);
const MAX_OVERLOAD: Duration = Duration::from_secs(2);
const MAX_OVERLOAD_PER_BATCH: Duration = Duration::from_millis(400);

/// How long lag is tolerated after the node has taken over a backlog of other nodes' work.
const TOLERATED_FOR: Duration = Duration::from_secs(30);

/// Measures this node's lag from the batches that it sends to itself.
pub(super) struct LagMonitor {
    /// When the most recent batch to come back was sent, and when it arrived.
    pub sent: Instant,
    pub arrived: Instant,
    /// The accumulated lag, which grows while batches are late and shrinks while they are on time.
    lag: Duration,
    /// Set when `lag` reaches `DEGRADED_AT`, and cleared when it has decayed to zero.
    is_unhealthy: bool,
    tolerated_until: Instant,
    overload: Duration,
}

impl LagMonitor {
    pub fn new(now: Instant) -> Self {
        Self {
            sent: now,
            arrived: now,
            lag: Duration::ZERO,
            is_unhealthy: false,
            tolerated_until: now,
            overload: Duration::ZERO,
        }
    }

    /// Records a batch that this node sent to itself at `sent`. Returns how much lag the batch
    /// adds, which is zero if it was on time.
    pub fn record_batch(&mut self, sent: Instant, now: Instant) -> Duration {
        let is_late = now - (self.sent + HEARTBEAT_INTERVAL) > LATE_AFTER;
        let interval = (now - self.arrived).min(MAX_LAG_PER_BATCH);
        (self.sent, self.arrived) = (self.sent.max(sent), now);
        self.overload = match is_late {
            true => (self.overload + interval.min(MAX_OVERLOAD_PER_BATCH)).min(MAX_OVERLOAD),
            false => self.overload.saturating_sub(interval / 4),
        };
        self.lag = match is_late {
            true => (self.lag + interval).min(DEGRADED_AT),
            false => self.lag.saturating_sub(interval / 2),
        };
        let is_proven = self.lag == DEGRADED_AT && now >= self.tolerated_until;
        self.is_unhealthy = is_proven || self.is_unhealthy && !self.lag.is_zero();
        if is_late { interval } else { Duration::ZERO }
    }

    /// Prevents the node from becoming degraded for a while. It can still report itself as lagging,
    /// so its peers do not hand it more work.
    pub fn tolerate_lag(&mut self, now: Instant) {
        self.tolerated_until = now + TOLERATED_FOR;
    }

    /// Estimates the current delay on the bus: the time that the latest batch took, or the time by
    /// which the next one is overdue, whichever is longer.
    pub fn delay(&self, now: Instant) -> Duration {
        (self.arrived - self.sent).max(now - (self.sent + HEARTBEAT_INTERVAL))
    }

    pub fn is_overloaded(&self) -> bool {
        self.overload >= OVERLOADED_AT
    }

    /// Whether it has lagged too much to take over another node's work.
    pub fn is_lagging(&self) -> bool {
        self.is_unhealthy || self.lag > DEGRADED_AT / 3
    }

    /// Whether this node should hand over its work.
    pub fn is_degraded(&self, healthy_peers: usize, nodes_in_role: usize) -> bool {
        self.is_unhealthy && can_hand_over(healthy_peers, nodes_in_role)
    }
}

/// Handing over requires at least half of the nodes of a role to be healthy. If most of them lag, the
/// cause is shared, such as a slow Redis, and moving work would only add load.
pub(super) fn can_hand_over(healthy_peers: usize, nodes_in_role: usize) -> bool {
    healthy_peers > 0 && 2 * healthy_peers >= nodes_in_role
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the state after a series of batches. Each tuple gives the interval between sends and
    /// the delay of each batch, both in milliseconds, and then the number of batches.
    fn after(stretches: &[(u64, u64, u32)]) -> LagMonitor {
        let mut sent = Instant::now();
        let mut health = LagMonitor::new(sent);
        for &(gap, delay, count) in stretches {
            for _ in 0..count {
                sent += Duration::from_millis(gap);
                health.record_batch(sent, sent + Duration::from_millis(delay));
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
    fn a_node_is_overloaded_while_many_batches_are_late_and_for_two_seconds_more() {
        let half_late = [(200, 300, 1), (200, 200, 1)].repeat(8);
        let cases: [(&[_], bool); 6] = [
            (&[(200, 400, 5)], false),
            (&[(200, 400, 8)], true),
            (&half_late, true),
            (&[(200, 300, 50), (200, 200, 9)], true),
            (&[(200, 300, 50), (200, 200, 11)], false),
            (&[(200, 1, 5), (30_000, 1, 2)], false),
        ];
        for (stretches, is_overloaded) in cases {
            assert_eq!(after(stretches).is_overloaded(), is_overloaded, "{stretches:?}");
        }
    }

    #[test]
    fn lag_after_a_large_takeover_is_tolerated_for_half_a_minute() {
        let began = Instant::now();
        let mut health = LagMonitor::new(began);
        health.tolerate_lag(began);
        for second in 1..=35 {
            let now = began + Duration::from_secs(second);
            health.record_batch(now - Duration::from_millis(800), now);
            assert_eq!(health.is_degraded(1, 2), second >= 30, "after {second} s");
            assert_eq!(health.is_lagging(), second > 2, "after {second} s");
        }
    }

    #[test]
    fn a_lagging_node_keeps_its_work_unless_half_of_its_role_is_healthy() {
        let unhealthy = after(&[(200, 800, 35)]);
        let verdicts = [(0, 1), (0, 3), (1, 3), (2, 3), (4, 8)]
            .map(|(healthy, all)| unhealthy.is_degraded(healthy, all));
        assert_eq!(verdicts, [false, false, false, true, true]);
    }
}
