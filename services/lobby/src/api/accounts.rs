//! The routes by which players come in, and look after their own data.

use actix_web::http::{Method, StatusCode};
use picas_protocol::account::{Deletion, Export, Login, Membership, PasswordChange, PlatformLogin};
use picas_protocol::http::{Credentials, NewGuest};
use picas_protocol::{Failure, Name, Player, PlayerId};
use picas_records::{Error, Member, Records, login_form};
use picas_runtime::token::TokenSubject;
use picas_schema::player_state::PlayerState;
use picas_schema::revision::{self, Revision};
use rand::RngExt;
use serde::de::DeserializeOwned;

use super::call::{name, place, switched_off};
use super::records::HistoryQuery;
use super::{Answer, Api, Bearer, Call, Operation};
use crate::limits::PasswordCheck;
use crate::seating::require_unseated;
use crate::{Lobby, metrics};

const MATCHES_PER_EXPORT: u16 = 1000;

pub fn declare(api: &mut Api) {
    let (get, post) = (Operation::get, Operation::post);
    api.add(post("/guests", "Become a guest, or rename one").by(Bearer::PlayerIfAny), create_guest);
    api.add(
        post("/accounts", "Register; a guest keeps their id").by(Bearer::PlayerIfAny),
        register,
    );
    api.add(post("/tokens", "Log in with a password"), log_in);
    api.add(post("/platform-tokens", "Log in with the host platform's JWT"), exchange);
    api.add(get("/me", "Who a token belongs to").by(Bearer::PlayerEvenIfBanned), show_membership);
    api.add(get("/me/export", "All that is kept of you").by(Bearer::PlayerEvenIfBanned), export);
    let change = Operation::new(Method::PUT, "/me/password", "Change it, and revoke every token");
    api.add(change.by(Bearer::Player), change_password);
    let deletion = post("/me/delete", "Delete your data, for good").by(Bearer::Player);
    api.add(Operation { status: StatusCode::NO_CONTENT, ..deletion }, delete);
}

async fn create_guest(call: Call<(), NewGuest>) -> Answer<Credentials> {
    let (lobby, node) = (&call.lobby, &call.lobby.0.node);
    if !lobby.0.settings.access.guests {
        return Err(switched_off("guests").into());
    }
    lobby.0.limits.guests.admit(call.client())?;
    let candidate = call.body.name.as_deref().map(name).transpose()?;
    let holder = match call.holder {
        Some(known) if known.player.account => return Err(Failure::already_registered().into()),
        Some(known) if revision::read(node, known.player.id).await?.player.is_some() => {
            return Err(Failure::name_fixed().into());
        }
        Some(TokenSubject { player, epoch }) => TokenSubject {
            player: Player::guest(player.id, candidate.unwrap_or(player.name)),
            epoch,
        },
        None => {
            metrics::GUESTS.inc();
            let mut rng = node.rng();
            let made_up = || Name::kept(&format!("Guest {}", rng.random_range(1000..10_000)));
            let name = candidate.unwrap_or_else(made_up);
            TokenSubject { player: Player::guest(PlayerId::random(&mut *rng), name), epoch: 0 }
        }
    };
    lobby.queue_guest(&holder.player).await;
    Ok(lobby.credentials(holder))
}

async fn register(call: Call<(), Login>) -> Answer<Credentials> {
    let records = with_passwords(&call)?;
    // A repeat is told by its password.
    if let Some(holder) = &call.holder {
        count_attempt(&call, PasswordCheck::Token(holder.player.id))?;
    }
    let guest = call.holder.as_ref().map(|holder| holder.player.id);
    let member = records.register(guest, &name(&call.body.name)?, &call.body.password).await?;
    metrics::LOGINS.with_label_values(&["registration"]).inc();
    call.lobby.mirror_soon(&member).await;
    call.lobby.issue_credentials(member)
}

async fn log_in(call: Call<(), Login>) -> Answer<Credentials> {
    let records = with_passwords(&call)?;
    let name = Name::parse(&call.body.name).map_err(|_| Failure::wrong_login())?;
    count_attempt(&call, PasswordCheck::Login(login_form(&name)))?;
    let member = records.log_in(&name, &call.body.password).await?;
    metrics::LOGINS.with_label_values(&["password"]).inc();
    call.lobby.issue_credentials(member)
}

