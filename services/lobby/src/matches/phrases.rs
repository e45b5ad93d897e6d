//! Passes a set phrase from a player to their rival. Nothing is stored.

use picas_cluster::Node;
use picas_protocol::{Done, Failure, MatchId, Message, Phrase, PlayerId};
use picas_schema::{directory, revision};

use super::lookup::find_match;
use crate::error::LobbyError;

/// The sender is not told whether the rival got it, so that a block does not show.
pub async fn say(
    node: &Node,
    player: PlayerId,
    id: MatchId,
    phrase: Phrase,
) -> Result<Done, LobbyError> {
    let (seating, _) = find_match(node, id).await?;
    let seat = seating.seat_of(player).ok_or_else(Failure::not_a_player)?;
    if !revision::is_blocked(node, seating.player_ids().0).await? {
        let said = Message::Said { r#match: id, seat: seat.into(), phrase };
        directory::notify(node, seating.players[seat.rival()].id, said).await?;
    }
    Ok(Done::default())
}
