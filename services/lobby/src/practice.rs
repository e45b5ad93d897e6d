use picas_cluster::standing::{Standing, Ticket};
use picas_protocol::{Done, Level, Player};
use picas_rules::{BySeat, Terms};

use crate::Lobby;
use crate::seating::{Meeting, require_unseated};
use crate::service::Setback;

impl Lobby {
    pub(crate) async fn practice(
        &self,
        player: &Player,
        terms: Terms,
        level: Level,
    ) -> Result<Done, Setback> {
        let (standing, bot) =
            (Standing::current(&self.0.node, player.id).await?, Player::bot(level));
        let is_repeat =
            |it: &Ticket| it.practice == Some(terms) && it.rival_of(player.id) == bot.id;
        let id = if let Some(ticket) = standing.holdings.seat.filter(is_repeat) {
            self.save(&standing, Vec::new()).await?;
            ticket.id
        } else {
            require_unseated(&standing)?;
            self.seat(BySeat([player.clone(), bot]), [standing], terms, Meeting::Practice).await?
        };
        Ok(Done { r#match: Some(id), ..Done::default() })
    }
}
