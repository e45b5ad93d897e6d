//! Applies a batch of results to the stored ratings.

use std::collections::{BTreeSet, HashMap, HashSet};

use picas_protocol::PlayerId;
use picas_rules::{BySeat, Format, PairedBy, Seat};
use sqlx::Row;

use crate::connection::Connection;
use crate::database::DAY_MS;
use crate::rating::{PlayerRating, discount, rate};
use crate::recording::NewResult;
use crate::{Error, FinishedMatch, Ladder, Records};

/// Each day on which two players don't meet takes one off their count of repeats. So with this cap, a
/// pair is forgotten after as many days.
pub(crate) const MAX_REPEATS: i64 = 30;

/// A row of the `ratings` table.
#[derive(Clone, Default)]
pub(crate) struct StoredRating {
    pub rating: PlayerRating,
    /// The first rivals whom the player has met without choosing them.
    pub rivals: Vec<String>,
    /// When their last match against a rival whom they didn't choose ended, in milliseconds since 1970.
    pub unchosen_at: i64,
}

pub(crate) type StoredRatings = HashMap<(PlayerId, Format), StoredRating>;

impl FinishedMatch {
    /// The winner, if the match changes ratings. It doesn't unless both players have guessed, so that
    /// neither a no-show nor an instant resignation is worth anything.
    fn rated_winner(&self) -> Option<Seat> {
        let counts = |seat| self.guesses[seat] > 0 && !self.players[seat].bot_account;
        self.winner_between_people()
            .filter(|_| self.setup.terms.is_rated() && Seat::BOTH.into_iter().all(counts))
    }

    /// The key of its players in the `pairs` table.
    fn pair(&self) -> String {
        let [one, other] = self.players.0.each_ref().map(|player| player.id.as_str());
        format!("{}{}", one.min(other), one.max(other))
    }
}

