//! Draws what the players of one match will do: their secrets, guesses and think times, and whether
//! one of them gives up.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use picas_protocol::MatchId;
use picas_rules::{Code, Terms};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::LogNormal;

use crate::scenario::settings::Scenario;

/// The 99th percentile of the standard normal distribution.
const NORMAL_P99: f64 = 2.326;

/// How a player gives a match up before its last guess.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quit {
    Resign,
    Leave,
}

/// Draws a chance. A chance of zero draws nothing, so a setting that is off changes no other draw.
pub fn happens(chance: f64, rng: &mut StdRng) -> bool {
    chance > 0.0 && rng.random_bool(chance)
}

/// Draws whether the match is given up, and in place of which guess.
pub fn quit(scenario: &Scenario, rng: &mut StdRng) -> Option<(u32, Quit)> {
    let chances = [(scenario.leaves, Quit::Leave), (scenario.resigns, Quit::Resign)];
    let (_, quit) = chances.into_iter().find(|(chance, _)| happens(*chance, rng))?;
    Some((rng.random_range(0..scenario.guesses), quit))
}

/// Draws a think time, whose mean is the scenario's.
pub fn think(scenario: &Scenario, rng: &mut StdRng) -> Duration {
    let long_tailed = scenario.think_tail.and_then(|ratio| {
        let sigma = ratio.ln() / NORMAL_P99;
        LogNormal::new(-sigma * sigma / 2.0, sigma).ok()
    });
    scenario.think.mul_f64(match long_tailed {
        Some(distribution) => rng.sample(distribution),
        None => rng.random_range(0.5..1.5),
    })
}

/// Draws the secrets of the first mover and of the second. They differ, and only the last guess equals
/// one. So a secret that appears in any earlier message has been leaked.
pub fn secrets(terms: &Terms, rng: &mut StdRng) -> [Code; 2] {
    let first = code(terms, &[], rng);
    [first, code(terms, &[first], rng)]
}

/// Returns secrets that follow from the match's id. Two generators that meet agree on them, so either
/// can end the match by a correct guess.
pub fn agreed_secrets(terms: &Terms, id: MatchId) -> [Code; 2] {
    let mut hasher = DefaultHasher::new();
    id.as_str().hash(&mut hasher);
    secrets(terms, &mut StdRng::seed_from_u64(hasher.finish()))
}

pub fn code(terms: &Terms, excluded: &[Code], rng: &mut StdRng) -> Code {
    loop {
        let digits: String = (0..terms.length()).map(|_| rng.random_range('0'..='9')).collect();
        if let Some(code) = Code::parse(&digits, terms).ok().filter(|code| !excluded.contains(code))
        {
            return code;
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::*;

    #[test]
    fn a_long_tail_keeps_the_mean_and_has_the_ratio_that_was_asked_for() {
        let flags = Scenario::augment_args(Command::new("load"));
        let flags = flags.get_matches_from(["load", "--think", "2s", "--think-tail", "8"]);
        let (scenario, mut rng) =
            (Scenario::from_arg_matches(&flags).unwrap(), StdRng::seed_from_u64(1));
        let mut times: Vec<_> = (0..100_000).map(|_| think(&scenario, &mut rng)).collect();
        times.sort();
        let mean = times.iter().sum::<Duration>().as_secs_f64() / 100_000.0;
        let ratio = times[99_000].div_duration_f64(times[50_000]);
        assert!((1.96..2.04).contains(&mean) && (7.6..8.4).contains(&ratio), "{mean} {ratio}");
    }
}
