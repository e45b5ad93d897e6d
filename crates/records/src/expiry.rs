//! Deletes the rows that are kept only for a time.

use crate::database::{DAY_MS, now};
use crate::rating_update::MAX_REPEATS;
use crate::{Error, Records, departed};

/// Each statement deletes the rows from before `$1`, and has beside it how long they are kept.
const EXPIRING: [(&str, i64); 4] = [
    // Few guests who have never played come back, and one who does gets a new row.
    (
        "DELETE FROM players WHERE id IN (SELECT id FROM players \
         WHERE kind = 'guest' AND played = 0 AND revision = 0 AND created_at < $1 LIMIT 1000)",
        30 * DAY_MS,
    ),
    (
        "DELETE FROM pairs WHERE players IN (SELECT players FROM pairs WHERE rated_at < $1 LIMIT 10000)",
        MAX_REPEATS * DAY_MS,
    ),
    ("DELETE FROM reports WHERE made_at < $1", 90 * DAY_MS),
    ("DELETE FROM departed WHERE deleted_at < $1", departed::KEPT_FOR_MS),
];

impl Records {
    /// Deletes a batch of each kind of expired row.
    pub async fn forget_expired(&self) -> Result<(), Error> {
        for (sql, kept_for) in EXPIRING {
            self.write(async |db, _| {
                Ok(sqlx::query(sql).bind(now() - kept_for).execute(db).await?)
            })
            .await?;
        }
        Ok(())
    }
}
