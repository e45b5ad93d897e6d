//! Each connected player's sockets, and what must still be written to or read from the store for them.

use std::collections::VecDeque;

use picas_cluster::Node;
use picas_protocol::{MatchId, Message, Player, PlayerId};
use picas_schema::message::{LobbyCommand, RequestId};
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::time::Instant;

use crate::context::NodeContext;
use crate::socket::{Caller, Socket, SocketId, Sockets};

/// Starts a task that carries out [`Sessions::next_store_op`] for a player until there is none.
pub type SpawnStoreTask = Box<dyn Fn(&Node, PlayerId)>;

/// The sessions of all players on this node.
pub struct Sessions {
    pub(super) by_player: FxHashMap<PlayerId, Session>,
    /// The players who have an unanswered command for the lobby.
    pub(super) waiting_for_lobby: FxHashSet<PlayerId>,
    /// The players whose directory entry and seat are to be checked again, a few at each tick.
    to_recheck: VecDeque<PlayerId>,
    spawn_store_task: SpawnStoreTask,
}

/// One player on this node. It lasts until their last socket has closed and all their work is done.
#[derive(Default)]
pub(super) struct Session {
    pub sockets: Vec<SocketId>,
    pub lobby_commands: VecDeque<QueuedCommand>,
    /// Whether the directory lists this node for the player, or `None` if we don't know.
    is_listed: Option<bool>,
    /// Whether the player's state must be read again. A read that is already in flight won't do.
    is_stale: bool,
    /// Only one task at a time uses the store for a player, so that their writes stay in order.
    has_task: bool,
}

/// A command for the lobby that has not been answered yet.
pub(super) struct QueuedCommand {
    pub request: RequestId,
    pub caller: Caller,
    pub player: Player,
    pub lobby_command: LobbyCommand,
    pub arrived: Instant,
    pub sent: Instant,
}

/// One step of a session's work on the store.
#[derive(Clone, Copy)]
pub enum StoreOp {
    /// Add this node to the player's directory entry if true, and otherwise remove it.
    List(bool),
    ReadPlayerState,
}

impl Sessions {
    pub fn new(spawn_store_task: SpawnStoreTask) -> Self {
        Self {
            by_player: FxHashMap::default(),
            waiting_for_lobby: FxHashSet::default(),
            to_recheck: VecDeque::new(),
            spawn_store_task,
        }
    }

    pub fn len(&self) -> usize {
        self.by_player.len()
    }

