//! The routes by which moderators and the operator act on players and matches. Each is safe to repeat.

use std::time::Duration;

use actix_web::http::{Method, StatusCode};
use picas_protocol::account::AccountDetails;
use picas_protocol::moderation::{Justification, Refund};
use picas_protocol::operator::Moderation as Changes;
use picas_protocol::record::MatchRecord;
use picas_protocol::{ErrorCode, Failure};
use picas_records::{Ban, Judge, PlayerChanges};
use tokio::time::{Instant, sleep};

use super::state::Moderation;
use crate::api::{Bearer, Call, Operation, Routes, bad_request, parse_name};
use crate::error::LobbyError;
use crate::matches::find_match;

const MAX_REASON_CHARS: usize = 500;
const MAX_BAN_MS: u64 = 3653 * 24 * 3600 * 1000;

/// How long a request goes on refunding, or waits for a match that has just ended to be recorded.
const PATIENCE: Duration = Duration::from_secs(5);
const RETRY_EVERY: Duration = Duration::from_millis(100);

pub fn routes(routes: &mut Routes<Moderation>) {
    let post = |status, path, summary| Operation {
        status,
        ..Operation::post(path, summary).by(Bearer::Moderator)
    };
    let (ok, no_content) = (StatusCode::OK, StatusCode::NO_CONTENT);
    let change =
        Operation::new(Method::PATCH, "/operator/players/{id}", "Rename, ban or unrank a player");
    routes.add(change.by(Bearer::Moderator), change_player);
    routes.add(
        post(ok, "/operator/players/{id}/refund", "Give a cheat's victims their points back"),
        refund,
    );
    routes.add(
        post(no_content, "/operator/players/{id}/close-reports", "Take a player out of the queue"),
        close_reports,
    );
    routes.add(post(ok, "/operator/matches/{id}/annul", "Make a match count for nobody"), annul);
    let deletion =
        post(no_content, "/operator/players/{id}/delete", "Delete a player's data, for good");
    routes.add(deletion.by(Bearer::Operator), delete);
}

fn parse_reason(text: &str) -> Result<&str, Failure> {
    let is_hidden = |symbol: char| symbol.is_control() && !symbol.is_whitespace();
    if text.chars().count() > MAX_REASON_CHARS || text.contains(is_hidden) {
        return Err(bad_request(format!(
            "a reason has at most {MAX_REASON_CHARS} characters, and no control character"
        )));
    }
    Ok(text.trim())
}

/// A moderator must always say why. The operator need not.
fn judge<'a, B>(call: &Call<(), B>, reason: &'a str) -> Result<Judge<'a>, Failure> {
    let (moderator, reason) =
        (call.caller.as_ref().map(|caller| caller.player.id), parse_reason(reason)?);
    match moderator.is_some() && reason.is_empty() {
        true => Err(bad_request("give a reason")),
        false => Ok(Judge { moderator, reason }),
    }
}

async fn change_player(
    moderation: &Moderation,
    call: Call<(), Changes>,
) -> Result<AccountDetails, LobbyError> {
    let (records, body) = (moderation.database.records()?, &call.body);
    let judge =
        judge(&call, body.note.as_ref().or(body.reason.as_ref()).map_or("", String::as_str))?;
    if judge.moderator.is_some() && body.moderator.or(body.bot_account).is_some() {
        return Err(LobbyError::refused(
            ErrorCode::Forbidden,
            "only the operator can set moderator or bot_account",
        ));
    }
    let ban = match (body.banned, body.ban_ms) {
        (banned, None) => banned.map(|banned| if banned { Ban::Permanent } else { Ban::Lifted }),
        (None | Some(true), Some(ms @ 1..=MAX_BAN_MS)) => Some(Ban::ForMillis(ms.cast_signed())),
        _ => {
            return Err(bad_request(
                "ban_ms must be from 1 ms to ten years, and can't go with banned: false",
            )
            .into());
        }
    };
    let changes = PlayerChanges {
        name: body.name.as_deref().map(parse_name).transpose()?,
        ban,
        ban_reason: body.reason.as_deref().map(parse_reason).transpose()?,
        ranked: body.ranked,
        moderator: body.moderator,
        bot_account: body.bot_account,
    };
    let member = records.moderate(call.player_id()?, &changes, &judge).await?;
    tracing::info!(player = %member.player.id, banned = member.banned, renamed = changes.name.is_some(), "moderated");
    moderation.revisions.apply(&member).await;
    Ok(member.into())
}

async fn refund(
    moderation: &Moderation,
    call: Call<(), Justification>,
) -> Result<Refund, LobbyError> {
    let (records, judge) = (moderation.database.records()?, judge(&call, &call.body.reason)?);
    let (mut matches, mut next, deadline) = (0, Some(i64::MAX), Instant::now() + PATIENCE);
    while let Some(before) = next.filter(|_| Instant::now() < deadline) {
        let refunded;
        (refunded, next) = records.refund_victims(call.player_id()?, before, &judge).await?;
        matches += refunded as u64;
    }
    Ok(Refund { matches, has_more: next.is_some() })
}

async fn close_reports(
    moderation: &Moderation,
    call: Call<(), Justification>,
) -> Result<(), LobbyError> {
    let (records, judge) = (moderation.database.records()?, judge(&call, &call.body.reason)?);
    Ok(records.close_reports(call.player_id()?, &judge).await?)
}

async fn annul(
    moderation: &Moderation,
    call: Call<(), Justification>,
) -> Result<MatchRecord, LobbyError> {
    let (records, judge) = (moderation.database.records()?, judge(&call, &call.body.reason)?);
    let (id, deadline) = (call.match_id()?, Instant::now() + PATIENCE);
    while Instant::now() < deadline {
        match records.annul(id, &judge).await.map_err(LobbyError::from) {
            Err(error) if error.has_code(ErrorCode::NoSuchMatch) => {}
            outcome => return outcome,
        }
        find_match(&moderation.node, id).await?.1.ok_or_else(Failure::match_live)?;
        sleep(RETRY_EVERY).await;
    }
    Err(LobbyError::Unavailable)
}

async fn delete(moderation: &Moderation, call: Call) -> Result<(), LobbyError> {
    let records = moderation.database.records()?;
    let member = records.member(call.player_id()?).await?;
    let (player, departure) =
        (member.player.id, moderation.platform_users.departure(&member).await?);
    moderation
        .revisions
        .apply_all(&records.delete(player, departure, Some(&judge(&call, "")?)).await?)
        .await;
    tracing::info!(%player, "deleted");
    Ok(())
}
