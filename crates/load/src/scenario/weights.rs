//! The weights by which a run mixes kinds of match and kinds of player.

use std::str::FromStr;

use clap::ValueEnum;
use serde::Serializer;

/// How a match comes about.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    #[value(alias = "private")]
    Invite,
    #[value(alias = "public")]
    Offer,
    Seek,
    Rated,
    Bot,
    Rematch,
    Challenge,
    /// Not a match: one player guesses at the daily code.
    Daily,
}

/// How a player logs in.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Identity {
    Guest,
    Account,
    Platform,
}

pub fn name(kind: &impl ValueEnum) -> String {
    kind.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

/// A kind and its weight, written as `seek=5`.
#[derive(Clone, Copy)]
pub struct Weight<T>(T, f64);

impl<T: ValueEnum> FromStr for Weight<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, weight) = text.split_once('=').unwrap_or((text, ""));
        let kind = T::from_str(kind.trim(), true).map_err(|_| {
            let kinds: Vec<_> = T::value_variants().iter().map(name).collect();
            format!("the kinds are {}", kinds.join(", "))
        })?;
        let weight = weight.trim().parse().ok().filter(|weight| (0.0..=1e6).contains(weight));
        Ok(Self(kind, weight.ok_or("give the kind a weight from 0 to 1000000, after an = sign")?))
    }
}

pub fn as_map<T: ValueEnum, S: Serializer>(all: &[Weight<T>], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(all.iter().map(|Weight(kind, weight)| (name(kind), weight)))
}

pub struct Weights<T>(pub Vec<Weight<T>>);

impl<T: Copy + PartialEq> Weights<T> {
    pub fn only(kind: T) -> Self {
        Self(vec![Weight(kind, 1.0)])
    }

    /// The kinds whose weight is above zero.
    pub fn kinds(&self) -> impl Iterator<Item = T> {
        self.0.iter().filter(|Weight(_, weight)| *weight > 0.0).map(|Weight(kind, _)| *kind)
    }

    pub fn has(&self, wanted: T) -> bool {
        self.kinds().any(|kind| kind == wanted)
    }

    pub fn has_repeat(&self) -> bool {
        self.0.iter().any(|one| self.0.iter().filter(|other| other.0 == one.0).count() > 1)
    }

    pub fn without(mut self, unwanted: T) -> Self {
        self.0.retain(|Weight(kind, _)| *kind != unwanted);
        self
    }

    /// Returns the kinds without end, in a weighted round robin. Even a short run then has the right
    /// shares, which a random draw would not give.
    pub fn in_turn(self) -> RoundRobin<T> {
        let weighted = self.0.into_iter().filter(|Weight(_, weight)| *weight > 0.0);
        RoundRobin(weighted.map(|weight| (weight, 0.5 / weight.1)).collect())
    }
}

/// Holds, for each kind, the position at which it is next due.
pub struct RoundRobin<T>(Vec<(Weight<T>, f64)>);

impl<T: Copy> Iterator for RoundRobin<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let (Weight(kind, weight), due) = self.0.iter_mut().min_by(|a, b| a.1.total_cmp(&b.1))?;
        *due += 1.0 / *weight;
        Some(*kind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_round_has_the_exact_shares() {
        let weights =
            ["invite=2", " Seek = 5", "rated=0", "bot=1"].map(|text| text.parse().unwrap());
        let mut kinds = Weights::<Kind>(weights.to_vec()).in_turn();
        for _ in 0..100 {
            let round: Vec<_> = kinds.by_ref().take(8).collect();
            let count = |wanted| round.iter().filter(|kind| **kind == wanted).count();
            assert_eq!([Kind::Invite, Kind::Seek, Kind::Bot].map(count), [2, 5, 1]);
        }
    }
}
