//! The routes that show one match.

use std::rc::Rc;

use picas_protocol::http::RowPage;
use picas_protocol::review::{Review, Timeline};
use picas_protocol::{ErrorCode, Row, View};
use picas_rules::Seat;
use picas_schema::message::{Query, QueryResult};
use schemars::JsonSchema;
use serde::Deserialize;

use super::state::Matches;
use crate::api::{Call, Operation, Routes};
use crate::error::LobbyError;

pub fn routes(mut routes: Routes<Matches>) {
    let get = Operation::get;
    routes.add(get("/matches/{id}", "A spectator's view of a match"), show_match);
    routes.add(get("/matches/{id}/rows", "One seat's guesses"), list_rows);
    routes.add(get("/matches/{id}/review", "The review of an ended match"), show_review);
    routes
        .add(get("/matches/{id}/timeline", "An ended match's charges and credits"), show_timeline);
}

async fn show_review(matches: &Matches, call: Call) -> Result<Rc<Review>, LobbyError> {
    matches.review_limit.admit(call.client)?;
    matches.post_game.review(call.match_id()?).await
}

#[derive(Deserialize, JsonSchema)]
struct TimelineQuery {
    #[serde(default)]
    from: u64,
}

async fn show_timeline(
    matches: &Matches,
    call: Call<TimelineQuery>,
) -> Result<Timeline, LobbyError> {
    matches.review_limit.admit(call.client)?;
    matches.post_game.timeline(call.match_id()?, call.query.from).await
}

async fn show_match(matches: &Matches, call: Call) -> Result<View, LobbyError> {
    let id = call.match_id()?;
    match matches.queries.ask(id, Query::View).await {
        Ok(QueryResult::View { seating, view }) => Ok(seating.show(id, &view)),
        Err(error) if error.has_code(ErrorCode::NoSuchMatch) => {
            matches.post_game.view(id, None).await
        }
        _ => Err(LobbyError::Unavailable),
    }
}

#[derive(Deserialize, JsonSchema)]
struct RowQuery {
    #[schemars(with = "u8", range(max = 1))]
    seat: Seat,
    #[serde(default)]
    from: u64,
}

async fn list_rows(matches: &Matches, call: Call<RowQuery>) -> Result<RowPage, LobbyError> {
    let (id, RowQuery { seat, from }) = (call.match_id()?, &call.query);
    let (seat, from) = (*seat, *from);
    let result = match matches.queries.ask(id, Query::Rows { seat, from }).await {
        Err(error) if error.has_code(ErrorCode::NoSuchMatch) => {
            matches.post_game.rows(id, seat, from).await?
        }
        result => result?,
    };
    let QueryResult::Rows { rows, next } = result else {
        return Err(LobbyError::Unavailable);
    };
    Ok(RowPage { rows: rows.iter().map(Row::from).collect(), next })
}
