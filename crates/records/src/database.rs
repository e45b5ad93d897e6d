//! The pool, and the two ways to use it: a read, and a write that locks the counters in the `ledger` table.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use sqlx::any::{AnyArguments, AnyPoolOptions};
use sqlx::pool::PoolConnection;
use sqlx::query::Query;
use sqlx::{Any, AnyConnection, AnyPool, AssertSqlSafe};
use tokio::sync::Mutex;
use tokio::time::timeout;

use crate::password::Hasher;
use crate::{Address, Error, schema};

/// One writes, and the rest read. Ten lobbies stay within PostgreSQL's default of 100.
const CONNECTIONS: u32 = 8;

/// Also how long a caller waits to hear that the database is down.
const CONNECTION_WITHIN: Duration = Duration::from_secs(3);

/// A server that has hung, or a lock that isn't coming, costs a caller no more than this.
const CALL_WITHIN: Duration = Duration::from_secs(8);

/// The time-outs release the lock of a lobby that froze while holding it, and end the wait of one that gave up.
const BEGIN_ON_POSTGRES: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
    SET LOCAL idle_in_transaction_session_timeout = '10s'; SET LOCAL lock_timeout = '8s'";

/// Statements with longer lists are rarely alike, and would push the usual ones out of the cache.
const MAX_ROWS_PREPARED: usize = 4;

pub(crate) type Statement = Query<'static, Any, AnyArguments>;

/// A database. Clones share one pool.
#[derive(Clone)]
pub struct Records(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    pub address: Address,
    pub hasher: Hasher,
    pool: AnyPool,
    is_migrated: AtomicBool,
    /// This process's writes queue here, in order and without a connection each.
    writer: Mutex<()>,
}

/// The counters, as they stood when a write took their lock.
#[derive(Clone, Copy)]
pub(crate) struct Counters {
    pub last_seq: i64,
    pub last_revision: i64,
}

/// A connection that is closed, not used again, unless its work ran to the end.
struct Lease(Option<PoolConnection<Any>>);

impl Drop for Lease {
    fn drop(&mut self) {
        drop(self.0.take().map(PoolConnection::detach));
    }
}

impl Records {
    /// Connects to nothing yet. Every call is unavailable until [`Self::prepare`] has succeeded.
    pub fn new(address: Address) -> Self {
        sqlx::any::install_default_drivers();
        let pool =
            AnyPoolOptions::new().max_connections(CONNECTIONS).acquire_timeout(CONNECTION_WITHIN);
        Self(Arc::new(Inner {
            pool: pool.connect_lazy_with(address.options.clone()),
            address,
            hasher: Hasher::default(),
            is_migrated: AtomicBool::new(false),
            writer: Mutex::default(),
        }))
    }

    /// Brings the schema up to date, unless that is done. Any number of processes may do so at once.
    pub async fn prepare(&self) -> Result<(), Error> {
        if !self.0.is_migrated.load(Ordering::Acquire) {
            schema::migrate(&self.0.address).await?;
            self.0.is_migrated.store(true, Ordering::Release);
        }
        Ok(())
    }

    pub fn address(&self) -> &Address {
        &self.0.address
    }

    pub(crate) async fn read<T>(
        &self,
        work: impl AsyncFnOnce(&mut AnyConnection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        in_time(async {
            let mut lease = self.lease().await?;
            let outcome = work(lease.connection()).await;
            lease.give_back();
            outcome
        })
        .await
    }

    /// One transaction. All take the same lock first, so none deadlocks and none sees another's half.
    pub(crate) async fn write<T>(
        &self,
        work: impl AsyncFnOnce(&mut AnyConnection, Counters) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (begin, lock) = match self.0.address.is_sqlite() {
            true => (
                "BEGIN IMMEDIATE",
                "SELECT last_seq, last_revision, needs FROM ledger, schema_version",
            ),
            false => (
                BEGIN_ON_POSTGRES,
                "SELECT last_seq, last_revision, needs FROM ledger, schema_version FOR UPDATE OF ledger",
            ),
        };
        in_time(async {
            let _turn = self.0.writer.lock().await;
            let mut lease = self.lease().await?;
            let db = lease.connection();
            sqlx::raw_sql(begin).execute(&mut *db).await?;
            let (last_seq, last_revision, needs) = sqlx::query_as(lock).fetch_one(&mut *db).await?;
            // A later release may have migrated since this process started.
            schema::require_known(needs)?;
            let outcome = work(db, Counters { last_seq, last_revision }).await;
            sqlx::raw_sql(if outcome.is_ok() { "COMMIT" } else { "ROLLBACK" }).execute(db).await?;
            lease.give_back();
            outcome
        })
        .await
    }

    /// `sql` with its `{rows}` replaced by so many bracketed lists of parameters. It has no others.
    pub(crate) fn listing(&self, sql: &'static str, rows: usize, columns: usize) -> Statement {
        // SQLite takes quadratic time over numbered parameters.
        let is_sqlite = self.0.address.is_sqlite();
        let parameter = |index| if is_sqlite { "?".into() } else { format!("${}", index + 1) };
        let row =
            |row| (row * columns..(row + 1) * columns).map(parameter).collect::<Vec<String>>();
        let list: Vec<_> = (0..rows).map(|index| format!("({})", row(index).join(","))).collect();
        sqlx::query(AssertSqlSafe(sql.replace("{rows}", &list.join(","))))
            .persistent(rows <= MAX_ROWS_PREPARED && (rows > 1 || columns <= 32))
    }

    /// Runs `sql` once, with a row of `columns` parameters for each item.
    pub(crate) async fn insert<T>(
        &self,
        db: &mut AnyConnection,
        (sql, columns): (&'static str, usize),
        items: impl IntoIterator<Item = T>,
        bind: impl Fn(Statement, T) -> Statement,
    ) -> Result<(), Error> {
        let items: Vec<_> = items.into_iter().collect();
        if !items.is_empty() {
            let statement = self.listing(sql, items.len(), columns);
            items.into_iter().fold(statement, bind).execute(db).await?;
        }
        Ok(())
    }

    async fn lease(&self) -> Result<Lease, Error> {
        if !self.0.is_migrated.load(Ordering::Acquire) {
            return Err(Error::Unavailable("the database has not been reached yet".into()));
        }
        Ok(Lease(Some(self.0.pool.acquire().await?)))
    }
}

impl Lease {
    fn connection(&mut self) -> &mut AnyConnection {
        self.0.as_mut().expect("a lease has its connection until it ends")
    }

    fn give_back(mut self) {
        self.0.take();
    }
}

impl fmt::Debug for Records {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.address.fmt(out)
    }
}

pub(crate) async fn in_time<T>(call: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let late =
        |_| Error::Unavailable(format!("the database did not answer within {CALL_WITHIN:?}"));
    timeout(CALL_WITHIN, call).await.map_err(late)?
}

/// Milliseconds since 1970.
pub(crate) fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64
}
