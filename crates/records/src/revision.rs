//! Changes to a player that their existing tokens do not reflect: registration, a new password, a
//! rename, a ban or deletion.
//!
//! Each such change gets an increasing revision number, so that the lobby can find new changes and
//! copy them to the store.

use picas_protocol::{Name, PlayerId};
use sqlx::AnyConnection;

use crate::database::{Counters, now};
use crate::member::select_members;
use crate::{Error, Member, Records, name};

/// Whether a change to a player revokes the tokens that they already have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OldTokens {
    Stay,
    AreRevoked,
}

/// Gives the player the next revision number, and returns their updated row.
pub(crate) async fn revise(
    db: &mut AnyConnection,
    counters: Counters,
    id: PlayerId,
    tokens: OldTokens,
) -> Result<Member, Error> {
    // The number is at least the current time in milliseconds, so that a database restored from a
    // backup does not reuse numbers.
    let revision = counters.last_revision.saturating_add(1).max(now());
    sqlx::query("UPDATE ledger SET last_revision = $1").bind(revision).execute(&mut *db).await?;
    let sql = match tokens {
        OldTokens::Stay => "UPDATE players SET revision = $1 WHERE id = $2",
        OldTokens::AreRevoked => "UPDATE players SET revision = $1, epoch = $1 WHERE id = $2",
    };
    sqlx::query(sql).bind(revision).bind(id.as_str()).execute(&mut *db).await?;
    Member::find(db, id.as_str()).await?.ok_or_else(|| Error::damaged("a player"))
}

impl Records {
    /// Returns up to `limit` players whose latest revision is above `revision`, in order of
    /// revision.
    pub async fn revised_since(&self, revision: u64, limit: u16) -> Result<Vec<Member>, Error> {
        let query =
            select_members!("WHERE revision > 0 AND revision > $1 ORDER BY revision LIMIT $2");
        let query = query.bind(i64::try_from(revision).unwrap_or(i64::MAX)).bind(i64::from(limit));
        self.read(async |db| query.fetch_all(db).await?.iter().map(Member::from_row).collect())
            .await
    }

    /// Renames, bans or unbans a player on the operator's behalf. A guest cannot change a name that
    /// was set this way.
    pub async fn moderate(
        &self,
        id: PlayerId,
        new_name: Option<&Name>,
        banned: Option<bool>,
    ) -> Result<Member, Error> {
        self.write(async |db, counters| {
            let member = Member::require(db, id).await?;
            if let Some(name) = new_name {
                if member.player.account {
                    name::claim(db, id, name).await?;
                }
                let rename =
                    sqlx::query("UPDATE players SET name = $1, name_is_fixed = 1 WHERE id = $2");
                rename.bind(name.as_str()).bind(id.as_str()).execute(&mut *db).await?;
            }
            if let Some(banned) = banned {
                let ban = sqlx::query("UPDATE players SET banned = $1 WHERE id = $2");
                ban.bind(i64::from(banned)).bind(id.as_str()).execute(&mut *db).await?;
            }
            revise(db, counters, id, OldTokens::Stay).await
        })
        .await
    }

    /// Deletes a player's data and revokes their tokens. Their row stays, emptied, because
    /// opponents' matches refer to its id. Repeating the call is harmless.
    pub async fn delete(&self, id: PlayerId) -> Result<Member, Error> {
        self.write(async |db, counters| {
            // A guest may not have a row yet. Create one, since it is needed to revoke their
            // tokens.
            self.add_guests(db, &[picas_protocol::Player::deleted(id)]).await?;
            for sql in [
                "UPDATE players SET kind = 'deleted', name = '', name_is_fixed = 0, password = NULL, \
                 issuer = NULL, subject = NULL, created_at = 0, played = 0, wins = 0, losses = 0 WHERE id = $1",
                "DELETE FROM names WHERE player = $1",
                "DELETE FROM plays WHERE player = $1",
                "DELETE FROM ratings WHERE player = $1",
                "DELETE FROM rating_points WHERE player = $1",
            ] {
                sqlx::query(sql).bind(id.as_str()).execute(&mut *db).await?;
            }
            revise(db, counters, id, OldTokens::AreRevoked).await
        })
        .await
    }
}
