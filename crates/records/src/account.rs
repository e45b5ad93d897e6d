//! Creates accounts, either with a password or for a user of the host platform, and checks
//! passwords.

use picas_protocol::{ErrorCode, Failure, Name, Player, PlayerId};
use rand::RngExt;

use crate::connection::Connection;
use crate::database::now;
use crate::member::select_members;
use crate::revision::{OldTokens, revise};
use crate::{Error, Identity, Member, Records, RecoveryCode, name};

/// If a platform user's name is taken, a random number is appended. These are the upper bounds for
/// that number in successive attempts: small at first, and then large enough to make a collision
/// very unlikely.
const NUMBERS_BELOW: [u32; 6] = [100, 100, 10_000, 10_000, 10_000_000, 10_000_000];

/// How many characters of the name are kept, so that a space and the longest number still fit in a
/// valid name.
const STEM_CHARS: usize = 24;

impl Records {
    /// Creates an account with a password. If `guest` is given, that guest becomes the account;
    /// otherwise a new player is created. A guest who repeats the same request gets the same
    /// account and a new recovery code, so retrying is safe.
    pub async fn register(
        &self,
        guest: Option<PlayerId>,
        name: &Name,
        password: &str,
    ) -> Result<(Member, RecoveryCode), Error> {
        let id = guest.unwrap_or_else(|| PlayerId::random(&mut rand::rng()));
        let hash = self.0.hasher.hash(password).await?;
        let created = self.write(async |db, counters| {
            self.add_guests(db, &[Player::guest(id, name.clone())]).await?;
            let member = Member::require(db, id).await?;
            if member.player.account {
                return Ok((member, None));
            }
            if member.name_is_fixed && member.player.name != *name {
                return Err(Failure::name_fixed().into());
            }
            name::claim(db, id, name).await?;
            let sql = "UPDATE players SET kind = 'account', name = $1, password = $2 WHERE id = $3";
            sqlx::query(sql)
                .bind(name.as_str())
                .bind(&hash)
                .bind(id.as_str())
                .execute(&mut *db)
                .await?;
            let member = match guest {
                Some(_) => revise(db, counters, id, OldTokens::Stay).await?,
                None => Member::require(db, id).await?,
            };
            let code = RecoveryCode::renew(db, &member).await?;
            Ok((member, Some(code)))
        });
        let member = match created.await? {
            (member, Some(code)) => return Ok((member, code)),
            (member, None) => member,
        };
        if member.player.name != *name || !self.is_password(&member, password).await? {
            return Err(Failure::already_registered().into());
        }
        let code = self.write(async |db, _| RecoveryCode::renew(db, &member).await).await?;
        Ok((member, code))
    }

    pub async fn log_in(&self, name: &Name, password: &str) -> Result<Member, Error> {
        let found = self.read(async |db| name::holder(db, name).await).await?;
        let hash = found.as_ref().and_then(|member| member.password.as_deref());
        let is_right = self.0.hasher.verify(password, hash).await?;
        Ok(found.filter(|_| is_right).ok_or_else(Failure::wrong_login)?)
    }

    pub async fn require_password(&self, member: &Member, password: &str) -> Result<(), Error> {
        self.is_password(member, password).await?.then_some(()).ok_or_else(wrong_password)
    }

    /// Changes the member's password, and revokes all of their existing tokens.
    pub async fn change_password(
        &self,
        member: &Member,
        password: &str,
        new_password: &str,
    ) -> Result<Member, Error> {
        self.require_password(member, password).await?;
        let (id, hash) = (member.player.id, self.0.hasher.hash(new_password).await?);
        self.write(async |db, counters| {
            // Update only if the hash is still the one that we verified. If two changes race, the
            // second then fails, because its old password is no longer valid.
            let change =
                sqlx::query("UPDATE players SET password = $1 WHERE id = $2 AND password = $3");
            let change = change.bind(hash).bind(id.as_str()).bind(member.password.clone());
            match change.execute(&mut *db).await?.rows_affected() {
                0 => Err(wrong_password()),
                _ => revise(db, counters, id, OldTokens::AreRevoked).await,
            }
        })
        .await
    }

