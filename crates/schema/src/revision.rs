//! What has changed about a player since their tokens were issued: a revocation, a ban, a new name or a
//! block. It is a copy of what SQL holds, so that tokens can be checked while the database is down.
//!
//! Writer: the lobby.

use std::time::Duration;

use futures_util::future::{try_join, try_join_all};
use picas_protocol::{ErrorCode, Failure, LoginId, Player, PlayerId};
use serde::{Deserialize, Serialize};

use crate::directory;
use crate::message::ToPresence;
use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_store::{Change, Key, Slot, StoreError, Write};

/// The latest such change to one player.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Revision {
    /// A later revision has a higher number.
    pub number: u64,
    /// Tokens of an earlier epoch are revoked.
    pub epoch: u64,
    /// The logins of this epoch whose tokens are revoked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub logged_out: Vec<LoginId>,
    pub banned: bool,
    /// Replaces the player that the token names. It is `None` for a guest who chooses their own name.
    pub player: Option<Player>,
    /// The players whom they have blocked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<PlayerId>,
}

impl Revision {
    /// Applies the revision to a token's player, epoch and login. Returns the player as they are
    /// now, or why they are refused. `guests` says whether guests are allowed.
    pub fn admit(
        &self,
        player: &Player,
        epoch: u64,
        login: LoginId,
        guests: bool,
    ) -> Result<Player, Failure> {
        let player = self.player.as_ref().unwrap_or(player);
        if epoch < self.epoch || self.logged_out.contains(&login) {
            Err(Failure::new(ErrorCode::Unauthorized, "this token is revoked: log in again"))
        } else if self.banned {
            Err(Failure::banned())
        } else if !player.account && !guests {
            Err(Failure::new(ErrorCode::Unauthorized, "this server takes no guests: log in"))
        } else {
            Ok(player.clone())
        }
    }
}

/// The player's revision, or the default if they have none.
pub async fn read(node: &Node, player: PlayerId) -> Result<Revision, StoreError> {
    Ok(stored(node, player).await?.value()?.unwrap_or_default())
}

/// Whether either of two players has blocked the other.
pub async fn is_blocked(node: &Node, [one, other]: [PlayerId; 2]) -> Result<bool, StoreError> {
    let (ours, theirs) = try_join(read(node, one), read(node, other)).await?;
    Ok(ours.blocks.contains(&other) || theirs.blocks.contains(&one))
}

/// Gives players their current names, which differ from those in an older record if a player has
/// since registered, been renamed by the operator, or deleted their data.
pub async fn update_names(
    node: &Node,
    players: impl IntoIterator<Item = &mut Player>,
) -> Result<(), StoreError> {
    let updates = players.into_iter().map(async |player| {
        if player.bot.is_none()
            && let Some(current) = read(node, player.id).await?.player
        {
            *player = current;
        }
        Ok(())
    });
    try_join_all(updates).await.map(drop)
}

/// Stores a revision, unless the same or a later one is stored. Then tells the presence nodes to
/// check the player's sockets against it.
pub async fn publish(
    node: &Node,
    player: PlayerId,
    revision: &Revision,
    kept_for: Duration,
) -> Result<(), StoreError> {
    loop {
        let record = stored(node, player).await?;
        // The numbers alone can't show that it is the same, because a lobby of an earlier release
        // stores a revision without the fields that it doesn't know.
        let is_current = |known: Revision| known.number > revision.number || known == *revision;
        if record.value()?.is_some_and(is_current) {
            return Ok(());
        }
        let mut write = Write::default();
        record.guard(&mut write);
        write.changes.push(Change::PutFor(record.key, encode(revision), kept_for));
        if node.store().write(slot(node, player), write).await? {
            return directory::send(node, player, &ToPresence::Revised { player }).await;
        }
    }
}

async fn stored(node: &Node, player: PlayerId) -> Result<Record, StoreError> {
    let [record] = Record::read(node, slot(node, player), [Key::plain("revised", player)]).await?;
    Ok(record)
}

fn slot(node: &Node, player: PlayerId) -> Slot {
    Slot::Shard(node.shard_of(player.as_str()))
}
