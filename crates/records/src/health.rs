//! Inspects a database without changing it, for `picas doctor`.

use crate::connection::Connection;
use crate::database::with_timeout;
use crate::{Address, Error, schema};

/// The versions of a database and its schema, and what would keep a lobby from using it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Health {
    /// The server's own version, such as `15.4`.
    pub version: String,
    /// The database's schema version, which is 0 before the first migration.
    pub schema: i64,
    /// If a lobby would be unable to write to this database, the reason and how to fix it.
    pub migration_blocker: Option<&'static str>,
    /// If the database can't store every name, the reason and how to fix it.
    pub encoding_problem: Option<String>,
    /// Whether connections cross a network without checking the server's certificate.
    pub is_unverified: bool,
}

pub async fn check(address: &Address) -> Result<Health, Error> {
    with_timeout(async {
        let mut connection = address.connect().await?;
        let db = &mut *connection;
        let version = match address.is_sqlite() {
            true => "SELECT sqlite_version()",
            false => "SELECT current_setting('server_version')",
        };
        sqlx::raw_sql("BEGIN").execute(&mut *db).await?;
        let health = Health {
            version: sqlx::query_scalar(version).fetch_one(&mut *db).await?,
            schema: schema::stored_version(db, address).await?,
            migration_blocker: if address.is_sqlite() {
                None
            } else {
                migration_blocker(db).await?
            },
            encoding_problem: schema::encoding_problem(db, address).await?,
            is_unverified: address.is_unverified(),
        };
        sqlx::raw_sql("ROLLBACK").execute(db).await?;
        let _ = connection.close().await;
        Ok(health)
    })
    .await
}

async fn migration_blocker(db: &mut Connection) -> Result<Option<&'static str>, Error> {
    let sql = "SELECT current_setting('transaction_read_only') = 'on', \
        coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)";
    Ok(match sqlx::query_as(sql).fetch_one(db).await? {
        (true, _) => Some("this server is read-only: name the primary"),
        (_, false) => Some("this user can't create tables: make it the database's owner"),
        _ => None,
    })
}
