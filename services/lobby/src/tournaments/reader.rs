//! Asks a tournament's owner, and caches the answers that are the same for everyone. So the owner's work
//! for them does not grow with the number of viewers.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use picas_protocol::TournamentId;
use picas_schema::message::ToLobby;
use picas_schema::revision;
use picas_schema::tournament;
use picas_schema::tournament::request::{TournamentAnswer, TournamentQuery, TournamentRequest};
use tokio::time::{sleep, timeout};

use super::owner::Owner;
use crate::error::LobbyError;
use crate::ttl_cache::TtlCache;

/// The cache is emptied this often, which bounds it by what can be fetched in that time.
const EMPTIED_EVERY: Duration = Duration::from_secs(5);

/// Requests for the same answer wait for each other. None waits longer than this.
const MAX_WAIT: Duration = Duration::from_secs(5);

type Answers = HashMap<TournamentQuery, Rc<TtlCache<TournamentAnswer>>>;

pub struct Reader {
    owner: Rc<Owner>,
    cache: RefCell<HashMap<TournamentId, Answers>>,
}

impl Reader {
    pub fn new(owner: Rc<Owner>) -> Self {
        Self { owner, cache: RefCell::default() }
    }

    /// An answer that may be a moment old.
    pub async fn read(
        &self,
        id: TournamentId,
        query: TournamentQuery,
    ) -> Result<Rc<TournamentAnswer>, LobbyError> {
        let cached =
            self.cache.borrow_mut().entry(id).or_default().entry(query).or_default().clone();
        let answer = cached.get(self.ask(id, TournamentRequest::Read(query)));
        timeout(MAX_WAIT, answer).await.map_err(|_| LobbyError::Unavailable)?
    }

    /// Asks the owner now. The log has the names with which players joined, so the current ones are
    /// put in.
    pub async fn ask(
        &self,
        id: TournamentId,
        body: TournamentRequest,
    ) -> Result<TournamentAnswer, LobbyError> {
        let node = &self.owner.cx.node;
        let send = |request| match tournament::owner(node, id) {
            Some(owner) if owner != node.id() => {
                node.send(owner, &ToLobby::TournamentRequest { request, id, body: body.clone() })
            }
            _ => self.owner.deliver(id, node.id(), Duration::ZERO, request, body.clone()),
        };
        let mut answer = *self.owner.cx.pending.ask(send).await??;
        revision::update_names(node, answer.players_mut()).await?;
        Ok(answer)
    }

    /// Drops what is cached of a tournament, so that whoever has just changed it sees the change.
    pub fn forget(&self, id: TournamentId) {
        self.cache.borrow_mut().remove(&id);
    }

    pub async fn keep_emptying(&self) {
        loop {
            sleep(EMPTIED_EVERY).await;
            self.cache.take();
        }
    }
}
