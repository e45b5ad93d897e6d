//! Stores whom each player follows and blocks, and finds the score between two players.

use picas_protocol::friends::Relation;
use picas_protocol::{ErrorCode, Name, Player, PlayerId};
use sqlx::any::AnyRow;

use crate::connection::Connection;
use crate::database::Counters;
use crate::member::{count, member_columns, player_in, select_members};
use crate::revision::{OldTokens, revise};
use crate::{Error, Member, Records, login_form};

/// The limit of each list. Every status in a list of follows is looked up whenever it is shown, and
/// a list of blocks is read whenever its owner's token is checked.
const MAX_LISTED: usize = 200;

const MAX_FOUND: i64 = 20;

/// A player whom somebody follows.
pub struct Followed {
    pub member: Member,
    pub follows_back: bool,
}

impl Records {
    pub async fn follow(&self, follower: &Player, followed: PlayerId) -> Result<(), Error> {
        self.write_own(follower, async |db| {
            Member::require(db, followed).await?;
            let sql = "SELECT count(*) FROM follows JOIN players ON id = followed \
                WHERE follower = $1 AND followed <> $2";
            let others = sqlx::query_scalar(sql).bind(follower.id.as_str()).bind(followed.as_str());
            let others: i64 = others.fetch_one(&mut *db).await?;
            if others >= MAX_LISTED as i64 {
                return Err(list_full("follow"));
            }
            let insert = sqlx::query("INSERT INTO follows VALUES ($1, $2) ON CONFLICT DO NOTHING");
            insert.bind(follower.id.as_str()).bind(followed.as_str()).execute(db).await?;
            Ok(())
        })
        .await
    }

    pub async fn unfollow(&self, follower: &Player, followed: PlayerId) -> Result<(), Error> {
        self.write_own(follower, async |db| remove_follow(db, follower.id, followed).await).await
    }

    pub async fn follows(&self, follower: PlayerId) -> Result<Vec<Followed>, Error> {
        let sql = concat!(
            "SELECT ",
            member_columns!(),
            ", (SELECT count(*) FROM follows b WHERE b.follower = id AND b.followed = $1) AS back \
             FROM follows f JOIN players ON id = f.followed WHERE f.follower = $1 AND kind <> 'deleted'"
        );
        let followed = |row: &AnyRow| {
            Ok(Followed { member: Member::from_row(row)?, follows_back: count(row, "back")? > 0 })
        };
        let query = sqlx::query(sql).bind(follower.as_str());
        self.read(async |db| query.fetch_all(db).await?.iter().map(followed).collect()).await
    }

    /// Blocks a player, and stops following them, or lifts the block. Returns the blocker, whose
    /// revision must be copied to the store.
    pub async fn set_block(
        &self,
        blocker: &Player,
        other: PlayerId,
        is_blocked: bool,
    ) -> Result<Member, Error> {
        self.write(async |db, counters| {
            self.add_missing_guest(db, blocker).await?;
            let mut blocks = Member::require(db, blocker.id).await?.blocks;
            blocks.retain(|&blocked| blocked != other);
            if is_blocked {
                Member::require(db, other).await?;
                if blocks.len() >= MAX_LISTED {
                    blocks =
                        self.living(db, &blocks).await?.iter().map(|player| player.id).collect();
                }
                if blocks.len() >= MAX_LISTED {
                    return Err(list_full("block"));
                }
                blocks.push(other);
            }
            if is_blocked {
                remove_follow(db, blocker.id, other).await?;
            }
            save_blocks(db, counters, blocker.id, &blocks).await
        })
        .await
    }

    pub async fn blocks(&self, blocker: PlayerId) -> Result<Vec<Player>, Error> {
        self.read(async |db| {
            let blocker = Member::find(db, blocker.as_str()).await?;
            self.living(db, &blocker.map(|member| member.blocks).unwrap_or_default()).await
        })
        .await
    }

    pub async fn hides_status(&self, player: PlayerId) -> Result<bool, Error> {
        let member = self.read(async |db| Member::find(db, player.as_str()).await).await?;
        Ok(member.is_some_and(|member| member.hides_status))
    }

    pub async fn set_hides_status(&self, player: &Player, hides: bool) -> Result<(), Error> {
        let update = sqlx::query("UPDATE players SET hides_status = $1 WHERE id = $2");
        let update = update.bind(i64::from(hides)).bind(player.id.as_str());
        self.write_own(player, async |db| Ok(update.execute(db).await.map(drop)?)).await
    }

