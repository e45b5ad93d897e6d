//! Making, cancelling and accepting offers.

use picas_cluster::directory;
use picas_cluster::record::{Record, encode};
use picas_cluster::standing::{OpenOffer, Standing};
use picas_cluster::store::{Cell, Change, Slot, StoreError};
use picas_protocol::{Done, ErrorCode, Failure, Offer, OfferId, Player, PlayerId};
use picas_rules::{BySeat, Terms};
use serde::{Deserialize, Serialize};

use crate::Lobby;
use crate::seating::{Meeting, require_unseated};
use crate::service::Setback;

const MAX_OFFERS_EACH: usize = 5;

/// An offer as it is stored, under its id.
#[derive(Clone, Serialize, Deserialize)]
pub struct Posted {
    pub player: Player,
    pub terms: Terms,
    /// Milliseconds since 1970. It only orders the list.
    pub at: u64,
}

impl Posted {
    pub fn shown(self, id: OfferId, private: bool) -> Offer {
        Offer { id, player: self.player, terms: self.terms.into(), private, away: false }
    }
}

/// Private offers lie apart, so that the list never reads them.
pub fn offer_table(private: bool) -> &'static str {
    if private { "invites" } else { "offers" }
}

pub fn offer_cell(id: OfferId, private: bool) -> Cell {
    Cell::row(offer_table(private), id)
}

impl Lobby {
    pub(crate) async fn offer(
        &self,
        player: &Player,
        terms: Terms,
        private: bool,
    ) -> Result<Done, Setback> {
        let mut standing = Standing::current(&self.0.node, player.id).await?;
        require_unseated(&standing)?;
        self.require_open().await?;
        self.require_eligible(player, terms, !private).await?;
        let offers = &mut standing.holdings.offers;
        let mut changes = Vec::new();
        let id = match offers.iter().find(|offer| (offer.terms, offer.private) == (terms, private))
        {
            Some(open) => open.id,
            None if offers.len() >= MAX_OFFERS_EACH => {
                let message = format!("you have {MAX_OFFERS_EACH} offers open: cancel one first");
                return Err(Failure::new(ErrorCode::TooManyOffers, message).into());
            }
            None if !private && self.0.board.is_full() => {
                let message = "the list is full: accept an offer, or make a private one";
                return Err(Failure::new(ErrorCode::TooManyOffers, message).into());
            }
            None => {
                let id = OfferId::random(&mut *self.0.node.rng());
                let at = self.0.node.time_of_day().as_millis() as u64;
                changes.push(Change::Put(
                    offer_cell(id, private),
                    encode(&Posted { player: player.clone(), terms, at }),
                ));
                offers.push(OpenOffer { id, terms, private });
                id
            }
        };
        self.save(&standing, changes).await?;
        Ok(Done { offer: Some(id), ..Done::default() })
    }

    pub(crate) async fn cancel(&self, player: PlayerId, id: OfferId) -> Result<Done, Setback> {
        let mut standing = Standing::read(&self.0.node, player).await?;
        let cancelled = standing.holdings.offers.extract_if(.., |offer| offer.id == id);
        let changes =
            cancelled.map(|offer| Change::Delete(offer_cell(id, offer.private))).collect();
        self.save(&standing, changes).await?;
        Ok(Done::default())
    }

    pub(crate) async fn accept(&self, player: &Player, id: OfferId) -> Result<Done, Setback> {
        let node = &self.0.node;
        // The offer first: if a copy of this errand has taken it, the standing then shows that.
        let posted = self.find_offer(id).await?;
        let standing = Standing::current(node, player.id).await?;
        let mut tickets = standing.holdings.seat.iter().chain(&standing.last);
        if let Some(ticket) = tickets.find(|ticket| ticket.accepted == Some(id)) {
            self.save(&standing, Vec::new()).await?;
            return Ok(Done { r#match: Some(ticket.id), ..Done::default() });
        }
        let (Posted { player: owner, terms, .. }, private) =
            posted.ok_or_else(Failure::offer_gone)?;
        if owner.id == player.id {
            return Err(Failure::new(ErrorCode::OwnOffer, "this offer is your own").into());
        }
        let owners_standing = Standing::read(node, owner.id);
        let (sockets, owners_standing) =
            tokio::try_join!(biased; directory::locate(node, owner.id), owners_standing)?;
        if !owners_standing.holdings.offers.iter().any(|offer| offer.id == id) {
            return Err(Setback::Raced);
        }
        if sockets.is_empty() {
            return Err(Failure::new(
                ErrorCode::OwnerAway,
                "this offer's owner is away; it opens if they return",
            )
            .into());
        }
        require_unseated(&standing)?;
        self.require_eligible(player, terms, !private).await?;
        let (players, meeting) = (BySeat([owner, player.clone()]), Meeting::Offer { id, private });
        let started = self.seat(players, [owners_standing, standing], terms, meeting).await?;
        Ok(Done { r#match: Some(started), ..Done::default() })
    }

    /// The offer, and whether it is private.
    pub(crate) async fn find_offer(
        &self,
        id: OfferId,
    ) -> Result<Option<(Posted, bool)>, StoreError> {
        let cells = [offer_cell(id, false), offer_cell(id, true)];
        let [public, private] = Record::read(&self.0.node, Slot::Lobby, cells).await?;
        Ok(public.value()?.or(private.value()?).map(|posted| (posted, private.exists())))
    }
}
