//! The pool of connections to either kind of database.

use std::time::Duration;

use sqlx::pool::{PoolConnection, PoolOptions};
use sqlx::{Database, PgPool, Postgres, Sqlite, SqlitePool};

use crate::address::Options;
use crate::connection::Connection;
use crate::{Address, Error};

/// The size of the pool. At most one connection writes at a time, and the rest read. Ten lobbies
/// together stay within PostgreSQL's default limit of 100 connections.
const CONNECTIONS: u32 = 8;

/// How long to wait for a connection from the pool. When the database is down, this is how long a
/// call takes to fail.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) enum Pool {
    Postgres(PgPool),
    Sqlite(SqlitePool),
}

/// A pooled connection that is closed on drop, unless `release` is called. A call that is
/// cancelled or times out may leave a transaction open, so its connection must not be reused.
pub(crate) struct ConnectionGuard(Option<Pooled>);

enum Pooled {
    Postgres(PoolConnection<Postgres>),
    Sqlite(PoolConnection<Sqlite>),
}

impl Pool {
    /// Creates the pool without connecting.
    pub fn new(address: &Address) -> Self {
        fn limits<D: Database>() -> PoolOptions<D> {
            PoolOptions::new().max_connections(CONNECTIONS).acquire_timeout(ACQUIRE_TIMEOUT)
        }
        match address.options() {
            Options::Postgres(options) => Self::Postgres(limits().connect_lazy_with(*options)),
            Options::Sqlite(options) => Self::Sqlite(limits().connect_lazy_with(*options)),
        }
    }

    /// Makes new connections log in as this address says. Those that are open stay open.
    pub fn set_login(&self, address: &Address) {
        if let (Self::Postgres(pool), Options::Postgres(options)) = (self, address.options()) {
            pool.set_connect_options(*options);
        }
    }

    pub async fn acquire(&self) -> Result<ConnectionGuard, Error> {
        Ok(ConnectionGuard(Some(match self {
            Self::Postgres(pool) => Pooled::Postgres(pool.acquire().await?),
            Self::Sqlite(pool) => Pooled::Sqlite(pool.acquire().await?),
        })))
    }
}

impl ConnectionGuard {
    pub fn connection(&mut self) -> &mut Connection {
        match self.0.as_mut().expect("a guard has its connection until it ends") {
            Pooled::Postgres(connection) => &mut **connection,
            Pooled::Sqlite(connection) => &mut **connection,
        }
    }

    pub fn release(mut self) {
        self.0.take();
    }
}

impl Drop for ConnectionGuard {
    fn drop(&mut self) {
        match self.0.take() {
            Some(Pooled::Postgres(connection)) => drop(connection.detach()),
            Some(Pooled::Sqlite(connection)) => drop(connection.detach()),
            None => {}
        }
    }
}
