//! The routes by which players log in and manage their own data.

use actix_web::http::{Method, StatusCode};
use picas_protocol::account::{
    AccountDetails, Deletion, Export, Login, PasswordChange, PlatformLogin,
};
use picas_protocol::http::{Credentials, NewGuest};
use picas_protocol::{Failure, Name, Player, PlayerId};
use picas_records::{Error, Member, Records, login_form};
use picas_runtime::token::TokenSubject;
use picas_schema::player_state::PlayerState;
use picas_schema::revision::{self, Revision};
use rand::RngExt;

use super::limits::PasswordCheck;
use super::moderation;
use super::revision_sync::revision_of;
use super::state::Accounts;
use crate::api::{Bearer, Call, Operation, Routes, parse_cursor, parse_name, switched_off};
use crate::error::LobbyError;
use crate::matchmaking::require_unseated;
use crate::metrics;
use crate::results::HistoryQuery;

const MATCHES_PER_EXPORT: u16 = 1000;

pub fn routes(mut routes: Routes<Accounts>) {
    let (get, post) = (Operation::get, Operation::post);
    routes.add(
        post("/guests", "Become a guest, or rename one").by(Bearer::PlayerIfAny),
        create_guest,
    );
    routes.add(
        post("/accounts", "Register; a guest keeps their id").by(Bearer::PlayerIfAny),
        register,
    );
    routes.add(post("/tokens", "Log in with a password"), log_in);
    routes.add(post("/platform-tokens", "Log in with the host platform's JWT"), exchange);
    routes
        .add(get("/me", "Who a token belongs to").by(Bearer::PlayerEvenIfBanned), show_membership);
    routes.add(get("/me/export", "All that is kept of you").by(Bearer::PlayerEvenIfBanned), export);
    let change = Operation::new(Method::PUT, "/me/password", "Change it, and revoke every token");
    routes.add(change.by(Bearer::Player), change_password);
    let deletion = post("/me/delete", "Delete your data, for good").by(Bearer::Player);
    routes.add(Operation { status: StatusCode::NO_CONTENT, ..deletion }, delete);
    moderation::routes(routes);
}

async fn create_guest(
    accounts: &Accounts,
    call: Call<(), NewGuest>,
) -> Result<Credentials, LobbyError> {
    let node = &accounts.node;
    if !accounts.access.guests {
        return Err(switched_off("guests").into());
    }
    accounts.limits.guests.admit(call.client)?;
    let wanted = call.body.name.as_deref().map(parse_name).transpose()?;
    let caller = match call.caller {
        Some(known) if known.player.account => return Err(Failure::already_registered().into()),
        Some(known) if revision::read(node, known.player.id).await?.player.is_some() => {
            return Err(Failure::name_fixed().into());
        }
        Some(TokenSubject { player, epoch }) => {
            TokenSubject { player: Player::guest(player.id, wanted.unwrap_or(player.name)), epoch }
        }
        None => {
            metrics::GUESTS.inc();
            let mut rng = node.rng();
            let random_name =
                || Name::from_stored(&format!("Guest {}", rng.random_range(1000..10_000)));
            let name = wanted.unwrap_or_else(random_name);
            TokenSubject { player: Player::guest(PlayerId::random(&mut *rng), name), epoch: 0 }
        }
    };
    accounts.guest_writer.store(&caller.player).await;
    Ok(credentials(accounts, caller))
}

async fn register(accounts: &Accounts, call: Call<(), Login>) -> Result<Credentials, LobbyError> {
    let records = with_passwords(accounts, &call)?;
    // A repeated registration is recognised by its password, so it counts as an attempt at that.
    if let Some(caller) = &call.caller {
        count_attempt(accounts, &call, PasswordCheck::Token(caller.player.id))?;
    }
    let guest = call.caller.as_ref().map(|caller| caller.player.id);
    let member =
        records.register(guest, &parse_name(&call.body.name)?, &call.body.password).await?;
    metrics::LOGINS.with_label_values(&["registration"]).inc();
    accounts.revisions.try_publish(&member).await;
    member_credentials(accounts, member)
}

async fn log_in(accounts: &Accounts, call: Call<(), Login>) -> Result<Credentials, LobbyError> {
    let records = with_passwords(accounts, &call)?;
    let name = Name::parse(&call.body.name).map_err(|_| Failure::wrong_login())?;
    count_attempt(accounts, &call, PasswordCheck::Login(login_form(&name)))?;
    let member = records.log_in(&name, &call.body.password).await?;
    metrics::LOGINS.with_label_values(&["password"]).inc();
    member_credentials(accounts, member)
}

