use picas_protocol::{Done, Level, Player};
use picas_rules::{BySeat, Terms};
use picas_schema::player_state::{PlayerState, SeatAssignment};

use crate::Lobby;
use crate::seating::{MatchSource, require_unseated};
use crate::service::LobbyError;

impl Lobby {
    pub(crate) async fn practice(
        &self,
        player: &Player,
        terms: Terms,
        level: Level,
    ) -> Result<Done, LobbyError> {
        let (player_state, bot) =
            (PlayerState::current(&self.0.node, player.id).await?, Player::bot(level));
        let is_repeat =
            |it: &SeatAssignment| it.practice == Some(terms) && it.rival_of(player.id) == bot.id;
        let id = if let Some(assignment) = player_state.commitments.seat.filter(is_repeat) {
            self.save(&player_state, Vec::new()).await?;
            assignment.id
        } else {
            require_unseated(&player_state)?;
            self.seat(BySeat([player.clone(), bot]), [player_state], terms, MatchSource::Practice)
                .await?
        };
        Ok(Done { r#match: Some(id), ..Done::default() })
    }
}
