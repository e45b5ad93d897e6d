//! The `pgbouncer` on the `PATH`, or where Debian puts it.

use std::fs::{self, File};
use std::net::TcpStream;
use std::process::Child;

use super::Database;
use super::child::{wait_until, with_watchdog};
use super::port::Port;

/// A pooler in transaction mode. It has two server connections and uses them in turn, so consecutive
/// transactions of one client run on different ones. All its other settings are the defaults.
pub struct PgBouncer {
    process: Child,
    port: Port,
}

impl PgBouncer {
    pub fn start(database: &Database) -> Self {
        let (port, dir) = (Port::claim(), database.folder());
        let configuration = format!(
            "[databases]\npostgres = host=127.0.0.1 port={} user=picas\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\nmin_pool_size = 2\n\
             server_round_robin = 1\n",
            database.port()
        );
        fs::write(dir.join("pgbouncer.ini"), configuration).unwrap();
        let log = dir.join("pgbouncer.log");
        let mut process = database
            .as_owner(with_watchdog("pgbouncer"))
            .env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap()))
            .arg("pgbouncer.ini")
            .stderr(File::create(&log).unwrap())
            .spawn()
            .unwrap();
        wait_until("PgBouncer starts", || {
            let said = fs::read_to_string(&log).unwrap();
            assert!(process.try_wait().unwrap().is_none(), "apt install pgbouncer: {said}");
            TcpStream::connect(("127.0.0.1", port.number)).is_ok()
        });
        Self { process, port }
    }

    pub fn url(&self) -> String {
        format!("postgres://picas@127.0.0.1:{}/postgres", self.port)
    }
}

impl Drop for PgBouncer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
