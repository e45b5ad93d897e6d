//! Reads profiles, ratings and leaderboards. These use stored totals, and never scan matches.

use picas_protocol::PlayerId;
use picas_protocol::record::{Leader, Profile, Rating, RatingPoint, Ratings};
use picas_rules::Format;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::member::{count, player_in};
use crate::{Error, Member, Records};

/// The leaderboard query. `CROSS JOIN` fixes the join order, which makes SQLite read the index in
/// order. Once it has table statistics, it would otherwise choose to sort all players.
const LEADERS: &str = "SELECT id, kind, name, rating, deviation, games FROM ratings CROSS JOIN players \
    WHERE id = player AND format = $1 AND games >= 5 AND kind = 'account' AND banned = 0 \
    ORDER BY rating DESC, player LIMIT $2 OFFSET $3";

impl Records {
    pub async fn profile(&self, id: PlayerId) -> Result<Profile, Error> {
        let Member { player, wins, losses, created_at_ms, .. } = self.member(id).await?;
        Ok(Profile { player, wins, losses, created_at_ms, ratings: self.ratings(id).await? })
    }

    pub async fn rating(&self, id: PlayerId, format: Format) -> Result<Rating, Error> {
        let Ratings { positional, totals } = self.ratings(id).await?;
        Ok(if format == Format::Positional { positional } else { totals })
    }

    /// Returns the player's rating in each format. A format in which they have played no rated
    /// match gets the initial rating.
    async fn ratings(&self, id: PlayerId) -> Result<Ratings, Error> {
        let found = self.read(async |db| self.load_ratings(db, [id].into()).await).await?;
        let rating = |format| {
            let stored = found.get(&(id, format)).copied().unwrap_or_default();
            Rating {
                rating: stored.glicko.rating,
                deviation: stored.glicko.deviation,
                games: stored.games.unsigned_abs(),
            }
        };
        Ok(Ratings { positional: rating(Format::Positional), totals: rating(Format::Totals) })
    }

    /// Returns the player's rating after each of their last `limit` rated matches, oldest first.
    pub async fn rating_points(
        &self,
        id: PlayerId,
        format: Format,
        limit: u16,
    ) -> Result<Vec<RatingPoint>, Error> {
        let sql = "SELECT rating, deviation, rated_at FROM rating_points \
            WHERE player = $1 AND format = $2 ORDER BY seq DESC LIMIT $3";
        let query = sqlx::query(sql).bind(id.as_str()).bind(format.name()).bind(i64::from(limit));
        let point = |row: &AnyRow| {
            Ok(RatingPoint {
                rating: row.try_get(0)?,
                deviation: row.try_get(1)?,
                at_ms: count(row, "rated_at")?,
            })
        };
        self.read(async |db| {
            Member::require(db, id).await?;
            query.fetch_all(db).await?.iter().rev().map(point).collect()
        })
        .await
    }

    /// Returns a page of the leaderboard: accounts with at least five rated matches, best first.
    /// `skipped` is an SQL offset, so the cost grows with it.
    pub async fn leaders(
        &self,
        format: Format,
        skipped: u16,
        limit: u16,
    ) -> Result<Vec<Leader>, Error> {
        let query = sqlx::query(LEADERS)
            .bind(format.name())
            .bind(i64::from(limit))
            .bind(i64::from(skipped));
        let leader = |(rank, row): (u64, &AnyRow)| {
            let rating = Rating {
                rating: row.try_get(3)?,
                deviation: row.try_get(4)?,
                games: count(row, "games")?,
            };
            Ok(Leader { rank, player: player_in(row, ["id", "kind", "name"])?, rating })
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
            INSERT INTO ratings SELECT id, 'totals', 1.0 * id, 50, 0.06, 40, 0 FROM players; ANALYZE";
        for sql in [include_str!("../migrations/sqlite/0001_records.sql"), fill] {
            sqlx::raw_sql(sql).execute(&mut *db).await.unwrap();
        }
        let explain = sqlx::query(AssertSqlSafe(format!("EXPLAIN QUERY PLAN {LEADERS}")));
        let rows = explain.bind("totals").bind(50).bind(0).fetch_all(db).await.unwrap();
        let plan: Vec<String> = rows.iter().map(|row| row.get("detail")).collect();
        assert!(plan[0].contains("INDEX leaderboards"), "{plan:?}");
        assert!(plan.iter().all(|step| !step.contains("TEMP B-TREE")), "{plan:?}");
    }
}
