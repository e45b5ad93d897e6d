//! The route by which one player reports another.

use picas_protocol::moderation::NewReport;
use picas_protocol::{ErrorCode, Failure, MatchId, PlayerId};

use super::state::Moderation;
use crate::api::{Bearer, Call, Operation, Routes, bad_request};
use crate::error::LobbyError;
use crate::matches::find_match;
use crate::metrics;

pub fn routes(routes: &mut Routes<Moderation>) {
    routes.add(
        Operation::post("/reports", "Report a player to the moderators").by(Bearer::Player),
        report,
    );
}

async fn report(
    moderation: &Moderation,
    call: Call<(), NewReport>,
) -> Result<NewReport, LobbyError> {
    let (records, reporter) = (moderation.database.records()?, &call.caller()?.player);
    let player: PlayerId = call.body.player.parse().map_err(|_| Failure::no_such_player())?;
    let id = call
        .body
        .r#match
        .as_deref()
        .map(str::parse)
        .transpose()
        .map_err(|_| Failure::no_such_match())?;
    if player == reporter.id {
        return Err(bad_request("this player is you").into());
    }
    moderation.addresses_reports.admit(call.client)?;
    moderation.players_reports.take(reporter.id)?;
    if let Some(id) = id
        && !players_of(moderation, id).await?.contains(&player)
    {
        return Err(bad_request("this player was not in that match").into());
    }
    records.report(reporter, player, call.body.reason, id).await?;
    metrics::REPORTS.with_label_values(&["player"]).inc();
    Ok(call.body)
}

async fn players_of(moderation: &Moderation, id: MatchId) -> Result<[PlayerId; 2], LobbyError> {
    match find_match(&moderation.node, id).await {
        Err(error) if error.has_code(ErrorCode::NoSuchMatch) => Ok(moderation
            .database
            .records()?
            .match_record(id)
            .await?
            .players
            .map(|player| player.id)),
        found => Ok(found?.0.player_ids().0),
    }
}
