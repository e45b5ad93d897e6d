//! Players who wait for quick play, each under their id.
//!
//! Writer: the lobby, in the same write that changes the player's [`crate::player_state`].

use std::time::Duration;

use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_protocol::{Player, PlayerId};
use picas_rules::Terms;
use picas_store::{Change, Key, Slot, StoreError};
use serde::{Deserialize, Serialize};

const TABLE: &str = "seeks";

/// A player's request to be paired with anyone who wants the same terms.
#[derive(Clone, Serialize, Deserialize)]
pub struct Seek {
    pub player: Player,
    pub terms: Terms,
    /// When it was made, in microseconds since 1970.
    pub at: u64,
    /// The player's rating, if the seek is rated and the database could be reached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rating: Option<f64>,
}

impl Seek {
    /// How long the player has waited. `now` is the time since 1970.
    pub fn waited(&self, now: Duration) -> Duration {
        now.saturating_sub(Duration::from_micros(self.at))
    }
}

pub fn add(seek: &Seek) -> Change {
    Change::Put(Key::row(TABLE, seek.player.id), encode(seek))
}

pub fn remove(player: PlayerId) -> Change {
    Change::Delete(Key::row(TABLE, player))
}

pub async fn find(node: &Node, player: PlayerId) -> Result<Option<Seek>, StoreError> {
    let [row] = Record::read(node, Slot::Lobby, [Key::row(TABLE, player)]).await?;
    row.value()
}

/// The seek of each of these players, in one read.
pub async fn find_all(node: &Node, players: &[PlayerId]) -> Result<Vec<Option<Seek>>, StoreError> {
    let keys = players.iter().map(|player| Key::row(TABLE, player)).collect();
    let rows = node.store().get(Slot::Lobby, keys).await?;
    Ok(rows.into_iter().map(|row| serde_json::from_str(&row?).ok()).collect())
}

/// All seeks, in no order. Each is parsed only as it is taken, so the caller can yield in between.
pub async fn list(node: &Node) -> Result<impl Iterator<Item = Seek> + use<>, StoreError> {
    let rows = node.store().scan(Slot::Lobby, TABLE).await?;
    Ok(rows.into_iter().filter_map(|(_, row)| serde_json::from_str(&row).ok()))
}
