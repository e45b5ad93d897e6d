//! The routes that show offers and matches.

use std::num::NonZeroUsize;
use std::rc::Rc;

use picas_protocol::http::{Activity, LiveMatches, OfferPage, Rematch, RowPage};
use picas_protocol::review::{Review, Timeline};
use picas_protocol::{ErrorCode, Failure, Format, Offer, Row, Terms, View};
use picas_rules::Seat;
use picas_schema::directory;
use picas_schema::message::{Query, QueryResult};
use schemars::JsonSchema;
use serde::Deserialize;

use super::call::bad_request;
use super::{Answer, Api, Call, Operation};

const OFFERS_PER_PAGE: usize = 100;

pub fn declare(api: &mut Api) {
    let get = Operation::get;
    api.add(get("/lobby", "Who is online, waiting and playing"), show_activity);
    api.add(get("/offers", "Open public offers, newest first"), list_offers);
    api.add(get("/offers/{id}", "An offer, public or private"), show_offer);
    api.add(get("/matches", "The newest public matches in play"), list_matches);
    api.add(get("/matches/{id}", "A spectator's view of a match"), show_match);
    api.add(get("/matches/{id}/rows", "One seat's guesses"), list_rows);
    api.add(get("/matches/{id}/rematch", "Where the players stand on a rematch"), show_rematch);
    api.add(get("/matches/{id}/review", "The review of an ended match"), show_review);
    api.add(get("/matches/{id}/timeline", "An ended match's charges and credits"), show_timeline);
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
    fn admits(&self, terms: &Terms) -> bool {
        self.length.is_none_or(|it| it == terms.length)
            && self.repeats.is_none_or(|it| it == terms.repeats)
            && self.format.is_none_or(|it| it == terms.format)
            && self.rated.is_none_or(|it| it == terms.rated)
            && self.min_clock_ms.is_none_or(|it| it <= terms.clock_ms)
            && self.max_clock_ms.is_none_or(|it| it >= terms.clock_ms)
    }
}

async fn list_offers(Call { lobby, query, .. }: Call<OfferQuery>) -> Answer<OfferPage> {
    query.format.map(picas_rules::Format::try_from).transpose().map_err(bad_request)?;
    let snapshot = lobby.public_offers().await?;
    let admitted = snapshot.open.iter().filter(|offer| query.admits(&offer.terms));
    let skipped = query.page.map_or(0, |page| page.get() - 1).saturating_mul(OFFERS_PER_PAGE);
    let offers = admitted.clone().skip(skipped).take(OFFERS_PER_PAGE).cloned().collect();
    Ok(OfferPage { offers, total: admitted.count() })
}

async fn show_offer(call: Call) -> Answer<Offer> {
    let id = call.id().parse().map_err(|_| Failure::offer_gone())?;
    let (posted, private) = call.lobby.find_offer(id).await?.ok_or_else(Failure::offer_gone)?;
    let away = directory::locate(&call.lobby.0.node, posted.player.id).await?.is_empty();
    Ok(Offer { away, ..posted.shown(id, private) })
}

async fn show_activity(call: Call) -> Answer<Activity> {
    Ok(call.lobby.overview().await?.activity.clone())
}

async fn list_matches(call: Call) -> Answer<LiveMatches> {
    Ok(call.lobby.overview().await?.live.clone())
}

async fn show_rematch(call: Call) -> Answer<Rematch> {
    call.lobby.rematch_stances(call.match_id()?).await
}

async fn show_review(call: Call) -> Answer<Rc<Review>> {
    call.lobby.0.limits.reviews.admit(call.client())?;
    call.lobby.review(call.match_id()?).await
}

#[derive(Deserialize, JsonSchema)]
struct TimelineQuery {
    #[serde(default)]
    from: u64,
}

async fn show_timeline(call: Call<TimelineQuery>) -> Answer<Timeline> {
    call.lobby.0.limits.reviews.admit(call.client())?;
    call.lobby.timeline(call.match_id()?, call.query.from).await
}

async fn show_match(call: Call) -> Answer<View> {
    let id = call.match_id()?;
    match call.lobby.query(id, Query::View).await {
        Ok(QueryResult::View { seating, view }) => Ok(seating.show(id, &view)),
        Err(failure) if failure.code == ErrorCode::NoSuchMatch => {
            call.lobby.old_view(id, None).await
        }
        _ => Err(Failure::unavailable().into()),
    }
}

#[derive(Deserialize, JsonSchema)]
struct RowQuery {
    #[schemars(with = "u8", range(max = 1))]
    seat: Seat,
    #[serde(default)]
    from: u64,
}

async fn list_rows(call: Call<RowQuery>) -> Answer<RowPage> {
    let (id, RowQuery { seat, from }) = (call.match_id()?, &call.query);
    let (seat, from) = (*seat, *from);
    let result = match call.lobby.query(id, Query::Rows { seat, from }).await {
        Err(failure) if failure.code == ErrorCode::NoSuchMatch => {
            call.lobby.old_rows(id, seat, from).await?
        }
        result => result?,
    };
    let QueryResult::Rows { rows, next } = result else {
        return Err(Failure::unavailable().into());
    };
    Ok(RowPage { rows: rows.iter().map(Row::from).collect(), next })
}
