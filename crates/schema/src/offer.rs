//! Open offers of a match, each under its id.
//!
//! Writer: the lobby, in the same write that changes the owner's [`crate::player_state`].

use std::time::Duration;

use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_protocol::{Offer, OfferId, Player, PlayerId};
use picas_rules::Terms;
use picas_store::{Change, Key, Slot, StoreError};
use serde::{Deserialize, Serialize};

/// An offer as it is stored. The table that it is in says whether it is private.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredOffer {
    pub player: Player,
    pub terms: Terms,
    /// When it was made, in milliseconds since 1970. This is only used to sort the list.
    pub at: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub challenge: Option<Challenge>,
}

/// What makes a private offer a challenge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Challenge {
    /// The only player who can accept it.
    pub to: PlayerId,
    /// When it expires, in milliseconds since 1970.
    pub until: u64,
}

impl Challenge {
    /// `now` is the time since 1970.
    pub fn left_ms(&self, now: Duration) -> u64 {
        self.until.saturating_sub(now.as_millis() as u64)
    }
}

impl StoredOffer {
    /// The offer as clients see it. `now` is the time since 1970.
    pub fn into_public(self, id: OfferId, private: bool, now: Duration) -> Offer {
        Offer {
            id,
            player: self.player,
            terms: self.terms.into(),
            private,
            away: false,
            to: self.challenge.map(|challenge| challenge.to),
            expires_in_ms: self.challenge.map(|challenge| challenge.left_ms(now)),
        }
    }
}

pub fn add(id: OfferId, private: bool, offer: &StoredOffer) -> Change {
    Change::Put(key(id, private), encode(offer))
}

pub fn remove(id: OfferId, private: bool) -> Change {
    Change::Delete(key(id, private))
}

/// The offer, and whether it is private.
pub async fn find(node: &Node, id: OfferId) -> Result<Option<(StoredOffer, bool)>, StoreError> {
    let [public, private] =
        Record::read(node, Slot::Lobby, [key(id, false), key(id, true)]).await?;
    Ok(public.value()?.or(private.value()?).map(|offer| (offer, private.exists())))
}

/// All private offers, or all public ones, in no order.
pub async fn list(node: &Node, private: bool) -> Result<Vec<(OfferId, StoredOffer)>, StoreError> {
    let rows = node.store().scan(Slot::Lobby, table(private)).await?;
    let parse =
        |(id, row): (String, String)| Some((id.parse().ok()?, serde_json::from_str(&row).ok()?));
    Ok(rows.into_iter().filter_map(parse).collect())
}

/// Private offers have a table of their own, so that the public list never reads them.
fn table(private: bool) -> &'static str {
    if private { "invites" } else { "offers" }
}

fn key(id: OfferId, private: bool) -> Key {
    Key::row(table(private), id)
}