    pub async fn relation(&self, player: PlayerId, other: PlayerId) -> Result<Relation, Error> {
        self.read(async |db| {
            Member::require(db, other).await?;
            let own = Member::find(db, player.as_str()).await?;
            let sql = "SELECT followed FROM follows WHERE follower = $1 AND followed = $2";
            let follow = sqlx::query(sql).bind(player.as_str()).bind(other.as_str());
            let follows = follow.fetch_optional(&mut *db).await?.is_some();
            let (hosted, visited) =
                (wins_by_seat(db, player, other).await?, wins_by_seat(db, other, player).await?);
            Ok(Relation {
                follows,
                blocks: own.is_some_and(|own| own.blocks.contains(&other)),
                wins: hosted[0] + visited[1],
                losses: hosted[1] + visited[0],
            })
        })
        .await
    }

    /// The accounts whose name begins with this text, or with one that looks the same.
    pub async fn find_accounts(&self, start: &Name) -> Result<Vec<Member>, Error> {
        let start = login_form(start);
        let query = select_members!(
            "WHERE id IN (SELECT player FROM names WHERE form >= $1 AND form < $2 ORDER BY form LIMIT $3) \
             ORDER BY length(name), name LIMIT $4"
        );
        // A name has up to four forms.
        let query = query
            .bind(&start)
            .bind(format!("{start}{}", char::MAX))
            .bind(4 * MAX_FOUND)
            .bind(MAX_FOUND);
        self.read(async |db| query.fetch_all(db).await?.iter().map(Member::from_row).collect())
            .await
    }

    /// Those of these players who have a row and have not deleted their data, by name.
    async fn living(&self, db: &mut Connection, ids: &[PlayerId]) -> Result<Vec<Player>, Error> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let sql = "SELECT id, kind, name, bot_account FROM players WHERE id IN {rows} AND kind <> 'deleted' ORDER BY name";
        let query = ids
            .iter()
            .fold(self.with_placeholders(sql, 1, ids.len()), |query, id| query.bind(id.as_str()));
        query.fetch_all(db).await?.iter().map(|row| player_in(row, "id", "")).collect()
    }
}

async fn save_blocks(
    db: &mut Connection,
    counters: &mut Counters,
    blocker: PlayerId,
    blocks: &[PlayerId],
) -> Result<Member, Error> {
    let blocks = serde_json::to_string(blocks).expect("ids are plain data");
    let update = sqlx::query("UPDATE players SET blocks = $1 WHERE id = $2");
    update.bind(blocks).bind(blocker.as_str()).execute(&mut *db).await?;
    revise(db, counters, blocker, OldTokens::Stay).await
}

/// Adds a guest's follows and blocks to an account's, as far as there is room.
pub(crate) async fn copy_lists(
    db: &mut Connection,
    counters: &mut Counters,
    guest: PlayerId,
    account: PlayerId,
) -> Result<(), Error> {
    let found = Member::find(db, guest.as_str()).await?;
    let Some(former) = found.filter(|former| !former.player.account) else { return Ok(()) };
    let count = sqlx::query_scalar("SELECT count(*) FROM follows WHERE follower = $1");
    let followed: i64 = count.bind(account.as_str()).fetch_one(&mut *db).await?;
    let sql = "INSERT INTO follows SELECT $1, followed FROM follows WHERE follower = $2 AND followed <> $1 \
        LIMIT $3 ON CONFLICT DO NOTHING";
    let copy = sqlx::query(sql).bind(account.as_str()).bind(guest.as_str());
    copy.bind((MAX_LISTED as i64 - followed).max(0)).execute(&mut *db).await?;

    let own = Member::require(db, account).await?.blocks;
    let added = former.blocks.iter().filter(|id| **id != account && !own.contains(id));
    let blocks: Vec<_> = own.iter().chain(added).take(MAX_LISTED).copied().collect();
    if blocks != own {
        save_blocks(db, counters, account, &blocks).await?;
    }
    Ok(())
}

async fn remove_follow(
    db: &mut Connection,
    follower: PlayerId,
    followed: PlayerId,
) -> Result<(), Error> {
    let delete = sqlx::query("DELETE FROM follows WHERE follower = $1 AND followed = $2");
    delete.bind(follower.as_str()).bind(followed.as_str()).execute(db).await?;
    Ok(())
}

/// The wins of each seat in the latest matches between two players who had these seats.
async fn wins_by_seat(
    db: &mut Connection,
    zero: PlayerId,
    one: PlayerId,
) -> Result<[u64; 2], Error> {
    let sql = "SELECT winner FROM matches WHERE player0 = $1 AND player1 = $2 \
        AND coalesce(corrected, '') <> 'annulled' ORDER BY seq DESC LIMIT 1000";
    let query = sqlx::query_scalar(sql).bind(zero.as_str()).bind(one.as_str());
    let winners: Vec<Option<i64>> = query.fetch_all(db).await?;
    Ok([0, 1].map(|seat| winners.iter().filter(|winner| **winner == Some(seat)).count() as u64))
}

fn list_full(verb: &str) -> Error {
    Error::refused(ErrorCode::ListFull, format!("you can {verb} {MAX_LISTED} players at most"))
}
