//! Deletes a player's data, together with that of the guests who they were before logging in.

use picas_protocol::moderation::AuditAction;
use picas_protocol::{Player, PlayerId};

use crate::connection::Connection;
use crate::database::Counters;
use crate::revision::{OldTokens, revise};
use crate::{Departure, Error, Judge, Member, Records, daily, relation};

/// How many former guests are kept for one account. It bounds the work of a deletion.
const MAX_FORMER_GUESTS: i64 = 50;

impl Records {
    /// Notes that this guest has logged in to the account. A guest's token is lost by that, so they
    /// could not delete the guest's data themselves. Their daily results, follows and blocks go
    /// to the account.
    pub async fn add_former_guest(&self, account: PlayerId, guest: PlayerId) -> Result<(), Error> {
        let sql = "INSERT INTO former_guests (account, guest) SELECT $1, $2 \
            WHERE (SELECT count(*) FROM former_guests WHERE account = $1) < $3 ON CONFLICT DO NOTHING";
        let insert = sqlx::query(sql).bind(account.as_str()).bind(guest.as_str());
        self.write(async |db, counters| {
            insert.bind(MAX_FORMER_GUESTS).execute(&mut *db).await?;
            relation::copy_lists(db, counters, guest, account).await?;
            daily::move_plays(db, guest, account).await
        })
        .await
    }

    /// Deletes a player's data and revokes their tokens, and does the same for their former guests.
    /// Returns all of them. Repeating the call is harmless. `judge` is given unless the player asked for it.
    pub async fn delete(
        &self,
        id: PlayerId,
        departure: Option<Departure>,
        judge: Option<&Judge<'_>>,
    ) -> Result<Vec<Member>, Error> {
        self.write(async |db, counters| {
            let member =
                Member::find(db, id.as_str()).await?.filter(|member| !member.player.deleted);
            if let Some((member, departure)) = member.as_ref().zip(departure) {
                self.keep_standing(db, member, departure).await?;
            }
            if let Some(judge) = judge.filter(|_| member.is_some()) {
                judge.log(db, AuditAction::Delete, id, "").await?;
            }
            // A guest who has registered since is an account of their own, and stays. So does a banned
            // one, whom only the operator may delete.
            let sql = "SELECT guest FROM former_guests JOIN players ON id = guest \
                WHERE account = $1 AND kind = 'guest' AND banned = 0";
            let guests: Vec<String> =
                sqlx::query_scalar(sql).bind(id.as_str()).fetch_all(&mut *db).await?;
            let mut deleted = vec![self.erase(db, counters, id).await?];
            for guest in guests {
                let guest = guest.parse().map_err(|_| Error::damaged("a player's id"))?;
                deleted.push(self.erase(db, counters, guest).await?);
            }
            Ok(deleted)
        })
        .await
    }

    /// Empties the player's row. It stays, because their rivals' matches refer to its id.
    async fn erase(
        &self,
        db: &mut Connection,
        counters: &mut Counters,
        id: PlayerId,
    ) -> Result<Member, Error> {
        // A guest may not have a row yet. Create one, since it is needed to revoke their tokens.
        self.add_guests(db, &[Player::deleted(id)]).await?;
        for sql in [
            "UPDATE players SET kind = 'deleted', name = '', name_is_fixed = 0, password = NULL, \
             recovery_code = NULL, ban_reason = NULL, issuer = NULL, subject = NULL, created_at = 0, \
             played = 0, wins = 0, losses = 0, blocks = NULL, hides_status = 0, ban_until = NULL, \
             ban_ms = NULL, unranked = 0, moderator = 0, bot_account = 0 WHERE id = $1",
            "UPDATE audit SET detail = '', reason = '' WHERE player = $1 AND match_id IS NULL",
            "UPDATE corrections SET reason = '' \
             WHERE kind = 'refunded' AND match_seq IN (SELECT seq FROM plays WHERE player = $1)",
            "DELETE FROM reports WHERE player = $1 OR reporter = $1",
            "DELETE FROM play_records WHERE player = $1",
            "DELETE FROM former_guests WHERE account = $1 OR guest = $1",
            "DELETE FROM daily_plays WHERE player = $1",
            "DELETE FROM follows WHERE follower = $1 OR followed = $1",
            "DELETE FROM progress WHERE player = $1",
            "DELETE FROM names WHERE player = $1",
            "DELETE FROM placings WHERE player = $1",
            "DELETE FROM plays WHERE player = $1",
            "DELETE FROM ratings WHERE player = $1",
            "DELETE FROM rating_points WHERE player = $1",
        ] {
            sqlx::query(sql).bind(id.as_str()).execute(&mut *db).await?;
        }
        revise(db, counters, id, OldTokens::AreRevoked).await
    }
}
