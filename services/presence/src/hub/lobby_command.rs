//! Commands for the lobby. A player's go one at a time, so that they keep their order.

use picas_protocol::{Done, Failure, MatchId, Message, Player, PlayerId, View};
use picas_schema::message::{LobbyCommand, RequestId, ToLobby};
use tokio::time::Instant;

use super::limits::too_many_waiting;
use super::socket::Caller;
use super::{GIVE_UP_AFTER, Hub};

pub struct Waiting {
    request: RequestId,
    caller: Caller,
    player: Player,
    lobby_command: LobbyCommand,
    arrived: Instant,
    sent: Instant,
}

impl Hub {
    pub(super) fn run_command(
        &mut self,
        caller: Caller,
        player: &Player,
        lobby_command: LobbyCommand,
    ) -> Result<(), Failure> {
        let (request, now) = (self.next_number(), Instant::now());
        let max_waiting = self.max_waiting(caller.socket);
        let lobby_commands =
            &mut self.sessions.get_mut(&player.id).ok_or_else(Failure::unavailable)?.lobby_commands;
        if lobby_commands.len() >= max_waiting {
            return Err(too_many_waiting());
        }
        lobby_commands.push_back(Waiting {
            request,
            caller,
            player: player.clone(),
            lobby_command,
            arrived: now,
            sent: now,
        });
        if lobby_commands.len() == 1 {
            self.waiting_sessions.insert(player.id);
            self.send_lobby_command(player.id);
        }
        Ok(())
    }

    pub(super) fn finish_lobby_command(
        &mut self,
        player: PlayerId,
        request: RequestId,
        answer: Result<Done, Failure>,
    ) {
        let Some(session) = self.sessions.get_mut(&player) else { return };
        let Some(done) = session.lobby_commands.pop_front_if(|first| first.request == request)
        else {
            return;
        };
        self.sockets.answer(done.caller, answer);
        if !session.lobby_commands.is_empty() {
            return self.send_lobby_command(player);
        }
        // Most players send few lobby commands, and there are many players.
        session.lobby_commands.shrink_to_fit();
        self.waiting_sessions.remove(&player);
        if session.sockets.is_empty() {
            self.start_store_ops(player);
        }
    }

    /// Answers a `watch` of a match that the store doesn't have: the database may.
    pub(super) fn recall(&mut self, caller: Caller, id: MatchId) {
        let socket = self.sockets.0.get(&caller.socket);
        if let Some(player) = socket.and_then(|socket| socket.player()).cloned()
            && let Err(failure) =
                self.run_command(caller, &player, LobbyCommand::ShowArchived { id })
        {
            self.sockets.answer(caller, Err(failure));
        }
    }

    pub(super) fn finish_recall(&mut self, player: PlayerId, request: RequestId, view: Box<View>) {
        let first = self.sessions.get(&player).and_then(|session| session.lobby_commands.front());
        if let Some(first) = first.filter(|first| first.request == request) {
            self.sockets.send(first.caller.socket, &Message::Match { view });
            self.finish_lobby_command(player, request, Ok(Done::default()));
        }
    }

    pub(super) fn resend_lobby_commands(&mut self, at_once: bool) {
        for player in self.waiting_sessions.iter().copied().collect::<Vec<_>>() {
            let Some(first) = self.sessions.get(&player).and_then(|it| it.lobby_commands.front())
            else {
                continue;
            };
            let (lobby, now) =
                (self.node.lobby_for(&first.lobby_command.route(player)), Instant::now());
            if now - first.arrived > GIVE_UP_AFTER {
                self.finish_lobby_command(player, first.request, Err(Failure::unavailable()));
            } else if at_once || self.is_overdue(lobby, first.sent, now) {
                self.send_lobby_command(player);
            }
        }
    }

    fn send_lobby_command(&mut self, player: PlayerId) {
        let Some(first) =
            self.sessions.get_mut(&player).and_then(|it| it.lobby_commands.front_mut())
        else {
            return;
        };
        first.sent = Instant::now();
        if let Some(lobby) = self.node.lobby_for(&first.lobby_command.route(player)) {
            let Waiting { request, lobby_command, .. } = *first;
            self.node.send(
                lobby,
                &ToLobby::LobbyCommand { request, player: first.player.clone(), lobby_command },
            );
        }
    }
}
