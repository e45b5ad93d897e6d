//! Stores the statistics of each rated player's guesses. Their meaning is left to the caller.

use std::collections::BTreeSet;

use picas_protocol::PlayerId;
use picas_protocol::moderation::ReportReason;
use sqlx::Row;
use sqlx::any::AnyRow;

use super::add_report;
use crate::{Error, Follower, Records, feed};

impl Records {
    /// Returns the logs of the matches numbered above `after`, and up to `until`, that changed ratings.
    pub async fn rated_logs(&self, after: i64, until: i64) -> Result<Vec<String>, Error> {
        let sql = "SELECT entries FROM matches m JOIN logs l ON l.seq = m.seq \
            WHERE m.seq > $1 AND m.seq <= $2 AND after0 IS NOT NULL ORDER BY m.seq";
        let log = |row: &AnyRow| Ok(row.try_get::<&str, _>(0)?.trim_end_matches(' ').into());
        self.read(async |db| {
            sqlx::query(sql).bind(after).bind(until).fetch_all(db).await?.iter().map(log).collect()
        })
        .await
    }

    pub async fn play_record(&self, player: PlayerId) -> Result<Option<String>, Error> {
        let query = sqlx::query_scalar("SELECT figures FROM play_records WHERE player = $1");
        self.read(async |db| Ok(query.bind(player.as_str()).fetch_optional(db).await?)).await
    }

    /// Updates these players' records, and moves the analysis on from `after` to `until`. It does nothing if
    /// another lobby has moved it already. `update` gets a player's stored record, and returns the new one
    /// and whether to report them. Returns how many were reported.
    pub async fn update_play_records(
        &self,
        (after, until): (i64, i64),
        players: BTreeSet<PlayerId>,
        update: impl Fn(PlayerId, Option<&str>) -> (String, bool),
    ) -> Result<usize, Error> {
        self.write(async |db, _| {
            if feed::place(db, Follower::Analysis).await? != Some(after) {
                return Ok(0);
            }
            feed::advance(db, Follower::Analysis, until).await?;
            if players.is_empty() {
                return Ok(0);
            }
            let sql = "SELECT id, figures FROM players LEFT JOIN play_records ON player = id \
                WHERE id IN {rows} AND kind <> 'deleted'";
            let query = players.iter().fold(self.with_placeholders(sql, 1, players.len()), |query, id| query.bind(id.as_str()));
            let (mut records, mut reported) = (Vec::new(), 0);
            for row in query.fetch_all(&mut *db).await? {
                let id = row.try_get::<&str, _>(0)?.parse().map_err(|_| Error::damaged("a player's id"))?;
                let (figures, is_reported) = update(id, row.try_get(1)?);
                if is_reported {
                    add_report(db, id, None, ReportReason::Solver, None).await?;
                    reported += 1;
                }
                records.push((id, figures));
            }
            let sql = "INSERT INTO play_records VALUES {rows} ON CONFLICT (player) DO UPDATE SET figures = excluded.figures";
            self.insert(db, (sql, 2), records, |row, (id, figures)| row.bind(id.as_str()).bind(figures)).await?;
            Ok(reported)
        })
        .await
    }
}
