//! Stores players' guesses at the daily code, their streaks, and how many have solved each day's.

use picas_protocol::daily::DailyResult;
use picas_protocol::{Date, ErrorCode, Player, PlayerId};
use picas_rules::Code;
use rand::distr::{Alphanumeric, SampleString};
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::connection::Connection;
use crate::member::count;
use crate::{Error, Records};

/// The most guesses at one day's code. A careless player needs about twenty.
const MAX_GUESSES: usize = 200;

/// Players who needed more guesses than this are counted with those who needed this many.
const MOST_TOLD_APART: usize = 12;

/// One guess, which the caller has marked.
pub struct MarkedGuess {
    pub index: u64,
    pub code: Code,
    pub is_right: bool,
    /// Whether it is made on the code's own day, and so counts for the streak.
    pub is_on_time: bool,
}

/// What the database has on one player and one day's code.
pub struct DailyState {
    pub result: DailyResult,
    pub streak: u32,
    pub solvers: Option<Vec<u64>>,
}

impl Records {
    /// The secret from which every daily code is derived. The first call on a database draws it.
    pub async fn daily_seed(&self) -> Result<&str, Error> {
        let load = async || {
            let insert =
                sqlx::query("INSERT INTO daily_seed VALUES (1, $1) ON CONFLICT DO NOTHING");
            let insert = insert.bind(Alphanumeric.sample_string(&mut rand::rng(), 43));
            self.write(async |db, _| {
                insert.execute(&mut *db).await?;
                Ok(sqlx::query_scalar("SELECT seed FROM daily_seed").fetch_one(db).await?)
            })
            .await
        };
        self.0.daily_seed.get_or_try_init(load).await.map(String::as_str)
    }

    /// `today` is the player's own date. A streak is broken once a whole day has passed without it.
    pub async fn daily(
        &self,
        player: PlayerId,
        date: Date,
        today: Date,
    ) -> Result<DailyState, Error> {
        self.read(async |db| {
            let result = find(db, player, date).await?;
            let sql = "SELECT streak FROM daily_plays WHERE player = $1 AND day >= $2 AND streak > 0 \
                ORDER BY day DESC LIMIT 1";
            let streak = sqlx::query_scalar(sql).bind(player.as_str()).bind(i64::from(today.0) - 1);
            let streak: Option<i64> = streak.fetch_optional(&mut *db).await?;
            let solvers = if result.solved { Some(solvers(db, date).await?) } else { None };
            Ok(DailyState { result, streak: streak.unwrap_or(0) as u32, solvers })
        })
        .await
    }

    /// Stores a guess, unless it repeats the one at its index. Returns whether it was new.
    pub async fn guess_daily(
        &self,
        player: &Player,
        date: Date,
        guess: MarkedGuess,
    ) -> Result<bool, Error> {
        self.write_own(player, async |db| {
            let DailyResult { mut guesses, solved, .. } = find(db, player.id, date).await?;
            let (digits, made) = (guess.code.to_string(), guesses.len());
            if usize::try_from(guess.index).ok().and_then(|index| guesses.get(index)) == Some(&digits) {
                return Ok(false);
            } else if solved {
                return Err(Error::refused(ErrorCode::WrongIndex, "you have solved this code"));
            } else if guess.index != made as u64 {
                return Err(Error::refused(ErrorCode::WrongIndex, format!("your next guess has index {made}")));
            } else if made >= MAX_GUESSES {
                let message = format!("a daily code takes at most {MAX_GUESSES} guesses");
                return Err(Error::refused(ErrorCode::TooManyGuesses, message));
            }
            guesses.push(digits);
            let sql = "INSERT INTO daily_plays VALUES ($1, $2, $3, $4, $5) ON CONFLICT (player, day) \
                DO UPDATE SET guesses = excluded.guesses, solved = excluded.solved, streak = excluded.streak";
            (sqlx::query(sql).bind(player.id.as_str()).bind(i64::from(date.0)))
                .bind(guesses.join(" "))
                .bind(i64::from(guess.is_right))
                .bind(i64::from(guess.is_right && guess.is_on_time))
                .execute(&mut *db)
                .await?;
            if guess.is_right {
                count_streaks(db, player.id, date).await?;
                let sql = "INSERT INTO daily_solvers VALUES ($1, $2, 1) ON CONFLICT (day, guesses) \
                    DO UPDATE SET players = daily_solvers.players + 1";
                let needed = guesses.len().min(MOST_TOLD_APART) as i64;
                sqlx::query(sql).bind(i64::from(date.0)).bind(needed).execute(db).await?;
            }
            Ok(true)
        })
        .await
    }

