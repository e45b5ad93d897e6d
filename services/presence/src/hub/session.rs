//! A player with sockets here: their directory entry, and their welcome.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use picas_cluster::{BEAT, Node, RETRY};
use picas_protocol::{Done, Failure, MatchId, Message, Offer, PlayerId, Request};
use picas_runtime::limit;
use picas_runtime::token::TokenSubject;
use picas_schema::directory;
use picas_schema::message::LobbyCommand;
use picas_schema::player_state::PlayerState;
use picas_schema::revision::{self, Revision};
use picas_store::StoreError;

use super::Hub;
use super::lobby_command::Waiting;
use super::socket::{Caller, CloseReason, SocketId, Stage};

/// For how many beats a write that failed may still reach the store.
const LATE_WRITE_BEATS: u32 = 10;

#[derive(Default)]
pub struct Session {
    pub sockets: Vec<SocketId>,
    pub lobby_commands: VecDeque<Waiting>,
    /// Whether the directory lists this node for them; `None` if that is in doubt.
    is_listed: Option<bool>,
    /// Their state must be read, by a read that starts after this was set.
    pub is_stale: bool,
    /// One task at a time talks to the store for a player, so that its writes keep their order.
    has_task: bool,
}

enum StoreOp {
    List(bool),
    ReadPlayerState,
}

/// What the store says of a player.
struct StoredPlayer {
    player_state: PlayerState,
    revision: Revision,
    /// The match of which their last rival wants a rematch.
    rematch: Option<MatchId>,
}

impl Hub {
    pub(super) fn begin_welcome(&mut self, id: SocketId, holder: TokenSubject, hello: Request) {
        let now = self.fair_now();
        let Some(socket) = self.sockets.0.get_mut(&id) else { return };
        let (who, player) = (holder.player.id, holder.player);
        socket.epoch = holder.epoch;
        (socket.stage, socket.since) = (Stage::Welcoming(player, vec![hello]), now);
        let session = self.sessions.entry(who).or_default();
        session.sockets.push(id);
        session.is_stale = true;
        self.start_store_ops(who);
    }

    pub(super) fn remove_socket(&mut self, player: PlayerId, socket: SocketId) {
        if let Some(session) = self.sessions.get_mut(&player) {
            session.sockets.retain(|&other| other != socket);
            self.start_store_ops(player);
        }
    }

    /// We may have missed a match's start or a rematch, or the store may have lost our entries.
    pub(super) fn recheck_sessions(&mut self, doubt_directory: bool) {
        if doubt_directory {
            self.sessions.values_mut().for_each(|session| session.is_listed = None);
        }
        let is_playing =
            |player| self.sockets_of(player).any(|(_, socket)| self.plays(player, socket));
        let due = self
            .sessions
            .iter()
            .filter(|(player, it)| it.is_listed.is_none() || !is_playing(**player));
        self.to_recheck = due.map(|(player, _)| *player).collect();
    }

    pub(super) fn recheck(&mut self, player: PlayerId) {
        if let Some(session) = self.sessions.get_mut(&player) {
            session.is_stale = true;
            self.start_store_ops(player);
        }
    }

    fn list_again(&mut self, player: PlayerId) {
        if let Some(session) = self.sessions.get_mut(&player).filter(|it| !it.sockets.is_empty()) {
            session.is_listed = None;
            self.recheck(player);
        }
    }

    /// Starts on whatever the player needs from the store, and forgets them once they need nothing.
    pub(super) fn start_store_ops(&mut self, player: PlayerId) {
        if let (Some(session), Some(hub)) = (self.sessions.get_mut(&player), self.this.upgrade())
            && !std::mem::replace(&mut session.has_task, true)
        {
            self.node.spawn(run_store_ops(hub, self.node.clone(), player));
        }
    }

