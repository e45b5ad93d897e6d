//! What is stored of tournaments, and what lobbies ask each other about them.

pub mod decision;
pub mod definition;
pub mod index;
pub mod log;
pub mod request;
pub mod results;
pub mod schedule;

use picas_cluster::{Node, NodeId};
use picas_protocol::TournamentId;

/// The lobby that runs this tournament.
pub fn owner(node: &Node, id: TournamentId) -> Option<NodeId> {
    node.current_lobby_for(id.as_str())
}
