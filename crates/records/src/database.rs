//! The transactions in which every query runs.
//!
//! A write transaction first locks the single row of the `ledger` table, which holds the counters for
//! results and revisions. Such writes from all processes therefore run one at a time. One that changes
//! only a player's own rows locks that player instead.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use picas_protocol::{Failure, Player};
use sqlx::any::AnyArguments;
use sqlx::query::Query;
use sqlx::{Any, AssertSqlSafe};
use tokio::sync::{Mutex, OnceCell};
use tokio::time::timeout;

use crate::connection::Connection;
use crate::password::Hasher;
use crate::pool::{ConnectionGuard, Pool};
use crate::{Address, Error, schema};

/// The time limit of a whole call, in case the server hangs or a lock is never released.
const CALL_TIMEOUT: Duration = Duration::from_secs(8);

/// Begins a write transaction on PostgreSQL. The first time-out releases the lock if this lobby
/// freezes while holding it. The second stops the server from waiting for the lock after this lobby
/// has given up.
const BEGIN_ON_POSTGRES: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
    SET LOCAL idle_in_transaction_session_timeout = '10s'; SET LOCAL lock_timeout = '8s'";

/// The time-out keeps a frozen lobby from holding up a migration.
const BEGIN_READ_ON_POSTGRES: &str =
    "BEGIN READ ONLY; SET LOCAL idle_in_transaction_session_timeout = '10s'";

/// SQLite does not cache statements with more rows than this. They rarely recur with the same number of
/// rows, and would evict the common statements.
const MAX_ROWS_PREPARED: usize = 4;

pub(crate) const DAY_MS: i64 = 24 * 3600 * 1000;

pub(crate) type Statement = Query<'static, Any, AnyArguments>;

/// A handle to the SQL database of accounts, ratings and match history. Clones share one connection
/// pool.
#[derive(Clone)]
pub struct Records(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    pub address: Address,
    pub hasher: Hasher,
    /// It never changes, so it is read only once.
    pub daily_seed: OnceCell<String>,
    pool: Pool,
    login: Mutex<Login>,
    is_migrated: AtomicBool,
    /// Makes this process's writes wait here, in order, so that they do not each hold a connection
    /// while waiting for the database's lock.
    writer: Mutex<()>,
}

/// The address with the user name and password that its file last gave, and why that file can't be
/// used now, if it can't.
struct Login {
    address: Address,
    problem: Option<String>,
}

impl Login {
    fn refresh(&mut self, pool: &Pool) {
        let current = self.address.reread();
        match &current {
            Ok(address) if *address != self.address => {
                pool.set_login(address);
                self.address = address.clone();
            }
            Err(cause) if self.problem.as_ref() != Some(cause) => {
                tracing::warn!(%cause, "the file with the database's URL can't be used, so the earlier URL stays");
            }
            _ => {}
        }
        self.problem = current.err();
    }
}

/// The counters in the `ledger` table, as read when a write transaction took its lock.
pub(crate) struct Counters {
    /// The sequence number of the last recorded match.
    pub last_seq: i64,
    /// The number of the last change to a player. See the `revision` module.
    pub last_revision: i64,
}

impl Records {
    /// Creates the handle without connecting. Every call fails as unavailable until
    /// [`Self::prepare`] has succeeded.
    pub fn new(address: Address) -> Self {
        Self(Arc::new(Inner {
            pool: Pool::new(&address),
            login: Login { address: address.clone(), problem: None }.into(),
            address,
            hasher: Hasher::default(),
            daily_seed: OnceCell::new(),
            is_migrated: AtomicBool::new(false),
            writer: Mutex::default(),
        }))
    }

    /// Creates a handle for a tool that only reads, and so must not migrate the schema.
    pub fn without_migrating(address: Address) -> Self {
        let records = Self::new(address);
        records.0.is_migrated.store(true, Ordering::Release);
        records
    }

    /// Picks up a new password from the URL's file, and migrates the schema unless this handle
    /// already has. Several processes may safely do so at once. A lobby calls this every second.
    pub async fn prepare(&self) -> Result<(), Error> {
        let mut login = self.0.login.lock().await;
        login.refresh(&self.0.pool);
        if !self.0.is_migrated.load(Ordering::Acquire) {
            schema::migrate(&login.address).await?;
            self.0.is_migrated.store(true, Ordering::Release);
        }
        Ok(())
    }

    pub fn address(&self) -> &Address {
        &self.0.address
    }

