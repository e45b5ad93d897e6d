//! Making, cancelling and accepting offers.

use picas_cluster::record::{Record, encode};
use picas_protocol::{Done, ErrorCode, Failure, Offer, OfferId, Player, PlayerId};
use picas_rules::{BySeat, Terms};
use picas_schema::directory;
use picas_schema::player_state::{OpenOffer, PlayerState};
use picas_store::{Change, Key, Slot, StoreError};
use serde::{Deserialize, Serialize};

use crate::Lobby;
use crate::seating::{MatchSource, require_unseated};
use crate::service::LobbyError;

const MAX_OFFERS_EACH: usize = 5;

/// An offer as it is stored, under its id.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredOffer {
    pub player: Player,
    pub terms: Terms,
    /// Milliseconds since 1970. It only orders the list.
    pub at: u64,
}

impl StoredOffer {
    pub fn shown(self, id: OfferId, private: bool) -> Offer {
        Offer { id, player: self.player, terms: self.terms.into(), private, away: false }
    }
}

/// Private offers lie apart, so that the list never reads them.
pub fn offer_table(private: bool) -> &'static str {
    if private { "invites" } else { "offers" }
}

pub fn offer_key(id: OfferId, private: bool) -> Key {
    Key::row(offer_table(private), id)
}

impl Lobby {
    pub(crate) async fn offer(
        &self,
        player: &Player,
        terms: Terms,
        private: bool,
    ) -> Result<Done, LobbyError> {
        let mut player_state = PlayerState::current(&self.0.node, player.id).await?;
        require_unseated(&player_state)?;
        self.require_open().await?;
        self.require_eligible(player, terms, !private).await?;
        let offers = &mut player_state.commitments.offers;
        let mut changes = Vec::new();
        let id = match offers.iter().find(|offer| (offer.terms, offer.private) == (terms, private))
        {
            Some(open) => open.id,
            None if offers.len() >= MAX_OFFERS_EACH => {
                let message = format!("you have {MAX_OFFERS_EACH} offers open: cancel one first");
                return Err(Failure::new(ErrorCode::TooManyOffers, message).into());
            }
            None if !private && self.0.offer_list.is_full() => {
                let message = "the list is full: accept an offer, or make a private one";
                return Err(Failure::new(ErrorCode::TooManyOffers, message).into());
            }
            None => {
                let id = OfferId::random(&mut *self.0.node.rng());
                let at = self.0.node.time_of_day().as_millis() as u64;
                changes.push(Change::Put(
                    offer_key(id, private),
                    encode(&StoredOffer { player: player.clone(), terms, at }),
                ));
                offers.push(OpenOffer { id, terms, private });
                id
            }
        };
        self.save(&player_state, changes).await?;
        Ok(Done { offer: Some(id), ..Done::default() })
    }

    pub(crate) async fn cancel(&self, player: PlayerId, id: OfferId) -> Result<Done, LobbyError> {
        let mut player_state = PlayerState::read(&self.0.node, player).await?;
        let cancelled = player_state.commitments.offers.extract_if(.., |offer| offer.id == id);
        let changes = cancelled.map(|offer| Change::Delete(offer_key(id, offer.private))).collect();
        self.save(&player_state, changes).await?;
        Ok(Done::default())
    }

    pub(crate) async fn accept(&self, player: &Player, id: OfferId) -> Result<Done, LobbyError> {
        let node = &self.0.node;
        // The offer first: if a copy of this command has taken it, the player's state then shows that.
        let posted = self.find_offer(id).await?;
        let player_state = PlayerState::current(node, player.id).await?;
        let mut assignments = player_state.commitments.seat.iter().chain(&player_state.last);
        if let Some(assignment) = assignments.find(|assignment| assignment.accepted == Some(id)) {
            self.save(&player_state, Vec::new()).await?;
            return Ok(Done { r#match: Some(assignment.id), ..Done::default() });
        }
        let (StoredOffer { player: owner, terms, .. }, private) =
            posted.ok_or_else(Failure::offer_gone)?;
        if owner.id == player.id {
            return Err(Failure::new(ErrorCode::OwnOffer, "this offer is your own").into());
        }
        let owner_state = PlayerState::read(node, owner.id);
        let (sockets, owner_state) =
            tokio::try_join!(biased; directory::locate(node, owner.id), owner_state)?;
        if !owner_state.commitments.offers.iter().any(|offer| offer.id == id) {
            return Err(LobbyError::Raced);
        }
        if sockets.is_empty() {
            return Err(Failure::new(
                ErrorCode::OwnerAway,
                "this offer's owner is away; it opens if they return",
            )
            .into());
        }
        require_unseated(&player_state)?;
        self.require_eligible(player, terms, !private).await?;
        let (players, source) =
            (BySeat([owner, player.clone()]), MatchSource::Offer { id, private });
        let started = self.seat(players, [owner_state, player_state], terms, source).await?;
        Ok(Done { r#match: Some(started), ..Done::default() })
    }

    /// The offer, and whether it is private.
    pub(crate) async fn find_offer(
        &self,
        id: OfferId,
    ) -> Result<Option<(StoredOffer, bool)>, StoreError> {
        let keys = [offer_key(id, false), offer_key(id, true)];
        let [public, private] = Record::read(&self.0.node, Slot::Lobby, keys).await?;
        Ok(public.value()?.or(private.value()?).map(|posted| (posted, private.exists())))
    }
}
