//! Reads recorded matches: a single match, and a player's history.
//!
//! Each match gets a sequence number when it is recorded. Pagination uses that number as its
//! cursor, never an offset.

use std::time::Duration;

use picas_protocol::record::{CorrectionKind, MatchRecord, RatingChange};
use picas_protocol::{Failure, MatchId, MatchResult, PlayerId, Terms};
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::database::now;
use crate::member::{count, enum_column, player_in};
use crate::{Error, Member, Records};

/// Builds a query that returns matches with their players. `$source` is the `FROM` clause, and must
/// call the matches `m`. `$columns` are selected too, and must include `seq`.
macro_rules! select_matches {
    ($columns:literal, $source:literal, $rest:literal) => {
        sqlx::query(concat!(
            "SELECT ",
            $columns,
            ", m.id, player0, player1, length, repeats, format, clock_ms, rated, first_seat, \
             winner, m.reason, guesses0, guesses1, started_at, ended_at, before0, after0, before1, after1, \
             tournament, corrected, a.kind AS kind0, a.name AS name0, a.bot_account AS bot_account0, \
             b.kind AS kind1, b.name AS name1, b.bot_account AS bot_account1 FROM ",
            $source,
            " LEFT JOIN players a ON a.id = player0 LEFT JOIN players b ON b.id = player1 ",
            $rest
        ))
    };
}
pub(crate) use select_matches;

/// One page of a list of matches or tournaments.
pub struct Page<T> {
    pub items: Vec<T>,
    /// The sequence number of the last item, or `None` if the page is empty.
    pub last: Option<i64>,
    pub has_more: bool,
}

impl<T> Page<T> {
    /// The cursor of the page that follows, if one does.
    pub fn next(&self) -> Option<String> {
        self.last.filter(|_| self.has_more).map(|place| place.to_string())
    }
}

impl Records {
    /// Returns up to `limit` of a player's matches, newest first, with sequence numbers below
    /// `before`.
    pub async fn history(
        &self,
        player: PlayerId,
        before: Option<i64>,
        limit: u16,
    ) -> Result<Page<MatchRecord>, Error> {
        let query = select_matches!(
            "m.seq",
            "(SELECT seq FROM plays WHERE player = $1 AND seq < $2 ORDER BY seq DESC LIMIT $3) p \
             JOIN matches m ON m.seq = p.seq",
            "ORDER BY p.seq DESC"
        );
        let query =
            query.bind(player.as_str()).bind(before.unwrap_or(i64::MAX)).bind(i64::from(limit) + 1);
        self.read(async |db| {
            let rows = query.fetch_all(&mut *db).await?;
            if rows.is_empty() {
                Member::require(db, player).await?;
            }
            page(&rows, limit, record)
        })
        .await
    }

    /// Returns the ids of up to `limit` matches, newest first, with sequence numbers below `before`.
    pub async fn match_ids(&self, before: Option<i64>, limit: u16) -> Result<Page<MatchId>, Error> {
        let query =
            sqlx::query("SELECT seq, id FROM matches WHERE seq < $1 ORDER BY seq DESC LIMIT $2");
        let query = query.bind(before.unwrap_or(i64::MAX)).bind(i64::from(limit) + 1);
        let id = |row: &AnyRow| {
            row.try_get::<&str, _>("id")?.parse().map_err(|_| Error::damaged("a match's id"))
        };
        self.read(async |db| page(&query.fetch_all(db).await?, limit, id)).await
    }

    pub async fn match_record(&self, id: MatchId) -> Result<MatchRecord, Error> {
        let query = select_matches!("m.seq", "matches m", "WHERE m.id = $1").bind(id.as_str());
        let row = self.read(async |db| Ok(query.fetch_optional(db).await?)).await?;
        record(&row.ok_or_else(Failure::no_such_match)?)
    }

