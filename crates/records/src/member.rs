//! Reads rows of the `players` table.

use picas_protocol::account::AccountDetails;
use picas_protocol::{Failure, Level, LoginId, Name, Player, PlayerId};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::connection::Connection;
use crate::{Error, Records};

/// The columns that [`Member::from_row`] needs.
macro_rules! member_columns {
    () => {
        "id, kind, name, name_is_fixed, password, recovery_code, subject, banned, ban_reason, epoch, \
         logged_out, revision, created_at, wins, losses, blocks, hides_status, issuer, ban_until, ban_ms, \
         unranked, moderator, bot_account"
    };
}

/// Builds a query that selects those columns.
macro_rules! select_members {
    ($rest:literal) => {
        sqlx::query(concat!("SELECT ", $crate::member::member_columns!(), " FROM players ", $rest))
    };
}
pub(crate) use {member_columns, select_members};

/// A guest or an account, as stored in the `players` table.
#[derive(Clone)]
pub struct Member {
    pub player: Player,
    /// Whether the operator has set this player's name. A guest cannot change such a name.
    pub name_is_fixed: bool,
    /// The player's user id on the host platform, if the account came from there.
    pub subject: Option<String>,
    pub issuer: Option<String>,
    pub banned: bool,
    pub ban_reason: Option<String>,
    /// When a ban for a time ends, in milliseconds since 1970, and how long it was given for.
    pub ban_until: Option<i64>,
    pub ban_ms: Option<i64>,
    /// False if a moderator has taken them off the leaderboard.
    pub ranked: bool,
    pub moderator: bool,
    /// The current token generation. Tokens that carry an earlier one are revoked.
    pub epoch: u64,
    /// The logins of this generation whose tokens are revoked.
    pub logged_out: Vec<LoginId>,
    /// The number of the latest change to this player that their existing tokens do not reflect,
    /// such as a rename or a ban. It is 0 if there has been none.
    pub revision: u64,
    pub created_at_ms: u64,
    pub wins: u64,
    pub losses: u64,
    pub blocks: Vec<PlayerId>,
    /// Whether their followers always see them as offline.
    pub hides_status: bool,
    /// The hashes of the password and of the recovery code.
    pub(crate) password: Option<String>,
    pub(crate) recovery_code: Option<String>,
}

impl Member {
    pub fn has_password(&self) -> bool {
        self.password.is_some()
    }

    pub(crate) fn from_row(row: &AnyRow) -> Result<Self, Error> {
        let logged_out = row.try_get::<Option<&str>, _>("logged_out")?.unwrap_or("[]");
        let blocks = row.try_get::<Option<&str>, _>("blocks")?.unwrap_or("[]");
        Ok(Self {
            player: player_in(row, "id", "")?,
            name_is_fixed: count(row, "name_is_fixed")? != 0,
            subject: row.try_get("subject")?,
            banned: count(row, "banned")? != 0,
            ban_reason: row.try_get("ban_reason")?,
            issuer: row.try_get("issuer")?,
            ban_until: row.try_get("ban_until")?,
            ban_ms: row.try_get("ban_ms")?,
            ranked: count(row, "unranked")? == 0,
            moderator: count(row, "moderator")? != 0,
            epoch: count(row, "epoch")?,
            logged_out: serde_json::from_str(logged_out).map_err(|_| Error::damaged("a login"))?,
            revision: count(row, "revision")?,
            created_at_ms: count(row, "created_at")?,
            wins: count(row, "wins")?,
            losses: count(row, "losses")?,
            blocks: serde_json::from_str(blocks).map_err(|_| Error::damaged("a block"))?,
            hides_status: count(row, "hides_status")? != 0,
            password: row.try_get("password")?,
            recovery_code: row.try_get("recovery_code")?,
        })
    }

    /// Finds a player by id, including one who has been deleted.
    pub(crate) async fn find(db: &mut Connection, id: &str) -> Result<Option<Self>, Error> {
        let row = select_members!("WHERE id = $1").bind(id).fetch_optional(db).await?;
        row.as_ref().map(Self::from_row).transpose()
    }

    pub(crate) async fn require(db: &mut Connection, id: PlayerId) -> Result<Self, Error> {
        let found = Self::find(db, id.as_str()).await?.filter(|member| !member.player.deleted);
        Ok(found.ok_or_else(Failure::no_such_player)?)
    }
}

impl From<Member> for AccountDetails {
    fn from(member: Member) -> Self {
        Self {
            has_password: member.has_password(),
            has_recovery_code: member.recovery_code.is_some(),
            player: member.player,
            subject: member.subject,
            banned: member.banned,
            ban_reason: member.ban_reason.filter(|_| member.banned),
            banned_until_ms: member.ban_until.filter(|_| member.banned).map(i64::unsigned_abs),
            ranked: member.ranked,
            moderator: member.moderator,
        }
    }
}

impl Records {
    pub async fn member(&self, id: PlayerId) -> Result<Member, Error> {
        self.read(async |db| Member::require(db, id).await).await
    }
}

/// Builds a player from a row's `id` column, and from `kind`, `name` and `bot_account` with `suffix` after
/// each. Practice bots have no row in `players`, so their kind is null, and they are recognised by id.
pub(crate) fn player_in(row: &AnyRow, id: &str, suffix: &str) -> Result<Player, Error> {
    let [kind, name, bot_account] =
        ["kind", "name", "bot_account"].map(|column| format!("{column}{suffix}"));
    let id = row.try_get::<&str, _>(id)?.parse().map_err(|_| Error::damaged("a player's id"))?;
    Ok(match row.try_get::<Option<&str>, _>(&*kind)? {
        Some("deleted") => Player::deleted(id),
        Some(kind) => Player {
            account: kind == "account",
            bot_account: count(row, &bot_account)? != 0,
            ..Player::guest(id, Name::from_stored(row.try_get(&*name)?))
        },
        None => {
            let mut bots = Level::ALL.into_iter().map(Player::bot);
            bots.find(|bot| bot.id == id).unwrap_or_else(|| Player::deleted(id))
        }
    })
}

pub(crate) fn count(row: &AnyRow, column: &str) -> Result<u64, Error> {
    u64::try_from(row.try_get::<i64, _>(column)?).map_err(|_| Error::damaged("a count"))
}

/// Parses a text column that holds the wire name of an enum's variant.
pub(crate) fn enum_column<T: DeserializeOwned>(row: &AnyRow, column: &str) -> Result<T, Error> {
    serde_json::from_value(row.try_get::<&str, _>(column)?.into())
        .map_err(|_| Error::damaged(&format!("a {column}")))
}

/// The text that [`enum_column`] reads back.
pub(crate) fn wire_name(variant: impl Serialize) -> String {
    let name = serde_json::to_value(variant).expect("a variant is plain data");
    name.as_str().expect("the variant has no fields").into()
}
