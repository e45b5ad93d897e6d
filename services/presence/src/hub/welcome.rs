//! The task that reads a player's state from the store, and welcomes their new sockets with it.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use picas_cluster::{HEARTBEAT_INTERVAL, Node, RETRY};
use picas_protocol::{Done, Failure, Message, Offer, PlayerId};
use picas_runtime::limit;
use picas_runtime::token::TokenSubject;
use picas_schema::directory;
use picas_schema::message::LobbyCommand;
use picas_schema::player_state::PlayerState;
use picas_schema::revision::Revision;
use picas_store::StoreError;

use super::state::Hub;
use crate::session::{StoreOp, StoredPlayer, show_challenges};
use crate::socket::{Caller, CloseReason, SocketId, Stage};

/// For how many heartbeats a write that seemed to fail may still reach the store.
const LATE_WRITE_BEATS: u32 = 10;

pub fn spawn_store_task(hub: &Weak<RefCell<Hub>>, node: &Node, player: PlayerId) {
    if let Some(hub) = hub.upgrade() {
        node.spawn(run_store_ops(hub, node.clone(), player));
    }
}

/// A new match and a new socket must not miss each other. We write the directory before we read the
/// seat, and a match's owner reads the directory after the seat is written. So at least one of the
/// two sees what the other wrote.
async fn run_store_ops(hub: Rc<RefCell<Hub>>, node: Node, player: PlayerId) {
    let mut may_be_unlisted_late = false;
    let (turns, retry_turns) = (hub.borrow().store_turns.clone(), hub.borrow().retry_turns.clone());
    let mut turn = turns.acquire().await;
    loop {
        let Some(op) = hub.borrow_mut().next_store_op(player) else { break };
        let outcome = match op {
            StoreOp::List(is_online) => directory::set(&node, player, is_online).await,
            StoreOp::ReadPlayerState => {
                let sockets = hub.borrow().socket_ids(player);
                match StoredPlayer::read(&node, player).await {
                    // Without the bus, no view could follow the welcome. So none is sent, and the
                    // client tries another node.
                    Ok(_) if node.is_bus_overdue() => {
                        Err(StoreError::Unavailable("off the bus".into()))
                    }
                    stored => stored.map(|stored| hub.borrow_mut().welcome(sockets, stored)),
                }
            }
        };
        if outcome.is_err() {
            may_be_unlisted_late |= matches!(op, StoreOp::List(false));
            hub.borrow_mut().sessions.retry_store_op(player, op);
            drop(turn);
            tokio::time::sleep(RETRY).await;
            turn = retry_turns.acquire().await;
        }
    }
    drop(turn);
    // A removal that failed may still be applied late. If the player has come back by then, it would
    // hide them from a new match, so their entry is written again for a while.
    for _ in (0..LATE_WRITE_BEATS).filter(|_| may_be_unlisted_late) {
        tokio::time::sleep(HEARTBEAT_INTERVAL).await;
        let Hub { sessions, cx, .. } = &mut *hub.borrow_mut();
        sessions.list_again(cx, player);
    }
}

impl Hub {
    fn next_store_op(&mut self, player: PlayerId) -> Option<StoreOp> {
        self.sessions.next_store_op(player, self.drain_pace.is_some())
    }

    fn socket_ids(&self, player: PlayerId) -> Vec<SocketId> {
        self.sessions.sockets_of(&self.cx.sockets, player).map(|(id, _)| id).collect()
    }