    /// Returns a match's log, exactly as it was given in [`crate::FinishedMatch::log`].
    pub async fn log(&self, id: MatchId) -> Result<String, Error> {
        let sql = "SELECT entries FROM matches m JOIN logs l ON l.seq = m.seq WHERE m.id = $1";
        let found = self.read(async |db| {
            Ok(sqlx::query_scalar(sql).bind(id.as_str()).fetch_optional(db).await?)
        });
        let padded: String = found.await?.ok_or_else(Failure::no_such_match)?;
        Ok(padded.trim_end_matches(' ').into())
    }

    /// Deletes those of the thousand earliest logs whose match ended over `age` ago. Returns how many.
    pub async fn prune_logs(&self, age: Duration) -> Result<u64, Error> {
        let sql = "DELETE FROM logs WHERE seq IN (SELECT m.seq \
            FROM (SELECT seq FROM logs ORDER BY seq LIMIT 1000) l JOIN matches m ON m.seq = l.seq \
            WHERE m.ended_at < $1)";
        let before = now() - age.as_millis() as i64;
        self.write(async |db, _| {
            Ok(sqlx::query(sql).bind(before).execute(db).await?.rows_affected())
        })
        .await
    }
}

/// Builds a page from a query that asked for one row more than `limit`. If that extra row is
/// present, another page follows.
pub(crate) fn page<T>(
    rows: &[AnyRow],
    limit: u16,
    read: impl Fn(&AnyRow) -> Result<T, Error>,
) -> Result<Page<T>, Error> {
    let shown = &rows[..rows.len().min(limit.into())];
    Ok(Page {
        items: shown.iter().map(read).collect::<Result<_, _>>()?,
        last: shown.last().map(|row| row.try_get("seq")).transpose()?,
        has_more: shown.len() < rows.len(),
    })
}

/// A match as it stands now.
pub(crate) fn record(row: &AnyRow) -> Result<MatchRecord, Error> {
    let is_corrected = row.try_get::<Option<&str>, _>("corrected")?.is_some();
    record_after(row, is_corrected.then(|| enum_column(row, "corrected")).transpose()?)
}

/// A match as it stood after this correction, or before any.
pub(crate) fn record_after(
    row: &AnyRow,
    correction: Option<CorrectionKind>,
) -> Result<MatchRecord, Error> {
    let change = |before, after| {
        let both =
            row.try_get::<Option<f64>, _>(before)?.zip(row.try_get::<Option<f64>, _>(after)?);
        Ok::<_, Error>(both.map(|(before, after)| RatingChange { before, after }))
    };
    let winner = row.try_get::<Option<i64>, _>("winner")?.map(|seat| u8::from(seat != 0));
    let mut ratings =
        change("before0", "after0")?.zip(change("before1", "after1")?).map(<[_; 2]>::from);
    match (correction, &mut ratings) {
        (Some(CorrectionKind::Annulled), _) => ratings = None,
        (Some(CorrectionKind::Refunded), Some(changes)) => {
            let loser = &mut changes[usize::from(winner == Some(0))];
            loser.after = loser.before;
        }
        _ => {}
    }
    Ok(MatchRecord {
        id: row.try_get::<&str, _>("id")?.parse().map_err(|_| Error::damaged("a match's id"))?,
        result: MatchResult { winner, reason: enum_column(row, "reason")? },
        terms: Terms {
            length: row.try_get("length")?,
            repeats: count(row, "repeats")? != 0,
            format: enum_column(row, "format")?,
            clock_ms: row.try_get("clock_ms")?,
            rated: count(row, "rated")? != 0,
        },
        players: [player_in(row, "player0", "0")?, player_in(row, "player1", "1")?],
        first: u8::from(count(row, "first_seat")? != 0),
        guesses: [count(row, "guesses0")?, count(row, "guesses1")?],
        started_at_ms: count(row, "started_at")?,
        ended_at_ms: count(row, "ended_at")?,
        ratings,
        annulled: correction == Some(CorrectionKind::Annulled),
        tournament: row.try_get::<Option<&str>, _>("tournament")?.and_then(|id| id.parse().ok()),
    })
}
