//! The audit log. An action is logged in the transaction that makes it, and only if it changes something.

use picas_protocol::moderation::{AuditAction, AuditEntry};
use picas_protocol::{ErrorCode, MatchId, PlayerId};
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::connection::Connection;
use crate::database::now;
use crate::history::page;
use crate::member::{count, enum_column, player_in, wire_name};
use crate::{Error, Member, Page, Records};

macro_rules! select_entries {
    ($condition:literal) => {
        sqlx::query(concat!(
            "SELECT seq, made_at, moderator_id, action, player, rival, match_id, detail, reason, \
             a.kind AS kind0, a.name AS name0, a.bot_account AS bot_account0, \
             b.kind AS kind1, b.name AS name1, b.bot_account AS bot_account1, \
             c.kind AS kind2, c.name AS name2, c.bot_account AS bot_account2 FROM audit \
             LEFT JOIN players a ON a.id = moderator_id LEFT JOIN players b ON b.id = player \
             LEFT JOIN players c ON c.id = rival WHERE ",
            $condition,
            " ORDER BY seq DESC LIMIT $2"
        ))
    };
}

/// Who takes an action, and why.
pub struct Judge<'a> {
    /// `None` for the operator.
    pub moderator: Option<PlayerId>,
    pub reason: &'a str,
}

impl Judge<'_> {
    /// Only the operator may act on a moderator, so no moderator can act on themselves.
    pub(crate) fn require_power_over(&self, member: &Member) -> Result<(), Error> {
        match self.moderator.is_some() && member.moderator {
            true => Err(Error::refused(
                ErrorCode::Forbidden,
                "only the operator can act on a moderator",
            )),
            false => Ok(()),
        }
    }

    pub(crate) async fn log(
        &self,
        db: &mut Connection,
        action: AuditAction,
        player: PlayerId,
        detail: &str,
    ) -> Result<(), Error> {
        self.log_with_match(db, action, player, None, detail).await
    }

    /// `against` is the match and its other player.
    pub(crate) async fn log_with_match(
        &self,
        db: &mut Connection,
        action: AuditAction,
        player: PlayerId,
        against: Option<(MatchId, PlayerId)>,
        detail: &str,
    ) -> Result<(), Error> {
        let sql = "INSERT INTO audit VALUES ((SELECT coalesce(max(seq), 0) + 1 FROM audit), $1, $2, $3, $4, $5, $6, $7, $8)";
        sqlx::query(sql)
            .bind(now())
            .bind(self.moderator.map(|id| id.to_string()))
            .bind(wire_name(action))
            .bind(player.as_str())
            .bind(against.map(|(_, rival)| rival.to_string()))
            .bind(against.map(|(id, _)| id.to_string()))
            .bind(detail)
            .bind(self.reason)
            .execute(db)
            .await?;
        Ok(())
    }
}

impl Records {
    /// Returns up to `limit` actions, newest first, with sequence numbers below `before`.
    pub async fn audit_log(
        &self,
        before: Option<i64>,
        limit: u16,
    ) -> Result<Page<AuditEntry>, Error> {
        let query =
            select_entries!("seq < $1").bind(before.unwrap_or(i64::MAX)).bind(i64::from(limit) + 1);
        self.read(async |db| page(&query.fetch_all(db).await?, limit, entry)).await
    }

    /// The latest actions on one player or on their matches.
    pub async fn actions_on(&self, player: PlayerId, limit: u16) -> Result<Vec<AuditEntry>, Error> {
        let query = select_entries!("player = $1 OR rival = $1")
            .bind(player.as_str())
            .bind(i64::from(limit));
        self.read(async |db| query.fetch_all(db).await?.iter().map(entry).collect()).await
    }
}

fn entry(row: &AnyRow) -> Result<AuditEntry, Error> {
    let player = |id, suffix| {
        let is_named = row.try_get::<Option<&str>, _>(id)?.is_some();
        is_named.then(|| player_in(row, id, suffix)).transpose()
    };
    Ok(AuditEntry {
        at_ms: count(row, "made_at")?,
        moderator: player("moderator_id", "0")?,
        action: enum_column(row, "action")?,
        player: player("player", "1")?,
        rival: player("rival", "2")?,
        r#match: row.try_get::<Option<&str>, _>("match_id")?.and_then(|id| id.parse().ok()),
        detail: row.try_get("detail")?,
        reason: row.try_get("reason")?,
    })
}
