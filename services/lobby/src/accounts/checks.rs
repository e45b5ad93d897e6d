//! The checks that the routes for accounts share, and the issuing of tokens.

use picas_protocol::http::Credentials;
use picas_protocol::{Failure, LoginId, Name};
use picas_records::{Error, Member, Records, login_form};
use picas_runtime::token::TokenSubject;
use picas_schema::revision::Revision;

use super::limits::PasswordCheck;
use super::revision_sync::revision_of;
use super::state::Accounts;
use crate::api::{Call, parse_name, switched_off};
use crate::error::LobbyError;

impl Accounts {
    /// Checks that passwords are switched on and that the address may try one. Returns the database.
    pub(super) fn with_passwords<B>(&self, call: &Call<(), B>) -> Result<&Records, Failure> {
        let records = self.database.records()?;
        if !self.access.passwords {
            return Err(switched_off("passwords"));
        }
        self.limits.logins.admit(call.client).map(|()| records)
    }

    /// Limits the attempts at one account's password, however many addresses they come from.
    pub(super) fn count_attempt<B>(
        &self,
        call: &Call<(), B>,
        check: PasswordCheck,
    ) -> Result<(), Failure> {
        if call.client.is_unlimited { Ok(()) } else { self.limits.attempts.take(check) }
    }

    /// Counts a login against its device if that is known to the account, and else against the account.
    pub(super) fn count_login<B>(&self, call: &Call<(), B>, name: &Name) -> Result<(), Failure> {
        let account = login_form(name);
        match self.devices.recognise(&call.request, name) {
            Some(device) if !call.client.is_unlimited => {
                self.limits.attempts.take(PasswordCheck::KnownDevice(account.clone(), device))?;
                self.limits.device_attempts.take(account)
            }
            _ => self.count_attempt(call, PasswordCheck::Login(account)),
        }
    }

    /// Marks the caller's device as known to their account. It may have logged in under the first
    /// release, or before the account was renamed.
    pub(super) fn remember_device<B>(&self, call: &Call<(), B>, member: &Member) {
        if member.player.account && member.subject.is_none() {
            self.devices.remember(&call.request, &member.player.name);
        }
    }

    /// The caller's row in the database.
    pub(super) async fn own_member<Q, B>(&self, call: &Call<Q, B>) -> Result<Member, LobbyError> {
        let records = self.database.records()?;
        let TokenSubject { player, epoch, login } = call.caller()?;
        let member = match records.member(player.id).await {
            // A guest has no row if the database was down when they came, or if they never played.
            Err(Error::Refused(_)) if !player.account => {
                records.upsert_guests(std::slice::from_ref(player)).await?;
                records.member(player.id).await?
            }
            found => found?,
        };
        // The token is checked again, because the store's copy of a revocation may be a moment behind.
        Revision { banned: false, ..revision_of(&member) }.admit(player, *epoch, *login, true)?;
        Ok(member)
    }

    /// Checks a name that a player wants to take.
    pub(super) fn new_name(&self, text: &str) -> Result<Name, Failure> {
        self.access.name_filter.check(parse_name(text)?)
    }

    pub(super) fn new_login(&self) -> LoginId {
        LoginId::random(&mut *self.node.rng())
    }

    /// A token for the member, as part of this login.
    pub(super) fn member_credentials(&self, member: Member, login: LoginId) -> Credentials {
        self.credentials(TokenSubject { player: member.player, epoch: member.epoch, login })
    }

    pub(super) fn credentials(&self, subject: TokenSubject) -> Credentials {
        Credentials { token: self.tokens.issue(&subject), player: subject.player }
    }
}