impl Records {
    /// `people` are the players who have not been deleted. A match against any other is not rated.
    pub(crate) async fn rate_all(
        &self,
        db: &mut Connection,
        entries: &mut [NewResult<'_>],
        people: &HashSet<String>,
    ) -> Result<(), Error> {
        let mut rated: Vec<_> = entries
            .iter_mut()
            .filter(|entry| {
                entry.result.players.0.iter().all(|player| people.contains(player.id.as_str()))
            })
            .filter_map(|entry| Some((entry.result.rated_winner()?, entry)))
            .collect();
        if rated.is_empty() {
            return Ok(());
        }
        let players =
            rated.iter().flat_map(|(_, entry)| &entry.result.players.0).map(|player| player.id);
        let stored = self.load_ratings(db, players.collect()).await?;
        let mut pairs = self
            .load_pairs(db, rated.iter().map(|(_, entry)| entry.result.pair()).collect())
            .await?;
        let (mut changed, mut points) = (StoredRatings::new(), Vec::new());
        for (winner, entry) in &mut rated {
            let (result, at) = (entry.result, entry.result.ended_at.cast_signed());
            let key = |seat: Seat| (result.players[seat].id, result.setup.terms.format());
            let mut rows = BySeat::from_fn(|seat| {
                changed.get(&key(seat)).or(stored.get(&key(seat))).cloned().unwrap_or_default()
            });
            let (repeats, last_met) = pairs.entry(result.pair()).or_default();
            let recent = (*repeats - (at - *last_met).max(0) / DAY_MS).max(0);
            (*repeats, *last_met) = ((recent + 1).min(MAX_REPEATS), at);

            let before = BySeat::from_fn(|seat| rows[seat].rating);
            let after = discount(
                before,
                rate(before, &result.setup, *winner, at),
                *winner,
                recent,
                result.paired_by,
            );
            entry.ratings = Some([before, after]);
            for seat in Seat::BOTH {
                let (mut rivals, rival) = (
                    std::mem::take(&mut rows[seat].rivals),
                    result.players[seat.rival()].id.to_string(),
                );
                if result.paired_by == PairedBy::Server
                    && rivals.len() < Ladder::MOST_RIVALS.into()
                    && !rivals.contains(&rival)
                {
                    rivals.push(rival);
                }
                let unchosen_at =
                    if result.paired_by == PairedBy::Players { rows[seat].unchosen_at } else { at };
                changed
                    .insert(key(seat), StoredRating { rating: after[seat], rivals, unchosen_at });
                points.push((key(seat), entry.seq, after[seat]));
            }
        }
        self.save_ratings(db, changed).await?;
        self.add_rating_points(db, points).await?;
        let sql = "INSERT INTO pairs (players, repeats, rated_at) VALUES {rows} \
            ON CONFLICT (players) DO UPDATE SET repeats = excluded.repeats, rated_at = excluded.rated_at";
        self.insert(db, (sql, 3), pairs, |row, (pair, (repeats, at))| {
            row.bind(pair).bind(repeats).bind(at)
        })
        .await
    }

    /// Loads the stored ratings of these players, in every format.
    pub(crate) async fn load_ratings(
        &self,
        db: &mut Connection,
        players: HashSet<PlayerId>,
    ) -> Result<StoredRatings, Error> {
        let sql = "SELECT player, format, rating, deviation, volatility, games, rated_at, rivals, unchosen_at \
            FROM ratings WHERE player IN {rows}";
        let query =
            players.iter().fold(self.with_placeholders(sql, 1, players.len()), |query, id| {
                query.bind(id.as_str())
            });
        let mut found = StoredRatings::new();
        for row in query.fetch_all(db).await? {
            let glicko =
                (row.try_get::<f64, _>(2)?, row.try_get::<f64, _>(3)?, row.try_get::<f64, _>(4)?)
                    .into();
            let rating = PlayerRating { glicko, games: row.try_get(5)?, rated_at: row.try_get(6)? };
            let rivals = row.try_get::<&str, _>(7)?.split_whitespace().map(Into::into).collect();
            let key = row.try_get::<&str, _>(0)?.parse().ok().zip(Format::named(row.try_get(1)?));
            let unchosen_at = row.try_get(8)?;
            found.extend(key.map(|key| (key, StoredRating { rating, rivals, unchosen_at })));
        }
        Ok(found)
    }

    pub(crate) async fn save_ratings(
        &self,
        db: &mut Connection,
        ratings: StoredRatings,
    ) -> Result<(), Error> {
        let sql = "INSERT INTO ratings (player, format, rating, deviation, volatility, games, rated_at, rivals, \
            rival_count, unchosen_at) \
            VALUES {rows} ON CONFLICT (player, format) DO UPDATE SET rating = excluded.rating, \
            deviation = excluded.deviation, volatility = excluded.volatility, games = excluded.games, \
            rated_at = excluded.rated_at, rivals = excluded.rivals, rival_count = excluded.rival_count, \
            unchosen_at = excluded.unchosen_at";
        self.insert(
            db,
            (sql, 10),
            ratings,
            |row, ((player, format), StoredRating { rating, rivals, unchosen_at })| {
                let PlayerRating { glicko, games, rated_at } = rating;
                let row = row.bind(player.as_str()).bind(format.name()).bind(glicko.rating);
                let row =
                    row.bind(glicko.deviation).bind(glicko.volatility).bind(games).bind(rated_at);
                row.bind(rivals.join(" ")).bind(rivals.len() as i64).bind(unchosen_at)
            },
        )
        .await
    }

    /// Each point has the sequence number of the match after which the player had that rating.
    pub(crate) async fn add_rating_points(
        &self,
        db: &mut Connection,
        points: Vec<((PlayerId, Format), i64, PlayerRating)>,
    ) -> Result<(), Error> {
        let sql = "INSERT INTO rating_points (player, format, seq, rating, deviation, rated_at) VALUES {rows}";
        self.insert(db, (sql, 6), points, |row, ((player, format), seq, rating)| {
            let row = row.bind(player.as_str()).bind(format.name()).bind(seq);
            row.bind(rating.glicko.rating).bind(rating.glicko.deviation).bind(rating.rated_at)
        })
        .await
    }

    /// Each pair's count of repeats, and when they last met.
    async fn load_pairs(
        &self,
        db: &mut Connection,
        pairs: BTreeSet<String>,
    ) -> Result<HashMap<String, (i64, i64)>, Error> {
        let query = self.with_placeholders(
            "SELECT players, repeats, rated_at FROM pairs WHERE players IN {rows}",
            1,
            pairs.len(),
        );
        let rows =
            pairs.into_iter().fold(query, |query, pair| query.bind(pair)).fetch_all(db).await?;
        rows.iter().map(|row| Ok((row.try_get(0)?, (row.try_get(1)?, row.try_get(2)?)))).collect()
    }
}
