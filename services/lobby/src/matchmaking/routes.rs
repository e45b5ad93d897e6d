//! The routes for offers, rematches and the operator's matches.

use std::num::NonZeroUsize;

use actix_web::http::StatusCode;
use picas_protocol::http::{OfferPage, Rematch};
use picas_protocol::moderation::NoFields;
use picas_protocol::operator::{CancelledMatch, CreatedMatch, NewMatch};
use picas_protocol::{Failure, Format, Offer, Terms};
use schemars::JsonSchema;
use serde::Deserialize;

use super::state::Matchmaking;
use crate::api::{Bearer, Call, Operation, Routes, bad_request};
use crate::error::LobbyError;

const OFFERS_PER_PAGE: usize = 100;

const IDEMPOTENCY_KEY: &str = "Idempotency-Key";
const MAX_KEY_BYTES: usize = 255;

pub fn routes(mut routes: Routes<Matchmaking>) {
    let get = Operation::get;
    routes.add(get("/offers", "Open public offers, newest first"), list_offers);
    routes.add(get("/offers/{id}", "An offer, public or private"), show_offer);
    routes.add(get("/matches/{id}/rematch", "Where the players stand on a rematch"), show_rematch);
    let create = Operation::post("/operator/matches", "Start a match between two players");
    routes.add(
        Operation { header: Some(IDEMPOTENCY_KEY), ..create.by(Bearer::Operator) },
        create_match,
    );
    let cancel = Operation::post("/operator/matches/{id}/cancel", "Call a live match off")
        .by(Bearer::Operator);
    routes.add(Operation { status: StatusCode::OK, ..cancel }, cancel_match);
}

#[derive(Deserialize, JsonSchema)]
struct OfferQuery {
    page: Option<NonZeroUsize>,
    length: Option<i64>,
    repeats: Option<bool>,
    format: Option<Format>,
    rated: Option<bool>,
    min_clock_ms: Option<i64>,
    max_clock_ms: Option<i64>,
}

impl OfferQuery {
    fn matches(&self, terms: &Terms) -> bool {
        self.length.is_none_or(|wanted| wanted == terms.length)
            && self.repeats.is_none_or(|wanted| wanted == terms.repeats)
            && self.format.is_none_or(|wanted| wanted == terms.format)
            && self.rated.is_none_or(|wanted| wanted == terms.rated)
            && self.min_clock_ms.is_none_or(|wanted| wanted <= terms.clock_ms)
            && self.max_clock_ms.is_none_or(|wanted| wanted >= terms.clock_ms)
    }
}

async fn list_offers(
    matchmaking: &Matchmaking,
    Call { query, .. }: Call<OfferQuery>,
) -> Result<OfferPage, LobbyError> {
    query.format.map(picas_rules::Format::try_from).transpose().map_err(bad_request)?;
    let snapshot = matchmaking.offers.public().await?;
    let matching = snapshot.open.iter().filter(|offer| query.matches(&offer.terms));
    let skipped = query.page.map_or(0, |page| page.get() - 1).saturating_mul(OFFERS_PER_PAGE);
    let offers = matching.clone().skip(skipped).take(OFFERS_PER_PAGE).cloned().collect();
    Ok(OfferPage { offers, total: matching.count() })
}

async fn show_offer(matchmaking: &Matchmaking, call: Call) -> Result<Offer, LobbyError> {
    let id = call.id().parse().map_err(|_| Failure::offer_gone())?;
    matchmaking.offers.show(id).await
}

async fn show_rematch(matchmaking: &Matchmaking, call: Call) -> Result<Rematch, LobbyError> {
    matchmaking.rematches.states(call.match_id()?).await
}

async fn create_match(
    matchmaking: &Matchmaking,
    call: Call<(), NewMatch>,
) -> Result<CreatedMatch, LobbyError> {
    let key = call.request.headers().get(IDEMPOTENCY_KEY).map(|value| value.as_bytes());
    let key = key.filter(|key| (1..=MAX_KEY_BYTES).contains(&key.len())).ok_or_else(|| {
        bad_request(format!("send an {IDEMPOTENCY_KEY} header of 1 to {MAX_KEY_BYTES} bytes"))
    })?;
    matchmaking.operator.create(key, &call.body).await
}

async fn cancel_match(
    matchmaking: &Matchmaking,
    call: Call<(), NoFields>,
) -> Result<CancelledMatch, LobbyError> {
    matchmaking.operator.cancel(call.match_id()?).await
}
