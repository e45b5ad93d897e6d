//! Which sockets play or watch which matches.

use picas_protocol::{Done, ErrorCode, Failure, MatchId, PlayerId};
use picas_rules::{BySeat, Cause, Millis};
use tokio::time::Instant;

use super::state::{Subscription, Viewer};
use super::table::Subscriptions;
use crate::context::NodeContext;
use crate::socket::{Caller, SocketId, too_many_waiting};

impl Subscriptions {
    /// Subscribes a socket that has been waiting for the match since `since`. Returns whether
    /// anything changed, in which case the caller must send a report.
    pub fn attach(
        &mut self,
        cx: &mut NodeContext,
        socket: SocketId,
        player: PlayerId,
        id: MatchId,
        players: Option<BySeat<PlayerId>>,
        since: Millis,
    ) -> bool {
        let Some(subscriptions) =
            cx.sockets.get_mut(socket).map(|socket| &mut socket.subscriptions)
        else {
            return false;
        };
        let subscription = self.by_id.entry(id).or_insert_with(|| Subscription::new(id));
        subscription.players = subscription.players.or(players);
        let is_new = !subscriptions.contains(&id);
        if is_new {
            subscriptions.reserve_exact(1);
            subscriptions.push(id);
            subscription.viewers.push(Viewer { socket, player, has_view: false });
        }
        let newly_seated =
            subscription.seat_of(player).filter(|&seat| !subscription.seats[seat].is_connected());
        if let Some(seat) = newly_seated {
            subscription.seats[seat].connect(since);
        }
        is_new || newly_seated.is_some()
    }

    /// Removes a viewer. There is a `cause` if its socket was closed through our fault.
    pub fn detach(
        &mut self,
        cx: &mut NodeContext,
        socket: SocketId,
        id: MatchId,
        cause: Option<Cause>,
    ) {
        let now = cx.now();
        let Some(subscription) = self.by_id.get_mut(&id) else { return };
        let Some(index) = subscription.viewers.iter().position(|viewer| viewer.socket == socket)
        else {
            return;
        };
        let Viewer { player, .. } = subscription.viewers.swap_remove(index);
        let was_last = subscription.viewers.iter().all(|viewer| viewer.player != player);
        let vacated = subscription.seat_of(player).filter(|_| was_last);
        if let Some(seat) = vacated {
            subscription.seats[seat].leave(cause, now);
        }
        if vacated.is_some() || subscription.viewers.is_empty() {
            self.report(cx, id);
        }
    }

    /// Handles a `watch`, which is answered once the socket has been sent a view.
    pub fn watch(
        &mut self,
        cx: &mut NodeContext,
        caller: Caller,
        player: PlayerId,
        id: MatchId,
    ) -> Result<(), Failure> {
        let (max_waiting, max_watches) =
            (cx.sockets.max_waiting(caller.socket), cx.sockets.max_watches(caller.socket));
        let subscribed =
            cx.sockets.get(caller.socket).map_or(&[][..], |socket| &socket.subscriptions);
        if subscribed.len() >= max_watches && !subscribed.contains(&id) {
            let message = format!("a socket follows at most {max_watches} matches: unwatch one");
            return Err(Failure::new(ErrorCode::TooManyWatches, message));
        }
        let now = cx.now();
        let is_new = self.attach(cx, caller.socket, player, id, None, now);
        let subscription = self.by_id.get_mut(&id).ok_or_else(Failure::unavailable)?;
        if subscription
            .watches
            .iter()
            .filter(|(earlier, _)| earlier.socket == caller.socket)
            .count()
            >= max_waiting
        {
            return Err(too_many_waiting());
        }
        subscription.watches.push((caller, Instant::now()));
        subscription
            .viewers
            .iter_mut()
            .filter(|viewer| viewer.socket == caller.socket)
            .for_each(|viewer| viewer.has_view = false);
        // A view is costly, so only a player's arrival is reported while a report is unanswered. If
        // that answer has no view for this socket, another report follows.
        if is_new && subscription.seat_of(player).is_some() || subscription.unanswered.is_none() {
            self.report(cx, id);
        }
        Ok(())
    }

    /// Handles an `unwatch`. It does nothing for a match in which the player has a seat.
    pub fn unwatch(
        &mut self,
        cx: &mut NodeContext,
        socket: SocketId,
        player: PlayerId,
        id: MatchId,
    ) {
        let Some(subscription) =
            self.by_id.get_mut(&id).filter(|subscription| subscription.seat_of(player).is_none())
        else {
            return;
        };
        for (caller, _) in
            subscription.watches.extract_if(.., |(caller, _)| caller.socket == socket)
        {
            cx.sockets.answer(caller, Ok(Done::default()));
        }
        cx.sockets.unsubscribe(socket, id);
        self.detach(cx, socket, id, None);
    }
}
