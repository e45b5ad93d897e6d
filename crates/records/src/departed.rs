//! Keeps the ratings, sanctions and open suspicions of a platform's user who is deleted, so that logging in again doesn't
//! reset them. They are stored under a keyed hash of the user's subject, with no id, name or match.

use std::collections::BTreeSet;

use picas_protocol::PlayerId;
use picas_protocol::moderation::ReportReason;
use picas_rules::Format;
use serde::{Deserialize, Serialize};

use crate::connection::Connection;
use crate::database::{DAY_MS, now};
use crate::member::enum_column;
use crate::moderation::add_report;
use crate::rating::PlayerRating;
use crate::rating_update::StoredRating;
use crate::{Error, Member, Records};

pub(crate) const KEPT_FOR_MS: i64 = 180 * DAY_MS;

/// What the caller adds to the deletion of a platform's user.
pub struct Departure {
    /// The keyed hash of their issuer and subject.
    pub hash: String,
    /// Their penalties for leaving matches, which the store holds.
    pub penalties: Option<String>,
}

/// The format; the rating, deviation and volatility; the number of matches; and the day of the last.
type KeptRating = (Format, (f64, f64, f64), i64, i64);

/// The `standing` column.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Standing {
    ratings: Vec<KeptRating>,
    banned: bool,
    ban_until: Option<i64>,
    unranked: bool,
    bot_account: bool,
    penalties: Option<String>,
    /// The statistics of their guesses.
    play_record: Option<String>,
    /// What they had open reports for.
    reported_for: BTreeSet<ReportReason>,
}

impl Records {
    pub(crate) async fn keep_standing(
        &self,
        db: &mut Connection,
        member: &Member,
        departure: Departure,
    ) -> Result<(), Error> {
        let ratings = self.load_ratings(db, [member.player.id].into()).await?;
        let ratings = ratings.into_iter().map(|((_, format), StoredRating { rating, .. })| {
            let PlayerRating { glicko, games, rated_at } = rating;
            (format, (glicko.rating, glicko.deviation, glicko.volatility), games, rated_at / DAY_MS)
        });
        let id = member.player.id;
        let play_record = sqlx::query_scalar("SELECT figures FROM play_records WHERE player = $1");
        let reasons = sqlx::query("SELECT DISTINCT reason FROM reports WHERE player = $1");
        let reasons = reasons.bind(id.as_str()).fetch_all(&mut *db).await?;
        let standing = Standing {
            play_record: play_record.bind(id.as_str()).fetch_optional(&mut *db).await?,
            reported_for: reasons
                .iter()
                .filter_map(|row| enum_column(row, "reason").ok())
                .collect(),
            ratings: ratings.collect(),
            banned: member.banned,
            ban_until: member.ban_until,
            unranked: !member.ranked,
            bot_account: member.player.bot_account,
            penalties: departure.penalties,
        };
        if standing != Standing::default() {
            let sql = "INSERT INTO departed VALUES ($1, $2, $3) \
                ON CONFLICT (hash) DO UPDATE SET standing = excluded.standing, deleted_at = excluded.deleted_at";
            let standing = serde_json::to_string(&standing).expect("a standing is plain data");
            sqlx::query(sql).bind(departure.hash).bind(standing).bind(now()).execute(db).await?;
        }
        Ok(())
    }

    /// Gives a new account whatever is kept under one of these hashes. Returns the penalties.
    pub(crate) async fn restore_standing(
        &self,
        db: &mut Connection,
        id: PlayerId,
        hashes: &[String],
    ) -> Result<Option<String>, Error> {
        let mut kept: Option<String> = None;
        for hash in hashes {
            let take = sqlx::query_scalar(
                "DELETE FROM departed WHERE hash = $1 AND deleted_at > $2 RETURNING standing",
            );
            kept =
                kept.or(take.bind(hash).bind(now() - KEPT_FOR_MS).fetch_optional(&mut *db).await?);
        }
        let Some(kept) = kept else { return Ok(None) };
        let standing: Standing =
            serde_json::from_str(&kept).map_err(|_| Error::damaged("a standing"))?;

        let is_banned = standing.banned && standing.ban_until.is_none_or(|until| until > now());
        sqlx::query("UPDATE players SET banned = $1, ban_until = $2, unranked = $3, bot_account = $4 WHERE id = $5")
            .bind(i64::from(is_banned))
            .bind(standing.ban_until.filter(|_| is_banned))
            .bind(i64::from(standing.unranked))
            .bind(i64::from(standing.bot_account))
            .bind(id.as_str())
            .execute(&mut *db)
            .await?;
        let ratings = standing.ratings.iter().map(|&(format, glicko, games, day)| {
            ((id, format), PlayerRating { glicko: glicko.into(), games, rated_at: day * DAY_MS })
        });
        self.add_rating_points(db, ratings.clone().map(|(key, rating)| (key, 0, rating)).collect())
            .await?;
        let rows =
            ratings.map(|(key, rating)| (key, StoredRating { rating, ..StoredRating::default() }));
        self.save_ratings(db, rows.collect()).await?;
        if let Some(figures) = standing.play_record {
            sqlx::query("INSERT INTO play_records VALUES ($1, $2)")
                .bind(id.as_str())
                .bind(figures)
                .execute(&mut *db)
                .await?;
        }
        for reason in standing.reported_for {
            add_report(db, id, None, reason, None).await?;
        }
        Ok(standing.penalties)
    }
}
