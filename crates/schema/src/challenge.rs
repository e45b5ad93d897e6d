//! The challenges that have been made to each player, so that a socket which opens later is told of
//! them. A challenge itself is a private [`crate::offer`]. This list only points to it, and is not
//! changed when it closes.
//!
//! Writer: the lobby.

use std::time::Duration;

use futures_util::future::try_join_all;
use picas_cluster::Node;
use picas_cluster::record::{Record, encode};
use picas_protocol::{Offer, OfferId, PlayerId};
use picas_store::{Change, Key, Slot, StoreError, Write};

use crate::message::ToPresence;
use crate::{directory, offer};

/// How long a challenge stays open.
pub const LIFETIME: Duration = Duration::from_secs(300);

/// A player is shown only this many challenges, the newest.
const MAX_SHOWN: usize = 10;

/// Adds a challenge to its player's list, and has their presence nodes tell them.
pub async fn deliver(node: &Node, to: PlayerId, id: OfferId) -> Result<(), StoreError> {
    loop {
        let (record, open) = read(node, to).await?;
        let older = open.iter().map(|offer| offer.id).filter(|&other| other != id);
        let ids: Vec<_> = [id].into_iter().chain(older).take(MAX_SHOWN).collect();
        let mut write = Write::default();
        record.guard(&mut write);
        write.changes.push(Change::PutFor(record.key, encode(&ids), LIFETIME));
        if node.store().write(slot(node, to), write).await? {
            return announce_change(node, to).await;
        }
    }
}

/// Has a player's presence nodes read their challenges again.
pub async fn announce_change(node: &Node, player: PlayerId) -> Result<(), StoreError> {
    directory::send(node, player, &ToPresence::Revised { player }).await
}

/// The open challenges to a player, newest first.
pub async fn open(node: &Node, to: PlayerId) -> Result<Vec<Offer>, StoreError> {
    Ok(read(node, to).await?.1)
}

async fn read(node: &Node, to: PlayerId) -> Result<(Record, Vec<Offer>), StoreError> {
    let [record] = Record::read(node, slot(node, to), [Key::plain("challenges", to)]).await?;
    let ids: Vec<OfferId> = record.value()?.unwrap_or_default();
    let offers = try_join_all(ids.iter().map(|&id| offer::find(node, id))).await?;
    let open = ids.into_iter().zip(offers).filter_map(|(id, found)| {
        Some(found?.0.into_public(id, true, node.time_of_day()))
            .filter(|offer| !offer.has_expired())
    });
    Ok((record, open.collect()))
}

fn slot(node: &Node, player: PlayerId) -> Slot {
    Slot::Shard(node.shard_of(player.as_str()))
}
