//! Guarded writes of players' states to the lobby's slot.

use picas_cluster::Node;
use picas_protocol::{ErrorCode, Failure, PlayerId};
use picas_schema::player_state::{PlayerState, REMEMBERED_FOR};
use picas_schema::{challenge, seek};
use picas_store::{Change, Slot, Write};

use crate::error::{LobbyError, retry_on_conflict};

/// Applies a write, or returns a conflict if one of its guards no longer holds.
pub async fn commit(node: &Node, write: Write) -> Result<(), LobbyError> {
    node.store().write(Slot::Lobby, write).await?.then_some(()).ok_or(LobbyError::Conflict)
}

/// Stores one player's state together with `changes`, unless the state has changed since it was read.
///
/// A repeated command calls this with no changes before it answers. That waits until the replicas
/// have what the first copy of the command wrote.
pub async fn save(
    node: &Node,
    state: &PlayerState,
    changes: Vec<Change>,
) -> Result<(), LobbyError> {
    let mut write = Write { guards: Vec::new(), changes };
    state.save(&mut write, REMEMBERED_FOR);
    commit(node, write).await
}

pub async fn cancel_seek(node: &Node, player: PlayerId) -> Result<(), LobbyError> {
    let mut state = PlayerState::read(node, player).await?;
    state.commitments.seek = None;
    save(node, &state, vec![seek::remove(player)]).await
}

/// Cancels all of a player's offers, and their seek.
pub async fn withdraw_all(node: &Node, player: PlayerId) -> Result<(), LobbyError> {
    retry_on_conflict(async || {
        let mut state = PlayerState::read(node, player).await?;
        let (challenged, mut changes) = (state.challenged(), state.withdraw_offers());
        changes.extend(state.withdraw_seek());
        save(node, &state, changes).await.inspect(|()| announce_withdrawal(node, challenged))
    })
    .await
}

/// Tells these players that a challenge to them has closed. If that fails, they find out on accepting it.
pub fn announce_withdrawal(node: &Node, challenged: Vec<PlayerId>) {
    for player in challenged {
        let own_node = node.clone();
        node.spawn(async move { _ = challenge::announce_change(&own_node, player).await });
    }
}

pub fn require_unseated(state: &PlayerState) -> Result<(), Failure> {
    match state.commitments.seat {
        Some(_) => {
            Err(Failure::new(ErrorCode::AlreadyPlaying, "you are in a live match: finish it first"))
        }
        None => Ok(()),
    }
}
