//! Renames, bans and the other changes that a moderator or the operator makes to a player.

use picas_protocol::moderation::AuditAction;
use picas_protocol::{ErrorCode, Name, PlayerId};

use super::Judge;
use crate::connection::Connection;
use crate::database::now;
use crate::revision::{OldTokens, revise};
use crate::{Error, Member, Records, name};

/// Whether a player is to be banned, and for how long.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ban {
    Lifted,
    Permanent,
    ForMillis(i64),
}

/// What is `None` stays as it is.
pub struct PlayerChanges<'a> {
    /// A guest cannot change a name that was set this way.
    pub name: Option<Name>,
    pub ban: Option<Ban>,
    /// It is kept only while the player is banned.
    pub ban_reason: Option<&'a str>,
    pub ranked: Option<bool>,
    pub moderator: Option<bool>,
    pub bot_account: Option<bool>,
}

impl Records {
    pub async fn moderate(
        &self,
        id: PlayerId,
        changes: &PlayerChanges<'_>,
        judge: &Judge<'_>,
    ) -> Result<Member, Error> {
        self.write(async |db, counters| {
            let member = Member::require(db, id).await?;
            judge.require_power_over(&member)?;
            if let Some(name) = &changes.name {
                rename(db, &member, name, judge).await?;
            }
            ban(db, &member, changes, judge).await?;
            set_flags(db, &member, changes, judge).await?;
            revise(db, counters, id, OldTokens::Stay).await
        })
        .await
    }

    /// Lifts a batch of the bans whose time is over. Returns those players.
    pub async fn lift_ended_bans(&self) -> Result<Vec<Member>, Error> {
        let ended = async |db: &mut Connection| {
            let query =
                sqlx::query_scalar("SELECT id FROM players WHERE ban_until <= $1 LIMIT 100");
            Ok::<Vec<String>, Error>(query.bind(now()).fetch_all(db).await?)
        };
        if self.read(ended).await?.is_empty() {
            return Ok(Vec::new());
        }
        self.write(async |db, counters| {
            let mut lifted = Vec::new();
            for id in ended(db).await? {
                let sql = "UPDATE players SET banned = 0, ban_reason = NULL, ban_until = NULL, ban_ms = NULL WHERE id = $1";
                sqlx::query(sql).bind(&id).execute(&mut *db).await?;
                let id = id.parse().map_err(|_| Error::damaged("a player's id"))?;
                lifted.push(revise(db, counters, id, OldTokens::Stay).await?);
            }
            Ok(lifted)
        })
        .await
    }
}

async fn rename(
    db: &mut Connection,
    member: &Member,
    name: &Name,
    judge: &Judge<'_>,
) -> Result<(), Error> {
    let player = &member.player;
    if member.name_is_fixed && player.name == *name {
        return Ok(());
    }
    if player.account {
        name::claim(db, player.id, name).await?;
    }
    let update = sqlx::query("UPDATE players SET name = $1, name_is_fixed = 1 WHERE id = $2");
    update.bind(name.as_str()).bind(player.id.as_str()).execute(&mut *db).await?;
    let detail = format!("{} → {}", player.name.as_str(), name.as_str());
    judge.log(db, AuditAction::Rename, player.id, &detail).await
}

/// The same ban with the same reason is a repeat, and does not start its time again.
async fn ban(
    db: &mut Connection,
    member: &Member,
    changes: &PlayerChanges<'_>,
    judge: &Judge<'_>,
) -> Result<(), Error> {
    let current = match (member.banned, member.ban_until) {
        (false, _) => Ban::Lifted,
        (true, None) => Ban::Permanent,
        (true, Some(until)) => Ban::ForMillis(member.ban_ms.unwrap_or(until - now())),
    };
    let (ban, earlier_reason) =
        (changes.ban.unwrap_or(current), member.ban_reason.as_deref().filter(|_| member.banned));
    let reason = changes
        .ban_reason
        .or(earlier_reason)
        .filter(|reason| ban != Ban::Lifted && !reason.is_empty());
    if (ban, reason) == (current, earlier_reason) {
        return Ok(());
    }
    let (length, until) = match (ban, changes.ban) {
        (Ban::ForMillis(ms), Some(_)) => (Some(ms), Some(now() + ms)),
        (Ban::ForMillis(ms), None) => (Some(ms), member.ban_until),
        _ => (None, None),
    };
    sqlx::query("UPDATE players SET banned = $1, ban_reason = $2, ban_ms = $3, ban_until = $4 WHERE id = $5")
        .bind(i64::from(ban != Ban::Lifted))
        .bind(reason)
        .bind(length)
        .bind(until)
        .bind(member.player.id.as_str())
        .execute(&mut *db)
        .await?;
    let action = if ban == Ban::Lifted { AuditAction::Unban } else { AuditAction::Ban };
    judge
        .log(db, action, member.player.id, &length.map(|ms| ms.to_string()).unwrap_or_default())
        .await
}

async fn set_flags(
    db: &mut Connection,
    member: &Member,
    changes: &PlayerChanges<'_>,
    judge: &Judge<'_>,
) -> Result<(), Error> {
    use AuditAction::{Appoint, Dismiss, MarkBot, Rank, UnmarkBot, Unrank};
    let player = &member.player;
    if !player.account && [changes.moderator, changes.bot_account].contains(&Some(true)) {
        return Err(Error::refused(
            ErrorCode::AccountRequired,
            "a guest can be neither a moderator nor a bot",
        ));
    }
    for (wanted, current, [on, off], sql) in [
        (
            changes.ranked,
            member.ranked,
            [Rank, Unrank],
            "UPDATE players SET unranked = 1 - $1 WHERE id = $2",
        ),
        (
            changes.moderator,
            member.moderator,
            [Appoint, Dismiss],
            "UPDATE players SET moderator = $1 WHERE id = $2",
        ),
        (
            changes.bot_account,
            player.bot_account,
            [MarkBot, UnmarkBot],
            "UPDATE players SET bot_account = $1 WHERE id = $2",
        ),
    ] {
        if let Some(wanted) = wanted.filter(|&wanted| wanted != current) {
            sqlx::query(sql)
                .bind(i64::from(wanted))
                .bind(player.id.as_str())
                .execute(&mut *db)
                .await?;
            judge.log(db, if wanted { on } else { off }, player.id, "").await?;
        }
    }
    Ok(())
}
