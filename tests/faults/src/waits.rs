//! Measures how long players waited. Only a full run checks these figures against targets.

use std::time::Duration;

use picas_harness::player::ObservedState;
use tokio::time::Instant;

use crate::injection::FaultImpact;
use crate::pair::{Behaviour, PlayedMatch};

/// Returns the longest wait for a move or for the start of the match. A wait is counted from when
/// the match could be served, and from the last attempt to connect of any player whom it needs.
pub fn longest(played: &PlayedMatch, servable: Instant) -> Duration {
    let (mut longest, players) = (Duration::ZERO, &played.players);
    let mut note = |from: Instant, until: Instant, needed: &[&ObservedState]| {
        let losses = needed.iter().flat_map(|player| &player.losses);
        let from = losses.copied().filter(|&lost| lost < until).fold(from, Instant::max);
        longest = longest.max(until - from.max(servable));
    };
    for (who, side) in played.sides.iter().enumerate() {
        note(played.start.took.start, side.began, players);
        for (number, made) in side.moves.iter().enumerate() {
            let answered = made.acknowledged.or(side.ended);
            note(made.sent, answered.unwrap_or(made.sent), &players[who..=who]);
            let seen = played.sides[1 - who].rival_moves_seen_at.get(number);
            note(made.sent, seen.copied().unwrap_or(made.sent), players);
        }
    }
    longest
}

/// Returns how late a player who idled or left lost, after allowing for the whole fault.
pub fn lateness(played: &PlayedMatch, impact: &FaultImpact) -> Duration {
    let [quitter, rival] = played.sides;
    let (from, allowed_ms) =
        match (played.pair.behaviour, quitter.awaited_move, played.pair.left.get()) {
            (Behaviour::Idles, Some(awaited_move), _) => (awaited_move.seen, awaited_move.clock_ms),
            (Behaviour::Leaves, _, Some(left)) => (left, rival.view.grace_ms),
            _ => return Duration::ZERO,
        };
    let due = from + Duration::from_millis(allowed_ms) + (impact.span.end - impact.span.start);
    rival.ended.map_or(Duration::ZERO, |ended| ended - due)
}
