//! The stages of a run, and how many matches they ask for at each moment.

use std::ops::Range;
use std::time::Duration;

use serde::Serialize;

use crate::figures::threshold::Threshold;
use crate::value::as_text;

/// A part of a run, in which the number of matches moves evenly from the last stage's to `matches`.
#[derive(Clone, Serialize)]
pub struct Stage {
    pub name: String,
    #[serde(serialize_with = "as_text")]
    pub duration: Duration,
    pub matches: u32,
    pub thresholds: Vec<Threshold>,
}

pub fn peak(stages: &[Stage]) -> u32 {
    stages.iter().map(|stage| stage.matches).max().unwrap_or(0)
}

pub fn length(stages: &[Stage]) -> Duration {
    stages.iter().map(|stage| stage.duration).sum()
}

/// Keeps the shape of the stages, and gives them this peak and this length.
pub fn scale(stages: &[Stage], matches: u32, duration: Duration) -> Vec<Stage> {
    let (peak, length) = (u64::from(peak(stages)).max(1), length(stages));
    let scale = |stage: &Stage| Stage {
        duration: stage.duration.mul_f64(duration.div_duration_f64(length)),
        matches: (u64::from(stage.matches) * u64::from(matches)).div_ceil(peak) as u32,
        ..stage.clone()
    };
    stages.iter().map(scale).collect()
}

/// The number of matches over time, as straight segments. Times count from the start of the run.
pub struct Profile(Vec<Segment>);

struct Segment {
    time: Range<Duration>,
    from: f64,
    to: f64,
}

impl Profile {
    /// Takes each segment's duration, and the number of matches at its end. The first starts from 0.
    pub fn new(segments: impl IntoIterator<Item = (Duration, u32)>) -> Self {
        let segments = segments.into_iter().scan((Duration::ZERO, 0.0), |last, (duration, to)| {
            let (start, from) = *last;
            *last = (start + duration, to.into());
            Some(Segment { time: start..last.0, from, to: last.1 })
        });
        Self(segments.collect())
    }

    pub fn matches_at(&self, time: Duration) -> f64 {
        self.0.iter().find(|segment| segment.time.contains(&time)).map_or(0.0, |segment| {
            let Segment { time: Range { start, end }, from, to } = *segment;
            from + (to - from) * (time - start).div_duration_f64(end - start)
        })
    }

    /// The periods in which more than `count` matches are to be live.
    pub fn periods_above(&self, count: u32) -> Vec<Range<Duration>> {
        let (count, mut periods) = (f64::from(count), Vec::<Range<Duration>>::new());
        for &Segment { time: Range { start, end }, from, to } in &self.0 {
            let crossing = || start + (end - start).mul_f64((count - from) / (to - from));
            let period = match (from > count, to > count) {
                (true, true) => start..end,
                (false, true) => crossing()..end,
                (true, false) => start..crossing(),
                (false, false) => continue,
            };
            match periods.last_mut().filter(|last| from > count && last.end == period.start) {
                Some(last) => last.end = period.end,
                None => periods.push(period),
            }
        }
        periods
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_match_is_played_while_the_profile_is_above_its_number() {
        let seconds = Duration::from_secs;
        let profile = Profile::new(
            [(10, 10), (10, 10), (0, 20), (10, 20), (16, 4), (6, 10)]
                .map(|(time, to)| (seconds(time), to)),
        );
        let periods = |count| -> Vec<_> {
            let round = |time: Duration| time.as_secs_f64().round() as u64;
            profile
                .periods_above(count)
                .iter()
                .map(|span| (round(span.start), round(span.end)))
                .collect()
        };
        assert_eq!(periods(0), [(0, 52)]);
        assert_eq!(periods(6), [(6, 44), (48, 52)]);
        assert_eq!(periods(19), [(20, 31)]);
        assert_eq!(periods(20), []);
        assert_eq!(
            [5, 20, 38, 52].map(|time| profile.matches_at(seconds(time))),
            [5.0, 20.0, 12.0, 0.0]
        );
    }
}