    pub fn sockets_of<'a>(
        &'a self,
        sockets: &'a Sockets,
        player: PlayerId,
    ) -> impl Iterator<Item = (SocketId, &'a Socket)> {
        let ids = self.by_player.get(&player).map_or(&[][..], |session| &session.sockets);
        ids.iter().filter_map(|&id| Some((id, sockets.get(id)?)))
    }

    /// Adds a socket that has said `hello`, and starts to read what its welcome needs.
    pub fn add_socket(&mut self, cx: &mut NodeContext, player: PlayerId, socket: SocketId) {
        self.by_player.entry(player).or_default().sockets.push(socket);
        self.recheck(cx, player);
    }

    pub fn remove_socket(&mut self, cx: &mut NodeContext, player: PlayerId, socket: SocketId) {
        if let Some(session) = self.by_player.get_mut(&player) {
            session.sockets.retain(|&other| other != socket);
            self.ensure_store_task(cx, player);
        }
    }

    /// Queues a recheck of every player who is not in a match, after we may have missed the message
    /// that starts their match or offers a rematch.
    pub fn queue_rechecks(
        &mut self,
        sockets: &Sockets,
        is_playing: impl Fn(PlayerId, &Socket) -> bool,
    ) {
        let is_playing =
            |player| self.sockets_of(sockets, player).any(|(_, socket)| is_playing(player, socket));
        let due = self
            .by_player
            .iter()
            .filter(|(player, session)| session.is_listed.is_none() || !is_playing(**player));
        self.to_recheck = due.map(|(player, _)| *player).collect();
    }

    /// Notes that the store may have lost our directory entries. The next rechecks write them again.
    pub fn invalidate_listings(&mut self) {
        self.by_player.values_mut().for_each(|session| session.is_listed = None);
    }

    /// Starts this many of the queued rechecks.
    pub fn recheck_queued(&mut self, cx: &mut NodeContext, most: usize) {
        for _ in 0..most {
            let Some(player) = self.to_recheck.pop_front() else { break };
            self.recheck(cx, player);
        }
    }

    /// Has the player's state read from the store again.
    pub fn recheck(&mut self, cx: &mut NodeContext, player: PlayerId) {
        if let Some(session) = self.by_player.get_mut(&player) {
            session.is_stale = true;
            self.ensure_store_task(cx, player);
        }
    }

    /// Has the player's directory entry written again, if they are connected.
    pub fn list_again(&mut self, cx: &mut NodeContext, player: PlayerId) {
        if let Some(session) =
            self.by_player.get_mut(&player).filter(|session| !session.sockets.is_empty())
        {
            session.is_listed = None;
            self.recheck(cx, player);
        }
    }

    /// Starts the player's store task, unless it is running. The task also removes a finished session.
    pub(super) fn ensure_store_task(&mut self, cx: &mut NodeContext, player: PlayerId) {
        if let Some(session) = self.by_player.get_mut(&player)
            && !std::mem::replace(&mut session.has_task, true)
        {
            (self.spawn_store_task)(&cx.node, player);
        }
    }

    /// What the player's store task does next. After `None`, the task must end.
    pub fn next_store_op(&mut self, player: PlayerId, is_draining: bool) -> Option<StoreOp> {
        let session = self.by_player.get_mut(&player)?;
        let is_online = !session.sockets.is_empty();
        // A draining node leaves its entries in the directory. Once it is gone, they show a match's
        // owner that these players did not leave by choice.
        if session.is_listed != Some(is_online) && (is_online || !is_draining) {
            session.is_listed = Some(is_online);
            return Some(StoreOp::List(is_online));
        }
        if std::mem::take(&mut session.is_stale) && is_online {
            return Some(StoreOp::ReadPlayerState);
        }
        session.has_task = false;
        if !is_online && session.lobby_commands.is_empty() {
            self.by_player.remove(&player);
        }
        None
    }

    /// Notes that a step has failed, so that [`Self::next_store_op`] returns it again.
    pub fn retry_store_op(&mut self, player: PlayerId, op: StoreOp) {
        match (self.by_player.get_mut(&player), op) {
            (Some(session), StoreOp::List(_)) => session.is_listed = None,
            (Some(session), StoreOp::ReadPlayerState) => session.is_stale = true,
            (None, _) => {}
        }
    }

    /// Tells each of the player's sockets, once, that their rival wants a rematch.
    pub fn offer_rematch(&mut self, cx: &mut NodeContext, player: PlayerId, id: MatchId) {
        let Some(session) = self.by_player.get_mut(&player) else { return };
        for socket_id in &session.sockets {
            match cx.sockets.get_mut(*socket_id) {
                Some(socket) if !socket.is_welcomed() => session.is_stale = true,
                Some(socket) if socket.rematch_told != Some(id) => {
                    socket.rematch_told = Some(id);
                    cx.sockets.send(*socket_id, &Message::RematchOffered { r#match: id });
                }
                _ => {}
            }
        }
    }

    pub fn decline_rematch(
        &mut self,
        cx: &mut NodeContext,
        player: PlayerId,
        id: MatchId,
        withdrawn: bool,
    ) {
        for socket_id in self.by_player.get(&player).iter().flat_map(|session| &session.sockets) {
            if let Some(socket) =
                cx.sockets.get_mut(*socket_id).filter(|socket| socket.is_welcomed())
            {
                socket.rematch_told = None;
                cx.sockets.send(*socket_id, &Message::RematchDeclined { r#match: id, withdrawn });
            }
        }
    }
}
