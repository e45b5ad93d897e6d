//! Reads and checks a request before its handler sees it.

use std::time::Duration;

use actix_web::HttpRequest;
use actix_web::web::{Payload, Query};
use picas_protocol::{ErrorCode, Failure, MatchId, Name, PlayerId, TournamentId};
use picas_runtime::limit::{self, ClientAddress};
use picas_runtime::token::TokenSubject;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::auth::{Authenticator, no_token};
use super::operation::{Bearer, is_unit};
use crate::error::LobbyError;

/// Every body is a few short strings, of which a platform's token is the longest.
const MAX_BODY_BYTES: usize = 16 << 10;

/// How long a client may take to send a body.
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

/// An authenticated request, with its parsed query `Q` and body `B`.
pub struct Call<Q = (), B = ()> {
    pub client: ClientAddress,
    pub request: HttpRequest,
    pub query: Q,
    pub body: B,
    /// The player who sent a token, with their current name even if the token has an older one.
    pub caller: Option<TokenSubject>,
}

impl<Q: DeserializeOwned + 'static, B: DeserializeOwned + 'static> Call<Q, B> {
    pub async fn read(
        authenticator: &Authenticator,
        request: HttpRequest,
        payload: Payload,
        bearer: Bearer,
    ) -> Result<Self, LobbyError> {
        let caller = authenticator.authenticate(&request, bearer).await?;
        let query = match is_unit::<Q>() {
            true => parse_json(b"null")?,
            false => {
                Query::<Q>::from_query(request.query_string()).map_err(bad_request)?.into_inner()
            }
        };
        let body = if is_unit::<B>() { parse_json(b"null")? } else { read_body(payload).await? };
        Ok(Self { client: authenticator.client(&request), request, query, body, caller })
    }
}

impl<Q, B> Call<Q, B> {
    pub fn caller(&self) -> Result<&TokenSubject, Failure> {
        self.caller.as_ref().ok_or_else(no_token)
    }

    /// The `{id}` in the path.
    pub fn id(&self) -> &str {
        self.request.match_info().get("id").unwrap_or_default()
    }

    pub fn match_id(&self) -> Result<MatchId, Failure> {
        self.id().parse().map_err(|_| Failure::no_such_match())
    }

    pub fn tournament_id(&self) -> Result<TournamentId, Failure> {
        self.id().parse().map_err(|_| Failure::no_such_tournament())
    }

    pub fn player_id(&self) -> Result<PlayerId, Failure> {
        self.id().parse().map_err(|_| Failure::no_such_player())
    }
}

pub fn bad_request(cause: impl ToString) -> Failure {
    Failure::new(ErrorCode::BadRequest, cause)
}

pub fn parse_name(text: &str) -> Result<Name, Failure> {
    Name::parse(text).map_err(|cause| Failure::new(ErrorCode::InvalidName, cause))
}

/// Turns a cursor that a paged route gave out back into a position in the database.
pub fn parse_cursor(cursor: Option<&str>) -> Result<Option<i64>, Failure> {
    let position = cursor.map(str::parse).transpose();
    position.map_err(|_| bad_request("a cursor must be one that this route gave"))
}

/// Reads a JSON object whatever the content type says. No body is the same as `{}`.
async fn read_body<T: DeserializeOwned>(body: Payload) -> Result<T, Failure> {
    let bytes = match timeout(BODY_TIMEOUT, body.to_bytes_limited(MAX_BODY_BYTES)).await {
        Ok(Ok(Ok(bytes))) => bytes,
        Ok(Err(_)) => {
            limit::count_hit("body_bytes");
            let message = format!("a body has at most {MAX_BODY_BYTES} bytes");
            return Err(Failure::new(ErrorCode::TooLarge, message));
        }
        Ok(Ok(Err(_))) | Err(_) => return Err(bad_request("the body did not arrive whole")),
    };
    match bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes).trim_ascii() {
        [] => parse_json(b"{}"),
        json @ [b'{', ..] => parse_json(json),
        _ => Err(bad_request("the body must be a JSON object")),
    }
}

fn parse_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(json)
        .map_err(|cause| bad_request(format!("the body is not as expected: {cause}")))
}