    pub(super) fn offer_rematch(&mut self, player: PlayerId, id: MatchId) {
        let Some(session) = self.sessions.get_mut(&player) else { return };
        for socket_id in &session.sockets {
            match self.sockets.0.get_mut(socket_id) {
                Some(socket) if !socket.is_welcomed() => session.is_stale = true,
                Some(socket) if socket.rematch_told != Some(id) => {
                    socket.rematch_told = Some(id);
                    self.sockets.send(*socket_id, &Message::RematchOffered { r#match: id });
                }
                _ => {}
            }
        }
    }

    pub(super) fn decline_rematch(&mut self, player: PlayerId, id: MatchId) {
        for socket_id in self.sessions.get(&player).iter().flat_map(|session| &session.sockets) {
            if let Some(socket) = self.sockets.0.get_mut(socket_id).filter(|it| it.is_welcomed()) {
                socket.rematch_told = None;
                self.sockets.send(*socket_id, &Message::RematchDeclined { r#match: id });
            }
        }
    }

    fn refuse_as_full(&mut self, socket: SocketId) {
        if let Some(Stage::Welcoming(_, held)) = self.sockets.0.get(&socket).map(|it| &it.stage) {
            let id = held.first().and_then(|hello| hello.id);
            limit::count_hit("sockets_per_node");
            self.sockets.answer(Caller { socket, id }, Err(Failure::server_full()));
            self.close_socket(socket, CloseReason::Full);
        }
    }

    /// Brings the socket's player up to date, or closes it if its token no longer holds.
    fn revise(&mut self, id: SocketId, revision: &Revision) {
        let Some(socket) = self.sockets.0.get_mut(&id) else { return };
        let (player, hello) = match &mut socket.stage {
            Stage::BeforeHello => return,
            Stage::Welcoming(player, held) => (player, held.first().and_then(|hello| hello.id)),
            Stage::Welcomed(player) => (player, None),
        };
        match revision.admit(player, socket.epoch, self.settings.guests) {
            Ok(revised) => *player = revised,
            Err(failure) => {
                self.sockets.answer(Caller { socket: id, id: hello }, Err(failure));
                self.close_socket(id, CloseReason::Unauthorized);
            }
        }
    }

    fn next_store_op(&mut self, player: PlayerId) -> Option<StoreOp> {
        let session = self.sessions.get_mut(&player)?;
        let is_here = !session.sockets.is_empty();
        // A draining node's entries die with it, and then show that their players did not leave by choice.
        if session.is_listed != Some(is_here) && (is_here || self.drain_pace.is_none()) {
            session.is_listed = Some(is_here);
            return Some(StoreOp::List(is_here));
        }
        if std::mem::take(&mut session.is_stale) && is_here {
            return Some(StoreOp::ReadPlayerState);
        }
        session.has_task = false;
        if !is_here && session.lobby_commands.is_empty() {
            self.sessions.remove(&player);
        }
        None
    }

    /// `asked` are the sockets that were open before the state was read.
    fn welcome(&mut self, asked: Vec<SocketId>, findings: StoredPlayer) {
        let StoredPlayer { player_state, revision, rematch } = findings;
        let PlayerState { player, commitments, last, .. } = player_state;
        let now = self.fair_now();
        for id in asked {
            self.revise(id, &revision);
            if commitments.seat.is_none() && !self.has_room_for_newcomer() {
                self.refuse_as_full(id);
            }
            let Some(socket) = self.sockets.0.get_mut(&id) else { continue };
            let (mut held, mut since) = (Vec::new().into_iter(), now);
            if let Stage::Welcoming(player, requests) = &mut socket.stage {
                let offers = commitments.offers.iter().map(|offer| Offer {
                    id: offer.id,
                    player: player.clone(),
                    terms: offer.terms.into(),
                    private: offer.private,
                    away: false,
                });
                let welcome = Message::Welcome {
                    player: player.clone(),
                    r#match: commitments.seat.map(|assignment| assignment.id),
                    last_match: last.map(|assignment| assignment.id),
                    offers: offers.collect(),
                    seek: commitments.seek.map(Into::into),
                    token: self
                        .settings
                        .tokens
                        .issue(&TokenSubject { player: player.clone(), epoch: socket.epoch }),
                };
                (held, since) = (std::mem::take(requests).into_iter(), socket.since);
                socket.stage = Stage::Welcomed(player.clone());
                self.sockets.send(id, &welcome);
            }
            if let Some(hello) = held.next() {
                self.sockets.answer(Caller { socket: id, id: hello.id }, Ok(Done::default()));
            }
            if let Some(assignment) = commitments.seat
                && self.attach(id, player, assignment.id, Some(assignment.players), since)
            {
                self.report(assignment.id);
            }
            held.for_each(|request| self.handle_request(id, request));
        }
        if let Some(id) = rematch {
            self.offer_rematch(player, id);
            // Both have asked, and only this player's absence was in the way.
            let here = self.sockets_of(player).find_map(|(_, socket)| socket.player()).cloned();
            if let Some(here) = here.filter(|_| commitments.rematch == Some(id)) {
                let _ = self.run_command(Caller::NOBODY, &here, LobbyCommand::Rematch { id });
            }
        }
    }
}

/// The entry is written before the seat is read, and a new match reads the directory after its
/// seats are written. So one of the two always finds the other.
async fn run_store_ops(hub: Rc<RefCell<Hub>>, node: Node, player: PlayerId) {
    let mut may_be_unlisted_late = false;
    loop {
        let Some(op) = hub.borrow_mut().next_store_op(player) else { break };
        let outcome = match op {
            StoreOp::List(is_here) => directory::set(&node, player, is_here).await,
            StoreOp::ReadPlayerState => {
                let asked = hub.borrow().sockets_of(player).map(|(id, _)| id).collect();
                match look_up(&node, player).await {
                    // Without the bus no view could follow. A client that gets no welcome tries another node.
                    Ok(_) if node.is_off_the_bus() => {
                        Err(StoreError::Unavailable("off the bus".into()))
                    }
                    found => found.map(|found| hub.borrow_mut().welcome(asked, found)),
                }
            }
        };
        if outcome.is_err() {
            may_be_unlisted_late |= matches!(op, StoreOp::List(false));
            if let Some(session) = hub.borrow_mut().sessions.get_mut(&player) {
                match op {
                    StoreOp::List(_) => session.is_listed = None,
                    StoreOp::ReadPlayerState => session.is_stale = true,
                }
            }
            tokio::time::sleep(RETRY).await;
        }
    }
    // If the player comes back, a removal that arrives late would hide them from a new match.
    for _ in (0..LATE_WRITE_BEATS).filter(|_| may_be_unlisted_late) {
        tokio::time::sleep(BEAT).await;
        hub.borrow_mut().list_again(player);
    }
}

async fn look_up(node: &Node, player: PlayerId) -> Result<StoredPlayer, StoreError> {
    let (player_state, revision) =
        tokio::try_join!(biased; PlayerState::current(node, player), revision::read(node, player))?;
    let mut rematch = None;
    if let Some(last) = player_state.last.filter(|_| player_state.commitments.seat.is_none()) {
        let rival = PlayerState::read(node, last.rival_of(player)).await?;
        rematch = rival.commitments.rematch.filter(|&id| id == last.id);
    }
    Ok(StoredPlayer { player_state, revision, rematch })
}