async fn exchange(
    accounts: &Accounts,
    call: Call<(), PlatformLogin>,
) -> Result<Credentials, LobbyError> {
    let (records, access) = (accounts.database.records()?, &accounts.access);
    let platform = access.platform.as_ref().ok_or_else(|| switched_off("platform's tokens"))?;
    accounts.limits.exchanges.admit(call.client)?;
    let member = records.admit(&platform.verify(call.body.jwt.trim()).await?).await?;
    metrics::LOGINS.with_label_values(&["platform"]).inc();
    member_credentials(accounts, member)
}

async fn show_membership(accounts: &Accounts, call: Call) -> Result<AccountDetails, LobbyError> {
    Ok(own_member(accounts, &call).await?.into())
}

async fn export(accounts: &Accounts, call: Call<HistoryQuery>) -> Result<Export, LobbyError> {
    accounts.limits.exports.admit(call.client)?;
    let (records, member) = (accounts.database.records()?, own_member(accounts, &call).await?);
    let (id, before) = (member.player.id, parse_cursor(call.query.before.as_deref())?);
    let page = records.history(id, before, MATCHES_PER_EXPORT).await?;
    let (profile, next) = (records.profile(id).await?, page.next());
    Ok(Export { membership: member.into(), profile, matches: page.items, next })
}

async fn change_password(
    accounts: &Accounts,
    call: Call<(), PasswordChange>,
) -> Result<Credentials, LobbyError> {
    let (records, member) = (with_passwords(accounts, &call)?, own_member(accounts, &call).await?);
    count_attempt(accounts, &call, PasswordCheck::Token(member.player.id))?;
    let PasswordChange { password, new_password } = &call.body;
    let member = records.change_password(&member, password, new_password).await?;
    accounts.revisions.try_publish(&member).await;
    member_credentials(accounts, member)
}

async fn delete(accounts: &Accounts, call: Call<(), Deletion>) -> Result<(), LobbyError> {
    accounts.limits.logins.admit(call.client)?;
    let (records, member) = (accounts.database.records()?, own_member(accounts, &call).await?);
    // Otherwise a player could delete their account to avoid a loss.
    require_unseated(&PlayerState::current(&accounts.node, member.player.id).await?)?;
    if member.has_password() {
        count_attempt(accounts, &call, PasswordCheck::Token(member.player.id))?;
        records
            .require_password(&member, call.body.password.as_deref().unwrap_or_default())
            .await?;
    }
    accounts.revisions.publish_and_withdraw(&records.delete(member.player.id).await?).await;
    Ok(())
}

/// Checks that passwords are switched on and that the address may try one. Returns the database.
fn with_passwords<'a, B>(
    accounts: &'a Accounts,
    call: &Call<(), B>,
) -> Result<&'a Records, Failure> {
    let records = accounts.database.records()?;
    if !accounts.access.passwords {
        return Err(switched_off("passwords"));
    }
    accounts.limits.logins.admit(call.client).map(|()| records)
}

/// Limits the attempts at one account's password, however many addresses they come from.
fn count_attempt<B>(
    accounts: &Accounts,
    call: &Call<(), B>,
    check: PasswordCheck,
) -> Result<(), Failure> {
    if call.client.is_unlimited { Ok(()) } else { accounts.limits.attempts.take(check) }
}

/// The caller's row in the database.
async fn own_member<Q, B>(accounts: &Accounts, call: &Call<Q, B>) -> Result<Member, LobbyError> {
    let (records, TokenSubject { player, epoch }) = (accounts.database.records()?, call.caller()?);
    let member = match records.member(player.id).await {
        // A guest has no row if the database was down when they came, or if they never played.
        Err(Error::Refused(_)) if !player.account => {
            records.upsert_guests(std::slice::from_ref(player)).await?;
            records.member(player.id).await?
        }
        found => found?,
    };
    // The token is checked again, because the store's copy of a revocation may be a moment behind.
    Revision { banned: false, ..revision_of(&member) }.admit(player, *epoch, true)?;
    Ok(member)
}

fn member_credentials(accounts: &Accounts, member: Member) -> Result<Credentials, LobbyError> {
    if member.banned {
        return Err(Failure::banned().into());
    }
    Ok(credentials(accounts, TokenSubject { player: member.player, epoch: member.epoch }))
}

fn credentials(accounts: &Accounts, subject: TokenSubject) -> Credentials {
    Credentials { token: accounts.tokens.issue(&subject), player: subject.player }
}
