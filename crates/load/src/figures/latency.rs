//! HDR histograms of microseconds, in a form that can be written out and added up.

use std::time::Duration;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

/// Each value is known to within a hundredth.
const DIGITS: u8 = 2;

/// A day. Anything longer counts as this.
const LONGEST_MICROS: u64 = 86_400_000_000;

/// A histogram of durations. In JSON it is a list of pairs of a value and its count.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<(u64, u64)>", into = "Vec<(u64, u64)>")]
pub struct Latency(Histogram<u64>);

/// The usual percentiles in milliseconds, which are null if there was no sample.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Percentiles {
    pub count: u64,
    pub p50: Option<f64>,
    pub p90: Option<f64>,
    pub p95: Option<f64>,
    pub p99: Option<f64>,
    pub p99_9: Option<f64>,
    pub max: Option<f64>,
}

impl Default for Latency {
    fn default() -> Self {
        Self(Histogram::new(DIGITS).expect("the precision is in range"))
    }
}

impl Latency {
    pub fn record(&mut self, time: Duration) {
        self.record_many(time.as_micros().try_into().unwrap_or(u64::MAX), 1);
    }

    pub fn add(&mut self, other: &Self) {
        other.0.iter_recorded().for_each(|bucket| {
            self.record_many(bucket.value_iterated_to(), bucket.count_at_value())
        });
    }

    pub fn count(&self) -> u64 {
        self.0.len()
    }

    pub fn ms_at(&self, quantile: f64) -> Option<f64> {
        (!self.0.is_empty()).then(|| self.0.value_at_quantile(quantile) as f64 / 1000.0)
    }

    pub fn percentiles(&self) -> Percentiles {
        let [p50, p90, p95, p99, p99_9, max] =
            [0.5, 0.9, 0.95, 0.99, 0.999, 1.0].map(|quantile| self.ms_at(quantile));
        Percentiles { count: self.count(), p50, p90, p95, p99, p99_9, max }
    }

    fn record_many(&mut self, micros: u64, count: u64) {
        self.0.record_n(micros.min(LONGEST_MICROS), count).expect("the histogram grows to fit");
    }
}

impl From<Vec<(u64, u64)>> for Latency {
    fn from(pairs: Vec<(u64, u64)>) -> Self {
        let mut latency = Self::default();
        pairs.into_iter().for_each(|(micros, count)| latency.record_many(micros, count));
        latency
    }
}

impl From<Latency> for Vec<(u64, u64)> {
    fn from(latency: Latency) -> Self {
        latency
            .0
            .iter_recorded()
            .map(|bucket| (bucket.value_iterated_to(), bucket.count_at_value()))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_histograms_give_the_percentiles_of_all_their_samples() {
        let (mut quick, mut slow) = (Latency::default(), Latency::default());
        (0..9_950).for_each(|_| quick.record(Duration::from_micros(100)));
        (0..50).for_each(|_| slow.record(Duration::from_secs(2)));
        let mut merged: Latency = serde_json::from_value(serde_json::json!(quick)).unwrap();
        merged.add(&serde_json::from_value(serde_json::json!(slow)).unwrap());
        let Percentiles { count, p99, p99_9, .. } = merged.percentiles();
        assert_eq!((count, p99), (10_000, Some(0.1)));
        assert!((2000.0..2020.0).contains(&p99_9.unwrap()), "{p99_9:?}");
        assert_eq!(Latency::default().ms_at(0.5), None);
    }
}
