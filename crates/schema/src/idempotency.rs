//! The idempotency keys with which the operator has started matches, so that a repeated request
//! returns the same match.
//!
//! Writer: the lobby, in the write that seats the players.

use std::time::Duration;

use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_protocol::{MatchId, Player};
use picas_rules::BySeat;
use picas_store::{Change, Key, Slot, StoreError, Write};
use serde::{Deserialize, Serialize};

const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);

/// The request that first used a key, and the match that it started.
#[derive(Serialize, Deserialize)]
pub struct KeyUse {
    /// A hash of the request's body.
    pub request: String,
    pub id: MatchId,
    pub players: BySeat<Player>,
}

/// The record of one key, as it was read.
pub struct IdempotencyKey(Record);

impl IdempotencyKey {
    /// `hash` is a hash of the key that the operator sent.
    pub async fn read(node: &Node, hash: &str) -> Result<Self, StoreError> {
        let [record] = Record::read(node, Slot::Lobby, [Key::plain("arranged", hash)]).await?;
        Ok(Self(record))
    }

    /// `None` if the key is unused.
    pub fn first_use(&self) -> Result<Option<KeyUse>, StoreError> {
        self.0.value()
    }

    /// Adds the use to a write, which then fails if the record has changed since it was read.
    pub fn save(&self, write: &mut Write, key_use: &KeyUse) {
        self.0.guard(write);
        write.changes.push(Change::PutFor(self.0.key.clone(), encode(key_use), KEPT_FOR));
    }
}