    /// Runs `work`, which must only read. On PostgreSQL it runs in a transaction, because a pooler
    /// could otherwise prepare a statement on one server connection and execute it on another.
    pub(crate) async fn read<T>(
        &self,
        work: impl AsyncFnOnce(&mut Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        with_timeout(async {
            let mut guard = self.acquire().await?;
            let (db, is_postgres) = (guard.connection(), !self.0.address.is_sqlite());
            if is_postgres {
                sqlx::raw_sql(BEGIN_READ_ON_POSTGRES).execute(&mut *db).await?;
            }
            let outcome = work(db).await;
            if is_postgres {
                sqlx::raw_sql("ROLLBACK").execute(db).await?;
            }
            guard.release();
            outcome
        })
        .await
    }

    /// Runs `work` in a write transaction. Every write takes the same lock first, so writes cannot
    /// deadlock or interleave.
    pub(crate) async fn write<T>(
        &self,
        work: impl AsyncFnOnce(&mut Connection, &mut Counters) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let lock = match self.0.address.is_sqlite() {
            true => "SELECT last_seq, last_revision, needs FROM ledger, schema_version",
            false => {
                "SELECT last_seq, last_revision, needs FROM ledger, schema_version FOR UPDATE OF ledger"
            }
        };
        with_timeout(async {
            let _turn = self.0.writer.lock().await;
            self.transaction(async |db| {
                let (last_seq, last_revision, needs) =
                    sqlx::query_as(lock).fetch_one(&mut *db).await?;
                // A later release may have migrated since this process started.
                schema::require_known(needs)?;
                work(db, &mut Counters { last_seq, last_revision }).await
            })
            .await
        })
        .await
    }

    /// Runs `work` in a write transaction that locks only this player, and so waits for no other's.
    /// A guest who has no row gets one, and it is kept as if they had played.
    pub(crate) async fn write_own<T>(
        &self,
        player: &Player,
        work: impl AsyncFnOnce(&mut Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let sql = "INSERT INTO players (id, name, created_at, played) VALUES ($1, $2, $3, 1) \
            ON CONFLICT (id) DO UPDATE SET played = CASE players.played WHEN 0 THEN 1 ELSE players.played END \
            WHERE players.kind <> 'deleted' RETURNING (SELECT needs FROM schema_version)";
        let lock =
            sqlx::query_scalar(sql).bind(player.id.as_str()).bind(player.name.as_str()).bind(now());
        with_timeout(async {
            // SQLite has one writer at a time in any case.
            let _turn = match self.0.address.is_sqlite() {
                true => Some(self.0.writer.lock().await),
                false => None,
            };
            self.transaction(async |db| {
                let needs = lock.fetch_optional(&mut *db).await?;
                schema::require_known(needs.ok_or_else(Failure::no_such_player)?)?;
                work(db).await
            })
            .await
        })
        .await
    }

    async fn transaction<T>(
        &self,
        work: impl AsyncFnOnce(&mut Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut guard = self.acquire().await?;
        let db = guard.connection();
        let begin = if self.0.address.is_sqlite() { "BEGIN IMMEDIATE" } else { BEGIN_ON_POSTGRES };
        sqlx::raw_sql(begin).execute(&mut *db).await?;
        let outcome = work(db).await;
        sqlx::raw_sql(if outcome.is_ok() { "COMMIT" } else { "ROLLBACK" }).execute(db).await?;
        guard.release();
        outcome
    }

    /// Builds a statement by replacing `{rows}` in `sql` with `rows` parenthesised lists of
    /// `columns` parameters each. `sql` must have no other parameters.
    pub(crate) fn with_placeholders(
        &self,
        sql: &'static str,
        rows: usize,
        columns: usize,
    ) -> Statement {
        // Use `?` on SQLite, where numbered parameters take time quadratic in their count.
        let is_sqlite = self.0.address.is_sqlite();
        let parameter = |index| if is_sqlite { "?".into() } else { format!("${}", index + 1) };
        let row =
            |row| (row * columns..(row + 1) * columns).map(parameter).collect::<Vec<String>>();
        let list: Vec<_> = (0..rows).map(|index| format!("({})", row(index).join(","))).collect();
        sqlx::query(AssertSqlSafe(sql.replace("{rows}", &list.join(","))))
            .persistent(rows <= MAX_ROWS_PREPARED && (rows > 1 || columns <= 32))
    }

    /// Inserts all the items with one statement. `bind` must bind `columns` parameters for each
    /// item.
    pub(crate) async fn insert<T>(
        &self,
        db: &mut Connection,
        (sql, columns): (&'static str, usize),
        items: impl IntoIterator<Item = T>,
        bind: impl Fn(Statement, T) -> Statement,
    ) -> Result<(), Error> {
        let items: Vec<_> = items.into_iter().collect();
        if !items.is_empty() {
            let statement = self.with_placeholders(sql, items.len(), columns);
            items.into_iter().fold(statement, bind).execute(db).await?;
        }
        Ok(())
    }

    async fn acquire(&self) -> Result<ConnectionGuard, Error> {
        if !self.0.is_migrated.load(Ordering::Acquire) {
            return Err(Error::Unavailable("the database has not been reached yet".into()));
        }
        self.0.pool.acquire().await
    }
}

impl fmt::Debug for Records {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.address.fmt(out)
    }
}

pub(crate) async fn with_timeout<T>(
    call: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    let late =
        |_| Error::Unavailable(format!("the database did not answer within {CALL_TIMEOUT:?}"));
    timeout(CALL_TIMEOUT, call).await.map_err(late)?
}

/// Milliseconds since 1970.
pub(crate) fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64
}
