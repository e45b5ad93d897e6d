//! A player with sockets here: their directory entry, and their welcome.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use picas_cluster::message::Errand;
use picas_cluster::revision::{self, Revision};
use picas_cluster::standing::Standing;
use picas_cluster::store::StoreError;
use picas_cluster::{BEAT, Node, RETRY, directory};
use picas_protocol::{Done, Failure, MatchId, Message, Offer, PlayerId, Request};
use picas_runtime::limit;
use picas_runtime::token::Holder;

use super::Hub;
use super::errand::Waiting;
use super::socket::{Caller, Dismissal, SocketId, Stage};

/// For how many beats a write that failed may still reach the store.
const LATE_WRITE_BEATS: u32 = 10;

#[derive(Default)]
pub struct Visitor {
    pub sockets: Vec<SocketId>,
    pub errands: VecDeque<Waiting>,
    /// Whether the directory lists this node for them; `None` if that is in doubt.
    is_listed: Option<bool>,
    /// Their standing must be read, by a read that starts after this was set.
    pub is_stale: bool,
    /// One task at a time talks to the store for a player, so that its writes keep their order.
    has_task: bool,
}

enum Chore {
    List(bool),
    ReadStanding,
}

/// What the store says of a player.
struct Findings {
    standing: Standing,
    revision: Revision,
    /// The match of which their last rival wants a rematch.
    rematch: Option<MatchId>,
}

impl Hub {
    pub(super) fn greet(&mut self, id: SocketId, holder: Holder, hello: Request) {
        let now = self.fair_now();
        let Some(socket) = self.sockets.0.get_mut(&id) else { return };
        let (who, player) = (holder.player.id, holder.player);
        socket.epoch = holder.epoch;
        (socket.stage, socket.since) = (Stage::Welcoming(player, vec![hello]), now);
        let visitor = self.visitors.entry(who).or_default();
        visitor.sockets.push(id);
        visitor.is_stale = true;
        self.attend(who);
    }

    pub(super) fn see_off(&mut self, player: PlayerId, socket: SocketId) {
        if let Some(visitor) = self.visitors.get_mut(&player) {
            visitor.sockets.retain(|&other| other != socket);
            self.attend(player);
        }
    }

    /// We may have missed a match's start or a rematch, or the store may have lost our entries.
    pub(super) fn recheck_visitors(&mut self, doubt_directory: bool) {
        if doubt_directory {
            self.visitors.values_mut().for_each(|visitor| visitor.is_listed = None);
        }
        let is_playing =
            |player| self.sockets_of(player).any(|(_, socket)| self.plays(player, socket));
        let due = self
            .visitors
            .iter()
            .filter(|(player, it)| it.is_listed.is_none() || !is_playing(**player));
        self.to_recheck = due.map(|(player, _)| *player).collect();
    }

    pub(super) fn recheck(&mut self, player: PlayerId) {
        if let Some(visitor) = self.visitors.get_mut(&player) {
            visitor.is_stale = true;
            self.attend(player);
        }
    }

    fn list_again(&mut self, player: PlayerId) {
        if let Some(visitor) = self.visitors.get_mut(&player).filter(|it| !it.sockets.is_empty()) {
            visitor.is_listed = None;
            self.recheck(player);
        }
    }

    /// Starts on whatever the player needs from the store, and forgets them once they need nothing.
    pub(super) fn attend(&mut self, player: PlayerId) {
        if let (Some(visitor), Some(hub)) = (self.visitors.get_mut(&player), self.this.upgrade())
            && !std::mem::replace(&mut visitor.has_task, true)
        {
            self.node.spawn(do_chores(hub, self.node.clone(), player));
        }
    }

