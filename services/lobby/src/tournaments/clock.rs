use picas_cluster::Node;
use picas_rules::Millis;
use tokio::time::Instant;

/// A tournament's own time, which runs only while the tournament can pair. So an arena gets back every
/// outage, takeover and rollout, and a Swiss keeps the whole of its pause.
pub struct PairingClock {
    /// This can fall behind `shown`, because an outage is only found out some time after it began.
    counted: Millis,
    shown: Millis,
    /// The instant of the last reading and the node's downtime then, if the clock has been running since.
    running_since: Option<(Instant, Millis)>,
}

impl PairingClock {
    pub fn stopped_at(time: Millis) -> Self {
        Self { counted: time, shown: time, running_since: None }
    }

    /// Returns the time, which never goes back. `runs` says whether it runs until the next reading.
    pub fn read(&mut self, node: &Node, runs: bool) -> Millis {
        let (mut now, downtime) = (Instant::now(), Millis::from(node.downtime()));
        if let Some((since, downtime_then)) = self.running_since {
            let passed = Millis::from(now - since);
            self.counted += passed - (downtime - downtime_then);
            // The fraction of a millisecond is left for the next reading.
            now = since + passed.duration();
        }
        self.running_since = runs.then_some((now, downtime));
        self.shown = self.shown.max(self.counted);
        self.shown
    }
}
