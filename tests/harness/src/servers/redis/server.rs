//! One server process and its folder.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Child;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use redis::{FromRedisValue, RedisResult};
use tempfile::TempDir;

use super::ADMIN_PASSWORD;
use crate::servers::child::{wait_until, with_watchdog};
use crate::servers::port::Port;

/// This is long enough for a server on a busy machine.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Server {
    /// The port that clients and other servers use.
    pub port: Port,
    /// If `port` has TLS, the harness sends its own commands to this port without TLS.
    plain_port: Option<Port>,
    sentinel: bool,
    password: bool,
    dir: TempDir,
    process: Mutex<Option<Child>>,
    paused: AtomicBool,
}

impl Server {
    /// `certificates` is the folder of a certificate authority, and turns TLS on.
    pub fn new(sentinel: bool, password: bool, certificates: Option<&Path>) -> Self {
        let server = Self {
            port: Port::claim(),
            plain_port: certificates.map(|_| Port::claim()),
            sentinel,
            password,
            dir: TempDir::with_prefix("picas-redis-").unwrap(),
            process: Mutex::default(),
            paused: AtomicBool::default(),
        };
        server.configure(&format!("bind 127.0.0.1\nport {}", server.plain_port()));
        if password {
            server.configure(&format!("requirepass {ADMIN_PASSWORD}"));
        }
        if let Some(dir) = certificates {
            server.configure(&format!(
                "tls-port {}\ntls-replication yes\ntls-auth-clients no\ntls-ca-cert-file {:?}\n\
                 tls-cert-file {:?}\ntls-key-file {:?}",
                server.port,
                dir.join("ca.pem"),
                dir.join("server.pem"),
                dir.join("server.key"),
            ));
        }
        server
    }

    /// Adds lines to the configuration file, for the next start.
    pub fn configure(&self, lines: &str) {
        let file = File::options().append(true).create(true).open(self.dir.path().join("conf"));
        writeln!(file.unwrap(), "\n{lines}").unwrap();
    }

    pub fn start(&self) {
        let program = std::env::var_os("REDIS_SERVER").unwrap_or_else(|| "redis-server".into());
        let log = self.dir.path().join("log");
        let output = File::options().append(true).create(true).open(&log).unwrap();
        let child = with_watchdog(&program)
            .arg(self.dir.path().join("conf"))
            .args(self.sentinel.then_some("--sentinel"))
            .current_dir(&self.dir)
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn();
        *self.process.lock().unwrap() = Some(child.unwrap());
        wait_until("Redis starts", || {
            let exit = self.process.lock().unwrap().as_mut().unwrap().try_wait().unwrap();
            assert!(
                exit.is_none(),
                "{program:?} did not start. Install Redis 7.0 or later (apt install redis-server, \
                 brew install redis), or name its program in REDIS_SERVER.\n{}",
                fs::read_to_string(&log).unwrap_or_default()
            );
            self.try_run::<String>(&["PING"]).is_ok()
        });
    }

    pub fn kill(&self) {
        if let Some(mut child) = self.process.lock().unwrap().take() {
            let _ = child.kill();
            let _ = child.wait();
        }
        self.paused.store(false, Ordering::Relaxed);
    }

    pub fn set_paused(&self, paused: bool) {
        let id = self.process_id().expect("a running server");
        let signal = if paused { Signal::SIGSTOP } else { Signal::SIGCONT };
        kill(Pid::from_raw(id.cast_signed()), signal).unwrap();
        self.paused.store(paused, Ordering::Relaxed);
    }

    pub fn process_id(&self) -> Option<u32> {
        self.process.lock().unwrap().as_ref().map(Child::id)
    }

    pub fn is_paused(&self) -> bool {
        self.paused.load(Ordering::Relaxed)
    }

    pub fn is_up(&self) -> bool {
        self.process.lock().unwrap().is_some() && !self.is_paused()
    }

    /// Deletes the keys of a server that is down. It keeps its place in a cluster.
    pub fn wipe(&self) {
        let _ = fs::remove_file(self.dir.path().join("dump.rdb"));
        let _ = fs::remove_dir_all(self.dir.path().join("appendonlydir"));
    }

    pub fn is_primary(&self) -> bool {
        self.is_up() && self.reply_contains(&["INFO", "replication"], "role:master")
    }

    /// Counts the replicas that are in sync with it.
    pub fn replicas(&self) -> usize {
        let info: String = self.try_run(&["INFO", "replication"]).unwrap_or_default();
        info.matches("state=online").count()
    }

    pub fn reply_contains(&self, command: &[&str], text: &str) -> bool {
        self.try_run::<String>(command).is_ok_and(|reply| reply.contains(text))
    }

    pub fn run<T: FromRedisValue>(&self, command: &[&str]) -> T {
        self.try_run(command).unwrap_or_else(|error| panic!("{command:?}: {error}"))
    }

    pub fn try_run<T: FromRedisValue>(&self, command: &[&str]) -> RedisResult<T> {
        let login = if self.password { format!(":{ADMIN_PASSWORD}@") } else { String::new() };
        let client = redis::Client::open(format!("redis://{login}127.0.0.1:{}", self.plain_port()));
        let mut connection = client?.get_connection_with_timeout(COMMAND_TIMEOUT)?;
        connection.set_read_timeout(Some(COMMAND_TIMEOUT))?;
        redis::Cmd::new().arg(command).query(&mut connection)
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.dir.path().join("log")).unwrap_or_default()
    }

    fn plain_port(&self) -> &Port {
        self.plain_port.as_ref().unwrap_or(&self.port)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        if let Some((_, report)) = self.log().split_once("BUG REPORT START") {
            println!("---- the Redis on port {} crashed ----{report:.2000}", self.port);
        }
    }
}
