//! Players' commands for their match, from their arrival to their answer.

use picas_protocol::{Done, Failure, MatchId, PlayerId};
use picas_rules::Action;
use picas_runtime::limit;
use picas_schema::message::RequestId;
use tokio::time::Instant;

use super::delivery::GuessTimer;
use super::state::{PendingCommand, Subscription};
use super::table::Subscriptions;
use crate::context::NodeContext;
use crate::metrics;
use crate::socket::{Caller, too_many_waiting};

impl Subscriptions {
    /// Reads the player's clock, and sends the command to the match's owner with that reading.
    pub fn send_command(
        &mut self,
        cx: &mut NodeContext,
        caller: Caller,
        player: PlayerId,
        id: MatchId,
        action: Action,
    ) -> Result<(), Failure> {
        let max_waiting = cx.sockets.max_waiting(caller.socket);
        let (request, now, arrived) = (cx.next_number(), cx.now(), Instant::now());
        let subscription = self.by_id.entry(id).or_insert_with(|| Subscription::new(id));
        let seat = subscription.seat_of(player);
        if seat.is_none() && subscription.players.is_some() {
            return Err(Failure::not_a_player());
        }
        let theirs = subscription.pending.iter().filter(|pending| pending.player == player);
        if theirs.map(|pending| pending.callers.len().max(1)).sum::<usize>() >= max_waiting {
            return Err(too_many_waiting());
        }
        if let Some(first) = subscription
            .pending
            .iter_mut()
            .find(|pending| pending.player == player && pending.action == action)
        {
            first.callers.push((caller, arrived));
            return Ok(());
        }
        let reading = seat.and_then(|seat| subscription.seats[seat].reading(now));
        let is_hasty =
            |index| cx.sockets.is_hasty(caller.socket) || subscription.is_too_soon(index, arrived);
        let is_held = matches!(action, Action::Guess { index, .. } if is_hasty(index))
            && !cx.sockets.is_exempt(caller.socket);
        let timer = matches!(action, Action::Guess { .. } if !is_held)
            .then(|| GuessTimer::start(&cx.node, id));
        let pending = PendingCommand {
            timer,
            is_held,
            request,
            player,
            action,
            reading,
            arrived,
            callers: vec![(caller, arrived)],
        };
        if !subscription.is_waiting() {
            (subscription.owner, subscription.sent) = (cx.node.owner(id.as_str()), arrived);
        }
        if is_held {
            limit::count_hit("guess_pace");
            self.held.push_back((arrived, id, request));
        } else if let Some(owner) = subscription.owner {
            subscription.send_command(&cx.node, owner, &pending);
        }
        subscription.pending.push(pending);
        subscription.note_unconfirmed(arrived);
        self.waiting.insert(id);
        Ok(())
    }

    pub fn on_command_result(
        &mut self,
        cx: &mut NodeContext,
        id: MatchId,
        request: RequestId,
        refusal: Option<Failure>,
    ) {
        let Some(subscription) = self.by_id.get_mut(&id) else { return };
        for pending in subscription.pending.extract_if(.., |pending| pending.request == request) {
            // A guess that we held on purpose has no timer, and must not count as a slow one.
            if pending.timer.is_some() || !matches!(pending.action, Action::Guess { .. }) {
                metrics::MOVE.observe(pending.arrived.elapsed().as_secs_f64());
            }
            for (caller, _) in pending.callers {
                cx.sockets.answer(caller, refusal.clone().map_or(Ok(Done::default()), Err));
            }
        }
        if subscription.pending.is_empty() {
            subscription.pending.shrink_to_fit();
        }
        self.release_finished(cx, id);
    }
}
