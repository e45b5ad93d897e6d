//! Pairs the free players of an arena.

use picas_rules::Millis;

use super::candidate::Candidate;
use super::matching::cheapest;
use crate::Event;

/// Waits are compared in steps of this many milliseconds, so that a short one counts for nothing.
const WAIT_STEP_MS: u64 = 1_000;

/// Pairs those who have rested. Two of them who have just played each other get other rivals, even
/// ones who are still resting. They meet again only if nobody else is free.
pub fn pair(free: &[Candidate], now: Millis) -> Vec<Event> {
    let rested: Vec<_> = free.iter().filter(|candidate| candidate.rested_at <= now).collect();
    let mut events = pair_among(&rested, Candidate::may_meet);
    if events.is_empty() && rested.len() >= 2 {
        events = pair_among(&free.iter().collect::<Vec<_>>(), Candidate::may_meet);
    }
    if events.is_empty() {
        events = pair_among(&rested, |one, other| !one.is_kept_from(other));
    }
    events
}

/// In an odd group, the one who is left over is among those who have waited least.
fn pair_among(players: &[&Candidate], may_meet: fn(&Candidate, &Candidate) -> bool) -> Vec<Event> {
    let earliest = players.iter().map(|player| player.rested_at).min().unwrap_or_default();
    let lateness = |player: &Candidate| (player.rested_at - earliest).unsigned() / WAIT_STEP_MS;
    let pairs = cheapest(players.len(), |[upper, lower]| {
        let (one, other, distance) = (players[upper], players[lower], (lower - upper) as u64);
        let cost = [lateness(one) + lateness(other), one.score_gap(other), distance.pow(2), 0];
        may_meet(one, other).then_some(cost)
    });
    pairs.into_iter().map(|[one, other]| players[one].pair_with(players[other])).collect()
}
