//! Finds out who sent a request.

use std::rc::Rc;

use actix_web::HttpRequest;
use actix_web::http::header::AUTHORIZATION;
use picas_cluster::Node;
use picas_protocol::{ErrorCode, Failure};
use picas_runtime::limit::{ClientAddress, Networks};
use picas_runtime::token::{TokenSubject, Tokens};
use picas_schema::revision;

use super::operation::Bearer;
use crate::database::Database;
use crate::error::LobbyError;
use crate::settings::Settings;

/// Checks players' tokens and the operator's key, and finds a client's address behind proxies.
pub struct Authenticator {
    node: Node,
    tokens: Tokens,
    operator_keys: Option<Tokens>,
    networks: Networks,
    database: Rc<Database>,
}

impl Authenticator {
    pub fn new(node: Node, settings: &Settings, database: Rc<Database>) -> Self {
        Self {
            node,
            database,
            tokens: settings.tokens.clone(),
            operator_keys: settings.access.operator_keys.clone(),
            networks: settings.networks.clone(),
        }
    }

    pub fn client(&self, request: &HttpRequest) -> ClientAddress {
        self.networks.client(request.head())
    }

    /// Refuses a request that lacks the token which its route requires. Returns the player, if the
    /// route takes a player's token and one was sent.
    pub async fn authenticate(
        &self,
        request: &HttpRequest,
        bearer: Bearer,
    ) -> Result<Option<TokenSubject>, LobbyError> {
        match (bearer, bearer_token(request)) {
            (Bearer::Nobody, _) | (Bearer::PlayerIfAny, None) => Ok(None),
            (Bearer::PlayerOrOperator, Some(token))
                if self.operator_keys.as_ref().is_some_and(|keys| keys.has_key(token)) =>
            {
                Ok(None)
            }
            (Bearer::Moderator, Some(token)) if self.is_moderators(token).await? => {
                self.player(token, bearer).await.map(Some)
            }
            (Bearer::Operator | Bearer::Moderator, token) => {
                let keys = self.operator_keys.as_ref();
                let keys =
                    keys.ok_or_else(|| switched_off("operator's key: set PICAS_OPERATOR_KEY"))?;
                match keys.has_key(token.ok_or_else(no_token)?) {
                    true => Ok(None),
                    false => Err(LobbyError::refused(
                        ErrorCode::Unauthorized,
                        "this is not the operator's key",
                    )),
                }
            }
            (_, None) => Err(no_token().into()),
            (_, Some(token)) => self.player(token, bearer).await.map(Some),
        }
    }

    async fn player(&self, token: &str, bearer: Bearer) -> Result<TokenSubject, LobbyError> {
        let TokenSubject { player, epoch, login } = self.tokens.verify(token)?;
        let mut revision = revision::read(&self.node, player.id).await?;
        revision.banned &= bearer != Bearer::PlayerEvenIfBanned;
        // Guests pass even if the server no longer takes any, so that they can still
        // register, export or delete their data.
        let player = revision.admit(&player, epoch, login, true)?;
        Ok(TokenSubject { player, epoch, login })
    }

    /// The database is asked each time, so a moderator who is dismissed loses their rights at once.
    async fn is_moderators(&self, token: &str) -> Result<bool, LobbyError> {
        let (Ok(subject), Ok(records)) = (self.tokens.verify(token), self.database.records())
        else {
            return Ok(false);
        };
        match records.member(subject.player.id).await {
            Err(picas_records::Error::Refused(_)) => Ok(false),
            member => Ok(member?.moderator),
        }
    }
}

/// The refusal for a way of logging in that the operator has not switched on.
pub fn switched_off(what: &str) -> Failure {
    Failure::new(ErrorCode::SwitchedOff, format!("this server takes no {what}"))
}

pub fn no_token() -> Failure {
    Failure::new(ErrorCode::Unauthorized, "this route needs the header Authorization: Bearer TOKEN")
}

/// Ignores a header of another scheme, such as the Basic credentials that a proxy asked for.
fn bearer_token(request: &HttpRequest) -> Option<&str> {
    let (scheme, token) = request.headers().get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}
