//! The link from an ended match to its rematch, which ensures that it has only one.
//!
//! Writer: the lobby, in the write that seats the players for the rematch.

use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_protocol::MatchId;
use picas_store::{Change, Key, Slot, StoreError};

use crate::player_state::REMEMBERED_FOR;

pub fn link(ended: MatchId, rematch: MatchId) -> Change {
    Change::PutFor(key(ended), encode(&rematch), REMEMBERED_FOR)
}

/// The id of the match's rematch, if one has started.
pub async fn find(node: &Node, ended: MatchId) -> Result<Option<MatchId>, StoreError> {
    let [link] = Record::read(node, Slot::Lobby, [key(ended)]).await?;
    link.value()
}

fn key(ended: MatchId) -> Key {
    Key::plain("rematched", ended)
}
