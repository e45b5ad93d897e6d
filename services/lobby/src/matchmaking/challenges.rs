//! Making and declining challenges. One is accepted and withdrawn like any other offer.

use picas_protocol::{Done, ErrorCode, Failure, Message, OfferId, Player, PlayerId};
use picas_rules::Terms;
use picas_schema::{challenge, directory, offer, revision};

use super::seating::require_allowed;
use super::state::Matchmaking;
use crate::error::LobbyError;

impl Matchmaking {
    /// A challenge between players of whom one has blocked the other is made, but never delivered.
    pub async fn challenge(
        &self,
        player: &Player,
        to: PlayerId,
        terms: Terms,
    ) -> Result<Done, LobbyError> {
        if to == player.id {
            return Err(LobbyError::refused(ErrorCode::OwnOffer, "you can't challenge yourself"));
        }
        self.require_able(to, terms).await?;
        let done = self.offers.create(player, terms, true, Some(to)).await?;
        if let Some(id) = done.offer
            && !revision::is_blocked(&self.node, [player.id, to]).await?
        {
            challenge::deliver(&self.node, to, id).await?;
        }
        Ok(done)
    }

    /// Does nothing unless the offer is an open challenge to this player.
    pub async fn decline_challenge(
        &self,
        player: PlayerId,
        id: OfferId,
    ) -> Result<Done, LobbyError> {
        if let Some((stored, _)) = offer::find(&self.node, id).await?
            && stored.challenge.is_some_and(|challenge| challenge.to == player)
        {
            self.offers.cancel(stored.player.id, id).await?;
            let declined = Message::ChallengeClosed { offer: id, declined: true };
            directory::notify(&self.node, stored.player.id, declined).await?;
        }
        Ok(Done::default())
    }

    /// Refuses a player who could not accept these terms, or who is neither connected nor in the database.
    /// Without a database that answers, anyone may be challenged.
    async fn require_able(&self, player: PlayerId, terms: Terms) -> Result<(), LobbyError> {
        let database = &self.starter.database;
        if !database.is_up() {
            return Ok(());
        }
        match database.records()?.member(player).await {
            Ok(member) => Ok(require_allowed(&member.player, terms, false)?),
            Err(picas_records::Error::Refused(_))
                if directory::locate(&self.node, player).await?.is_empty() =>
            {
                Err(Failure::no_such_player().into())
            }
            Err(_) => Ok(()),
        }
    }
}
