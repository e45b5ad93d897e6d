//! The feed of all results and corrections, and the places of the lobby's own tasks in it.

use picas_protocol::ErrorCode;
use picas_protocol::record::{Correction, FeedResult};
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::connection::Connection;
use crate::history::{page, record_after, select_matches};
use crate::member::{count, enum_column};
use crate::{Error, Page, Records};

/// A task that works through the feed.
#[derive(Clone, Copy)]
pub enum Follower {
    Webhook,
    Analysis,
}

impl Follower {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Webhook => "webhook",
            Self::Analysis => "analysis",
        }
    }
}

impl Records {
    /// Returns up to `limit` entries with sequence numbers above `after`, in order, each with its number.
    /// Numbers are assigned in commit order, so a reader who follows the cursor never misses one.
    pub async fn feed(
        &self,
        after: i64,
        limit: u16,
        with_corrections: bool,
    ) -> Result<Page<(i64, FeedResult)>, Error> {
        // One statement sees both tables at one instant, so an entry can't fall between two reads.
        let query = select_matches!(
            "e.seq, e.kind AS correction, e.reason AS why, made_at, change0, change1, tag, \
             a.subject AS subject0, b.subject AS subject1",
            "(SELECT * FROM (SELECT * FROM corrections WHERE seq > $1 ORDER BY seq LIMIT $3) c UNION ALL \
             SELECT seq, seq, NULL, NULL, NULL, NULL, NULL \
             FROM (SELECT seq FROM matches WHERE seq > $1 ORDER BY seq LIMIT $2) r) e \
             JOIN matches m ON m.seq = e.match_seq",
            "ORDER BY e.seq LIMIT $2"
        );
        let rows = i64::from(limit) + 1;
        let query = query.bind(after).bind(rows).bind(if with_corrections { rows } else { 0 });
        self.read(async |db| {
            if after > last_seq(db).await? {
                let message =
                    "this cursor is past the last result: has the database been restored?";
                return Err(Error::refused(ErrorCode::BadRequest, message));
            }
            page(&query.fetch_all(db).await?, limit, entry)
        })
        .await
    }

    /// Returns the number of the last entry that the task has dealt with, and that of the feed's last. A task
    /// that has never run starts with the matches that ended after `since_ms`.
    pub async fn place_of(&self, task: Follower, since_ms: u64) -> Result<(i64, i64), Error> {
        let (known, last): (Option<i64>, _) =
            self.read(async |db| Ok((place(db, task).await?, last_seq(db).await?))).await?;
        if let Some(known) = known {
            return Ok((known, last));
        }
        let sql = "INSERT INTO cursors VALUES ($1, coalesce((SELECT seq FROM matches WHERE ended_at < $2 \
            ORDER BY seq DESC LIMIT 1), 0)) ON CONFLICT DO NOTHING";
        self.write(async |db, counters| {
            sqlx::query(sql)
                .bind(task.name())
                .bind(since_ms.cast_signed())
                .execute(&mut *db)
                .await?;
            Ok((place(db, task).await?.unwrap_or_default(), counters.last_seq))
        })
        .await
    }

    /// Notes that the task has dealt with every entry up to `seq`. It never goes back.
    pub async fn advance(&self, task: Follower, seq: i64) -> Result<(), Error> {
        self.write(async |db, _| advance(db, task, seq).await).await
    }
}

pub(crate) async fn place(db: &mut Connection, task: Follower) -> Result<Option<i64>, Error> {
    let query = sqlx::query_scalar("SELECT seq FROM cursors WHERE task = $1");
    Ok(query.bind(task.name()).fetch_optional(db).await?)
}

pub(crate) async fn advance(db: &mut Connection, task: Follower, seq: i64) -> Result<(), Error> {
    let update = sqlx::query("UPDATE cursors SET seq = $1 WHERE task = $2 AND seq < $1");
    Ok(update.bind(seq).bind(task.name()).execute(db).await.map(drop)?)
}

async fn last_seq(db: &mut Connection) -> Result<i64, Error> {
    Ok(sqlx::query_scalar("SELECT last_seq FROM ledger").fetch_one(db).await?)
}

fn entry(row: &AnyRow) -> Result<(i64, FeedResult), Error> {
    let correction = match row.try_get::<Option<String>, _>("why")? {
        None => None,
        Some(reason) => Some(Correction {
            kind: enum_column(row, "correction")?,
            reason,
            at_ms: count(row, "made_at")?,
            rating_changes: [row.try_get("change0")?, row.try_get("change1")?],
        }),
    };
    let result = FeedResult {
        record: record_after(row, correction.as_ref().map(|correction| correction.kind))?,
        subjects: [row.try_get("subject0")?, row.try_get("subject1")?],
        tag: row.try_get("tag")?,
        correction,
    };
    Ok((row.try_get("seq")?, result))
}