    /// Returns the account of a host platform's user, creating it on their first login. A new account gets
    /// what is kept under one of their `hashes`, and its penalties are returned for the store.
    pub async fn admit(
        &self,
        identity: &Identity,
        hashes: &[String],
    ) -> Result<(Member, Option<String>), Error> {
        if let Some(member) = self.read(async |db| by_subject(db, identity).await).await? {
            return Ok((member, None));
        }
        self.write(async |db, counters| {
            if let Some(member) = by_subject(db, identity).await? {
                return Ok((member, None));
            }
            let id = PlayerId::random(&mut rand::rng());
            let name = claim_similar_name(db, id, identity.name.as_ref()).await?;
            let sql = "INSERT INTO players (id, kind, name, issuer, subject, created_at) \
                VALUES ($1, 'account', $2, $3, $4, $5)";
            let insert = sqlx::query(sql).bind(id.as_str()).bind(name.as_str());
            insert
                .bind(&identity.issuer)
                .bind(&identity.subject)
                .bind(now())
                .execute(&mut *db)
                .await?;
            let penalties = self.restore_standing(db, id, hashes).await?;
            let member = Member::require(db, id).await?;
            // A ban takes effect through a revision.
            let member = if member.banned {
                revise(db, counters, id, OldTokens::Stay).await?
            } else {
                member
            };
            Ok((member, penalties))
        })
        .await
    }

    /// Marks an account as a program's, for good. One that has a rating can't be marked, because it would
    /// take away the points that it won from people.
    pub async fn become_bot(&self, id: PlayerId) -> Result<Member, Error> {
        self.write(async |db, counters| {
            let Member { player, .. } = Member::require(db, id).await?;
            if !player.account {
                return Err(Error::refused(
                    ErrorCode::AccountRequired,
                    "a guest can't be a bot: register first",
                ));
            } else if !player.bot_account && !self.load_ratings(db, [id].into()).await?.is_empty() {
                return Err(Error::refused(
                    ErrorCode::Forbidden,
                    "this account has played rated matches: use a new one",
                ));
            }
            sqlx::query("UPDATE players SET bot_account = 1 WHERE id = $1")
                .bind(id.as_str())
                .execute(&mut *db)
                .await?;
            revise(db, counters, id, OldTokens::Stay).await
        })
        .await
    }

    async fn is_password(&self, member: &Member, password: &str) -> Result<bool, Error> {
        self.0.hasher.verify(password, member.password.as_deref()).await
    }
}

pub(crate) fn wrong_password() -> Error {
    Error::refused(ErrorCode::WrongPassword, "this is not the account's password")
}

pub(crate) async fn by_subject(
    db: &mut Connection,
    identity: &Identity,
) -> Result<Option<Member>, Error> {
    let query = select_members!("WHERE issuer = $1 AND subject = $2");
    let row = query.bind(&identity.issuer).bind(&identity.subject).fetch_optional(db).await?;
    row.as_ref().map(Member::from_row).transpose()
}

async fn claim_similar_name(
    db: &mut Connection,
    id: PlayerId,
    candidate: Option<&Name>,
) -> Result<Name, Error> {
    let stem: String = candidate.map_or("Player", Name::as_str).chars().take(STEM_CHARS).collect();
    let numbered = NUMBERS_BELOW.into_iter().filter_map(|below| {
        Name::parse(&format!("{} {}", stem.trim_end(), rand::rng().random_range(2..below))).ok()
    });
    for name in candidate.cloned().into_iter().chain(numbered) {
        match name::claim(db, id, &name).await {
            Err(Error::Refused(_)) => {}
            claimed => return claimed.map(|()| name),
        }
    }
    Err(Failure::unavailable().into())
}
