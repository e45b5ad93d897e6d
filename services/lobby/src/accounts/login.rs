//! The routes by which players get a token, and give it up.

use actix_web::http::StatusCode;
use picas_protocol::account::{
    AccountCredentials, Login, LoginOptions, Logout, NewRecoveryCode, PasswordLogin, PlatformLogin,
    Recovery,
};
use picas_protocol::http::{Credentials, NewGuest};
use picas_protocol::{Failure, Name, Player, PlayerId};
use picas_records::Member;
use picas_runtime::token::TokenSubject;
use picas_schema::revision;
use rand::RngExt;

use super::limits::PasswordCheck;
use super::state::Accounts;
use crate::api::{Bearer, Call, Operation, Routes, switched_off};
use crate::error::LobbyError;
use crate::matchmaking::rename_in_lobby;
use crate::metrics;

pub fn routes(routes: &mut Routes<Accounts>) {
    let post = Operation::post;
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
    routes.add(post("/recoveries", "Replace a forgotten password, and log in"), recover);
    let logout = post("/me/logout", "Revoke this login's tokens, or all of yours");
    routes.add(
        Operation { status: StatusCode::NO_CONTENT, ..logout.by(Bearer::PlayerEvenIfBanned) },
        log_out,
    );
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
    let wanted = call.body.name.as_deref().map(|text| accounts.new_name(text)).transpose()?;
    let caller = match call.caller {
        Some(known) if known.player.account => return Err(Failure::already_registered().into()),
        Some(known) if revision::read(node, known.player.id).await?.player.is_some() => {
            return Err(Failure::name_fixed().into());
        }
        Some(TokenSubject { player, epoch, login }) => {
            let player = Player::guest(player.id, wanted.unwrap_or(player.name));
            rename_in_lobby(node, &player).await?;
            TokenSubject { player, epoch, login }
        }
        None => {
            metrics::GUESTS.inc();
            let login = accounts.new_login();
            let mut rng = node.rng();
            let random_name =
                || Name::from_stored(&format!("Guest {}", rng.random_range(1000..10_000)));
            let name = wanted.unwrap_or_else(random_name);
            TokenSubject {
                player: Player::guest(PlayerId::random(&mut *rng), name),
                epoch: 0,
                login,
            }
        }
    };
    accounts.guest_writer.store(&caller.player).await;
    Ok(accounts.credentials(caller))
}

async fn register(
    accounts: &Accounts,
    call: Call<(), Login>,
) -> Result<AccountCredentials, LobbyError> {
    let records = accounts.with_passwords(&call)?;
    // A repeated registration is recognised by its password, so it counts as an attempt at that.
    if let Some(caller) = &call.caller {
        accounts.count_attempt(&call, PasswordCheck::Token(caller.player.id))?;
    }
    let guest = call.caller.as_ref().map(|caller| caller.player.id);
    let (member, code) =
        records.register(guest, &accounts.new_name(&call.body.name)?, &call.body.password).await?;
    metrics::LOGINS.with_label_values(&["registration"]).inc();
    accounts.devices.remember(&call.request, &member.player.name);
    accounts.revisions.try_publish(&member).await;
    if guest.is_some() {
        // The account exists by now, so a failure here must not keep its code from its owner.
        let _ = rename_in_lobby(&accounts.node, &member.player).await;
    }
    // The guest's tokens stay valid, so they belong to the same login, and end with it.
    let login = call.caller.map_or_else(|| accounts.new_login(), |caller| caller.login);
    Ok(AccountCredentials {
        credentials: accounts.member_credentials(member, login),
        code: NewRecoveryCode { recovery_code: code.to_string() },
    })
}

async fn log_in(
    accounts: &Accounts,
    call: Call<(), PasswordLogin>,
) -> Result<Credentials, LobbyError> {
    let (records, PasswordLogin { login, options }) = (accounts.with_passwords(&call)?, &call.body);
    let name = Name::parse_existing(&login.name).map_err(|_| Failure::wrong_login())?;
    accounts.count_login(&call, &name)?;
    let member = records.log_in(&name, &login.password).await?;
    metrics::LOGINS.with_label_values(&["password"]).inc();
    accounts.devices.remember(&call.request, &name);
    begin_login(accounts, member, options).await
}

async fn exchange(
    accounts: &Accounts,
    call: Call<(), PlatformLogin>,
) -> Result<Credentials, LobbyError> {
    let (records, access) = (accounts.database.records()?, &accounts.access);
    let platform = access.platform.as_ref().ok_or_else(|| switched_off("platform's tokens"))?;
    accounts.limits.exchanges.admit(call.client)?;
    let member = accounts
        .platform_users
        .admit(records, platform.verify(call.body.jwt.trim()).await?)
        .await?;
    if member.banned {
        // The account may be new, and banned because its user's last one was.
        accounts.revisions.publish(&member).await?;
    }
    metrics::LOGINS.with_label_values(&["platform"]).inc();
    begin_login(accounts, member, &call.body.options).await
}

async fn recover(
    accounts: &Accounts,
    call: Call<(), Recovery>,
) -> Result<AccountCredentials, LobbyError> {
    let records = accounts.with_passwords(&call)?;
    let Recovery { name, recovery_code, new_password, guest_token } = call.body;
    let name = Name::parse_existing(&name).map_err(|_| Failure::wrong_recovery_code())?;
    let (member, code) = records.recover(&name, &recovery_code, &new_password).await?;
    metrics::LOGINS.with_label_values(&["recovery"]).inc();
    accounts.devices.remember(&call.request, &name);
    accounts.revisions.try_publish(&member).await;
    // The old code is spent, so even a banned player must be given the new one.
    let options = LoginOptions { even_if_banned: true, guest_token };
    Ok(AccountCredentials {
        credentials: begin_login(accounts, member, &options).await?,
        code: NewRecoveryCode { recovery_code: code.to_string() },
    })
}

/// Issues the first token of a login, to a member who has proved who they are.
async fn begin_login(
    accounts: &Accounts,
    member: Member,
    options: &LoginOptions,
) -> Result<Credentials, LobbyError> {
    if member.banned && !options.even_if_banned {
        return Err(Failure::banned().into());
    }
    let former = options.guest_token.as_ref().and_then(|token| accounts.tokens.verify(token).ok());
    if let Some(former) = former.filter(|former| !former.player.account) {
        // The login is good whether or not this is stored.
        let records = accounts.database.records()?;
        let _ = records.add_former_guest(member.player.id, former.player.id).await;
    }
    Ok(accounts.member_credentials(member, accounts.new_login()))
}

async fn log_out(accounts: &Accounts, call: Call<(), Logout>) -> Result<(), LobbyError> {
    let caller = call.caller()?;
    let Ok(records) = accounts.database.records() else {
        // Without a database there are only guests, and a guest has only one login.
        return Ok(accounts.revisions.revoke_guest(caller).await?);
    };
    let id = accounts.own_member(&call).await?.player.id;
    let member = records.log_out(id, (!call.body.everywhere).then_some(caller.login)).await?;
    accounts.remember_device(&call, &member);
    Ok(accounts.revisions.publish(&member).await?)
}
