use std::rc::Rc;
use std::time::Duration;

use picas_cluster::{Node, NodeId};
use picas_protocol::{Failure, TournamentId};
use picas_schema::message::{RequestId, ToLobby};
use picas_schema::tournament;
use picas_schema::tournament::request::TournamentAnswer;
use tokio::time::sleep;

use crate::database::Database;
use crate::matchmaking::MatchStarter;
use crate::requests::Requests;
use crate::settings::NameFilter;

pub type Answer = Result<Box<TournamentAnswer>, Failure>;

/// What all of a lobby's tournament actors share.
pub struct Context {
    pub node: Node,
    pub starter: Rc<MatchStarter>,
    pub database: Rc<Database>,
    pub name_filter: NameFilter,
    /// The requests that this lobby has made of any owner, itself included.
    pub pending: Requests<Answer>,
}

impl Context {
    pub fn owns(&self, id: TournamentId) -> bool {
        tournament::owner(&self.node, id) == Some(self.node.id())
    }

    /// The wall clock, in milliseconds since 1970.
    pub fn date(&self) -> u64 {
        self.node.time_of_day().as_millis() as u64
    }

    /// A node can't send to itself over the bus, so our own requests are answered directly.
    pub fn answer(&self, to: NodeId, request: RequestId, answer: Answer) {
        match to == self.node.id() {
            true => self.pending.answer(request, answer),
            false => self.node.send(to, &ToLobby::TournamentAnswer { request, answer }),
        }
    }
}

/// Runs long work on another thread. A short timer is set first, so that a simulation's order does not
/// depend on that thread.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let timer = sleep(Duration::from_millis(1));
    let ((), done) = tokio::join!(biased; timer, tokio::task::spawn_blocking(work));
    done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
