//! Upper bounds on a run's figures.

use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize, Serializer};

use super::step::Step;
use crate::value::time;

const QUANTILES: [(&str, f64); 6] =
    [("p50", 0.5), ("p90", 0.9), ("p95", 0.95), ("p99", 0.99), ("p99.9", 0.999), ("max", 1.0)];

/// The most that one figure may be for a run to pass, such as `move.p99=50ms`.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Threshold {
    name: String,
    pub figure: Figure,
    most: f64,
}

/// What a threshold can bound. Times are in milliseconds.
#[derive(Clone, Copy, PartialEq)]
pub enum Figure {
    Latency(Step, f64),
    GivenBack,
    Errors,
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unknown = || {
            let steps: Vec<_> = Step::value_variants().iter().map(|step| step.name()).collect();
            format!(
                "write errors=N, given_back=TIME, or STEP.QUANTILE=TIME with p50, p90, p95, p99, p99.9 \
                 or max, and one of {}",
                steps.join(", ")
            )
        };
        let (name, most) = text
            .split_once('=')
            .map(|(name, most)| (name.trim().to_lowercase(), most.trim()))
            .ok_or_else(unknown)?;
        let latency = || {
            let (step, quantile) = name.split_once('.')?;
            let (_, quantile) = QUANTILES.into_iter().find(|(name, _)| *name == quantile)?;
            Some(Figure::Latency(Step::from_str(step, false).ok()?, quantile))
        };
        let ms = || time(most).map(|time| time.as_secs_f64() * 1000.0);
        let (figure, most) = match &*name {
            "errors" => (Figure::Errors, most.parse::<u32>().map_err(|_| unknown())?.into()),
            "given_back" => (Figure::GivenBack, ms()?),
            _ => (latency().ok_or_else(unknown)?, ms()?),
        };
        Ok(Self { name, figure, most })
    }
}

impl TryFrom<String> for Threshold {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// It is written in the form that [`FromStr`] reads.
impl Serialize for Threshold {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.figure {
            Figure::Errors => out.collect_str(&format_args!("{}={}", self.name, self.most)),
            _ => out.collect_str(&format_args!("{}={:.0}us", self.name, self.most * 1000.0)),
        }
    }
}

impl Threshold {
    /// The figure that it bounds, such as `move.p99`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Describes the breach, if there is one. A figure with no samples counts as a breach.
    pub fn breach(&self, found: Option<f64>) -> Option<String> {
        let Self { name, most, .. } = self;
        let unit = if self.figure == Figure::Errors { "" } else { " ms" };
        match found {
            Some(found) if found <= *most => None,
            Some(found) => {
                Some(format!("{name} was {found}{unit}, over its threshold of {most}{unit}"))
            }
            None => Some(format!("{name} had no samples")),
        }
    }
}
