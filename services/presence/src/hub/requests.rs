//! Parses a client's frames, and passes each command to the feature that handles it.

use picas_protocol::{Command, Done, ErrorCode, Failure, MatchId, Player, Request, TournamentId};
use picas_rules::{Action, Terms, UncheckedCode};
use picas_runtime::limit;
use picas_runtime::token::TokenSubject;
use picas_schema::message::LobbyCommand;

use super::state::Hub;
use crate::socket::{Caller, CloseReason, Cost, SocketId, Stage, too_many_waiting};

impl Hub {
    pub fn receive(&mut self, socket: SocketId, text: &str) {
        let request = Request::parse(text);
        let cost =
            request.as_ref().map_or(Cost::Local, |request| self.cost_of(socket, &request.command));
        match (self.count_frame(socket, cost), request) {
            (Ok(()), Ok(request)) => self.handle_request(socket, request),
            (Err(failure), Ok(Request { id, .. }) | Err((id, _))) => {
                self.cx.sockets.answer_later(Caller { socket, id }, Err(failure))
            }
            (Ok(()), Err((id, failure))) => {
                self.cx.sockets.answer(Caller { socket, id }, Err(failure))
            }
        }
    }

    fn cost_of(&self, socket: SocketId, command: &Command) -> Cost {
        let Some(socket) = self.cx.sockets.get(socket) else { return Cost::Local };
        let plays_in = |id: &str| {
            let both = socket.player().zip(id.parse().ok());
            both.is_some_and(|(player, id)| self.subscriptions.is_seated(player.id, id))
        };
        match command {
            Command::Hello { .. } if socket.player().is_none() => Cost::Essential,
            Command::Hello { .. } | Command::Ping | Command::Unwatch { .. } => Cost::Local,
            // A client may repeat its move right behind its `hello`, before we know its match.
            Command::Ready { r#match, .. }
            | Command::Guess { r#match, .. }
            | Command::Resign { r#match } => {
                if !socket.is_welcomed() || plays_in(r#match) {
                    Cost::Essential
                } else {
                    Cost::Lookup
                }
            }
            Command::Watch { .. } => Cost::Lookup,
            _ => Cost::Lobby,
        }
    }

    pub fn receive_binary(&mut self, socket: SocketId, bytes: &[u8]) {
        let _ = self.count_frame(socket, Cost::Local);
        let id = Request::parse(&String::from_utf8_lossy(bytes))
            .map_or_else(|(id, _)| id, |request| request.id);
        let failure =
            Failure::new(ErrorCode::BadMessage, "send JSON in text frames, not binary ones");
        self.cx.sockets.answer(Caller { socket, id }, Err(failure));
    }

    pub(super) fn handle_request(&mut self, socket: SocketId, request: Request) {
        let caller = Caller { socket, id: request.id };
        let max_waiting = self.cx.sockets.max_waiting(socket);
        let Some(stage) = self.cx.sockets.get_mut(socket).map(|socket| &mut socket.stage) else {
            return;
        };
        let outcome = match (stage, &request.command) {
            (Stage::BeforeHello, Command::Hello { token }) => self
                .settings
                .tokens
                .verify(token)
                .and_then(|subject| self.begin_welcome(socket, subject, request)),
            (Stage::BeforeHello, _) => {
                Err(Failure::new(ErrorCode::Unauthorized, "send hello first"))
            }
            (Stage::Welcoming(..), Command::Ping) => {
                return self.cx.sockets.answer(caller, Ok(Done::default()));
            }
            (Stage::Welcoming(_, held), _) if held.len() > max_waiting => Err(too_many_waiting()),
            (Stage::Welcoming(_, held), _) => return held.push(request),
            (Stage::Welcomed(player), _) => {
                let player = player.clone();
                self.dispatch(caller, &player, request.command)
            }
        };
        if let Err(failure) = outcome {
            let is_fatal = failure.code == ErrorCode::Unauthorized;
            self.cx.sockets.answer(caller, Err(failure));
            if is_fatal {
                self.close_socket(socket, CloseReason::Unauthorized);
            }
        }
    }

    /// Accepts a `hello`. It is answered after the player's state has been read from the store.
    fn begin_welcome(
        &mut self,
        id: SocketId,
        TokenSubject { player, epoch, login }: TokenSubject,
        hello: Request,
    ) -> Result<(), Failure> {
        let player_id = player.id;
        let open = self.sessions.sockets_of(&self.cx.sockets, player_id).count();
        self.cx.sockets.admit_player(id, open)?;
        let now = self.cx.now();
        if let Some(socket) = self.cx.sockets.get_mut(id) {
            (socket.stage, socket.since) = (Stage::Welcoming(player, vec![hello]), now);
            (socket.epoch, socket.login) = (epoch, login);
            self.sessions.add_socket(&mut self.cx, player_id, id);
        }
        Ok(())
    }

    /// `Ok` means that the command has been answered, or will be.
    fn dispatch(
        &mut self,
        caller: Caller,
        player: &Player,
        command: Command,
    ) -> Result<(), Failure> {
        let lobby_command = match command {
            Command::Hello { token }
                if self.settings.tokens.verify(&token)?.player.id != player.id =>
            {
                return Err(Failure::new(
                    ErrorCode::BadMessage,
                    "this socket is another player's: open a new one",
                ));
            }
            Command::Hello { .. } | Command::Ping => None,
            Command::Offer { terms, private } => {
                self.cx.sockets.admit_offer(caller.socket)?;
                Some(LobbyCommand::Offer { terms: valid_terms(terms, player)?, private })
            }
            Command::Cancel { offer } => {
                offer.parse().ok().map(|offer| LobbyCommand::Cancel { offer })
            }
            Command::Accept { offer } => Some(LobbyCommand::Accept {
                offer: offer.parse().map_err(|_| Failure::offer_gone())?,
            }),
            Command::Seek { terms } => {
                Some(LobbyCommand::Seek { terms: valid_terms(terms, player)? })
            }
            Command::Unseek => Some(LobbyCommand::Unseek),
            Command::Practice { terms, .. } if terms.rated => {
                let message = "a match against a bot can't be rated";
                return Err(Failure::new(ErrorCode::InvalidTerms, message));
            }
            Command::Practice { terms, level, keep_seek } => Some(LobbyCommand::Practice {
                terms: valid_terms(terms, player)?,
                level,
                keep_seek,
            }),
            Command::Challenge { player: to, terms } => {
                let to = to.parse().map_err(|_| Failure::no_such_player())?;
                let terms = valid_terms(terms, player)?;
                self.cx.sockets.admit_challenge(caller.socket, player.id)?;
                Some(LobbyCommand::Challenge { to, terms })
            }
            Command::DeclineChallenge { offer } => {
                offer.parse().ok().map(|offer| LobbyCommand::DeclineChallenge { offer })
            }
            Command::Say { r#match, phrase } => {
                let id = match_id(&r#match)?;
                self.cx.sockets.admit_phrase(player.id)?;
                Some(LobbyCommand::Say { id, phrase })
            }
            Command::Rematch { r#match } => Some(LobbyCommand::Rematch { id: match_id(&r#match)? }),
            Command::Decline { r#match } => Some(LobbyCommand::Decline { id: match_id(&r#match)? }),
            Command::Join { tournament } => {
                Some(LobbyCommand::Join { id: tournament_id(&tournament)? })
            }
            Command::Leave { tournament } => {
                Some(LobbyCommand::Leave { id: tournament_id(&tournament)? })
            }
            Command::Ready { r#match, secret } => {
                let action = Action::Ready { secret: UncheckedCode(secret.0) };
                return self.subscriptions.send_command(
                    &mut self.cx,
                    caller,
                    player.id,
                    match_id(&r#match)?,
                    action,
                );
            }
            Command::Guess { r#match, index, digits } => {
                let action = Action::Guess { index, digits: UncheckedCode(digits.0) };
                return self.subscriptions.send_command(
                    &mut self.cx,
                    caller,
                    player.id,
                    match_id(&r#match)?,
                    action,
                );
            }
            Command::Resign { r#match } => {
                return self.subscriptions.send_command(
                    &mut self.cx,
                    caller,
                    player.id,
                    match_id(&r#match)?,
                    Action::Resign,
                );
            }
            Command::Watch { r#match } => {
                return self.subscriptions.watch(
                    &mut self.cx,
                    caller,
                    player.id,
                    match_id(&r#match)?,
                );
            }
            Command::Unwatch { r#match } => {
                if let Ok(id) = r#match.parse() {
                    self.subscriptions.unwatch(&mut self.cx, caller.socket, player.id, id);
                }
                None
            }
        };
        match lobby_command {
            // If only this node lags, it refuses nothing, and soon sends its players to the others.
            Some(command)
                if command.leads_to_match()
                    && self.cx.node.is_overloaded()
                    && !self.cx.node.has_healthy_peers() =>
            {
                limit::count_hit("overload");
                return Err(Failure::server_full());
            }
            Some(lobby_command) => {
                self.sessions.send_command(&mut self.cx, caller, player, lobby_command)?
            }
            None => self.cx.sockets.answer(caller, Ok(Done::default())),
        }
        Ok(())
    }
}

fn tournament_id(text: &str) -> Result<TournamentId, Failure> {
    text.parse().map_err(|_| Failure::no_such_tournament())
}

fn match_id(text: &str) -> Result<MatchId, Failure> {
    text.parse().map_err(|_| Failure::no_such_match())
}

fn valid_terms(terms: picas_protocol::Terms, player: &Player) -> Result<Terms, Failure> {
    let valid =
        Terms::try_from(terms).map_err(|cause| Failure::new(ErrorCode::InvalidTerms, cause))?;
    if terms.rated && !player.account {
        return Err(Failure::account_required());
    }
    Ok(valid)
}
