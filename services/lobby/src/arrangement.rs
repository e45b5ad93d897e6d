//! A match that the operator asks for. Its idempotency key is claimed in the write that seats the players.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use picas_cluster::record::{Record, encode};
use picas_protocol::operator::{CreatedMatch, Entrant, NewMatch};
use picas_protocol::{ErrorCode, Failure, MatchId, Name, Player};
use picas_rules::{BySeat, Terms};
use picas_schema::player_state::PlayerState;
use picas_store::{Change, Key, Slot, Write};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Lobby;
use crate::seating::MatchSource;
use crate::service::{LobbyError, retry_on_conflict};

const KEY_KEPT_FOR: Duration = Duration::from_secs(24 * 3600);

/// An idempotency key that was free when it was read.
pub struct Claim {
    record: Record,
    request: String,
}

#[derive(Serialize, Deserialize)]
struct Claimed {
    /// A hash of the request.
    request: String,
    id: MatchId,
    players: BySeat<Player>,
}

impl Claim {
    pub fn add_to(&self, write: &mut Write, id: MatchId, players: &BySeat<Player>) {
        let claimed = Claimed { request: self.request.clone(), id, players: players.clone() };
        self.keep(write, &claimed);
    }

    fn keep(&self, write: &mut Write, claimed: &Claimed) {
        self.record.guard(write);
        write.changes.push(Change::PutFor(self.record.key.clone(), encode(claimed), KEY_KEPT_FOR));
    }
}

impl Lobby {
    pub(crate) async fn arrange(
        &self,
        idempotency_key: &[u8],
        order: &NewMatch,
    ) -> Result<CreatedMatch, LobbyError> {
        let terms = Terms::try_from(order.terms)
            .map_err(|cause| Failure::new(ErrorCode::InvalidTerms, cause))?;
        let key = Key::plain("arranged", hash(idempotency_key));
        retry_on_conflict(async || self.try_to_arrange(key.clone(), order, terms).await).await
    }

    async fn try_to_arrange(
        &self,
        key: Key,
        order: &NewMatch,
        terms: Terms,
    ) -> Result<CreatedMatch, LobbyError> {
        let node = &self.0.node;
        let [record] = Record::read(node, Slot::Lobby, [key.clone()]).await?;
        let claim = Claim { record, request: hash(encode(order).as_bytes()) };
        if let Some(claimed) = claim.record.value::<Claimed>()? {
            if claimed.request != claim.request {
                let message = "this Idempotency-Key was used for another request";
                return Err(Failure::new(ErrorCode::KeyReused, message).into());
            }
            // The first write may not have reached the replicas.
            let mut write = Write::default();
            claim.keep(&mut write, &claimed);
            self.commit(write).await?;
            return Ok(CreatedMatch { id: claimed.id, players: claimed.players.0 });
        }

        let [zero, one] = order.players.each_ref().map(|entrant| self.identify(entrant, terms));
        let players = [zero.await?, one.await?];
        if players[0].id == players[1].id {
            return Err(
                Failure::new(ErrorCode::BadRequest, "a match needs two different players").into()
            );
        }
        let [zero, one] = players.each_ref().map(|player| PlayerState::current(node, player.id));
        let player_states: [PlayerState; 2] = tokio::try_join!(biased; zero, one)?.into();
        if let Some(seated) =
            player_states.iter().find(|player_state| player_state.commitments.seat.is_some())
        {
            // It may be a copy of this request that has seated them.
            if Record::read(node, Slot::Lobby, [key]).await?[0].exists() {
                return Err(LobbyError::Raced);
            }
            let message = format!("player {} is in a live match", seated.player);
            return Err(Failure::new(ErrorCode::AlreadyPlaying, message).into());
        }
        let id = self
            .seat(BySeat(players.clone()), player_states, terms, MatchSource::Arranged(&claim))
            .await?;
        Ok(CreatedMatch { id, players })
    }

    async fn identify(&self, entrant: &Entrant, terms: Terms) -> Result<Player, LobbyError> {
        let (records, platform) = (self.records()?, &self.0.settings.access.platform);
        let bad = |cause| Failure::new(ErrorCode::BadRequest, cause);
        let member = match (&entrant.id, &entrant.subject, platform) {
            (Some(id), None, _) => {
                records.member(id.parse().map_err(|_| Failure::no_such_player())?).await?
            }
            (None, Some(subject), Some(platform)) => {
                let name = entrant.name.as_deref().and_then(|name| Name::parse(name).ok());
                records.admit(&platform.identity(subject, name).map_err(bad)?).await?
            }
            (None, Some(_), None) => {
                return Err(bad("a subject needs --jwt-issuer on the server").into());
            }
            _ => return Err(bad("name each player by either id or subject").into()),
        };
        match member {
            _ if member.banned => Err(Failure::banned().into()),
            _ if terms.is_rated() && !member.player.account => {
                Err(Failure::account_required().into())
            }
            _ => Ok(member.player),
        }
    }
}

fn hash(bytes: &[u8]) -> String {
    BASE64.encode(Sha256::digest(bytes))
}
