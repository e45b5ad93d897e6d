use crate::Millis;

/// A countdown, used for a player's clock and for their grace period. Nothing ticks: the time left
/// is computed from the current instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Clock {
    /// What was left when it last started or stopped. No credit lifts it above this.
    pub ceiling: Millis,
    /// When it reaches zero, if it is running.
    pub runs_out: Option<Millis>,
}

impl Clock {
    pub fn stopped(left: Millis) -> Self {
        Self { ceiling: left, runs_out: None }
    }

    pub fn started(left: Millis, now: Millis) -> Self {
        Self { ceiling: left, runs_out: Some(now + left) }
    }

    /// The time left at `now`. It is negative once the countdown has run out.
    pub fn left(self, now: Millis) -> Millis {
        self.runs_out.map_or(self.ceiling, |end| (end - now).min(self.ceiling))
    }

    /// How much a credit of `ms` would really add, given the ceiling.
    pub fn gain(self, ms: Millis, now: Millis) -> Millis {
        self.credited(ms, now).left(now) - self.left(now)
    }

    pub fn credited(self, ms: Millis, now: Millis) -> Self {
        Self {
            runs_out: self.runs_out.map(|end| (end + ms).min(now + self.ceiling).max(end)),
            ..self
        }
    }
}
