//! Guests' rows, which give them a profile before their first match.

use std::time::Duration;

use picas_protocol::Player;
use sqlx::AnyConnection;

use crate::database::now;
use crate::{Error, Records};

/// Most visitors who have not played by now never will. One who does gets a new row.
const IDLE_KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

impl Records {
    /// Adds these guests, each named once, or gives them their new names.
    pub async fn note_guests(&self, guests: &[Player]) -> Result<(), Error> {
        self.write(async |db, _| self.add_guests(db, guests).await).await
    }

    /// Deletes up to a thousand guests who have long had nothing but a name. Returns how many.
    pub async fn forget_idle_guests(&self) -> Result<u64, Error> {
        let sql = "DELETE FROM players WHERE id IN (SELECT id FROM players \
            WHERE kind = 'guest' AND played = 0 AND revision = 0 AND created_at < $1 LIMIT 1000)";
        let before = now() - IDLE_KEPT_FOR.as_millis() as i64;
        self.write(async |db, _| {
            Ok(sqlx::query(sql).bind(before).execute(db).await?.rows_affected())
        })
        .await
    }

    pub(crate) async fn add_guests(
        &self,
        db: &mut AnyConnection,
        guests: &[Player],
    ) -> Result<(), Error> {
        let sql = "INSERT INTO players (id, name, created_at) VALUES {rows} ON CONFLICT (id) \
            DO UPDATE SET name = excluded.name WHERE players.kind = 'guest' AND players.name_is_fixed = 0";
        self.insert(db, (sql, 3), guests, |row, guest| {
            row.bind(guest.id.as_str()).bind(guest.name.as_str()).bind(now())
        })
        .await
    }
}
