//! What has changed about a player since their tokens were issued. Lobbies copy it here from SQL,
//! so that nobody needs the database to stay logged in.

use std::time::Duration;

use picas_protocol::{ErrorCode, Failure, Player, PlayerId};
use serde::{Deserialize, Serialize};

use crate::directory;
use crate::message::ToPresence;
use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_store::{Change, Key, Slot, StoreError, Write};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Revision {
    /// A later one has a higher number.
    pub number: u64,
    /// Tokens of an earlier epoch are revoked.
    pub epoch: u64,
    pub banned: bool,
    /// Takes the place of what a token says. `None` for a guest who names themself.
    pub player: Option<Player>,
}

impl Revision {
    /// Who the holder of a token is now, if they may still come in.
    pub fn admit(&self, player: &Player, epoch: u64, guests: bool) -> Result<Player, Failure> {
        let player = self.player.as_ref().unwrap_or(player);
        if epoch < self.epoch {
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

/// The default, for a player who has had none.
pub async fn read(node: &Node, player: PlayerId) -> Result<Revision, StoreError> {
    Ok(stored(node, player).await?.value()?.unwrap_or_default())
}

/// Stores it unless it or a later one is there, and has the player's sockets checked against it.
pub async fn publish(
    node: &Node,
    player: PlayerId,
    revision: &Revision,
    kept_for: Duration,
) -> Result<(), StoreError> {
    loop {
        let record = stored(node, player).await?;
        if record.value::<Revision>()?.is_some_and(|known| known.number >= revision.number) {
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
