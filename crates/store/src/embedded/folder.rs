//! Locks the data folder, and opens and validates the database in it.

use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::tables::{self, CACHED_STATEMENTS, FORMAT};

const DATABASE: &str = "store.sqlite";
const LOCK: &str = "store.lock";

/// Why the embedded store could not be opened. The messages are written for the operator.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("the data folder {0} is in use by another process; stop it, or set another --data-dir")]
    InUse(PathBuf),
    #[error("cannot write to the data folder {dir}: {cause}; fix that, or set another --data-dir")]
    NotWritable { dir: PathBuf, cause: String },
    #[error("{file} is damaged ({cause}); restore it from a backup, or move it away to start anew")]
    Damaged { file: PathBuf, cause: String },
    #[error("{file} was written by a newer Picas (format {format}); upgrade to use it")]
    Newer { file: PathBuf, format: i64 },
    #[error("cannot open a store in {dir} ({cause}); name the server's --redis or --data-dir")]
    Absent { dir: PathBuf, cause: String },
    #[error("cannot start the store's thread: {0}")]
    Thread(io::Error),
}

/// An exclusive lock on the data folder, which keeps a second server out until this is dropped.
pub struct Folder {
    dir: PathBuf,
    lock: File,
}

impl Folder {
    pub fn lock(dir: &Path) -> Result<Self, OpenError> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let lock = builder
            .recursive(true)
            .create(dir)
            .and_then(|()| private_file(&dir.join(LOCK)))
            .map_err(|error| not_writable(dir, error))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { dir: dir.into(), lock }),
            Err(TryLockError::WouldBlock) => Err(OpenError::InUse(dir.into())),
            Err(TryLockError::Error(error)) => Err(not_writable(dir, error)),
        }
    }

    pub fn database(&self) -> Result<Connection, OpenError> {
        let file = self.dir.join(DATABASE);
        // Create the file with owner-only permissions before SQLite does. It holds secrets, and a
        // folder that already existed may be readable by other users.
        private_file(&file).map_err(|error| not_writable(&self.dir, error))?;
        let explain = |error: rusqlite::Error| match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                OpenError::Damaged { file: file.clone(), cause: error.to_string() }
            }
            Some(ErrorCode::DatabaseBusy) => OpenError::InUse(self.dir.clone()),
            _ => not_writable(&self.dir, error),
        };

        let connection = Connection::open(&file).map_err(explain)?;
        let format = connection.query_row("PRAGMA user_version", [], |row| row.get(0));
        let format: i64 = format.map_err(explain)?;
        if format > FORMAT {
            return Err(OpenError::Newer { file, format });
        }
        let check = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0));
        let check: String = check.map_err(explain)?;
        if check != "ok" {
            return Err(OpenError::Damaged { file, cause: check.replace('\n', " ") });
        }
        connection
            .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
            .map_err(explain)?;
        if format < FORMAT {
            tables::create(&connection).map_err(explain)?;
        }
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        Ok(connection)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Unlock explicitly. Closing the file would not release the lock while a child process that
        // is being spawned still has a copy of the descriptor.
        let _ = self.lock.unlock();
    }
}

/// Opens an existing database without locking the folder. It fails if the database does not exist.
pub fn open_unlocked(dir: &Path) -> Result<Connection, OpenError> {
    let file = dir.join(DATABASE);
    let absent =
        |cause: &dyn ToString| OpenError::Absent { dir: dir.into(), cause: cause.to_string() };
    file.metadata().map_err(|error| absent(&error))?;
    let connection = Connection::open_with_flags(&file, OpenFlags::SQLITE_OPEN_READ_WRITE);
    let connection = connection.map_err(|error| absent(&error))?;
    match connection.query_row("PRAGMA user_version", [], |row| row.get(0)) {
        Ok(format) if format > FORMAT => Err(OpenError::Newer { file, format }),
        Ok(_) => Ok(connection),
        Err(error) => Err(absent(&error)),
    }
}

fn private_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}

fn not_writable(dir: &Path, cause: impl ToString) -> OpenError {
    OpenError::NotWritable { dir: dir.into(), cause: cause.to_string() }
}
