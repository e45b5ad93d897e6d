//! A connection to either kind of database, on which sqlx's `Any` queries run.
//!
//! sqlx's own `AnyConnection` takes its settings only from a URL. No URL can switch off the start-up
//! parameter `extra_float_digits`, which PgBouncer refuses.

use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{FutureExt, StreamExt, TryFutureExt};
use sqlx::any::{AnyArguments, AnyQueryResult, AnyRow, AnyStatement, AnyTypeInfo};
use sqlx::{Any, Either, Execute, Executor, PgConnection, SqlStr, SqliteConnection};
use sqlx_core::any::AnyConnectionBackend;

pub(crate) type Connection = dyn Driver;

/// One of the two kinds of connection. The trait exists so that this crate may implement
/// [`Executor`] for it.
pub(crate) trait Driver: AnyConnectionBackend {}

impl Driver for PgConnection {}

impl Driver for SqliteConnection {}

/// A query's text, whether it may be cached, and its parameters.
fn parts<'q>(
    mut query: impl Execute<'q, Any>,
) -> sqlx::Result<(SqlStr, bool, Option<AnyArguments>)> {
    let (arguments, persistent) = (query.take_arguments(), query.persistent());
    Ok((query.sql(), persistent, arguments.map_err(sqlx::Error::Encode)?))
}

impl<'c> Executor<'c> for &'c mut Connection {
    type Database = Any;

    fn fetch_many<'e, 'q: 'e, E: 'q + Execute<'q, Any>>(
        self,
        query: E,
    ) -> BoxStream<'e, sqlx::Result<Either<AnyQueryResult, AnyRow>>>
    where
        'c: 'e,
    {
        let rows = parts(query).map(|(sql, persistent, arguments)| {
            AnyConnectionBackend::fetch_many(self, sql, persistent, arguments)
        });
        std::future::ready(rows).try_flatten_stream().boxed()
    }

    fn fetch_optional<'e, 'q: 'e, E: 'q + Execute<'q, Any>>(
        self,
        query: E,
    ) -> BoxFuture<'e, sqlx::Result<Option<AnyRow>>>
    where
        'c: 'e,
    {
        let row = parts(query).map(|(sql, persistent, arguments)| {
            AnyConnectionBackend::fetch_optional(self, sql, persistent, arguments)
        });
        std::future::ready(row).try_flatten().boxed()
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &[AnyTypeInfo],
    ) -> BoxFuture<'e, sqlx::Result<AnyStatement>>
    where
        'c: 'e,
    {
        AnyConnectionBackend::prepare_with(self, sql, parameters)
    }
}
