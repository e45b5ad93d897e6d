//! Making, cancelling, accepting and expiring offers.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use picas_cluster::Node;
use picas_protocol::{Done, ErrorCode, Failure, Message, Offer, OfferId, Player, PlayerId};
use picas_rules::{BySeat, Seat, Terms};
use picas_schema::offer::{self, Challenge, StoredOffer};
use picas_schema::player_state::{OpenOffer, PlayerState};
use picas_schema::{challenge, directory, revision};
use picas_store::StoreError;
use rustc_hash::FxHashMap;
use tokio::time::{Instant, sleep};

use super::absence::{PRIVATE_KEPT_FOR, PUBLIC_KEPT_FOR, time_away};
use super::offer_list::{MAX_PUBLIC_OFFERS, OfferList, OfferSnapshot};
use super::seating::MatchStarter;
use super::writes::{announce_withdrawal, require_unseated, save};
use crate::error::LobbyError;

const MAX_OFFERS_EACH: usize = 5;

/// The most private offers in the cluster whose owner is connected. As many again are kept while
/// their owner is away.
const MAX_PRIVATE_OFFERS: usize = 100_000;

/// How often public offers are checked for an owner who has been away too long.
const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// Private offers are kept for half an hour, so they are only checked in one sweep of this many.
const SWEEPS_PER_PRIVATE: u64 = 15;

/// Offers of a match on given terms. Anyone can accept a public one from the list, and a private
/// one by its link. A challenge is a private offer that only one player can accept.
pub struct Offers {
    node: Node,
    starter: Rc<MatchStarter>,
    list: OfferList,
    /// The private offers whose owner was connected at the last sweep.
    private_count: Cell<usize>,
}

impl Offers {
    pub(super) fn new(node: Node, starter: Rc<MatchStarter>) -> Self {
        Self { node, starter, list: OfferList::default(), private_count: Cell::new(0) }
    }

    pub(super) async fn public(&self) -> Result<Rc<OfferSnapshot>, StoreError> {
        self.list.snapshot(&self.node).await
    }

    /// One offer, public or private, and whether its owner is away.
    pub(super) async fn show(&self, id: OfferId) -> Result<Offer, LobbyError> {
        let (stored, private) =
            offer::find(&self.node, id).await?.ok_or_else(Failure::offer_gone)?;
        let away = directory::locate(&self.node, stored.player.id).await?.is_empty();
        let offer = Offer { away, ..stored.into_public(id, private, self.node.time_of_day()) };
        if offer.has_expired() { Err(Failure::offer_gone().into()) } else { Ok(offer) }
    }

    /// Makes an offer, or returns the player's open one with the same terms. With `to` it is a challenge.
    pub async fn create(
        &self,
        player: &Player,
        terms: Terms,
        private: bool,
        to: Option<PlayerId>,
    ) -> Result<Done, LobbyError> {
        let mut state = PlayerState::current(&self.node, player.id).await?;
        require_unseated(&state)?;
        self.starter.require_open().await?;
        self.starter.require_eligible(player, terms, !private).await?;
        let offers = &mut state.commitments.offers;
        let now = self.node.time_of_day();
        let expired = offers.extract_if(.., |open| {
            open.challenge.is_some_and(|challenge| challenge.left_ms(now) == 0)
        });
        let mut changes: Vec<_> =
            expired.map(|open| offer::remove(open.id, open.private)).collect();
        let is_same = |open: &&OpenOffer| {
            (open.terms, open.private, open.challenge.map(|challenge| challenge.to))
                == (terms, private, to)
        };
        let id = match offers.iter().find(is_same) {
            Some(open) => open.id,
            None if offers.len() >= MAX_OFFERS_EACH => {
                let message = format!("you have {MAX_OFFERS_EACH} offers open: cancel one first");
                return Err(LobbyError::refused(ErrorCode::TooManyOffers, message));
            }
            None if private && self.private_count.get() >= MAX_PRIVATE_OFFERS => {
                let message = "there are too many invitations: accept an offer, or try later";
                return Err(LobbyError::refused(ErrorCode::TooManyOffers, message));
            }
            None if !private
                && !self.list.has_room(offers.iter().filter(|offer| !offer.private).count()) =>
            {
                let message = "the list is full: accept an offer, or make a private one";
                return Err(LobbyError::refused(ErrorCode::TooManyOffers, message));
            }
            None => {
                let id = OfferId::random(&mut *self.node.rng());
                let (at, until) =
                    (now.as_millis() as u64, (now + challenge::LIFETIME).as_millis() as u64);
                let challenge = to.map(|to| Challenge { to, until });
                changes.push(offer::add(
                    id,
                    private,
                    &StoredOffer { player: player.clone(), terms, at, challenge },
                ));
                offers.push(OpenOffer { id, terms, private, challenge });
                id
            }
        };
        save(&self.node, &state, changes).await?;
        Ok(Done { offer: Some(id), ..Done::default() })
    }

