//! Changes to a player that their existing tokens do not reflect: registration, a new password, a
//! logout, a rename, a ban or deletion.
//!
//! Each such change gets an increasing revision number, so that the lobby can find new changes and
//! copy them to the store.

use picas_protocol::{LoginId, PlayerId};

use crate::connection::Connection;
use crate::database::{Counters, now};
use crate::member::select_members;
use crate::{Error, Member, Records};

/// The list of a player's revoked logins is read whenever one of their tokens is checked, so it is
/// limited. The logout after this many revokes all their tokens, which empties the list.
const MAX_LOGGED_OUT: usize = 500;

/// Whether a change to a player revokes the tokens that they already have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OldTokens {
    Stay,
    AreRevoked,
}

/// Gives the player the next revision number, and returns their updated row.
pub(crate) async fn revise(
    db: &mut Connection,
    counters: &mut Counters,
    id: PlayerId,
    tokens: OldTokens,
) -> Result<Member, Error> {
    // The number is at least the current time in milliseconds, so that a database restored from a
    // backup does not reuse numbers.
    let revision = counters.last_revision.saturating_add(1).max(now());
    counters.last_revision = revision;
    sqlx::query("UPDATE ledger SET last_revision = $1").bind(revision).execute(&mut *db).await?;
    let sql = match tokens {
        OldTokens::Stay => "UPDATE players SET revision = $1 WHERE id = $2",
        OldTokens::AreRevoked => {
            "UPDATE players SET revision = $1, epoch = $1, logged_out = NULL WHERE id = $2"
        }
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

    /// Revokes the tokens of one of the player's logins, or of all of them if `login` is `None`.
    pub async fn log_out(&self, id: PlayerId, login: Option<LoginId>) -> Result<Member, Error> {
        self.write(async |db, counters| {
            let mut logged_out = Member::require(db, id).await?.logged_out;
            let Some(login) = login.filter(|_| logged_out.len() < MAX_LOGGED_OUT) else {
                return revise(db, counters, id, OldTokens::AreRevoked).await;
            };
            logged_out.push(login);
            let logged_out = serde_json::to_string(&logged_out).expect("ids are plain data");
            let update = sqlx::query("UPDATE players SET logged_out = $1 WHERE id = $2");
            update.bind(logged_out).bind(id.as_str()).execute(&mut *db).await?;
            revise(db, counters, id, OldTokens::Stay).await
        })
        .await
    }
}
