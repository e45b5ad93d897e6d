//! The routes by which players manage their own account and data.

use actix_web::http::{Method, StatusCode};
use picas_protocol::account::{
    AccountDetails, Deletion, Export, NewRecoveryCode, PasswordChange, RecoveryCodeRenewal,
};
use picas_protocol::http::Credentials;
use picas_protocol::moderation::NoFields;
use picas_schema::player_state::PlayerState;

use super::limits::PasswordCheck;
use super::state::Accounts;
use crate::api::{Bearer, Call, Operation, Routes, parse_cursor};
use crate::error::LobbyError;
use crate::matchmaking::require_unseated;
use crate::results::HistoryQuery;

const MATCHES_PER_EXPORT: u16 = 1000;

pub fn routes(routes: &mut Routes<Accounts>) {
    let (get, post) = (Operation::get, Operation::post);
    routes
        .add(get("/me", "Who a token belongs to").by(Bearer::PlayerEvenIfBanned), show_membership);
    routes.add(get("/me/export", "All that is kept of you").by(Bearer::PlayerEvenIfBanned), export);
    let change = Operation::new(Method::PUT, "/me/password", "Change it, and revoke every token");
    routes.add(change.by(Bearer::Player), change_password);
    let renewal = post("/me/recovery-code", "Replace your recovery code");
    routes.add(renewal.by(Bearer::Player), renew_recovery_code);
    let marking = post("/me/bot", "Mark your account as a program's, for good").by(Bearer::Player);
    routes.add(Operation { status: StatusCode::OK, ..marking }, become_bot);
    let deletion = post("/me/delete", "Delete your data, for good").by(Bearer::Player);
    routes.add(Operation { status: StatusCode::NO_CONTENT, ..deletion }, delete);
}

async fn show_membership(accounts: &Accounts, call: Call) -> Result<AccountDetails, LobbyError> {
    let member = accounts.own_member(&call).await?;
    accounts.remember_device(&call, &member);
    Ok(member.into())
}

async fn export(accounts: &Accounts, call: Call<HistoryQuery>) -> Result<Export, LobbyError> {
    accounts.limits.exports.admit(call.client)?;
    let (records, member) = (accounts.database.records()?, accounts.own_member(&call).await?);
    let (id, before) = (member.player.id, parse_cursor(call.query.before.as_deref())?);
    let page = records.history(id, before, MATCHES_PER_EXPORT).await?;
    let (profile, next) = (records.profile(id, &accounts.database.ladder).await?, page.next());
    let mut export = Export {
        hides_status: member.hides_status,
        membership: member.into(),
        profile,
        matches: page.items,
        next,
        tournaments: Vec::new(),
        follows: Vec::new(),
        blocks: Vec::new(),
        daily: Vec::new(),
        reports: Vec::new(),
        progress: records.progress(id).await?,
    };
    if before.is_none() {
        export.tournaments = records.placings(id, None, u16::MAX).await?.items;
        export.follows =
            records.follows(id).await?.into_iter().map(|followed| followed.member.player).collect();
        export.blocks = records.blocks(id).await?;
        export.daily = records.daily_results(id).await?;
        export.reports = records.reports_by(id).await?;
    }
    Ok(export)
}

async fn change_password(
    accounts: &Accounts,
    call: Call<(), PasswordChange>,
) -> Result<Credentials, LobbyError> {
    let (records, member) = (accounts.with_passwords(&call)?, accounts.own_member(&call).await?);
    accounts.count_attempt(&call, PasswordCheck::Token(member.player.id))?;
    let PasswordChange { password, new_password } = &call.body;
    let member = records.change_password(&member, password, new_password).await?;
    accounts.revisions.try_publish(&member).await;
    Ok(accounts.member_credentials(member, accounts.new_login()))
}

async fn renew_recovery_code(
    accounts: &Accounts,
    call: Call<(), RecoveryCodeRenewal>,
) -> Result<NewRecoveryCode, LobbyError> {
    let (records, member) = (accounts.with_passwords(&call)?, accounts.own_member(&call).await?);
    accounts.count_attempt(&call, PasswordCheck::Token(member.player.id))?;
    let code = records.renew_recovery_code(&member, &call.body.password).await?;
    Ok(NewRecoveryCode { recovery_code: code.to_string() })
}

async fn become_bot(
    accounts: &Accounts,
    call: Call<(), NoFields>,
) -> Result<AccountDetails, LobbyError> {
    accounts.limits.logins.admit(call.client)?;
    let (records, id) = (accounts.database.records()?, accounts.own_member(&call).await?.player.id);
    require_unseated(&PlayerState::current(&accounts.node, id).await?)?;
    let member = records.become_bot(id).await?;
    accounts.revisions.apply(&member).await;
    Ok(member.into())
}

async fn delete(accounts: &Accounts, call: Call<(), Deletion>) -> Result<(), LobbyError> {
    accounts.limits.logins.admit(call.client)?;
    let (records, member) = (accounts.database.records()?, accounts.own_member(&call).await?);
    // Otherwise a player could delete their account to avoid a loss.
    require_unseated(&PlayerState::current(&accounts.node, member.player.id).await?)?;
    if member.has_password() {
        accounts.count_attempt(&call, PasswordCheck::Token(member.player.id))?;
        records
            .require_password(&member, call.body.password.as_deref().unwrap_or_default())
            .await?;
    }
    let departure = accounts.platform_users.departure(&member).await?;
    accounts.revisions.apply_all(&records.delete(member.player.id, departure, None).await?).await;
    Ok(())
}
