//! Stores guests in the `players` table, so that they have a profile before their first match.

use picas_protocol::Player;

use crate::connection::Connection;
use crate::database::now;
use crate::{Error, Records};

impl Records {
    /// Inserts these guests, or updates their names if they exist. No guest may appear twice in the
    /// list.
    pub async fn upsert_guests(&self, guests: &[Player]) -> Result<(), Error> {
        self.write(async |db, _| self.add_guests(db, guests).await).await
    }

    /// Gives a player a row if they have none. Their token's name may be older than a row's.
    pub(crate) async fn add_missing_guest(
        &self,
        db: &mut Connection,
        guest: &Player,
    ) -> Result<(), Error> {
        let sql =
            "INSERT INTO players (id, name, created_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        sqlx::query(sql)
            .bind(guest.id.as_str())
            .bind(guest.name.as_str())
            .bind(now())
            .execute(db)
            .await?;
        Ok(())
    }

    pub(crate) async fn add_guests(
        &self,
        db: &mut Connection,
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
