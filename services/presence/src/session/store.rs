use picas_cluster::Node;
use picas_protocol::{MatchId, PlayerId};
use picas_schema::player_state::PlayerState;
use picas_schema::revision::{self, Revision};
use picas_store::StoreError;

/// All that a welcome needs from the store.
pub struct StoredPlayer {
    pub player_state: PlayerState,
    pub revision: Revision,
    /// The player's last match, if their rival has asked for a rematch of it.
    pub rematch: Option<MatchId>,
}

impl StoredPlayer {
    pub async fn read(node: &Node, player: PlayerId) -> Result<Self, StoreError> {
        let (player_state, revision) = tokio::try_join!(biased; PlayerState::current(node, player), revision::read(node, player))?;
        let mut rematch = None;
        if let Some(last) = player_state.last.filter(|_| player_state.commitments.seat.is_none()) {
            let rival = PlayerState::read(node, last.rival_of(player)).await?;
            rematch = rival.commitments.rematch.filter(|&id| id == last.id);
        }
        Ok(Self { player_state, revision, rematch })
    }
}
