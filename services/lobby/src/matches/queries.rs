//! Asks a match's owner for a view or for rows. Only the owner knows the running clocks.

use picas_cluster::Node;
use picas_protocol::{Failure, MatchId};
use picas_schema::message::{MatchMessage, Query, QueryResult, ToMatch};

use crate::error::LobbyError;
use crate::requests::Requests;

pub struct Queries {
    node: Node,
    /// An answer of `None` means that there is no such match.
    pub pending: Requests<Option<Box<QueryResult>>>,
}

impl Queries {
    pub fn new(node: Node) -> Self {
        Self { node, pending: Requests::new("peeks") }
    }

    pub async fn ask(&self, id: MatchId, query: Query) -> Result<QueryResult, LobbyError> {
        let send = |request| {
            if let Some(owner) = self.node.owner(id.as_str()) {
                let payload = MatchMessage::Query { request, query };
                self.node.send(owner, &ToMatch { id, payload });
            }
        };
        Ok(*self.pending.ask(send).await?.ok_or_else(Failure::no_such_match)?)
    }
}
