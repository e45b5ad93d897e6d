//! The list of open offers, as read from the store.

use std::cell::Cell;
use std::cmp::Reverse;
use std::rc::Rc;

use picas_cluster::Node;
use picas_protocol::Offer;
use picas_schema::{directory, offer};
use picas_store::StoreError;

use crate::metrics;
use crate::ttl_cache::TtlCache;

/// The list is limited because every lobby reads all of it each second. Larger crowds use quick play.
/// Offers whose owner is away don't count. As many of those are kept besides, and further ones expire early.
pub const MAX_PUBLIC_OFFERS: usize = 10_000;

/// A cache of the public offers.
#[derive(Default)]
pub struct OfferList {
    cache: TtlCache<OfferSnapshot>,
    count: Cell<usize>,
}

/// Either the public or the private offers at one moment, newest first.
#[derive(Default)]
pub struct OfferSnapshot {
    /// The offers whose owner is online, and which can therefore be accepted.
    pub open: Vec<Offer>,
    pub owner_away: Vec<Offer>,
}

impl OfferList {
    /// Whether a player who has this many public offers may add one. The second half of the list is
    /// kept for players' first offers, so that a few can't fill it.
    pub fn has_room(&self, own: usize) -> bool {
        self.count.get() < if own == 0 { MAX_PUBLIC_OFFERS } else { MAX_PUBLIC_OFFERS / 2 }
    }

    pub async fn snapshot(&self, node: &Node) -> Result<Rc<OfferSnapshot>, StoreError> {
        let snapshot = self.cache.get(OfferSnapshot::read(node, false)).await?;
        self.count.set(snapshot.open.len());
        metrics::OFFERS.set(snapshot.open.len() as i64);
        Ok(snapshot)
    }
}

impl OfferSnapshot {
    pub async fn read(node: &Node, private: bool) -> Result<Self, StoreError> {
        let mut offers = offer::list(node, private).await?;
        offers.sort_unstable_by_key(|(id, offer)| (Reverse(offer.at), *id));
        let owners = offers.iter().map(|(_, offer)| offer.player.id);
        let online = directory::are_online(node, owners).await?;
        let mut snapshot = Self::default();
        for ((id, offer), is_online) in offers.into_iter().zip(online) {
            let list = if is_online { &mut snapshot.open } else { &mut snapshot.owner_away };
            list.push(offer.into_public(id, private, node.time_of_day()));
        }
        Ok(snapshot)
    }
}
