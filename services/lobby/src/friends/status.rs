//! Finds out what a followed player is doing, as far as their follower may know.

use picas_cluster::Node;
use picas_protocol::PlayerId;
use picas_protocol::friends::{Friend, Status};
use picas_records::Followed;
use picas_schema::directory;
use picas_schema::player_state::PlayerState;

use crate::error::LobbyError;
use crate::matches::find_match;

pub async fn look_up(
    node: &Node,
    follower: PlayerId,
    Followed { member, follows_back }: Followed,
) -> Result<Friend, LobbyError> {
    let (id, is_hidden) =
        (member.player.id, member.hides_status || member.blocks.contains(&follower));
    let friend = |status, r#match| Ok(Friend { player: member.player, status, r#match });
    if is_hidden || directory::locate(node, id).await?.is_empty() {
        return friend(Status::Offline, None);
    }
    let Some(seat) = PlayerState::read(node, id).await?.commitments.seat else {
        return friend(Status::Online, None);
    };
    match find_match(node, seat.id).await {
        // Anyone can follow a player, and a private match's id is all that it takes to watch it.
        Ok((seating, None)) => {
            friend(Status::Playing, (seating.public || follows_back).then_some(seat.id))
        }
        Ok(_) | Err(LobbyError::Refused(_)) => friend(Status::Online, None),
        Err(error) => Err(error),
    }
}
