//! Runs the commands that players send over their sockets, and answers the presence node.
//!
//! A presence node repeats a command until it is answered, and every command is safe to repeat. So a
//! command that can't be finished now is dropped without an answer.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::{Node, NodeId};
use picas_protocol::{Done, Player, View};
use picas_schema::message::{LobbyCommand, RequestId, ToPresence};
use rustc_hash::FxHashSet;

use crate::error::{LobbyError, retry_on_conflict};
use crate::matches::{Matches, say};
use crate::matchmaking::Matchmaking;
use crate::metrics;
use crate::tournaments::Tournaments;

/// A command that took longer than this to arrive is dropped. It has been sent to another lobby by
/// now, and its player may since have undone it.
const STALE_AFTER: Duration = Duration::from_secs(2);

const MAX_IN_PROGRESS: usize = 10_000;

/// The commands that this lobby is working on.
pub struct Commands {
    node: Node,
    matchmaking: Rc<Matchmaking>,
    matches: Rc<Matches>,
    tournaments: Rc<Tournaments>,
    in_progress: RefCell<FxHashSet<(NodeId, RequestId)>>,
}

/// The result of a command that succeeded.
enum LobbyReply {
    Done(Done),
    View(Box<View>),
}

impl Commands {
    pub fn new(
        node: Node,
        matchmaking: Rc<Matchmaking>,
        matches: Rc<Matches>,
        tournaments: Rc<Tournaments>,
    ) -> Self {
        Self { node, matchmaking, matches, tournaments, in_progress: RefCell::default() }
    }

    pub fn is_busy(&self) -> bool {
        !self.in_progress.borrow().is_empty()
    }

    /// Starts a command, unless a copy of it is in progress. `age` is how long it took to arrive.
    pub fn receive(
        self: &Rc<Self>,
        from: NodeId,
        age: Duration,
        request: RequestId,
        player: Player,
        command: LobbyCommand,
    ) {
        if age > STALE_AFTER || self.in_progress.borrow().len() >= MAX_IN_PROGRESS {
            metrics::SHED.with_label_values(&["errands"]).inc();
        } else if self.in_progress.borrow_mut().insert((from, request)) {
            self.node.spawn(self.clone().run(from, request, player, command));
        }
    }

    async fn run(
        self: Rc<Self>,
        from: NodeId,
        request: RequestId,
        player: Player,
        command: LobbyCommand,
    ) {
        let result = |answer| ToPresence::LobbyResult { player: player.id, request, answer };
        let reply = match retry_on_conflict(async || self.attempt(&player, command).await).await {
            Ok(LobbyReply::Done(done)) => Some(result(Ok(done))),
            Ok(LobbyReply::View(view)) => {
                Some(ToPresence::ArchivedView { player: player.id, request, view })
            }
            Err(LobbyError::Refused(failure)) => Some(result(Err(failure))),
            Err(LobbyError::Conflict | LobbyError::Unavailable) => None,
        };
        reply.iter().for_each(|reply| self.node.send(from, reply));
        self.in_progress.borrow_mut().remove(&(from, request));
    }

    async fn attempt(
        &self,
        player: &Player,
        command: LobbyCommand,
    ) -> Result<LobbyReply, LobbyError> {
        let Matchmaking { offers, seeks, practice, rematches, .. } = &*self.matchmaking;
        let done = match command {
            LobbyCommand::ShowArchived { id } => {
                let view = self.matches.post_game.view(id, Some(player.id)).await?;
                return Ok(LobbyReply::View(view.into()));
            }
            LobbyCommand::Offer { terms, private } => {
                offers.create(player, terms, private, None).await
            }
            LobbyCommand::Cancel { offer } => offers.cancel(player.id, offer).await,
            LobbyCommand::Accept { offer } => offers.accept(player, offer).await,
            LobbyCommand::Seek { terms } => seeks.create(player, terms).await,
            LobbyCommand::Unseek => seeks.cancel(player.id).await,
            LobbyCommand::Practice { terms, level, keep_seek } => {
                practice.start(player, terms, level, keep_seek).await
            }
            LobbyCommand::Challenge { to, terms } => {
                self.matchmaking.challenge(player, to, terms).await
            }
            LobbyCommand::DeclineChallenge { offer } => {
                self.matchmaking.decline_challenge(player.id, offer).await
            }
            LobbyCommand::Say { id, phrase } => say(&self.node, player.id, id, phrase).await,
            LobbyCommand::Decline { id } => rematches.decline(player.id, id).await,
            LobbyCommand::Rematch { id } => rematches.request(player, id).await,
            LobbyCommand::Join { id } => self.tournaments.join(player, id).await,
            LobbyCommand::Leave { id } => self.tournaments.leave(player.id, id).await,
        };
        done.map(LobbyReply::Done)
    }
}
