//! Quick play. Seeks with the same terms form a queue, and each queue is assigned to one lobby, whose
//! [`Pairer`] pairs its players.

use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Node;
use picas_protocol::{Done, Failure, Player, PlayerId};
use picas_rules::Terms;
use picas_schema::player_state::PlayerState;
use picas_schema::seek::{self, Seek};
use tokio::time::timeout;

use super::pairer::Pairer;
use super::seating::MatchStarter;
use super::writes::{cancel_seek, require_unseated, save};
use crate::database::Database;
use crate::error::LobbyError;
use crate::metrics;

/// The most seeks in one lobby's queues, which bounds its memory. Most pair at once, so only those
/// with rare terms or an absent player accumulate.
const MAX_SEEKS: usize = 200_000;

/// How long a rated seek waits for the player's rating. Without a rating, it pairs with anyone.
const RATING_TIMEOUT: Duration = Duration::from_millis(500);

/// The quick-play queues.
pub struct Seeks {
    node: Node,
    starter: Rc<MatchStarter>,
    database: Rc<Database>,
    pub(super) pairer: Pairer,
}

impl Seeks {
    pub(super) fn new(node: Node, starter: Rc<MatchStarter>, database: Rc<Database>) -> Self {
        Self { pairer: Pairer::new(node.clone(), starter.clone()), node, starter, database }
    }

    pub async fn create(&self, player: &Player, terms: Terms) -> Result<Done, LobbyError> {
        let mut state = PlayerState::current(&self.node, player.id).await?;
        require_unseated(&state)?;
        self.starter.require_open().await?;
        self.starter.require_eligible(player, terms, true).await?;
        let mut changes = Vec::new();
        if state.commitments.seek.replace(terms) != Some(terms) {
            if self.pairer.waiting() >= MAX_SEEKS {
                metrics::SHED.with_label_values(&["seeks"]).inc();
                return Err(Failure::server_full().into());
            }
            let (at, rating) = (
                self.node.time_of_day().as_micros() as u64,
                self.rating_for(player.id, terms).await,
            );
            changes.push(seek::add(&Seek { player: player.clone(), terms, at, rating }));
        }
        save(&self.node, &state, changes).await?;
        self.pairer.note_change(player.id);
        Ok(Done::default())
    }

    async fn rating_for(&self, player: PlayerId, terms: Terms) -> Option<f64> {
        let records =
            self.database.records().ok().filter(|_| terms.is_rated() && self.database.is_up())?;
        Some(
            timeout(RATING_TIMEOUT, records.rating(player, terms.format()))
                .await
                .ok()?
                .ok()?
                .rating,
        )
    }

    pub async fn cancel(&self, player: PlayerId) -> Result<Done, LobbyError> {
        cancel_seek(&self.node, player).await?;
        self.pairer.note_change(player);
        Ok(Done::default())
    }
}
