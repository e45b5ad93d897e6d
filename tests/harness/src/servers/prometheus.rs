//! The `prometheus` on the `PATH`.

use std::fs::{self, File};
use std::process::Child;

use tempfile::TempDir;

use super::child::{wait_until, with_watchdog};
use super::port::Port;

pub struct Prometheus {
    process: Child,
    port: Port,
    _dir: TempDir,
}

impl Prometheus {
    pub fn start(configuration: &str) -> Self {
        let (port, dir) = (Port::claim(), TempDir::with_prefix("picas-prometheus-").unwrap());
        let log = dir.path().join("log");
        fs::write(dir.path().join("conf"), configuration).unwrap();
        let mut process = with_watchdog("prometheus")
            .args(["--config.file=conf", "--storage.tsdb.path=data"])
            .arg(format!("--web.listen-address=127.0.0.1:{port}"))
            .current_dir(&dir)
            .stderr(File::create(&log).unwrap())
            .spawn()
            .unwrap();
        wait_until("Prometheus starts", || {
            let said = fs::read_to_string(&log).unwrap();
            assert!(process.try_wait().unwrap().is_none(), "Prometheus did not start: {said}");
            said.contains("Server is ready")
        });
        Self { process, port, _dir: dir }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

impl Drop for Prometheus {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
