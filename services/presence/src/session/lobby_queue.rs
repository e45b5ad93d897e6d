//! Commands for the lobby. Each player's are sent one at a time, so that they run in order.

use picas_protocol::{Done, Failure, MatchId, Message, Player, PlayerId, View};
use picas_schema::message::{LobbyCommand, RequestId, ToLobby};
use tokio::time::Instant;

use super::table::{QueuedCommand, Sessions};
use crate::context::{GIVE_UP_AFTER, NodeContext};
use crate::socket::{Caller, too_many_waiting};

impl Sessions {
    /// Queues a command, and sends it if no earlier one of the player's is unanswered.
    pub fn send_command(
        &mut self,
        cx: &mut NodeContext,
        caller: Caller,
        player: &Player,
        lobby_command: LobbyCommand,
    ) -> Result<(), Failure> {
        let (request, now) = (cx.next_number(), Instant::now());
        let max_waiting = cx.sockets.max_waiting(caller.socket);
        let lobby_commands = &mut self
            .by_player
            .get_mut(&player.id)
            .ok_or_else(Failure::unavailable)?
            .lobby_commands;
        if lobby_commands.len() >= max_waiting {
            return Err(too_many_waiting());
        }
        lobby_commands.push_back(QueuedCommand {
            request,
            caller,
            player: player.clone(),
            lobby_command,
            arrived: now,
            sent: now,
        });
        if lobby_commands.len() == 1 {
            self.waiting_for_lobby.insert(player.id);
            self.send_first_command(cx, player.id);
        }
        Ok(())
    }

    /// Passes the lobby's answer to the client, and sends the player's next command.
    pub fn finish_command(
        &mut self,
        cx: &mut NodeContext,
        player: PlayerId,
        request: RequestId,
        answer: Result<Done, Failure>,
    ) {
        let Some(session) = self.by_player.get_mut(&player) else { return };
        let Some(done) = session.lobby_commands.pop_front_if(|first| first.request == request)
        else {
            return;
        };
        cx.sockets.answer(done.caller, answer);
        if !session.lobby_commands.is_empty() {
            return self.send_first_command(cx, player);
        }
        // Most players send few lobby commands, so the memory is released and not kept for the next.
        session.lobby_commands.shrink_to_fit();
        self.waiting_for_lobby.remove(&player);
        if session.sockets.is_empty() {
            self.ensure_store_task(cx, player);
        }
    }

    /// Passes on a `watch` of a match that the store doesn't have. The lobby looks in the database.
    pub fn show_archived(&mut self, cx: &mut NodeContext, caller: Caller, id: MatchId) {
        let socket = cx.sockets.get(caller.socket);
        if let Some(player) = socket.and_then(|socket| socket.player()).cloned()
            && let Err(failure) =
                self.send_command(cx, caller, &player, LobbyCommand::ShowArchived { id })
        {
            cx.sockets.answer(caller, Err(failure));
        }
    }

    pub fn finish_with_view(
        &mut self,
        cx: &mut NodeContext,
        player: PlayerId,
        request: RequestId,
        view: Box<View>,
    ) {
        let first = self.by_player.get(&player).and_then(|session| session.lobby_commands.front());
        if let Some(first) = first.filter(|first| first.request == request) {
            cx.sockets.send(first.caller.socket, &Message::Match { view });
            self.finish_command(cx, player, request, Ok(Done::default()));
        }
    }

    /// Sends again the commands that are overdue, or all of them if `at_once`. Those that have
    /// waited too long are refused.
    pub fn resend_commands(&mut self, cx: &mut NodeContext, at_once: bool) {
        for player in self.waiting_for_lobby.iter().copied().collect::<Vec<_>>() {
            let Some(first) =
                self.by_player.get(&player).and_then(|session| session.lobby_commands.front())
            else {
                continue;
            };
            let (lobby, now) = (first.lobby_command.lobby(&cx.node, player), Instant::now());
            if now - first.arrived > GIVE_UP_AFTER {
                self.finish_command(cx, player, first.request, Err(Failure::unavailable()));
            } else if at_once || cx.is_overdue(lobby, first.sent, now) {
                self.send_first_command(cx, player);
            }
        }
    }

    fn send_first_command(&mut self, cx: &mut NodeContext, player: PlayerId) {
        let Some(first) =
            self.by_player.get_mut(&player).and_then(|session| session.lobby_commands.front_mut())
        else {
            return;
        };
        first.sent = Instant::now();
        if let Some(lobby) = first.lobby_command.lobby(&cx.node, player) {
            let QueuedCommand { request, lobby_command, .. } = *first;
            cx.node.send(
                lobby,
                &ToLobby::LobbyCommand { request, player: first.player.clone(), lobby_command },
            );
        }
    }
}
