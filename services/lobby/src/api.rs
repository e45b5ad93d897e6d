//! `/api/v1`.

use actix_web::http::Method;
use actix_web::http::header::{ALLOW, AUTHORIZATION, CACHE_CONTROL, HeaderValue};
use actix_web::web::{self, Data, Path, Payload, ServiceConfig};
use actix_web::{
    FromRequest, Handler, HttpRequest, HttpResponse, Resource, Responder, ResponseError,
};
use picas_cluster::directory;
use picas_cluster::message::{Query, Sight};
use picas_protocol::http::{Credentials, NewGuest, OfferPage, RowPage};
use picas_protocol::{
    ErrorCode, Failure, Format, MatchId, Name, Offer, Player, PlayerId, Row, Terms,
};
use picas_rules::Seat;
use picas_runtime::http::Refused;
use rand::RngExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Lobby, metrics, site};

const OFFERS_PER_PAGE: usize = 100;

/// Every body is a few short strings.
const MAX_BODY_BYTES: usize = 4096;

/// How long a client may take to send a body.
const BODY_WITHIN: std::time::Duration = std::time::Duration::from_secs(10);

type Answer = Result<HttpResponse, Refused>;

impl Lobby {
    /// The web client and the API.
    pub fn routes(&self, config: &mut ServiceConfig) {
        config.app_data(Data::new(self.clone()));
        config.service(route(Method::POST, "/api/v1/guests", create_guest));
        config.service(route(Method::GET, "/api/v1/lobby", show_activity));
        config.service(route(Method::GET, "/api/v1/matches", list_matches));
        config.service(route(Method::GET, "/api/v1/offers", list_offers));
        config.service(route(Method::GET, "/api/v1/offers/{id}", show_offer));
        config.service(route(Method::GET, "/api/v1/matches/{id}", show_match));
        config.service(route(Method::GET, "/api/v1/matches/{id}/rows", list_rows));
        config.service(route(Method::GET, "/api/v1/matches/{id}/rematch", show_rematch));
        config.service(route(Method::GET, "/api/v1/matches/{id}/review", show_review));
        config.service(route(Method::GET, "/api/v1/matches/{id}/timeline", show_timeline));
        config.service(route(Method::POST, "/api/v1/accounts", no_database));
        config.service(route(Method::POST, "/api/v1/tokens", no_database));
        config.service(route(Method::GET, "/api/v1/players/{id}", no_database));
        config.service(route(Method::GET, "/api/v1/players/{id}/matches", no_database));
        site::routes(config, self);
    }
}

/// A route whose other methods get a proper refusal. `GET` brings `HEAD` with it.
pub fn route<F, Args>(method: Method, path: &str, handler: F) -> Resource
where
    F: Handler<Args, Output: Responder + 'static>,
    Args: FromRequest + 'static,
{
    let mut resource = web::resource(path).route(web::method(method.clone()).to(handler.clone()));
    if method == Method::GET {
        resource = resource.route(web::head().to(handler));
    }
    resource.default_service(web::to(move || {
        let mut response =
            Refused::new(ErrorCode::MethodNotAllowed, format!("use {method}")).error_response();
        if let Ok(allowed) = HeaderValue::from_str(method.as_str()) {
            response.headers_mut().insert(ALLOW, allowed);
        }
        std::future::ready(response)
    }))
}

/// With a guest's bearer token, that guest takes the new name.
async fn create_guest(lobby: Data<Lobby>, request: HttpRequest, body: Payload) -> Answer {
    lobby.0.limits.guests.admit(lobby.client(&request))?;
    let NewGuest { name } = read_body(body).await?;
    let (node, tokens) = (&lobby.0.node, &lobby.0.settings.tokens);
    let known = bearer(&request).map(|token| tokens.verify(token)).transpose()?;
    let name = name.or_else(|| Some(known.as_ref()?.name.as_str().to_owned()));
    let name = name.unwrap_or_else(|| format!("Guest {}", node.rng().random_range(1000..10_000)));
    let name = Name::parse(&name).map_err(|cause| Refused::new(ErrorCode::InvalidName, cause))?;
    metrics::GUESTS.inc_by(known.is_none().into());
    let id = known.map_or_else(|| PlayerId::random(&mut *node.rng()), |player| player.id);
    let player = Player::guest(id, name);
    let credentials = Credentials { token: tokens.issue(&player), player };
    Ok(HttpResponse::Created().insert_header((CACHE_CONTROL, "no-store")).json(credentials))
}

#[derive(Deserialize)]
struct OfferQuery {
    page: Option<std::num::NonZeroUsize>,
    length: Option<i64>,
    repeats: Option<bool>,
    format: Option<Format>,
    rated: Option<bool>,
    min_clock_ms: Option<i64>,
    max_clock_ms: Option<i64>,
}

impl OfferQuery {
    fn admits(&self, terms: &Terms) -> bool {
        self.length.is_none_or(|it| it == terms.length)
            && self.repeats.is_none_or(|it| it == terms.repeats)
            && self.format.is_none_or(|it| it == terms.format)
            && self.rated.is_none_or(|it| it == terms.rated)
            && self.min_clock_ms.is_none_or(|it| it <= terms.clock_ms)
            && self.max_clock_ms.is_none_or(|it| it >= terms.clock_ms)
    }
}

