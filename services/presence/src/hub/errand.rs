//! Commands for the lobby. A player's go one at a time, so that they keep their order.

use picas_cluster::message::{Errand, RequestId, ToLobby};
use picas_protocol::{Done, Failure, MatchId, Message, Player, PlayerId, View};
use tokio::time::Instant;

use super::limits::too_many_waiting;
use super::socket::Caller;
use super::{GIVE_UP_AFTER, Hub};

pub struct Waiting {
    request: RequestId,
    caller: Caller,
    player: Player,
    errand: Errand,
    arrived: Instant,
    sent: Instant,
}

impl Hub {
    pub(super) fn run_errand(
        &mut self,
        caller: Caller,
        player: &Player,
        errand: Errand,
    ) -> Result<(), Failure> {
        let (request, now) = (self.next_number(), Instant::now());
        let max_waiting = self.max_waiting(caller.socket);
        let errands =
            &mut self.visitors.get_mut(&player.id).ok_or_else(Failure::unavailable)?.errands;
        if errands.len() >= max_waiting {
            return Err(too_many_waiting());
        }
        errands.push_back(Waiting {
            request,
            caller,
            player: player.clone(),
            errand,
            arrived: now,
            sent: now,
        });
        if errands.len() == 1 {
            self.waiting_visitors.insert(player.id);
            self.send_errand(player.id);
        }
        Ok(())
    }

    pub(super) fn finish_errand(
        &mut self,
        player: PlayerId,
        request: RequestId,
        answer: Result<Done, Failure>,
    ) {
        let Some(visitor) = self.visitors.get_mut(&player) else { return };
        let Some(done) = visitor.errands.pop_front_if(|first| first.request == request) else {
            return;
        };
        self.sockets.answer(done.caller, answer);
        if !visitor.errands.is_empty() {
            return self.send_errand(player);
        }
        // Most players run few errands, and there are many players.
        visitor.errands.shrink_to_fit();
        self.waiting_visitors.remove(&player);
        if visitor.sockets.is_empty() {
            self.attend(player);
        }
    }

    /// Answers a `watch` of a match that the store doesn't have: the database may.
    pub(super) fn recall(&mut self, caller: Caller, id: MatchId) {
        let socket = self.sockets.0.get(&caller.socket);
        if let Some(player) = socket.and_then(|socket| socket.player()).cloned()
            && let Err(failure) = self.run_errand(caller, &player, Errand::Recall { id })
        {
            self.sockets.answer(caller, Err(failure));
        }
    }

    pub(super) fn finish_recall(&mut self, player: PlayerId, request: RequestId, view: Box<View>) {
        let first = self.visitors.get(&player).and_then(|visitor| visitor.errands.front());
        if let Some(first) = first.filter(|first| first.request == request) {
            self.sockets.send(first.caller.socket, &Message::Match { view });
            self.finish_errand(player, request, Ok(Done::default()));
        }
    }

    pub(super) fn resend_errands(&mut self, at_once: bool) {
        for player in self.waiting_visitors.iter().copied().collect::<Vec<_>>() {
            let Some(first) = self.visitors.get(&player).and_then(|it| it.errands.front()) else {
                continue;
            };
            let (lobby, now) = (self.node.lobby_for(&first.errand.route(player)), Instant::now());
            if now - first.arrived > GIVE_UP_AFTER {
                self.finish_errand(player, first.request, Err(Failure::unavailable()));
            } else if at_once || self.is_overdue(lobby, first.sent, now) {
                self.send_errand(player);
            }
        }
    }

    fn send_errand(&mut self, player: PlayerId) {
        let Some(first) = self.visitors.get_mut(&player).and_then(|it| it.errands.front_mut())
        else {
            return;
        };
        first.sent = Instant::now();
        if let Some(lobby) = self.node.lobby_for(&first.errand.route(player)) {
            let Waiting { request, errand, .. } = *first;
            self.node
                .send(lobby, &ToLobby::Errand { request, player: first.player.clone(), errand });
        }
    }
}
