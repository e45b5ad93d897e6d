//! The routes for tournaments. The public list is in `activity`, and a player's placings in `results`.

use std::num::NonZeroU32;
use std::rc::Rc;

use actix_web::http::{Method, StatusCode};
use picas_protocol::Failure;
use picas_protocol::tournament::{
    NoFields, Overview, OwnEntry, PairingPage, Plan, Recurrence, Removal, Schedule, ScheduleList,
    StandingPage, Tournament,
};
use picas_schema::tournament::index;
use picas_schema::tournament::request::{
    HostAction, TournamentAnswer, TournamentQuery, TournamentRequest,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::creation::normalise_code;
use super::state::Tournaments;
use super::views::PAGE_SIZE;
use super::{downloads, schedules};
use crate::api::{Bearer, Call, Operation, Routes};
use crate::error::{LobbyError, retry_on_conflict};

pub fn routes(mut routes: Routes<Tournaments>) {
    let get = Operation::get;
    let by_host = |path, summary| Operation {
        status: StatusCode::OK,
        ..Operation::post(path, summary).by(Bearer::PlayerOrOperator)
    };
    routes.add(
        Operation::post("/tournaments", "Create a tournament").by(Bearer::PlayerOrOperator),
        create,
    );
    routes.add(by_host("/tournaments/{id}/start", "Start it now"), start);
    routes.add(by_host("/tournaments/{id}/cancel", "Call it off"), cancel);
    routes.add(by_host("/tournaments/{id}/remove", "Put a player out for good"), remove);
    routes.add(get("/tournaments/{id}", "A tournament"), show);
    routes.add(get("/tournament-codes/{id}", "The tournament with this short code"), show_by_code);
    routes.add(
        get("/tournaments/{id}/overview", "A tournament, its leaders and its top boards"),
        show_overview,
    );
    routes.add(get("/tournaments/{id}/standings", "Its standings"), list_standings);
    routes.add(get("/tournaments/{id}/matches", "Its matches, oldest first"), list_matches);
    routes.add(
        get("/tournaments/{id}/me", "Where you stand in it").by(Bearer::Player),
        show_own_entry,
    );
    downloads::routes(&mut routes);

    let path = "/operator/schedules/{id}";
    let deletion = Operation::new(Method::DELETE, path, "Stop a tournament from recurring");
    routes.add(
        get("/operator/schedules", "The recurring tournaments").by(Bearer::Operator),
        list_schedules,
    );
    routes.add(
        Operation::new(Method::PUT, path, "Make a tournament recur").by(Bearer::Operator),
        put_schedule,
    );
    routes.add(
        Operation { status: StatusCode::NO_CONTENT, ..deletion.by(Bearer::Operator) },
        delete_schedule,
    );
}

/// Takes the expected kind of answer out of a [`TournamentAnswer`].
macro_rules! expect {
    ($kind:ident, $answer:expr) => {
        match Rc::<TournamentAnswer>::unwrap_or_clone($answer.into()) {
            TournamentAnswer::$kind(answer) => Ok(answer),
            _ => Err(LobbyError::Unavailable),
        }
    };
}

async fn create(tournaments: &Tournaments, call: Call<(), Plan>) -> Result<Tournament, LobbyError> {
    tournaments.create(&call.body, call.caller.map(|caller| caller.player), Some(call.client)).await
}

async fn start(
    tournaments: &Tournaments,
    call: Call<(), NoFields>,
) -> Result<Tournament, LobbyError> {
    manage(tournaments, &call, HostAction::Start).await
}

async fn cancel(
    tournaments: &Tournaments,
    call: Call<(), NoFields>,
) -> Result<Tournament, LobbyError> {
    manage(tournaments, &call, HostAction::Cancel).await
}

async fn remove(
    tournaments: &Tournaments,
    call: Call<(), Removal>,
) -> Result<Tournament, LobbyError> {
    let player = call.body.player.parse().map_err(|_| Failure::no_such_player())?;
    manage(tournaments, &call, HostAction::Remove(player)).await
}

async fn manage<B>(
    tournaments: &Tournaments,
    call: &Call<(), B>,
    action: HostAction,
) -> Result<Tournament, LobbyError> {
    let (id, by) = (call.tournament_id()?, call.caller.as_ref().map(|caller| caller.player.id));
    let answer = tournaments.reader.ask(id, TournamentRequest::Manage { by, action }).await?;
    tournaments.reader.forget(id);
    expect!(Summary, answer)
}

async fn show(tournaments: &Tournaments, call: Call) -> Result<Tournament, LobbyError> {
    expect!(
        Summary,
        tournaments.reader.read(call.tournament_id()?, TournamentQuery::Summary).await?
    )
}

async fn show_by_code(tournaments: &Tournaments, call: Call) -> Result<Tournament, LobbyError> {
    tournaments.code_limit.admit(call.client)?;
    let code = normalise_code(call.id()).ok_or_else(Failure::no_such_tournament)?;
    let id = index::find_code(&tournaments.owner.cx.node, &code).await?;
    let id = id.ok_or_else(Failure::no_such_tournament)?;
    expect!(Summary, tournaments.reader.read(id, TournamentQuery::Summary).await?)
}

async fn show_overview(tournaments: &Tournaments, call: Call) -> Result<Overview, LobbyError> {
    expect!(
        Overview,
        tournaments.reader.read(call.tournament_id()?, TournamentQuery::Overview).await?
    )
}

#[derive(Deserialize, JsonSchema)]
struct PageQuery {
    /// The `next` of the page before. Without it, the first page.
    page: Option<NonZeroU32>,
}

impl PageQuery {
    fn page(&self) -> u32 {
        self.page.map_or(1, NonZeroU32::get)
    }
}

async fn list_standings(
    tournaments: &Tournaments,
    call: Call<PageQuery>,
) -> Result<StandingPage, LobbyError> {
    let query = TournamentQuery::Standings { page: call.query.page(), size: PAGE_SIZE };
    expect!(Standings, tournaments.reader.read(call.tournament_id()?, query).await?)
}

async fn list_matches(
    tournaments: &Tournaments,
    call: Call<PageQuery>,
) -> Result<PairingPage, LobbyError> {
    let query = TournamentQuery::Matches { page: call.query.page(), size: PAGE_SIZE };
    expect!(Matches, tournaments.reader.read(call.tournament_id()?, query).await?)
}

async fn show_own_entry(tournaments: &Tournaments, call: Call) -> Result<OwnEntry, LobbyError> {
    let request = TournamentRequest::ReadOwnEntry(call.caller()?.player.id);
    expect!(OwnEntry, tournaments.reader.ask(call.tournament_id()?, request).await?)
}

async fn list_schedules(tournaments: &Tournaments, _: Call) -> Result<ScheduleList, LobbyError> {
    Ok(ScheduleList { schedules: schedules::list(&tournaments.owner.cx).await? })
}

async fn put_schedule(
    tournaments: &Tournaments,
    call: Call<(), Recurrence>,
) -> Result<Schedule, LobbyError> {
    retry_on_conflict(async || schedules::put(&tournaments.owner.cx, call.id(), &call.body).await)
        .await
}

async fn delete_schedule(tournaments: &Tournaments, call: Call) -> Result<(), LobbyError> {
    if let Some(id) = schedules::announced(&tournaments.owner.cx, call.id()).await? {
        let cancel = TournamentRequest::Manage { by: None, action: HostAction::Cancel };
        match tournaments.reader.ask(id, cancel).await {
            Ok(_) | Err(LobbyError::Refused(_)) => tournaments.reader.forget(id),
            Err(error) => return Err(error),
        }
    }
    retry_on_conflict(async || schedules::delete(&tournaments.owner.cx, call.id()).await).await
}
