//! Matches that the operator starts between two named players.

use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use picas_cluster::Node;
use picas_cluster::record::encode;
use picas_protocol::operator::{CancelledMatch, CreatedMatch, Entrant, NewMatch};
use picas_protocol::{ErrorCode, Failure, MatchId, Name, Player};
use picas_records::Platform;
use picas_rules::{BySeat, Millis, Outcome, PairedBy, Seat, Terms};
use picas_schema::idempotency::{IdempotencyKey, KeyUse};
use picas_schema::log::Seating;
use picas_schema::player_state::PlayerState;
use picas_schema::revision;
use picas_store::Write;
use sha2::{Digest, Sha256};
use tokio::time::{Instant, sleep};

use super::seating::{MatchStarter, require_allowed};
use super::writes::commit;
use crate::api::bad_request;
use crate::database::Database;
use crate::error::{LobbyError, retry_on_conflict};
use crate::matches::find_match;
use crate::platform_users::PlatformUsers;

const MAX_TAG_CHARS: usize = 200;
const WAIT_MS: RangeInclusive<u64> = 1_000..=24 * 3600 * 1000;

const CANCEL_EVERY: Duration = Duration::from_millis(50);
const CANCEL_TIMEOUT: Duration = Duration::from_secs(5);

/// Starts the operator's matches. A request's idempotency key is stored in the write that seats the
/// players, so a repeated request never starts a second match.
pub struct OperatorMatches {
    pub(super) node: Node,
    pub(super) starter: Rc<MatchStarter>,
    pub(super) database: Rc<Database>,
    pub(super) platform: Option<Platform>,
    pub(super) platform_users: PlatformUsers,
}

impl OperatorMatches {
    pub async fn create(
        &self,
        idempotency_key: &[u8],
        body: &NewMatch,
    ) -> Result<CreatedMatch, LobbyError> {
        let terms = Terms::try_from(body.terms)
            .map_err(|cause| Failure::new(ErrorCode::InvalidTerms, cause))?;
        check_options(body)?;
        let key_hash = hash(idempotency_key);
        retry_on_conflict(async || self.attempt(&key_hash, body, terms).await).await
    }

    async fn attempt(
        &self,
        key_hash: &str,
        body: &NewMatch,
        terms: Terms,
    ) -> Result<CreatedMatch, LobbyError> {
        let node = &self.node;
        let key = IdempotencyKey::read(node, key_hash).await?;
        let request = hash(encode(body).as_bytes());
        if let Some(first) = key.first_use()? {
            if first.request != request {
                let message = "this Idempotency-Key was used for another request";
                return Err(LobbyError::refused(ErrorCode::KeyReused, message));
            }
            // The first write may not have reached the replicas. Writing again waits for them.
            let mut write = Write::default();
            key.save(&mut write, &first);
            commit(node, write).await?;
            let mut players = first.players.0;
            revision::update_names(node, &mut players).await?;
            return Ok(CreatedMatch { id: first.id, players });
        }

        let [zero, one] = body.players.each_ref().map(|entrant| self.identify(entrant, terms));
        let players = [zero.await?, one.await?];
        if players[0].id == players[1].id {
            return Err(LobbyError::refused(
                ErrorCode::BadRequest,
                "a match needs two different players",
            ));
        }
        let [zero, one] = players.each_ref().map(|player| PlayerState::current(node, player.id));
        let states: [PlayerState; 2] = tokio::try_join!(biased; zero, one)?.into();
        if let Some(seated) = states.iter().find(|state| state.commitments.seat.is_some()) {
            // Another copy of this request may have seated them just now. A retry then returns its match.
            if IdempotencyKey::read(node, key_hash).await?.first_use()?.is_some() {
                return Err(LobbyError::Conflict);
            }
            let message = format!("player {} is in a live match", seated.player);
            return Err(LobbyError::refused(ErrorCode::AlreadyPlaying, message));
        }
        let mut draft = self.starter.draft(BySeat(players.clone()), terms).await?;
        apply_options(body, &mut draft.seating);
        let key_use = KeyUse { request, id: draft.id, players: draft.seating.players.clone() };
        key.save(&mut draft.write, &key_use);
        let id = self.starter.start(draft, states, "operator").await?;
        Ok(CreatedMatch { id, players })
    }

    /// Finds the player that the request names. A platform's user who is new gets an account.
    async fn identify(&self, entrant: &Entrant, terms: Terms) -> Result<Player, LobbyError> {
        let (records, platform) = (self.database.records()?, &self.platform);
        let bad = |cause| Failure::new(ErrorCode::BadRequest, cause);
        let member = match (&entrant.id, &entrant.subject, platform) {
            (Some(id), None, _) => {
                records.member(id.parse().map_err(|_| Failure::no_such_player())?).await?
            }
            (None, Some(subject), Some(platform)) => {
                let name = entrant.name.as_deref().and_then(|name| Name::parse(name).ok());
                self.platform_users
                    .admit(records, platform.identity(subject, name).map_err(bad)?)
                    .await?
            }
            (None, Some(_), None) => {
                return Err(bad("a subject needs --jwt-issuer on the server").into());
            }
            _ => return Err(bad("name each player by either id or subject").into()),
        };
        if member.banned {
            return Err(Failure::banned().into());
        }
        require_allowed(&member.player, terms, false)?;
        Ok(member.player)
    }

    /// Calls a live match off, and waits until it has ended. It is refused if the match ends in any other way.
    pub async fn cancel(&self, id: MatchId) -> Result<CancelledMatch, LobbyError> {
        let deadline = Instant::now() + CANCEL_TIMEOUT;
        while Instant::now() < deadline {
            match find_match(&self.node, id).await?.1 {
                Some(Outcome::CANCELLED) => {
                    return Ok(CancelledMatch { id, result: Outcome::CANCELLED.into() });
                }
                Some(_) => {
                    return Err(LobbyError::refused(
                        ErrorCode::MatchOver,
                        "this match has ended: annul it instead",
                    ));
                }
                None => self.starter.cancel(id),
            }
            sleep(CANCEL_EVERY).await;
        }
        Err(LobbyError::Unavailable)
    }
}

fn check_options(body: &NewMatch) -> Result<(), Failure> {
    let is_bad_tag =
        |tag: &String| tag.chars().count() > MAX_TAG_CHARS || tag.contains(char::is_control);
    if body.first.is_some_and(|seat| seat > 1) {
        Err(bad_request("first must be 0 or 1"))
    } else if body.tag.as_ref().is_some_and(is_bad_tag) {
        Err(bad_request(format!(
            "a tag has at most {MAX_TAG_CHARS} characters, and no control character"
        )))
    } else if body.wait_ms.is_some_and(|ms| !WAIT_MS.contains(&ms)) {
        Err(bad_request(format!("wait_ms must be from {} to {}", WAIT_MS.start(), WAIT_MS.end())))
    } else {
        Ok(())
    }
}

fn apply_options(body: &NewMatch, seating: &mut Seating) {
    seating.paired_by = PairedBy::Operator;
    seating.public = body.public.unwrap_or(false);
    seating.tag.clone_from(&body.tag);
    let setup = &mut seating.setup;
    setup.first = body.first.map_or(setup.first, |seat| Seat::BOTH[usize::from(seat)]);
    setup.wait = body.wait_ms.map(|ms| Millis(ms.cast_signed()));
    setup.waits_for_players = setup.wait.is_some();
}

fn hash(bytes: &[u8]) -> String {
    BASE64.encode(Sha256::digest(bytes))
}
