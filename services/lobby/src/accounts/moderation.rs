//! The routes by which the operator renames, bans and deletes players.

use actix_web::http::{Method, StatusCode};
use picas_protocol::Failure;
use picas_protocol::account::AccountDetails;
use picas_protocol::operator::Moderation;

use super::state::Accounts;
use crate::api::{Bearer, Call, Operation, Routes, bad_request, parse_name};
use crate::error::LobbyError;

const MAX_REASON_CHARS: usize = 500;

pub fn routes(routes: &mut Routes<Accounts>) {
    let moderation =
        Operation::new(Method::PATCH, "/operator/players/{id}", "Rename or ban a player");
    routes.add(moderation.by(Bearer::Operator), moderate);
    let deletion =
        Operation::post("/operator/players/{id}/delete", "Delete a player's data, for good");
    routes
        .add(Operation { status: StatusCode::NO_CONTENT, ..deletion.by(Bearer::Operator) }, delete);
}

async fn moderate(
    accounts: &Accounts,
    call: Call<(), Moderation>,
) -> Result<AccountDetails, LobbyError> {
    let (records, new_name) =
        (accounts.database.records()?, call.body.name.as_deref().map(parse_name).transpose()?);
    let reason = call.body.reason.as_deref().map(parse_reason).transpose()?;
    let member =
        records.moderate(call.player_id()?, new_name.as_ref(), call.body.banned, reason).await?;
    tracing::info!(player = %member.player.id, banned = member.banned, renamed = new_name.is_some(), "moderated");
    accounts.revisions.apply(&member).await;
    Ok(member.into())
}

fn parse_reason(text: &str) -> Result<&str, Failure> {
    let is_hidden = |symbol: char| symbol.is_control() && !symbol.is_whitespace();
    if text.chars().count() > MAX_REASON_CHARS || text.contains(is_hidden) {
        let limit =
            format!("a reason has at most {MAX_REASON_CHARS} characters, and no control character");
        return Err(bad_request(limit));
    }
    Ok(text.trim())
}

async fn delete(accounts: &Accounts, call: Call) -> Result<(), LobbyError> {
    let records = accounts.database.records()?;
    let player = records.member(call.player_id()?).await?.player.id;
    accounts.revisions.apply_all(&records.delete(player).await?).await;
    tracing::info!(%player, "deleted");
    Ok(())
}