    /// All of a player's attempts, newest first.
    pub async fn daily_results(&self, player: PlayerId) -> Result<Vec<DailyResult>, Error> {
        let sql = "SELECT day, guesses, solved, streak FROM daily_plays WHERE player = $1 ORDER BY day DESC";
        let query = sqlx::query(sql).bind(player.as_str());
        self.read(async |db| query.fetch_all(db).await?.iter().map(result).collect()).await
    }
}

/// Moves a guest's attempts to an account. On a day that both have played, the better attempt stays.
pub(crate) async fn move_plays(
    db: &mut Connection,
    guest: PlayerId,
    account: PlayerId,
) -> Result<(), Error> {
    let sql = "INSERT INTO daily_plays SELECT $1, day, guesses, solved, streak FROM daily_plays \
        WHERE player = (SELECT id FROM players WHERE id = $2 AND kind = 'guest') \
        ON CONFLICT (player, day) DO UPDATE SET guesses = excluded.guesses, solved = excluded.solved, \
        streak = excluded.streak WHERE daily_plays.streak = 0 AND (excluded.streak > 0 OR excluded.solved > daily_plays.solved)";
    let moved =
        sqlx::query(sql).bind(account.as_str()).bind(guest.as_str()).execute(&mut *db).await?;
    if moved.rows_affected() > 0 {
        sqlx::query("DELETE FROM daily_plays WHERE player = $1")
            .bind(guest.as_str())
            .execute(&mut *db)
            .await?;
        count_streaks(db, account, Date(0)).await?;
    }
    Ok(())
}

/// Numbers the days that count for a streak, from this one on. A later day may be stored already, as
/// two dates are current at once for a player who travels.
async fn count_streaks(db: &mut Connection, player: PlayerId, from: Date) -> Result<(), Error> {
    let (sql, from) = (
        "SELECT day, streak FROM daily_plays WHERE player = $1 AND day >= $2 AND streak > 0 ORDER BY day",
        i64::from(from.0),
    );
    let days: Vec<(i64, i64)> =
        sqlx::query_as(sql).bind(player.as_str()).bind(from - 1).fetch_all(&mut *db).await?;
    let mut last = None;
    for (day, stored) in days {
        let streak = match last {
            _ if day < from => stored,
            Some((last_day, last_streak)) if last_day == day - 1 => last_streak + 1,
            _ => 1,
        };
        if streak != stored {
            let sql = "UPDATE daily_plays SET streak = $1 WHERE player = $2 AND day = $3";
            sqlx::query(sql).bind(streak).bind(player.as_str()).bind(day).execute(&mut *db).await?;
        }
        last = Some((day, streak));
    }
    Ok(())
}

async fn find(db: &mut Connection, player: PlayerId, date: Date) -> Result<DailyResult, Error> {
    let query = sqlx::query(
        "SELECT day, guesses, solved, streak FROM daily_plays WHERE player = $1 AND day = $2",
    );
    let row = query.bind(player.as_str()).bind(i64::from(date.0)).fetch_optional(db).await?;
    row.as_ref()
        .map_or(Ok(DailyResult { date, guesses: Vec::new(), solved: false, streak: 0 }), result)
}

async fn solvers(db: &mut Connection, date: Date) -> Result<Vec<u64>, Error> {
    let query = sqlx::query_as("SELECT guesses, players FROM daily_solvers WHERE day = $1");
    let rows: Vec<(i64, i64)> = query.bind(i64::from(date.0)).fetch_all(db).await?;
    let players =
        |needed| rows.iter().find(|row| row.0 == needed).map_or(0, |row| row.1.unsigned_abs());
    Ok((1..=MOST_TOLD_APART as i64).map(players).collect())
}

fn result(row: &AnyRow) -> Result<DailyResult, Error> {
    Ok(DailyResult {
        date: Date(count(row, "day")? as u32),
        guesses: row.try_get::<&str, _>("guesses")?.split(' ').map(Into::into).collect(),
        solved: count(row, "solved")? != 0,
        streak: count(row, "streak")? as u32,
    })
}
