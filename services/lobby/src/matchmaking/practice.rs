//! Practice matches against a bot.

use std::rc::Rc;

use picas_cluster::Node;
use picas_protocol::{Done, Level, Player};
use picas_rules::{BySeat, Seat, Terms};
use picas_schema::player_state::{PlayerState, SeatAssignment};

use super::seating::MatchStarter;
use super::writes::{require_unseated, save};
use crate::error::LobbyError;

/// Starts matches against bots.
pub struct Practice {
    pub(super) node: Node,
    pub(super) starter: Rc<MatchStarter>,
}

impl Practice {
    pub async fn start(
        &self,
        player: &Player,
        terms: Terms,
        level: Level,
        keep_seek: bool,
    ) -> Result<Done, LobbyError> {
        let (state, bot) = (PlayerState::current(&self.node, player.id).await?, Player::bot(level));
        let is_repeat = |seat: &SeatAssignment| {
            seat.practice == Some(terms) && seat.rival_of(player.id) == bot.id
        };
        let has_seek = state.commitments.seek.is_some();
        let (id, keeps_seek) = if let Some(assignment) = state.commitments.seat.filter(is_repeat) {
            save(&self.node, &state, Vec::new()).await?;
            (assignment.id, assignment.keeps_seek)
        } else {
            require_unseated(&state)?;
            let mut draft = self.starter.draft(BySeat([player.clone(), bot]), terms).await?;
            draft.assignments[Seat::Zero].practice = Some(terms);
            let keeps_seek = keep_seek && self.starter.can_keep_seeks();
            draft.assignments[Seat::Zero].keeps_seek = keeps_seek;
            (self.starter.start(draft, [state], "practice").await?, keeps_seek)
        };
        Ok(Done { r#match: Some(id), kept_seek: has_seek && keeps_seek, ..Done::default() })
    }
}
