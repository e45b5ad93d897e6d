//! An empty database of either kind. PostgreSQL's programs are in `$POSTGRES_BIN`, on the `PATH`,
//! or where Debian puts them.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Mutex;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use super::child::{wait_until, with_watchdog};
use super::port::Port;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;

pub struct Database {
    /// Only PostgreSQL has a port.
    port: Option<Port>,
    process: Mutex<Option<Child>>,
    dir: TempDir,
}

impl Database {
    pub fn sqlite() -> Self {
        Self {
            port: None,
            process: Mutex::default(),
            dir: TempDir::with_prefix("picas-sql-").unwrap(),
        }
    }

    pub fn postgres() -> Self {
        Self::postgres_in("UTF8")
    }

    /// Starts PostgreSQL with this encoding. Its user `picas` needs no password, and any other does.
    pub fn postgres_in(encoding: &str) -> Self {
        let mut database = Self::sqlite();
        database.port = Some(Port::claim());
        if database.dir.path().metadata().unwrap().uid() == 0 {
            chown(&database.dir, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        database.create_cluster(encoding);
        let access = "host all picas 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n";
        fs::write(database.dir.path().join("data/pg_hba.conf"), access).unwrap();
        database.start();
        database
    }

    /// `initdb` takes a second of CPU, so its result is kept beside the test binaries, and copied from there.
    fn create_cluster(&self, encoding: &str) {
        let run = |command: &mut Command| {
            let output = command.output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            String::from_utf8(output.stdout).unwrap()
        };
        let copy = |from: &Path, to: &Path| run(Command::new("cp").arg("-a").args([from, to]));
        let version = run(Command::new(program("initdb")).arg("--version"));
        let name = format!("{} {encoding}", version.trim());
        let (kept, data) =
            (std::env::current_exe().unwrap().with_file_name(name), self.dir.path().join("data"));
        if kept.exists() {
            copy(&kept, &data);
            return;
        }
        let options = ["--no-sync", "--no-locale", "-E", encoding, "-Atrust", "-Upicas", "data"];
        run(self.as_owner(Command::new(program("initdb"))).args(options));
        let draft = tempfile::tempdir_in(kept.parent().unwrap()).unwrap();
        copy(&data, &draft.path().join("data"));
        // This fails if another test has stored its copy first, which is as good.
        let _ = fs::rename(draft.path().join("data"), kept);
    }

    pub fn url(&self) -> String {
        match &self.port {
            Some(port) => format!("postgres://picas@127.0.0.1:{port}/postgres"),
            None => format!("sqlite://{}", self.file().display()),
        }
    }

    pub(super) fn port(&self) -> &Port {
        self.port.as_ref().expect("SQLite has no server")
    }

    pub(super) fn folder(&self) -> &Path {
        self.dir.path()
    }

    pub fn execute(&self, sql: &str) {
        if self.port.is_some() {
            let output = self.psql(sql);
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        } else {
            rusqlite::Connection::open(self.file()).unwrap().execute_batch(sql).unwrap();
        }
    }

    /// Runs a query on PostgreSQL, and returns its rows as text.
    pub fn query(&self, sql: &str) -> String {
        let output = self.psql(sql);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// Counts the rows of a table that meet a condition.
    pub fn count(&self, table: &str, condition: &str) -> i64 {
        let sql = format!("SELECT count(*) FROM {table} WHERE {condition}");
        if self.port.is_some() {
            self.query(&sql).parse().unwrap()
        } else {
            let connection = rusqlite::Connection::open(self.file()).unwrap();
            connection.query_row(&sql, [], |row| row.get(0)).unwrap()
        }
    }

    /// Starts PostgreSQL again after [`Self::stop`].
    pub fn start(&self) {
        let port = self.port().to_string();
        let log =
            File::options().append(true).create(true).open(self.dir.path().join("log")).unwrap();
        let child = self
            .as_owner(with_watchdog(program("postgres")))
            .args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-p", &port])
            .args(["-c", "dynamic_shared_memory_type=mmap", "-c", "max_prepared_transactions=1"])
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn();
        *self.process.lock().unwrap() = Some(child.unwrap());
        wait_until("PostgreSQL starts", || self.psql("SELECT 1").status.success());
    }

    /// Ends PostgreSQL at once, without a checkpoint and without telling its clients.
    pub fn stop(&self) {
        if let Some(mut child) = self.process.lock().unwrap().take() {
            // A server that is still starting may ignore the signal.
            wait_until("PostgreSQL stops", || {
                let _ = kill(Pid::from_raw(child.id().cast_signed()), Signal::SIGQUIT);
                child.try_wait().unwrap().is_some()
            });
        }
    }

    fn file(&self) -> PathBuf {
        self.dir.path().join("records.db")
    }

    fn psql(&self, sql: &str) -> std::process::Output {
        let mut psql = Command::new(program("psql"));
        psql.args(["-XAt", "-v", "ON_ERROR_STOP=1", "-c", sql, &self.url()]).output().unwrap()
    }

    pub(super) fn as_owner(&self, mut command: Command) -> Command {
        let folder = self.dir.path().metadata().unwrap();
        command.current_dir(&self.dir).uid(folder.uid()).gid(folder.gid());
        command
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.stop();
    }
}

fn program(name: &str) -> PathBuf {
    let listed =
        ["POSTGRES_BIN", "PATH"].map(|variable| std::env::var_os(variable).unwrap_or_default());
    let debians = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let mut folders = listed
        .iter()
        .flat_map(std::env::split_paths)
        .chain(debians.map(|version| version.path().join("bin")));
    let initdb = folders.find_map(|folder| folder.join("initdb").canonicalize().ok());
    initdb
        .expect("PostgreSQL: apt install postgresql, or name its folder in POSTGRES_BIN")
        .with_file_name(name)
}
