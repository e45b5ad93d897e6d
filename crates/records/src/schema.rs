//! Migrates the database's schema, and checks that this release is able to use it.

use std::time::Duration;

use crate::connection::Connection;
use crate::database::with_timeout;
use crate::{Address, Error, name};

struct Migration {
    postgres: &'static str,
    sqlite: &'static str,
    /// The lowest schema version that a release must know in order to use the database after this
    /// migration. A migration that only adds things repeats the previous migration's value, so
    /// older releases keep working.
    needs: i64,
    /// Whether it changes how names are compared, so that existing names need their new forms.
    changes_name_forms: bool,
}

/// All migrations, in order. A database's schema version is the number of them that have been
/// applied. Never edit a migration that has been released.
const MIGRATIONS: [Migration; 5] = [
    Migration {
        postgres: include_str!("../migrations/postgres/0001_records.sql"),
        sqlite: include_str!("../migrations/sqlite/0001_records.sql"),
        needs: 1,
        changes_name_forms: false,
    },
    Migration {
        postgres: include_str!("../migrations/postgres/0002_sessions.sql"),
        sqlite: include_str!("../migrations/sqlite/0002_sessions.sql"),
        needs: 1,
        changes_name_forms: true,
    },
    Migration {
        postgres: include_str!("../migrations/postgres/0003_tournaments.sql"),
        sqlite: include_str!("../migrations/sqlite/0003_tournaments.sql"),
        needs: 1,
        changes_name_forms: false,
    },
    Migration {
        postgres: include_str!("../migrations/postgres/0004_friends_and_daily.sql"),
        sqlite: include_str!("../migrations/sqlite/0004_friends_and_daily.sql"),
        needs: 1,
        changes_name_forms: false,
    },
    Migration {
        postgres: include_str!("../migrations/postgres/0005_moderation.sql"),
        sqlite: include_str!("../migrations/sqlite/0005_moderation.sql"),
        needs: 1,
        changes_name_forms: false,
    },
];

/// The latest schema version that this release knows. A lobby migrates an older database to it.
pub const SCHEMA_VERSION: i64 = MIGRATIONS.len() as i64;

/// Begins a transaction under an advisory lock, so that only one process migrates at a time. The
/// lock's key is "picas" in ASCII.
const LOCK_POSTGRES: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
    SET LOCAL idle_in_transaction_session_timeout = '10s'; SELECT pg_advisory_xact_lock(482804457843)";

/// Changing the journal mode needs a lock that SQLite does not wait for, so we retry, for five
/// seconds in total.
const JOURNAL_TRIES: usize = 100;
const JOURNAL_PAUSE: Duration = Duration::from_millis(50);

/// Applies any missing migrations. They have no time limit.
pub(crate) async fn migrate(address: &Address) -> Result<(), Error> {
    address.create_file()?;
    let mut connection = with_timeout(address.connect()).await?;
    let db = &mut *connection;
    let (found, encoding_problem) = with_timeout(async {
        sqlx::raw_sql("BEGIN").execute(&mut *db).await?;
        let state = (stored_version(db, address).await?, encoding_problem(db, address).await?);
        sqlx::raw_sql("ROLLBACK").execute(&mut *db).await?;
        Ok(state)
    })
    .await?;
    match encoding_problem {
        Some(problem) if found == 0 => return Err(Error::Unusable(problem)),
        Some(problem) => tracing::warn!("{address}: {problem}"),
        None => {}
    }
    if found < SCHEMA_VERSION {
        apply_missing(db, address).await?;
    }
    let _ = connection.close().await;
    Ok(())
}

async fn apply_missing(db: &mut Connection, address: &Address) -> Result<(), Error> {
    if address.is_sqlite() {
        use_write_ahead_log(db).await?;
    }
    let lock = if address.is_sqlite() { "BEGIN IMMEDIATE" } else { LOCK_POSTGRES };
    sqlx::raw_sql(lock).execute(&mut *db).await?;
    let found = stored_version(db, address).await?;
    if found == 0 {
        let create = "CREATE TABLE schema_version (version BIGINT NOT NULL, needs BIGINT NOT NULL); \
            INSERT INTO schema_version VALUES (0, 0)";
        sqlx::raw_sql(create).execute(&mut *db).await?;
    } else if found < SCHEMA_VERSION {
        tracing::info!(from = found, to = SCHEMA_VERSION, "migrating the SQL schema");
    }
    for (version, step) in (1i64..).zip(&MIGRATIONS).filter(|(version, _)| *version > found) {
        // This goes first because it is slow, and altering a table locks it until the commit.
        if step.changes_name_forms {
            name::add_missing_forms(db).await?;
        }
        let sql = if address.is_sqlite() { step.sqlite } else { step.postgres };
        sqlx::raw_sql(sql).execute(&mut *db).await?;
        let note = sqlx::query("UPDATE schema_version SET version = $1, needs = $2");
        note.bind(version).bind(step.needs).execute(&mut *db).await?;
    }
    sqlx::raw_sql("COMMIT").execute(db).await?;
    Ok(())
}

/// Says what is wrong if the database's encoding is not UTF-8.
pub(crate) async fn encoding_problem(
    db: &mut Connection,
    address: &Address,
) -> Result<Option<String>, Error> {
    if address.is_sqlite() {
        return Ok(None);
    }
    let sql = "SELECT current_setting('server_encoding')";
    let encoding: String = sqlx::query_scalar(sql).fetch_one(db).await?;
    Ok((encoding != "UTF8").then(|| {
        format!(
            "its encoding is {encoding}, and players' names need UTF-8: use a database made with \
             CREATE DATABASE … ENCODING 'UTF8' TEMPLATE template0"
        )
    }))
}

pub(crate) fn require_known(needs: i64) -> Result<(), Error> {
    if needs > SCHEMA_VERSION {
        return Err(Error::Unusable(format!(
            "the database is from a newer release of Picas: it needs schema {needs}, and this \
             release knows {SCHEMA_VERSION}. Upgrade Picas, or restore a backup from before the upgrade"
        )));
    }
    Ok(())
}

pub(crate) async fn stored_version(db: &mut Connection, address: &Address) -> Result<i64, Error> {
    let count = match address.is_sqlite() {
        true => "SELECT count(*) FROM sqlite_master WHERE name = 'schema_version'",
        false => {
            "SELECT count(*) FROM pg_tables WHERE tablename = 'schema_version' AND schemaname = current_schema()"
        }
    };
    if sqlx::query_scalar::<_, i64>(count).fetch_one(&mut *db).await? == 0 {
        return Ok(0);
    }
    let (version, needs) =
        sqlx::query_as("SELECT version, needs FROM schema_version").fetch_one(db).await?;
    require_known(needs).map(|()| version)
}

async fn use_write_ahead_log(db: &mut Connection) -> Result<(), Error> {
    for _ in 0..JOURNAL_TRIES {
        match sqlx::raw_sql("PRAGMA journal_mode = WAL")
            .execute(&mut *db)
            .await
            .map_err(Error::from)
        {
            Err(Error::Unavailable(_)) => tokio::time::sleep(JOURNAL_PAUSE).await,
            outcome => return outcome.map(drop),
        }
    }
    Err(Error::Unavailable("another process holds the database".into()))
}
