//! The list of public offers, and the expiry of offers whose owner stays away.

use std::cell::Cell;
use std::cmp::Reverse;
use std::rc::Rc;
use std::time::Duration;

use picas_protocol::{Offer, OfferId};
use picas_schema::directory;
use picas_store::{Slot, StoreError};
use rustc_hash::FxHashMap;
use tokio::time::{Instant, sleep};

use crate::offer::{StoredOffer, offer_table};
use crate::ttl_cache::TtlCache;
use crate::{Lobby, metrics};

const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// Private offers wait for half an hour, so they need few looks.
const SWEEPS_PER_PRIVATE: u64 = 15;

pub const PUBLIC_KEPT_FOR: Duration = Duration::from_secs(60);
const PRIVATE_KEPT_FOR: Duration = Duration::from_secs(30 * 60);

/// Every lobby reads the whole list each second. Quick pairing is the way in for crowds.
const MAX_PUBLIC_OFFERS: usize = 10_000;

#[derive(Default)]
pub struct OfferList {
    public: TtlCache<OfferSnapshot>,
    public_count: Cell<usize>,
}

/// One table's offers, newest first.
#[derive(Default)]
pub struct OfferSnapshot {
    pub open: Vec<Offer>,
    owner_away: Vec<Offer>,
}

impl OfferList {
    pub fn is_full(&self) -> bool {
        self.public_count.get() >= MAX_PUBLIC_OFFERS
    }
}

impl Lobby {
    pub(crate) async fn public_offers(&self) -> Result<Rc<OfferSnapshot>, StoreError> {
        let snapshot = self.0.offer_list.public.get(self.snapshot(false)).await?;
        self.0.offer_list.public_count.set(snapshot.open.len() + snapshot.owner_away.len());
        metrics::OFFERS.set(snapshot.open.len() as i64);
        Ok(snapshot)
    }

    /// Each lobby times absences on its own clock, so a new lobby only errs on the long side.
    pub(crate) async fn keep_expiring_offers(self) {
        let (mut public, mut private) = Default::default();
        for sweep in 0u64.. {
            sleep(SWEEP_EVERY).await;
            if let Ok(snapshot) = self.public_offers().await {
                public = self.expire(&snapshot, &public, PUBLIC_KEPT_FOR).await;
            }
            if sweep.is_multiple_of(SWEEPS_PER_PRIVATE)
                && let Ok(snapshot) = self.snapshot(true).await
            {
                private = self.expire(&snapshot, &private, PRIVATE_KEPT_FOR).await;
            }
        }
    }

    pub(crate) fn away_by_choice(&self, since: Instant) -> Duration {
        since.elapsed().saturating_sub(self.0.node.downtime_since(since))
    }

    /// Returns since when each remaining offer's owner has been away.
    async fn expire(
        &self,
        snapshot: &OfferSnapshot,
        away_since: &FxHashMap<OfferId, Instant>,
        kept_for: Duration,
    ) -> FxHashMap<OfferId, Instant> {
        let mut still_away = FxHashMap::default();
        for offer in &snapshot.owner_away {
            let since = away_since.get(&offer.id).copied().unwrap_or_else(Instant::now);
            if self.away_by_choice(since) < kept_for
                || self.cancel(offer.player.id, offer.id).await.is_err()
            {
                still_away.insert(offer.id, since);
            }
        }
        still_away
    }

    async fn snapshot(&self, private: bool) -> Result<OfferSnapshot, StoreError> {
        let node = &self.0.node;
        let rows = node.store().scan(Slot::Lobby, offer_table(private)).await?;
        let read = |(id, row): (String, String)| {
            Some((id.parse().ok()?, serde_json::from_str(&row).ok()?))
        };
        let mut offers: Vec<(OfferId, StoredOffer)> = rows.into_iter().filter_map(read).collect();
        offers.sort_unstable_by_key(|(id, posted)| (Reverse(posted.at), *id));
        let mut snapshot = OfferSnapshot::default();
        let here = directory::are_online(node, offers.iter().map(|(_, it)| it.player.id)).await?;
        for ((id, posted), is_here) in offers.into_iter().zip(here) {
            let list = if is_here { &mut snapshot.open } else { &mut snapshot.owner_away };
            list.push(posted.shown(id, private));
        }
        Ok(snapshot)
    }
}