async fn exchange(call: Call<(), PlatformLogin>) -> Answer<Credentials> {
    let (records, access) = (call.lobby.records()?, &call.lobby.0.settings.access);
    let platform = access.platform.as_ref().ok_or_else(|| switched_off("platform's tokens"))?;
    call.lobby.0.limits.exchanges.admit(call.client())?;
    let member = records.admit(&platform.verify(call.body.jwt.trim()).await?).await?;
    metrics::LOGINS.with_label_values(&["platform"]).inc();
    call.lobby.issue_credentials(member)
}

async fn show_membership(call: Call) -> Answer<Membership> {
    Ok(own_row(&call).await?.into())
}

async fn export(call: Call<HistoryQuery>) -> Answer<Export> {
    call.lobby.0.limits.reviews.admit(call.client())?;
    let (records, member) = (call.lobby.records()?, own_row(&call).await?);
    let (id, before) = (member.player.id, place(call.query.before.as_deref())?);
    let page = records.history(id, before, MATCHES_PER_EXPORT).await?;
    let (profile, next) = (records.profile(id).await?, page.next());
    Ok(Export { membership: member.into(), profile, matches: page.items, next })
}

async fn change_password(call: Call<(), PasswordChange>) -> Answer<Credentials> {
    let (records, member) = (with_passwords(&call)?, own_row(&call).await?);
    count_attempt(&call, PasswordCheck::Token(member.player.id))?;
    let PasswordChange { password, new_password } = &call.body;
    let member = records.change_password(&member, password, new_password).await?;
    call.lobby.mirror_soon(&member).await;
    call.lobby.issue_credentials(member)
}

async fn delete(call: Call<(), Deletion>) -> Answer<()> {
    call.lobby.0.limits.logins.admit(call.client())?;
    let (records, member) = (call.lobby.records()?, own_row(&call).await?);
    // Or it would be a way out of losing.
    require_unseated(&PlayerState::current(&call.lobby.0.node, member.player.id).await?)?;
    if member.has_password() {
        count_attempt(&call, PasswordCheck::Token(member.player.id))?;
        records
            .require_password(&member, call.body.password.as_deref().unwrap_or_default())
            .await?;
    }
    call.lobby.enforce(&records.delete(member.player.id).await?).await;
    Ok(())
}

/// The database, for a call that costs a password's hash.
fn with_passwords<B: DeserializeOwned + 'static>(call: &Call<(), B>) -> Result<&Records, Failure> {
    let records = call.lobby.records()?;
    if !call.lobby.0.settings.access.passwords {
        return Err(switched_off("passwords"));
    }
    call.lobby.0.limits.logins.admit(call.client()).map(|()| records)
}

/// Many addresses together must not guess at one account's password any faster.
fn count_attempt<B: DeserializeOwned + 'static>(
    call: &Call<(), B>,
    check: PasswordCheck,
) -> Result<(), Failure> {
    if call.client().is_unlimited { Ok(()) } else { call.lobby.0.limits.attempts.take(check) }
}

async fn own_row<Q, B>(call: &Call<Q, B>) -> Answer<Member>
where
    Q: DeserializeOwned + 'static,
    B: DeserializeOwned + 'static,
{
    let (records, TokenSubject { player, epoch }) = (call.lobby.records()?, call.holder()?);
    let member = match records.member(player.id).await {
        // A guest's row is not made while the database is down, and goes if they never play.
        Err(Error::Refused(_)) if !player.account => {
            records.note_guests(std::slice::from_ref(player)).await?;
            records.member(player.id).await?
        }
        found => found?,
    };
    // The store's copy of a revocation may be a moment behind.
    Revision { banned: false, ..crate::mirror::revision_of(&member) }
        .admit(player, *epoch, true)?;
    Ok(member)
}

impl Lobby {
    fn issue_credentials(
        &self,
        Member { player, epoch, banned, .. }: Member,
    ) -> Answer<Credentials> {
        if banned {
            Err(Failure::banned().into())
        } else {
            Ok(self.credentials(TokenSubject { player, epoch }))
        }
    }

    fn credentials(&self, holder: TokenSubject) -> Credentials {
        Credentials { token: self.0.settings.tokens.issue(&holder), player: holder.player }
    }
}