    pub(super) fn offer_rematch(&mut self, player: PlayerId, id: MatchId) {
        let Some(visitor) = self.visitors.get_mut(&player) else { return };
        for socket_id in &visitor.sockets {
            match self.sockets.0.get_mut(socket_id) {
                Some(socket) if !socket.is_welcomed() => visitor.is_stale = true,
                Some(socket) if socket.rematch_told != Some(id) => {
                    socket.rematch_told = Some(id);
                    self.sockets.send(*socket_id, &Message::RematchOffered { r#match: id });
                }
                _ => {}
            }
        }
    }

    pub(super) fn decline_rematch(&mut self, player: PlayerId, id: MatchId) {
        for socket_id in self.visitors.get(&player).iter().flat_map(|visitor| &visitor.sockets) {
            if let Some(socket) = self.sockets.0.get_mut(socket_id).filter(|it| it.is_welcomed()) {
                socket.rematch_told = None;
                self.sockets.send(*socket_id, &Message::RematchDeclined { r#match: id });
            }
        }
    }

    fn turn_away(&mut self, socket: SocketId) {
        if let Some(Stage::Welcoming(_, held)) = self.sockets.0.get(&socket).map(|it| &it.stage) {
            let id = held.first().and_then(|hello| hello.id);
            limit::count_hit("sockets_per_node");
            self.sockets.answer(Caller { socket, id }, Err(Failure::server_full()));
            self.dismiss(socket, Dismissal::Full);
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
                self.dismiss(id, Dismissal::Unauthorized);
            }
        }
    }

    fn next_chore(&mut self, player: PlayerId) -> Option<Chore> {
        let visitor = self.visitors.get_mut(&player)?;
        let is_here = !visitor.sockets.is_empty();
        // A draining node's entries die with it, and then show that their players did not leave by choice.
        if visitor.is_listed != Some(is_here) && (is_here || self.drain_pace.is_none()) {
            visitor.is_listed = Some(is_here);
            return Some(Chore::List(is_here));
        }
        if std::mem::take(&mut visitor.is_stale) && is_here {
            return Some(Chore::ReadStanding);
        }
        visitor.has_task = false;
        if !is_here && visitor.errands.is_empty() {
            self.visitors.remove(&player);
        }
        None
    }

    /// `asked` are the sockets that were open before the standing was read.
    fn welcome(&mut self, asked: Vec<SocketId>, findings: Findings) {
        let Findings { standing, revision, rematch } = findings;
        let Standing { player, holdings, last, .. } = standing;
        let now = self.fair_now();
        for id in asked {
            self.revise(id, &revision);
            if holdings.seat.is_none() && !self.has_room_for_newcomer() {
                self.turn_away(id);
            }
            let Some(socket) = self.sockets.0.get_mut(&id) else { continue };
            let (mut held, mut since) = (Vec::new().into_iter(), now);
            if let Stage::Welcoming(player, requests) = &mut socket.stage {
                let offers = holdings.offers.iter().map(|offer| Offer {
                    id: offer.id,
                    player: player.clone(),
                    terms: offer.terms.into(),
                    private: offer.private,
                    away: false,
                });
                let welcome = Message::Welcome {
                    player: player.clone(),
                    r#match: holdings.seat.map(|ticket| ticket.id),
                    last_match: last.map(|ticket| ticket.id),
                    offers: offers.collect(),
                    seek: holdings.seek.map(Into::into),
                    token: self
                        .settings
                        .tokens
                        .issue(&Holder { player: player.clone(), epoch: socket.epoch }),
                };
                (held, since) = (std::mem::take(requests).into_iter(), socket.since);
                socket.stage = Stage::Welcomed(player.clone());
                self.sockets.send(id, &welcome);
            }
            if let Some(hello) = held.next() {
                self.sockets.answer(Caller { socket: id, id: hello.id }, Ok(Done::default()));
            }
            if let Some(ticket) = holdings.seat
                && self.attach(id, player, ticket.id, Some(ticket.players), since)
            {
                self.report(ticket.id);
            }
            held.for_each(|request| self.obey(id, request));
        }
        if let Some(id) = rematch {
            self.offer_rematch(player, id);
            // Both have asked, and only this player's absence was in the way.
            let here = self.sockets_of(player).find_map(|(_, socket)| socket.player()).cloned();
            if let Some(here) = here.filter(|_| holdings.rematch == Some(id)) {
                let _ = self.run_errand(Caller::NOBODY, &here, Errand::Rematch { id });
            }
        }
    }
}

/// The entry is written before the seat is read, and a new match reads the directory after its
/// seats are written. So one of the two always finds the other.
async fn do_chores(hub: Rc<RefCell<Hub>>, node: Node, player: PlayerId) {
    let mut may_be_unlisted_late = false;
    loop {
        let Some(chore) = hub.borrow_mut().next_chore(player) else { break };
        let outcome = match chore {
            Chore::List(is_here) => directory::set(&node, player, is_here).await,
            Chore::ReadStanding => {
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
            may_be_unlisted_late |= matches!(chore, Chore::List(false));
            if let Some(visitor) = hub.borrow_mut().visitors.get_mut(&player) {
                match chore {
                    Chore::List(_) => visitor.is_listed = None,
                    Chore::ReadStanding => visitor.is_stale = true,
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

async fn look_up(node: &Node, player: PlayerId) -> Result<Findings, StoreError> {
    let (standing, revision) =
        tokio::try_join!(biased; Standing::current(node, player), revision::read(node, player))?;
    let mut rematch = None;
    if let Some(last) = standing.last.filter(|_| standing.holdings.seat.is_none()) {
        let rival = Standing::read(node, last.rival_of(player)).await?;
        rematch = rival.holdings.rematch.filter(|&id| id == last.id);
    }
    Ok(Findings { standing, revision, rematch })
}
