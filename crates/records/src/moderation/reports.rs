//! Open reports, which are grouped by the player whom they are about.

use picas_protocol::moderation::{
    AuditAction, Case, ModerationQueue, NewReport, OpenReport, ReportReason,
};
use picas_protocol::{MatchId, Player, PlayerId};
use sqlx::Row;
use sqlx::any::AnyRow;

use super::Judge;
use crate::connection::Connection;
use crate::database::now;
use crate::member::{count, enum_column, player_in, wire_name};
use crate::{Error, Member, Records};

/// A player with this many open reports is at the head of the queue already, so only the server's own are added.
const MAX_ABOUT_ONE_PLAYER: i64 = 200;
const CASES_SHOWN: i64 = 100;

/// Stores a report. One with the same reporter and reason takes the place of the earlier.
pub(crate) async fn add_report(
    db: &mut Connection,
    player: PlayerId,
    reporter: Option<PlayerId>,
    reason: ReportReason,
    id: Option<MatchId>,
) -> Result<(), Error> {
    let sql = "INSERT INTO reports SELECT $1, $2, $3, $4, $5 \
        WHERE $2 = '' OR (SELECT count(*) FROM reports WHERE player = $1) < $6 \
        ON CONFLICT (player, reporter, reason) DO UPDATE \
        SET match_id = coalesce(excluded.match_id, reports.match_id), made_at = excluded.made_at";
    sqlx::query(sql)
        .bind(player.as_str())
        .bind(reporter.map(|id| id.to_string()).unwrap_or_default())
        .bind(wire_name(reason))
        .bind(id.map(|id| id.to_string()))
        .bind(now())
        .bind(MAX_ABOUT_ONE_PLAYER)
        .execute(db)
        .await?;
    Ok(())
}

impl Records {
    pub async fn report(
        &self,
        reporter: &Player,
        player: PlayerId,
        reason: ReportReason,
        id: Option<MatchId>,
    ) -> Result<(), Error> {
        self.write_own(reporter, async |db| {
            Member::require(db, player).await?;
            add_report(db, player, Some(reporter.id), reason, id).await
        })
        .await
    }

    /// The server's own report counts as three players' do.
    pub async fn moderation_queue(&self) -> Result<ModerationQueue, Error> {
        let sql = "SELECT id, kind, name, bot_account, reporters, flagged, since, reasons, total FROM \
            (SELECT player, count(DISTINCT nullif(reporter, '')) AS reporters, \
             count(DISTINCT CASE reporter WHEN '' THEN 1 END) AS flagged, min(made_at) AS since, \
             string_agg(reason, ' ') AS reasons, count(*) OVER () AS total FROM reports GROUP BY player) r \
            JOIN players ON id = player ORDER BY reporters + 3 * flagged DESC, since, id LIMIT $1";
        let rows = self
            .read(async |db| Ok(sqlx::query(sql).bind(CASES_SHOWN).fetch_all(db).await?))
            .await?;
        let total = rows.first().map_or(Ok(0), |row| count(row, "total"))?;
        Ok(ModerationQueue { cases: rows.iter().map(case).collect::<Result<_, _>>()?, total })
    }

    pub async fn reports_about(&self, player: PlayerId) -> Result<Vec<OpenReport>, Error> {
        let sql = "SELECT reporter, kind, name, bot_account, reason, match_id, made_at FROM reports \
            LEFT JOIN players ON id = reporter WHERE player = $1 ORDER BY made_at DESC";
        let report = |row: &AnyRow| {
            let is_ours = row.try_get::<&str, _>("reporter")?.is_empty();
            Ok(OpenReport {
                reporter: (!is_ours).then(|| player_in(row, "reporter", "")).transpose()?,
                reason: enum_column(row, "reason")?,
                r#match: row.try_get::<Option<&str>, _>("match_id")?.and_then(|id| id.parse().ok()),
                at_ms: count(row, "made_at")?,
            })
        };
        self.read(async |db| {
            sqlx::query(sql).bind(player.as_str()).fetch_all(db).await?.iter().map(report).collect()
        })
        .await
    }

    pub async fn reports_by(&self, reporter: PlayerId) -> Result<Vec<NewReport>, Error> {
        let sql = "SELECT player, reason, match_id FROM reports WHERE reporter = $1 ORDER BY made_at DESC";
        let report = |row: &AnyRow| {
            Ok(NewReport {
                player: row.try_get("player")?,
                reason: enum_column(row, "reason")?,
                r#match: row.try_get("match_id")?,
            })
        };
        self.read(async |db| {
            sqlx::query(sql)
                .bind(reporter.as_str())
                .fetch_all(db)
                .await?
                .iter()
                .map(report)
                .collect()
        })
        .await
    }

    /// Takes a player out of the queue.
    pub async fn close_reports(&self, player: PlayerId, judge: &Judge<'_>) -> Result<(), Error> {
        self.write(async |db, _| {
            judge.require_power_over(&Member::require(db, player).await?)?;
            let delete = sqlx::query("DELETE FROM reports WHERE player = $1").bind(player.as_str());
            match delete.execute(&mut *db).await?.rows_affected() {
                0 => Ok(()),
                closed => {
                    judge.log(db, AuditAction::CloseReports, player, &closed.to_string()).await
                }
            }
        })
        .await
    }
}

fn case(row: &AnyRow) -> Result<Case, Error> {
    let named = row.try_get::<&str, _>("reasons")?.split(' ');
    let mut reasons: Vec<ReportReason> =
        named.filter_map(|name| serde_json::from_value(name.into()).ok()).collect();
    reasons.sort_unstable();
    reasons.dedup();
    Ok(Case {
        player: player_in(row, "id", "")?,
        reporters: count(row, "reporters")?,
        reasons,
        flagged: count(row, "flagged")? > 0,
        since_ms: count(row, "since")?,
    })
}
