//! The list of public offers, and the expiry of offers whose owner stays away.

use std::cell::Cell;
use std::cmp::Reverse;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::directory;
use picas_cluster::store::{Slot, StoreError};
use picas_protocol::{Offer, OfferId};
use rustc_hash::FxHashMap;
use tokio::time::{Instant, sleep};

use crate::fresh::Fresh;
use crate::offer::{Posted, offer_table};
use crate::{Lobby, metrics};

const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// Private offers wait for half an hour, so they need few looks.
const SWEEPS_PER_PRIVATE: u64 = 15;

pub const PUBLIC_KEPT_FOR: Duration = Duration::from_secs(60);
const PRIVATE_KEPT_FOR: Duration = Duration::from_secs(30 * 60);

/// Every lobby reads the whole list each second. Quick pairing is the way in for crowds.
const MAX_PUBLIC_OFFERS: usize = 10_000;

#[derive(Default)]
pub struct Board {
    public: Fresh<Survey>,
    public_count: Cell<usize>,
}

/// One table's offers, newest first.
#[derive(Default)]
pub struct Survey {
    pub open: Vec<Offer>,
    owner_away: Vec<Offer>,
}

impl Board {
    pub fn is_full(&self) -> bool {
        self.public_count.get() >= MAX_PUBLIC_OFFERS
    }
}

impl Lobby {
    pub(crate) async fn public_offers(&self) -> Result<Rc<Survey>, StoreError> {
        let survey = self.0.board.public.get(self.survey(false)).await?;
        self.0.board.public_count.set(survey.open.len() + survey.owner_away.len());
        metrics::OFFERS.set(survey.open.len() as i64);
        Ok(survey)
    }

    /// Each lobby times absences on its own clock, so a new lobby only errs on the long side.
    pub(crate) async fn keep_expiring_offers(self) {
        let (mut public, mut private) = Default::default();
        for sweep in 0u64.. {
            sleep(SWEEP_EVERY).await;
            if let Ok(survey) = self.public_offers().await {
                public = self.expire(&survey, &public, PUBLIC_KEPT_FOR).await;
            }
            if sweep.is_multiple_of(SWEEPS_PER_PRIVATE)
                && let Ok(survey) = self.survey(true).await
            {
                private = self.expire(&survey, &private, PRIVATE_KEPT_FOR).await;
            }
        }
    }

    pub(crate) fn away_by_choice(&self, since: Instant) -> Duration {
        since.elapsed().saturating_sub(self.0.node.downtime_since(since))
    }

    /// Returns since when each remaining offer's owner has been away.
    async fn expire(
        &self,
        survey: &Survey,
        away_since: &FxHashMap<OfferId, Instant>,
        kept_for: Duration,
    ) -> FxHashMap<OfferId, Instant> {
        let mut still_away = FxHashMap::default();
        for offer in &survey.owner_away {
            let since = away_since.get(&offer.id).copied().unwrap_or_else(Instant::now);
            if self.away_by_choice(since) < kept_for
                || self.cancel(offer.player.id, offer.id).await.is_err()
            {
                still_away.insert(offer.id, since);
            }
        }
        still_away
    }

    async fn survey(&self, private: bool) -> Result<Survey, StoreError> {
        let node = &self.0.node;
        let rows = node.store().scan(Slot::Lobby, offer_table(private)).await?;
        let read = |(id, row): (String, String)| {
            Some((id.parse().ok()?, serde_json::from_str(&row).ok()?))
        };
        let mut offers: Vec<(OfferId, Posted)> = rows.into_iter().filter_map(read).collect();
        offers.sort_unstable_by_key(|(id, posted)| (Reverse(posted.at), *id));
        let mut survey = Survey::default();
        let here = directory::are_here(node, offers.iter().map(|(_, it)| it.player.id)).await?;
        for ((id, posted), is_here) in offers.into_iter().zip(here) {
            let list = if is_here { &mut survey.open } else { &mut survey.owner_away };
            list.push(posted.shown(id, private));
        }
        Ok(survey)
    }
}
