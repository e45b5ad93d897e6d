//! Brings a player's new name to the places that hold a copy of the old one.

use picas_cluster::Node;
use picas_protocol::Player;
use picas_schema::message::{MatchMessage, ToMatch};
use picas_schema::offer::{self, StoredOffer};
use picas_schema::player_state::PlayerState;
use picas_schema::seek::{self, Seek};

use super::writes::save;
use crate::error::{LobbyError, retry_on_conflict};

/// Rewrites the player's open offers and their seek.
pub async fn rename_in_lobby(node: &Node, player: &Player) -> Result<(), LobbyError> {
    retry_on_conflict(async || {
        let state = PlayerState::read(node, player.id).await?;
        let mut changes = Vec::new();
        for open in &state.commitments.offers {
            if let Some((stored, private)) = offer::find(node, open.id).await? {
                let renamed = StoredOffer { player: player.clone(), ..stored };
                changes.push(offer::add(open.id, private, &renamed));
            }
        }
        if state.commitments.seek.is_some()
            && let Some(stored) = seek::find(node, player.id).await?
        {
            changes.push(seek::add(&Seek { player: player.clone(), ..stored }));
        }
        if changes.is_empty() { Ok(()) } else { save(node, &state, changes).await }
    })
    .await
}

/// Tells the owner of the player's live match. If the message is lost, or the match changes owner,
/// the old name shows until the match has ended.
pub async fn rename_in_match(node: &Node, player: &Player) -> Result<(), LobbyError> {
    if let Some(seat) = PlayerState::read(node, player.id).await?.commitments.seat
        && let Some(owner) = node.owner(seat.id.as_str())
    {
        node.send(owner, &ToMatch { id: seat.id, payload: MatchMessage::Renamed(player.clone()) });
    }
    Ok(())
}