    /// Applies a freshly read state to the `sockets` that were open before the read began. Those that
    /// wait for a welcome get it, and then the commands that they sent meanwhile are handled.
    fn welcome(&mut self, sockets: Vec<SocketId>, stored: StoredPlayer) {
        let StoredPlayer { player_state, revision, rematch, challenges } = stored;
        let PlayerState { player, commitments, last, .. } = player_state;
        let (now, date) = (self.cx.now(), self.cx.node.time_of_day());
        for id in sockets {
            self.apply_revision(id, &revision);
            if commitments.seat.is_none() && !self.cx.sockets.has_room_for_newcomer() {
                self.refuse_as_full(id);
            }
            let Some(socket) = self.cx.sockets.get_mut(id) else { continue };
            let (mut held, mut since) = (Vec::new().into_iter(), now);
            if let Stage::Welcoming(player, requests) = &mut socket.stage {
                let offers = commitments.offers.iter().map(|offer| Offer {
                    id: offer.id,
                    player: player.clone(),
                    terms: offer.terms.into(),
                    private: offer.private,
                    away: false,
                    to: offer.challenge.map(|challenge| challenge.to),
                    expires_in_ms: offer.challenge.map(|challenge| challenge.left_ms(date)),
                });
                let welcome = Message::Welcome {
                    player: player.clone(),
                    r#match: commitments.seat.map(|assignment| assignment.id),
                    last_match: last.map(|assignment| assignment.id),
                    offers: offers.collect(),
                    seek: commitments.seek.map(Into::into),
                    token: self.settings.tokens.issue(&TokenSubject {
                        player: player.clone(),
                        epoch: socket.epoch,
                        login: socket.login,
                    }),
                };
                (held, since) = (std::mem::take(requests).into_iter(), socket.since);
                socket.stage = Stage::Welcomed(player.clone());
                self.cx.sockets.send(id, &welcome);
            }
            if let Some(hello) = held.next() {
                self.cx.sockets.answer(Caller { socket: id, id: hello.id }, Ok(Done::default()));
            }
            if let Some(assignment) = commitments.seat
                && self.subscriptions.attach(
                    &mut self.cx,
                    id,
                    player,
                    assignment.id,
                    Some(assignment.players),
                    since,
                )
            {
                self.subscriptions.report(&mut self.cx, assignment.id);
            }
            show_challenges(&mut self.cx.sockets, id, &challenges);
            held.for_each(|request| self.handle_request(id, request));
        }
        if let Some(id) = rematch {
            self.sessions.offer_rematch(&mut self.cx, player, id);
            // If both players have asked, the rematch only waited for this one to return. Asking again
            // for them starts it.
            let online = self
                .sessions
                .sockets_of(&self.cx.sockets, player)
                .find_map(|(_, socket)| socket.player())
                .cloned();
            if let Some(online) = online.filter(|_| commitments.rematch == Some(id)) {
                let _ = self.sessions.send_command(
                    &mut self.cx,
                    Caller::NOBODY,
                    &online,
                    LobbyCommand::Rematch { id },
                );
            }
        }
    }

    fn refuse_as_full(&mut self, socket: SocketId) {
        if let Some(Stage::Welcoming(_, held)) =
            self.cx.sockets.get(socket).map(|socket| &socket.stage)
        {
            let id = held.first().and_then(|hello| hello.id);
            limit::count_hit("sockets_per_node");
            self.cx.sockets.answer(Caller { socket, id }, Err(Failure::server_full()));
            self.close_socket(socket, CloseReason::Full);
        }
    }

    /// Updates the socket's player from their revision, or closes it if they are revoked or banned.
    fn apply_revision(&mut self, id: SocketId, revision: &Revision) {
        let Some(socket) = self.cx.sockets.get_mut(id) else { return };
        let (player, hello) = match &mut socket.stage {
            Stage::BeforeHello => return,
            Stage::Welcoming(player, held) => (player, held.first().and_then(|hello| hello.id)),
            Stage::Welcomed(player) => (player, None),
        };
        match revision.admit(player, socket.epoch, socket.login, self.settings.guests) {
            Ok(revised) => *player = revised,
            Err(failure) => {
                self.cx.sockets.answer(Caller { socket: id, id: hello }, Err(failure));
                self.close_socket(id, CloseReason::Unauthorized);
            }
        }
    }
}
