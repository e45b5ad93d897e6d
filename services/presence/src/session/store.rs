use picas_cluster::Node;
use picas_protocol::{MatchId, Offer, PlayerId};
use picas_schema::challenge;
use picas_schema::player_state::PlayerState;
use picas_schema::revision::{self, Revision};
use picas_store::StoreError;

/// All that a welcome needs from the store.
pub struct StoredPlayer {
    pub player_state: PlayerState,
    pub revision: Revision,
    /// The player's last match, if their rival has asked for a rematch of it.
    pub rematch: Option<MatchId>,
    /// The open challenges to the player.
    pub challenges: Vec<Offer>,
}

impl StoredPlayer {
    pub async fn read(node: &Node, player: PlayerId) -> Result<Self, StoreError> {
        let (player_state, revision, mut challenges) = tokio::try_join!(
            biased;
            PlayerState::current(node, player),
            revision::read(node, player),
            challenge::open(node, player),
        )?;
        challenges.retain(|offer| !revision.blocks.contains(&offer.player.id));
        let mut rematch = None;
        if let Some(last) = player_state.last.filter(|_| player_state.commitments.seat.is_none()) {
            let rival = PlayerState::read(node, last.rival_of(player)).await?;
            rematch = rival
                .commitments
                .rematch
                .filter(|&id| id == last.id && !revision.blocks.contains(&rival.player));
        }
        Ok(Self { player_state, revision, rematch, challenges })
    }
}
