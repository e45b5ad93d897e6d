//! A player's totals and ratings, and the leaderboards. None of them reads a match.

use picas_protocol::PlayerId;
use picas_protocol::record::{Leader, Profile, Rating, RatingPoint, Ratings};
use picas_rules::Format;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::member::{count, player_in};
use crate::{Error, Member, Records};

impl Records {
    pub async fn profile(&self, id: PlayerId) -> Result<Profile, Error> {
        let Member { player, wins, losses, created_at_ms, .. } = self.member(id).await?;
        Ok(Profile { player, wins, losses, created_at_ms, ratings: self.ratings(id).await? })
    }

    pub async fn rating(&self, id: PlayerId, format: Format) -> Result<Rating, Error> {
        let Ratings { positional, totals } = self.ratings(id).await?;
        Ok(if format == Format::Positional { positional } else { totals })
    }

    /// A newcomer's, in a format that the player has not been rated in.
    async fn ratings(&self, id: PlayerId) -> Result<Ratings, Error> {
        let found = self.read(async |db| self.strengths(db, [id].into()).await).await?;
        let rating = |format| {
            let it = found.get(&(id, format)).copied().unwrap_or_default();
            Rating {
                rating: it.glicko.rating,
                deviation: it.glicko.deviation,
                games: it.games.unsigned_abs(),
            }
        };
        Ok(Ratings { positional: rating(Format::Positional), totals: rating(Format::Totals) })
    }

    /// The latest points of a rating's graph, oldest first.
    pub async fn rating_points(
        &self,
        id: PlayerId,
        format: Format,
        most: u16,
    ) -> Result<Vec<RatingPoint>, Error> {
        let sql = "SELECT rating, deviation, rated_at FROM rating_points \
            WHERE player = $1 AND format = $2 ORDER BY seq DESC LIMIT $3";
        let query = sqlx::query(sql).bind(id.as_str()).bind(format.name()).bind(i64::from(most));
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

    /// Accounts with five rated matches or more, best first. The cost grows with `skipped`.
    pub async fn leaders(
        &self,
        format: Format,
        skipped: u16,
        most: u16,
    ) -> Result<Vec<Leader>, Error> {
        let sql = "SELECT id, kind, name, rating, deviation, games FROM ratings JOIN players ON id = player \
            WHERE format = $1 AND games >= 5 AND kind = 'account' AND banned = 0 \
            ORDER BY rating DESC, player LIMIT $2 OFFSET $3";
        let query =
            sqlx::query(sql).bind(format.name()).bind(i64::from(most)).bind(i64::from(skipped));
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