async fn list_offers(lobby: Data<Lobby>, request: HttpRequest) -> Answer {
    let query: OfferQuery = read_query(&request)?;
    if query.format == Some(Format::Unknown) {
        return Err(Refused::new(ErrorCode::BadRequest, picas_rules::InvalidTerms::Format));
    }
    let survey = lobby.public_offers().await.map_err(|_| Failure::unavailable())?;
    let admitted = survey.open.iter().filter(|offer| query.admits(&offer.terms));
    let skipped = query.page.map_or(0, |page| page.get() - 1).saturating_mul(OFFERS_PER_PAGE);
    let offers = admitted.clone().skip(skipped).take(OFFERS_PER_PAGE).cloned().collect();
    Ok(fresh(&OfferPage { offers, total: admitted.count() }))
}

async fn show_offer(lobby: Data<Lobby>, id: Path<String>) -> Answer {
    let id = id.parse().map_err(|_| Failure::offer_gone())?;
    let found = lobby.find_offer(id).await.map_err(|_| Failure::unavailable())?;
    let (posted, private) = found.ok_or_else(Failure::offer_gone)?;
    let nodes = directory::locate(&lobby.0.node, posted.player.id).await;
    let away = nodes.map_err(|_| Failure::unavailable())?.is_empty();
    Ok(fresh(&Offer { away, ..posted.shown(id, private) }))
}

async fn show_activity(lobby: Data<Lobby>) -> Answer {
    Ok(fresh(&lobby.overview().await.map_err(|_| Failure::unavailable())?.activity))
}

async fn list_matches(lobby: Data<Lobby>) -> Answer {
    Ok(fresh(&lobby.overview().await.map_err(|_| Failure::unavailable())?.live))
}

async fn show_rematch(lobby: Data<Lobby>, id: Path<String>) -> Answer {
    Ok(fresh(&lobby.rematch_stances(match_id(&id)?).await?))
}

async fn show_review(lobby: Data<Lobby>, id: Path<String>, request: HttpRequest) -> Answer {
    lobby.0.limits.reviews.admit(lobby.client(&request))?;
    Ok(fresh(&lobby.review(match_id(&id)?).await?))
}

#[derive(Deserialize)]
struct TimelineQuery {
    #[serde(default)]
    from: u64,
}

async fn show_timeline(lobby: Data<Lobby>, id: Path<String>, request: HttpRequest) -> Answer {
    lobby.0.limits.reviews.admit(lobby.client(&request))?;
    let TimelineQuery { from } = read_query(&request)?;
    Ok(fresh(&lobby.timeline(match_id(&id)?, from).await?))
}

async fn show_match(lobby: Data<Lobby>, id: Path<String>) -> Answer {
    let id = match_id(&id)?;
    match lobby.peek(id, Query::View).await? {
        Sight::View { seating, view } => Ok(fresh(&seating.show(id, &view))),
        _ => Err(Failure::unavailable().into()),
    }
}

#[derive(Deserialize)]
struct RowQuery {
    seat: Seat,
    #[serde(default)]
    from: u64,
}

async fn list_rows(lobby: Data<Lobby>, id: Path<String>, request: HttpRequest) -> Answer {
    let RowQuery { seat, from } = read_query(&request)?;
    match lobby.peek(match_id(&id)?, Query::Rows { seat, from }).await? {
        Sight::Rows { rows, next } => {
            Ok(fresh(&RowPage { rows: rows.iter().map(Row::from).collect(), next }))
        }
        _ => Err(Failure::unavailable().into()),
    }
}

async fn no_database() -> Answer {
    Err(Refused::new(ErrorCode::NoDatabase, "this server keeps no accounts, ratings or history"))
}

fn fresh(body: &impl Serialize) -> HttpResponse {
    HttpResponse::Ok().insert_header((CACHE_CONTROL, "no-cache")).json(body)
}

fn match_id(text: &str) -> Result<MatchId, Failure> {
    text.parse().map_err(|_| Failure::no_such_match())
}

/// A header of another scheme, such as a proxy's Basic, is not ours.
fn bearer(request: &HttpRequest) -> Option<&str> {
    let (scheme, token) = request.headers().get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

fn read_query<T: DeserializeOwned>(request: &HttpRequest) -> Result<T, Refused> {
    let query = web::Query::<T>::from_query(request.query_string());
    query.map(web::Query::into_inner).map_err(|cause| Refused::new(ErrorCode::BadRequest, cause))
}

/// Reads a JSON object whatever the content type says. No body is the same as `{}`.
async fn read_body<T: DeserializeOwned>(body: Payload) -> Result<T, Refused> {
    let bad = |cause: String| Refused::new(ErrorCode::BadRequest, cause);
    let bytes = match tokio::time::timeout(BODY_WITHIN, body.to_bytes_limited(MAX_BODY_BYTES)).await
    {
        Ok(Ok(Ok(bytes))) => bytes,
        Ok(Err(_)) => {
            return Err(Refused::new(
                ErrorCode::TooLarge,
                format!("a body has at most {MAX_BODY_BYTES} bytes"),
            ));
        }
        Ok(Ok(Err(_))) | Err(_) => return Err(bad("the body did not arrive whole".into())),
    };
    let json = match bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes).trim_ascii() {
        [] => b"{}",
        json @ [b'{', ..] => json,
        _ => return Err(bad("the body must be a JSON object".into())),
    };
    serde_json::from_slice(json)
        .map_err(|cause| bad(format!("the body is not as expected: {cause}")))
}
