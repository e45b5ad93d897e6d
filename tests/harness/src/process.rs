//! Starts, watches and stops one `picas` process.

use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::resource::{Resource, getrlimit, setrlimit};
pub use nix::sys::signal::Signal;
use nix::sys::signal::kill;
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::http::get;
use crate::wait::eventually;

/// A failed test prints this many lines from the end of each log.
const LOG_LINES_SHOWN: usize = 80;

/// How to start `picas`. It inherits no `PICAS_*` variable, and runs in an empty folder of its own.
#[derive(Clone, Debug, Default)]
pub struct ProcessBuilder {
    args: Vec<String>,
    env: Vec<(String, String)>,
    binary: Option<PathBuf>,
}

impl ProcessBuilder {
    pub fn new(args: &[&str]) -> Self {
        Self::default().args(args)
    }

    /// Takes the arguments from a line in which spaces separate them.
    pub fn from_line(line: &str) -> Self {
        Self::default().args(&line.split_whitespace().collect::<Vec<_>>())
    }

    pub fn args(mut self, args: &[impl AsRef<str>]) -> Self {
        self.args.extend(args.iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Runs this file in place of the usual [`binary`].
    pub fn binary(self, path: &Path) -> Self {
        Self { binary: Some(path.to_owned()), ..self }
    }

    /// Starts it on free ports, and waits until it listens. It may not be ready yet.
    pub async fn start(self) -> Process {
        let mut process = self.spawn();
        process.await_addresses().await;
        process
    }

    /// Runs a command that ends by itself.
    pub async fn finish(self) -> (Option<i32>, Process) {
        let mut process = self.spawn();
        (process.exit().await.code(), process)
    }

    /// Starts it on free ports, and waits for nothing.
    pub fn spawn(self) -> Process {
        let folder = TempDir::new().unwrap();
        let any_port = SocketAddr::from((private_loopback(), 0));
        let running = Running::spawn(&self, folder.path(), any_port, any_port);
        Process {
            launch: self,
            running,
            public: any_port,
            admin: any_port,
            base_path: String::new(),
            folder,
        }
    }
}

/// One `picas` process, killed when this is dropped or the test's own process dies.
pub struct Process {
    launch: ProcessBuilder,
    running: Running,
    public: SocketAddr,
    admin: SocketAddr,
    base_path: String,
    /// Its working folder, which also holds its output. It comes last, so that it is deleted after
    /// the process has ended.
    folder: TempDir,
}

impl Process {
    pub fn id(&self) -> u32 {
        self.running.child.id()
    }

    /// Returns its subcommand, such as `lobby`.
    pub fn command(&self) -> &str {
        self.launch.args.first().map_or("serve", String::as_str)
    }

    pub fn is_running(&mut self) -> bool {
        self.running.status().is_none()
    }

    pub fn public_address(&self) -> SocketAddr {
        self.public
    }

    pub fn admin_address(&self) -> SocketAddr {
        self.admin
    }

    /// Returns the URL of a path under its `--base-path`.
    pub fn url(&self, path: &str) -> String {
        format!("http://{}{}{path}", self.public, self.base_path)
    }

    pub fn socket_url(&self) -> String {
        format!("ws://{}{}/ws/v1", self.public, self.base_path)
    }

    pub fn admin_url(&self, path: &str) -> String {
        format!("http://{}{path}", self.admin)
    }

    /// Returns its standard output since it last started.
    pub fn stdout(&self) -> String {
        self.read("stdout")
    }

    /// Returns its standard error, including that from before any restart.
    pub fn log(&self) -> String {
        self.read("stderr")
    }

    pub async fn await_ready(&self) {
        self.await_readiness(200).await;
    }

    /// Waits until `/readyz` answers with this status.
    pub async fn await_readiness(&self, status: u16) {
        let url = self.admin_url("/readyz");
        eventually("/readyz", async || (get(&url).await.status == status).then_some(())).await;
    }

    /// Waits until its log holds these words, and returns the line that does.
    pub async fn await_log(&self, words: &str) -> String {
        let find = async || self.log().lines().find(|line| line.contains(words)).map(str::to_owned);
        eventually(words, find).await
    }

    /// Waits until a metric has a value that passes the test.
    pub async fn await_metric(&self, series: &str, holds: impl Fn(f64) -> bool) {
        eventually(series, async || holds(self.metric(series).await).then_some(())).await;
    }

    pub async fn metrics(&self) -> String {
        let answer = get(&self.admin_url("/metrics")).await;
        assert_eq!(answer.status, 200, "{answer:?}");
        answer.text
    }

    /// Reads one metric. See [`sum_of_series`].
    pub async fn metric(&self, series: &str) -> f64 {
        sum_of_series(&self.metrics().await, series)
    }

    /// From now on, an allocation that takes its heap and stacks past this size aborts it.
    pub fn cap_memory(&self, bytes: u64) {
        let limit = [format!("--pid={}", self.running.child.id()), format!("--data={bytes}")];
        let status = Command::new("prlimit").args(limit).status();
        assert!(status.expect("prlimit, from util-linux").success());
    }

    /// The most memory that the process has had resident, in bytes.
    pub fn peak_memory(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        let size = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        size.trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10
    }

    pub fn signal(&mut self, signal: Signal) {
        assert_eq!(self.running.status(), None, "the process has already ended");
        kill(Pid::from_raw(self.running.child.id().try_into().unwrap()), signal).unwrap();
    }

    /// Sends SIGKILL, and waits until the process has ended.
    pub async fn kill(&mut self) {
        self.signal(Signal::SIGKILL);
        self.exit().await;
    }

    pub async fn exit(&mut self) -> ExitStatus {
        eventually("the process to end", async || self.running.status()).await
    }

    /// Starts a process that has ended again, on the same ports and in the same folder.
    pub async fn restart(&mut self) {
        assert!(self.running.status().is_some(), "the process is still running");
        self.running = Running::spawn(&self.launch, self.folder.path(), self.public, self.admin);
        self.await_addresses().await;
        self.await_ready().await;
    }

    /// Like [`Self::restart`], but runs another binary from now on.
    pub async fn restart_as(&mut self, binary: &Path) {
        self.launch.binary = Some(binary.to_owned());
        self.restart().await;
    }

    /// Like [`Self::restart`], but with another value of a variable from now on.
    pub async fn restart_with(&mut self, name: &str, value: &str) {
        self.launch = self.launch.clone().env(name, value);
        self.restart().await;
    }

    /// Waits until it listens, after [`ProcessBuilder::spawn`].
    pub async fn await_addresses(&mut self) {
        let has_public_port = self.command() != "match";
        ((self.public, self.base_path), self.admin) =
            eventually("the process to listen", async || {
                assert_eq!(self.running.status(), None, "the process ended as it started");
                let printed = self.stdout();
                let address = |prefix| {
                    let mut lines = printed.split_inclusive('\n');
                    let url: &str =
                        lines.find_map(|line| line.strip_prefix(prefix)?.strip_suffix('\n'))?;
                    let (address, path) = url.split_at(url.find('/').unwrap_or(url.len()));
                    Some((address.parse().ok()?, path.to_owned()))
                };
                let public = if has_public_port {
                    address("Picas is at http://")?
                } else {
                    (self.public, String::new())
                };
                Some((public, address("Admin is at http://")?.0))
            })
            .await;
    }

    /// Returns the path of a file in its working folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, file: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.file(file)).unwrap()).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let log = self.log();
        if std::thread::panicking() || log.contains("panicked at") {
            let lines: Vec<_> = log.lines().collect();
            let tail = lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n");
            println!("---- log of picas {:?} at {} ----\n{tail}", self.launch.args, self.admin);
            assert!(std::thread::panicking(), "a panic is in the log");
        }
    }
}

struct Running {
    child: Child,
    /// Kills the child when its pipe from us closes, which it does however this process dies.
    watchdog: Child,
}

impl Running {
    fn spawn(
        launch: &ProcessBuilder,
        folder: &Path,
        public: SocketAddr,
        admin: SocketAddr,
    ) -> Self {
        let mut command = Command::new(launch.binary.clone().unwrap_or_else(binary));
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().starts_with("PICAS_") {
                command.env_remove(name);
            }
        }
        let log = File::options().create(true).append(true).open(folder.join("stderr")).unwrap();
        let child = command
            .args(&launch.args)
            .env("PICAS_LISTEN", public.to_string())
            .env("PICAS_ADMIN_LISTEN", admin.to_string())
            .env("PICAS_UNLIMITED_FROM", "127.0.0.0/8")
            .envs(launch.env.iter().cloned())
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(File::create(folder.join("stdout")).unwrap())
            .stderr(log)
            .spawn()
            .unwrap();
        let watchdog = Command::new("sh")
            .args(["-c", r#"read -r _; kill -9 "$0""#, &child.id().to_string()])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Self { child, watchdog }
    }

    fn status(&mut self) -> Option<ExitStatus> {
        let status = self.child.try_wait().unwrap()?;
        // Another process may now get the same id, so the watchdog must not kill it.
        let _ = self.watchdog.kill();
        Some(status)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        for process in [&mut self.watchdog, &mut self.child] {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

/// Adds up a metric's series in the text of `/metrics`. The name may go on into the labels, as in
/// `name{cause="drain"`, to select only some of the series.
pub fn sum_of_series(metrics: &str, series: &str) -> f64 {
    let value = |line: &str| {
        let rest =
            line.strip_prefix(series).filter(|rest| rest.starts_with([' ', '{', ',', '}']))?;
        rest.rsplit(' ').next()?.parse::<f64>().ok()
    };
    metrics.lines().filter_map(value).sum()
}

/// Lets a test open more sockets than the usual soft limit of 1,024.
pub fn raise_file_limit() {
    let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, hard, hard).unwrap();
}

/// Returns the path of the `picas` under test.
pub fn binary() -> PathBuf {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/debug/picas");
    let path = std::env::var_os("PICAS_BIN").map_or_else(default, PathBuf::from);
    path.canonicalize().unwrap_or_else(|_| {
        panic!("{} is missing: run `cargo build -p picas`, or set PICAS_BIN", path.display())
    })
}

/// Picks a loopback address that nothing else binds, so that a port is still free when its process
/// restarts. Only Linux answers on all of 127/8.
fn private_loopback() -> Ipv4Addr {
    let byte = || rand::random_range(1..255);
    match cfg!(target_os = "linux") {
        true => Ipv4Addr::new(127, byte(), byte(), byte()),
        false => Ipv4Addr::LOCALHOST,
    }
}
