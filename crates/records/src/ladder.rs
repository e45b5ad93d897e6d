//! The leaderboards, and what it takes to be on one.

use std::time::Duration;

use picas_protocol::record::{Eligibility, Leader, Rating, Requirement};
use picas_rules::Format;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::database::now;
use crate::member::{count, player_in};
use crate::rating_update::StoredRating;
use crate::{Error, Member, Records};

/// Builds the leaderboard's query. `$indexed` is the condition of the index to read. `CROSS JOIN` fixes the
/// join order, which makes SQLite read that index in order and not sort all players. Adding 0 keeps
/// a column's condition from choosing the other index.
macro_rules! leaders {
    ($indexed:literal) => {
        concat!(
            "SELECT id, kind, name, bot_account, rating, deviation, games FROM ratings CROSS JOIN players \
             WHERE id = player AND format = $1 AND ",
            $indexed,
            " AND games + 0 >= 5 AND rival_count + 0 >= $2 AND deviation <= $3 \
             AND CASE $2 WHEN 0 THEN rated_at ELSE unchosen_at END >= $4 \
             AND kind = 'account' AND banned = 0 AND unranked = 0 AND bot_account = 0 \
             ORDER BY rating DESC, player LIMIT $5 OFFSET $6"
        )
    };
}
const LEADERS: &str = leaders!("rival_count >= 10");
/// This reads past every player who lacks rivals, which only a small site can afford.
const LEADERS_WITH_FEWER_RIVALS: &str = leaders!("games >= 5");

/// The queries above have this number too.
const FEWEST_GAMES: i64 = 5;

/// What a place on a leaderboard takes.
#[derive(Clone, Copy, Debug)]
pub struct Ladder {
    /// The number of different rivals whom the player didn't choose.
    pub rivals: u8,
    pub max_deviation: u16,
    /// The longest time since the player's last rated match. It must be against a rival whom they didn't
    /// choose, unless no such rivals are asked for.
    pub max_idle: Duration,
}

impl Default for Ladder {
    fn default() -> Self {
        Self {
            rivals: Self::MOST_RIVALS,
            max_deviation: 110,
            max_idle: Duration::from_secs(30 * 24 * 3600),
        }
    }
}

impl Ladder {
    /// No more rivals than this are kept for a player, so no more can be asked for.
    pub const MOST_RIVALS: u8 = 10;

    fn active_since(&self) -> i64 {
        now() - self.max_idle.as_millis() as i64
    }

    pub(crate) fn eligibility(
        &self,
        member: &Member,
        StoredRating { rating, rivals, unchosen_at }: &StoredRating,
    ) -> Eligibility {
        let Member { player, banned, ranked, .. } = member;
        let last_played = if self.rivals == 0 { rating.rated_at } else { *unchosen_at };
        let requirements = [
            (Requirement::Admitted, player.account && !player.bot_account && *ranked && !banned),
            (
                Requirement::Settled,
                rating.games >= FEWEST_GAMES
                    && rating.glicko.deviation <= self.max_deviation.into(),
            ),
            (Requirement::Recent, last_played >= self.active_since()),
            (Requirement::Rivals, rivals.len() >= self.rivals.into()),
        ];
        Eligibility {
            missing: requirements
                .into_iter()
                .filter_map(|(what, is_met)| (!is_met).then_some(what))
                .collect(),
            rivals: rivals.len() as u64,
            rivals_needed: self.rivals.into(),
        }
    }
}

impl Records {
    /// Returns a page of a leaderboard, best first. `skipped` is an SQL offset, so the cost grows with it.
    pub async fn leaders(
        &self,
        ladder: &Ladder,
        format: Format,
        skipped: u16,
        limit: u16,
    ) -> Result<Vec<Leader>, Error> {
        let sql =
            if ladder.rivals < Ladder::MOST_RIVALS { LEADERS_WITH_FEWER_RIVALS } else { LEADERS };
        let query = sqlx::query(sql)
            .bind(format.name())
            .bind(i64::from(ladder.rivals))
            .bind(f64::from(ladder.max_deviation))
            .bind(ladder.active_since())
            .bind(i64::from(limit))
            .bind(i64::from(skipped));
        let leader = |(rank, row): (u64, &AnyRow)| {
            let rating = Rating {
                rating: row.try_get("rating")?,
                deviation: row.try_get("deviation")?,
                games: count(row, "games")?,
            };
            Ok(Leader { rank, player: player_in(row, "id", "")?, rating })
        };
        let rows = self.read(async |db| Ok(query.fetch_all(db).await?)).await?;
        (u64::from(skipped) + 1..).zip(&rows).map(leader).collect()
    }
}

#[cfg(test)]
mod tests {
    use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

    use super::*;

    #[tokio::test]
    async fn an_analysed_sqlite_reads_a_leaderboard_from_its_index() {
        let db = &mut SqliteConnection::connect("sqlite::memory:").await.unwrap();
        let fill = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) \
            INSERT INTO players (id, kind, name, created_at) SELECT i, 'account', 'Ana', 0 FROM n; \
            INSERT INTO ratings SELECT id, 'totals', 1.0 * id, 50, 0.06, 40, 0, '', 10, 0 FROM players; ANALYZE";
        let first = include_str!("../migrations/sqlite/0001_records.sql");
        for sql in [first, include_str!("../migrations/sqlite/0005_moderation.sql"), fill] {
            sqlx::raw_sql(sql).execute(&mut *db).await.unwrap();
        }
        for (sql, index) in
            [(LEADERS, "INDEX ladder"), (LEADERS_WITH_FEWER_RIVALS, "INDEX leaderboards")]
        {
            let explain =
                sqlx::query(AssertSqlSafe(format!("EXPLAIN QUERY PLAN {sql}"))).bind("totals");
            let explain =
                [10, 110, 0, 50, 0].into_iter().fold(explain, |query, value| query.bind(value));
            let plan: Vec<String> = explain
                .fetch_all(&mut *db)
                .await
                .unwrap()
                .iter()
                .map(|row| row.get("detail"))
                .collect();
            assert!(plan[0].contains(index), "{plan:?}");
            assert!(plan.iter().all(|step| !step.contains("TEMP B-TREE")), "{plan:?}");
        }
    }
}
