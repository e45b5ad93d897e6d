//! Reads profiles and ratings. These use stored totals, and never scan matches.

use picas_protocol::PlayerId;
use picas_protocol::record::{LadderProgress, Profile, Rating, RatingPoint, Ratings};
use picas_rules::Format;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::member::count;
use crate::rating_update::StoredRating;
use crate::{Error, Ladder, Member, Records};

impl Records {
    pub async fn profile(&self, id: PlayerId, ladder: &Ladder) -> Result<Profile, Error> {
        let (member, [positional, totals]) = (self.member(id).await?, self.ratings(id).await?);
        let ladder = LadderProgress {
            positional: ladder.eligibility(&member, &positional),
            totals: ladder.eligibility(&member, &totals),
        };
        let ratings = Ratings { positional: shown(&positional), totals: shown(&totals) };
        let Member { player, wins, losses, created_at_ms, .. } = member;
        Ok(Profile { player, wins, losses, created_at_ms, ratings, ladder })
    }

    pub async fn rating(&self, id: PlayerId, format: Format) -> Result<Rating, Error> {
        let [positional, totals] = &self.ratings(id).await?;
        Ok(shown(if format == Format::Positional { positional } else { totals }))
    }

    /// Returns the player's positional and totals ratings. A format in which they have played no rated
    /// match gets the initial rating.
    async fn ratings(&self, id: PlayerId) -> Result<[StoredRating; 2], Error> {
        let mut found = self.read(async |db| self.load_ratings(db, [id].into()).await).await?;
        Ok([Format::Positional, Format::Totals]
            .map(|format| found.remove(&(id, format)).unwrap_or_default()))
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
}

fn shown(StoredRating { rating, .. }: &StoredRating) -> Rating {
    Rating {
        rating: rating.glicko.rating,
        deviation: rating.glicko.deviation,
        games: rating.games.unsigned_abs(),
    }
}
