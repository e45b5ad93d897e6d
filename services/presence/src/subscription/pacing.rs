//! Slows down players who guess as fast as a program can, so that their match's log can't fill the
//! store. Guesses are unlimited, so none is refused. It is held for a moment, and keeps the clock
//! reading from when it came.

use std::time::Duration;

use picas_rules::Millis;
use rustc_hash::FxHashSet;
use tokio::time::Instant;

use super::state::Subscription;
use super::table::Subscriptions;
use crate::context::NodeContext;

/// A player may make this many guesses at once, and one more for each `PACE` that the match has lasted.
/// The rule needs no state, so a new socket or another node gains them nothing.
const BURST: u64 = 200;
const PACE: Millis = Millis(200);

/// A guess is sent at the first tick after this, and so waits for half of `PACE` when both players
/// hurry. That is ordinary latency, for which the match need not announce any time given back.
const HELD_FOR: Duration = Duration::from_millis(60);

impl Subscription {
    /// Whether the guess with this index comes sooner than the pace allows.
    pub fn is_too_soon(&self, index: u64, now: Instant) -> bool {
        let lasted = self.last_update.map_or(Millis::ZERO, |update| update.time_at(now));
        index >= BURST + lasted.unsigned() / PACE.unsigned()
    }
}

impl Subscriptions {
    /// Sends the guesses that have been held long enough. A tick sends one at most for each match, so
    /// that players gain nothing by guessing without waiting for the answers.
    pub fn release_held(&mut self, cx: &NodeContext, now: Instant) {
        let mut served = FxHashSet::default();
        for (since, id, request) in std::mem::take(&mut self.held) {
            if now - since < HELD_FOR || !served.insert(id) {
                self.held.push_back((since, id, request));
                continue;
            }
            let Some(subscription) = self.by_id.get_mut(&id) else { continue };
            let Some(place) =
                subscription.pending.iter().position(|pending| pending.request == request)
            else {
                continue;
            };
            subscription.pending[place].is_held = false;
            if let Some(owner) = subscription.owner {
                subscription.send_command(&cx.node, owner, &subscription.pending[place]);
            }
        }
    }
}
