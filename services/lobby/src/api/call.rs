//! A request, read and checked.

use std::time::Duration;

use actix_web::HttpRequest;
use actix_web::http::header::AUTHORIZATION;
use actix_web::web::{Payload, Query};
use picas_protocol::{ErrorCode, Failure, MatchId, Name, PlayerId};
use picas_runtime::limit::{self, ClientAddress};
use picas_runtime::token::TokenSubject;
use picas_schema::revision;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::{Answer, Bearer, is_nothing};
use crate::Lobby;

/// Every body is a few short strings, of which a platform's token is the longest.
const MAX_BODY_BYTES: usize = 16 << 10;

/// How long a client may take to send a body.
const BODY_WITHIN: Duration = Duration::from_secs(10);

pub struct Call<Q = (), B = ()> {
    pub lobby: Lobby,
    pub request: HttpRequest,
    pub query: Q,
    pub body: B,
    /// As they are now, whatever their token says.
    pub holder: Option<TokenSubject>,
}

impl<Q: DeserializeOwned + 'static, B: DeserializeOwned + 'static> Call<Q, B> {
    pub async fn read(
        lobby: Lobby,
        request: HttpRequest,
        payload: Payload,
        bearer: Bearer,
    ) -> Answer<Self> {
        let holder = authenticate(&lobby, &request, bearer).await?;
        let query = match is_nothing::<Q>() {
            true => parse_json(b"null")?,
            false => {
                Query::<Q>::from_query(request.query_string()).map_err(bad_request)?.into_inner()
            }
        };
        let body =
            if is_nothing::<B>() { parse_json(b"null")? } else { read_body(payload).await? };
        Ok(Self { lobby, request, query, body, holder })
    }

    pub fn client(&self) -> ClientAddress {
        self.lobby.0.settings.networks.client(self.request.head())
    }

    pub fn holder(&self) -> Result<&TokenSubject, Failure> {
        self.holder.as_ref().ok_or_else(no_token)
    }

    /// The `{id}` in the path.
    pub fn id(&self) -> &str {
        self.request.match_info().get("id").unwrap_or_default()
    }

    pub fn match_id(&self) -> Result<MatchId, Failure> {
        self.id().parse().map_err(|_| Failure::no_such_match())
    }

    pub fn player_id(&self) -> Result<PlayerId, Failure> {
        self.id().parse().map_err(|_| Failure::no_such_player())
    }
}

pub fn bad_request(cause: impl ToString) -> Failure {
    Failure::new(ErrorCode::BadRequest, cause)
}

pub fn name(text: &str) -> Result<Name, Failure> {
    Name::parse(text).map_err(|cause| Failure::new(ErrorCode::InvalidName, cause))
}

/// The place in the records for which a cursor stands.
pub fn place(cursor: Option<&str>) -> Result<Option<i64>, Failure> {
    let place = cursor.map(str::parse).transpose();
    place.map_err(|_| bad_request("a cursor must be one that this route gave"))
}

pub fn switched_off(what: &str) -> Failure {
    Failure::new(ErrorCode::SwitchedOff, format!("this server takes no {what}"))
}

fn no_token() -> Failure {
    Failure::new(ErrorCode::Unauthorized, "this route needs the header Authorization: Bearer TOKEN")
}

async fn authenticate(
    lobby: &Lobby,
    request: &HttpRequest,
    bearer: Bearer,
) -> Answer<Option<TokenSubject>> {
    let settings = &lobby.0.settings;
    match (bearer, token(request)) {
        (Bearer::Nobody, _) | (Bearer::PlayerIfAny, None) => Ok(None),
        (Bearer::Operator, token) => {
            let keys = settings.access.operator_keys.as_ref();
            let keys =
                keys.ok_or_else(|| switched_off("operator's key: set PICAS_OPERATOR_KEY"))?;
            match keys.has_key(token.ok_or_else(no_token)?) {
                true => Ok(None),
                false => {
                    Err(Failure::new(ErrorCode::Unauthorized, "this is not the operator's key")
                        .into())
                }
            }
        }
        (_, None) => Err(no_token().into()),
        (_, Some(token)) => {
            let TokenSubject { player, epoch } = settings.tokens.verify(token)?;
            let mut revision = revision::read(&lobby.0.node, player.id).await?;
            revision.banned &= bearer != Bearer::PlayerEvenIfBanned;
            // Where guests have been switched off, they can still register, or take their data away.
            let player = revision.admit(&player, epoch, true)?;
            Ok(Some(TokenSubject { player, epoch }))
        }
    }
}

/// A header of another scheme, such as a proxy's Basic, is not ours.
fn token(request: &HttpRequest) -> Option<&str> {
    let (scheme, token) = request.headers().get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// Reads a JSON object whatever the content type says. No body is the same as `{}`.
async fn read_body<T: DeserializeOwned>(body: Payload) -> Result<T, Failure> {
    let bytes = match timeout(BODY_WITHIN, body.to_bytes_limited(MAX_BODY_BYTES)).await {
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