    pub async fn cancel(&self, player: PlayerId, id: OfferId) -> Result<Done, LobbyError> {
        let mut state = PlayerState::read(&self.node, player).await?;
        let cancelled = state.commitments.offers.extract_if(.., |offer| offer.id == id).next();
        let changes = cancelled.iter().map(|open| offer::remove(id, open.private)).collect();
        save(&self.node, &state, changes).await?;
        announce_withdrawal(
            &self.node,
            cancelled.iter().filter_map(|open| Some(open.challenge?.to)).collect(),
        );
        Ok(Done::default())
    }

    pub async fn accept(&self, player: &Player, id: OfferId) -> Result<Done, LobbyError> {
        let node = &self.node;
        // The offer is read before the player's state. If it is gone because an earlier copy of this
        // command accepted it, the state is then sure to show that.
        let stored = offer::find(node, id).await?;
        let state = PlayerState::current(node, player.id).await?;
        let mut assignments = state.commitments.seat.iter().chain(&state.last);
        if let Some(assignment) = assignments.find(|assignment| assignment.accepted == Some(id)) {
            save(&self.node, &state, Vec::new()).await?;
            return Ok(Done { r#match: Some(assignment.id), ..Done::default() });
        }
        let (StoredOffer { player: owner, terms, challenge, .. }, private) =
            stored.ok_or_else(Failure::offer_gone)?;
        if owner.id == player.id {
            return Err(LobbyError::refused(ErrorCode::OwnOffer, "this offer is your own"));
        }
        let is_closed_to_them = |challenge: Challenge| {
            challenge.to != player.id || challenge.left_ms(node.time_of_day()) == 0
        };
        if challenge.is_some_and(is_closed_to_them)
            || revision::is_blocked(node, [player.id, owner.id]).await?
        {
            return Err(Failure::offer_gone().into());
        }
        let owner_state = PlayerState::read(node, owner.id);
        let (sockets, owner_state) =
            tokio::try_join!(biased; directory::locate(node, owner.id), owner_state)?;
        if !owner_state.commitments.offers.iter().any(|offer| offer.id == id) {
            return Err(LobbyError::Conflict);
        }
        if sockets.is_empty() {
            return Err(Failure::new(
                ErrorCode::OwnerAway,
                "this offer's owner is away; it opens if they return",
            )
            .into());
        }
        require_unseated(&state)?;
        self.starter.require_eligible(player, terms, !private).await?;
        let mut draft = self.starter.draft(BySeat([owner, player.clone()]), terms).await?;
        draft.seating.public = !private;
        draft.assignments[Seat::One].accepted = Some(id);
        let started = self.starter.start(draft, [owner_state, state], "offer").await?;
        Ok(Done { r#match: Some(started), ..Done::default() })
    }

    /// Cancels the offers whose owner has been away too long. Each lobby counts from when it first
    /// saw the owner away, so a lobby that has just started can only cancel late, never early.
    pub(super) async fn keep_expiring(&self) {
        let (mut public, mut private) = Default::default();
        for sweep in 0u64.. {
            sleep(SWEEP_EVERY).await;
            if let Ok(snapshot) = self.public().await {
                public = self.expire(&snapshot, &public, PUBLIC_KEPT_FOR, MAX_PUBLIC_OFFERS).await;
            }
            if sweep.is_multiple_of(SWEEPS_PER_PRIVATE)
                && let Ok(snapshot) = OfferSnapshot::read(&self.node, true).await
            {
                self.private_count.set(snapshot.open.len());
                self.close_expired_challenges(&snapshot).await;
                private =
                    self.expire(&snapshot, &private, PRIVATE_KEPT_FOR, MAX_PRIVATE_OFFERS).await;
            }
        }
    }

    /// An expired challenge can't be accepted in any case. This deletes it, and tells both players.
    async fn close_expired_challenges(&self, snapshot: &OfferSnapshot) {
        for Offer { id, player, .. } in
            snapshot.open.iter().chain(&snapshot.owner_away).filter(|offer| offer.has_expired())
        {
            if self.node.lobby_for(player.id.as_str()) == Some(self.node.id())
                && self.cancel(player.id, *id).await.is_ok()
            {
                let closed = Message::ChallengeClosed { offer: *id, declined: false };
                let _ = directory::notify(&self.node, player.id, closed).await;
            }
        }
    }

    /// Cancels the offers that are due, and the oldest beyond `most_kept`. For the rest, returns since when their owner has been away.
    async fn expire(
        &self,
        snapshot: &OfferSnapshot,
        away_since: &FxHashMap<OfferId, Instant>,
        kept_for: Duration,
        most_kept: usize,
    ) -> FxHashMap<OfferId, Instant> {
        let mut still_away = FxHashMap::default();
        for (newer, offer) in snapshot.owner_away.iter().enumerate() {
            let since = away_since.get(&offer.id).copied().unwrap_or_else(Instant::now);
            if newer < most_kept && time_away(&self.node, since) < kept_for
                || self.cancel(offer.player.id, offer.id).await.is_err()
            {
                still_away.insert(offer.id, since);
            }
        }
        still_away
    }
}
